import type { Tabulate } from '../../src/views/quote.ts';
/** Padding would cost a model tokens and tell it nothing. */
export const unaligned: Tabulate = (head, rows) =>
  [head, ...rows].map((cells) => cells.join(' | ').replace(/ \| $/, '')).join('\n');
