/** Sets off text that came from a server. A model gets `quoteUntrusted`, a terminal gets `indented`. */
export type Quote = (label: string, text: string) => string;

export const indented: Quote = (label, text) => `${label}:\n${text.replace(/^/gm, '  ')}`;

/** A quoted block, or nothing where there is nothing to put in it. */
export function section(quote: Quote, label: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [quote(label, firstOf(lines, MAX_LISTED).join('\n'))];
}

export const MAX_LISTED = 200;

export function firstOf(lines: readonly string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}

/** Lays out rows under their column titles. */
export type Tabulate = (head: readonly string[], rows: readonly (readonly string[])[]) => string;
