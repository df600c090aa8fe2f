import type { JsonPath } from '../../src/core/json.ts';
import { leaf, listOf, number, optional, type Schema, stored, text, unchecked } from '../../src/core/schema.ts';
import type { Hunk } from './hunks.ts';

/** What it takes to reverse one edit. It is plain data, and may hold secrets. */
export interface Reversal {
  path: JsonPath;
  /** How many steps of the path existed. The edit made the rest. */
  depth: number;
  /** The value that was there, and its source where that is one run of text. */
  value?: unknown;
  source?: string;
  hunks: readonly Hunk[];
  /** The value was taken out of a list, so the path now leads to the item after it. */
  wasItem?: true;
}

export const pathSchema: Schema<JsonPath> = listOf(
  leaf<string | number>({}, 'a key or an index', (step) => typeof step === 'string' || Number.isInteger(step)),
);

export const reversalSchema = stored<Reversal>({
  path: pathSchema,
  depth: number,
  value: unchecked(),
  source: optional(text),
  hunks: listOf(stored<Hunk>({ offset: number, before: text, removed: text, inserted: text, after: text })),
  wasItem: unchecked(),
});
