import { firstOf } from '../core/listing.ts';
import { oneLine } from '../core/text.ts';

/** Sets off text that came from a server. A model gets `quoteUntrusted`, a terminal gets `indented`. */
export type Quote = (label: string, text: string) => string;

/** Lays out rows under their column titles. */
export type Tabulate = (head: readonly string[], rows: readonly (readonly string[])[]) => string;

/** An empty one is left out. */
type Part = string | false | null | undefined;

export const joinLines = (...parts: Part[]): string => parts.filter(Boolean).join('\n');
export const joinParagraphs = (...parts: Part[]): string => parts.filter(Boolean).join('\n\n');

export const indented: Quote = (label, text) => `${label}:\n${text.replace(/^/gm, '  ')}`;

export const MAX_LISTED = 200;

/** A quoted block, or nothing where there is nothing to put in it. */
export function section(quote: Quote, label: string, lines: readonly string[]): string {
  return lines.length === 0 ? '' : quote(label, firstOf(lines, MAX_LISTED).join('\n'));
}

/** A block of our own sentences, one a line. */
export const listing = (label: string, items: readonly string[]): string =>
  section(indented, label, items.map(oneLine));
