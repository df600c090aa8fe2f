import { isObject, mapValues } from '../../src/core/json.ts';
import type { Tabulate } from '../../src/views/layout.ts';
import type { ToolAnswer } from './tool.ts';

/** About 4,000 tokens of paths, numbers and JSON, which cost more for their length than prose does. */
const MAX_ANSWER_BYTES = 12_000;

const sizeOf = ({ text, data }: ToolAnswer): number =>
  Math.max(Buffer.byteLength(text), Buffer.byteLength(JSON.stringify(data ?? '')));

/** The answer with as long a beginning of each list as a model should be given unasked. */
export function withinBudget<Lists extends Record<string, unknown[]>>(
  lists: Lists,
  answer: (shown: Lists) => ToolAnswer,
): ToolAnswer {
  const answerWith = (items: number): ToolAnswer => answer(mapValues(lists, (list) => list.slice(0, items)) as Lists);
  const fits = (items: number): boolean => sizeOf(answerWith(items)) <= MAX_ANSWER_BYTES;
  const total = Math.max(...Object.values(lists).map(({ length }) => length));
  let [least, most] = [fits(total) ? total : Math.min(1, total), total];
  while (least < most) {
    const middle = Math.ceil((least + most) / 2);
    if (fits(middle)) least = middle;
    else most = middle - 1;
  }
  return answerWith(least);
}

const MAX_NAMES = 150;

/** Says what a list leaves out, and how to get it. */
export function omission(rest: readonly { name: string }[], how = 'Ask for one by name.'): string | undefined {
  const names = [...new Set(rest.map(({ name }) => name))];
  const listed = names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ? ', …' : '');
  return rest.length === 0 ? undefined : `${rest.length} more are left out (${listed}). ${how}`;
}

/** Some clients show the model the structured content in place of the text. A tool's schema is the server's, and stays whole. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  return Object.fromEntries(kept.map(([key, item]) => [key, key === 'inputSchema' ? item : withoutNulls(item)]));
}

/** The fields that say something: not those that are empty or false. */
export function ofNote(fields: object): object {
  const isEmpty = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}

/** A path is written out only where it differs from the row before. */
export function withFileOnce<Row extends { file: string | null }>(rows: readonly Row[]): Row[] {
  return rows.map((row, index) =>
    row.file !== null && row.file === rows[index - 1]?.file ? { ...row, file: 'as above' } : row,
  );
}

/** Padding would cost a model tokens and tell it nothing. */
export const unaligned: Tabulate = (head, rows) =>
  [head, ...rows].map((cells) => cells.join(' | ').replace(/ \| $/, '')).join('\n');
