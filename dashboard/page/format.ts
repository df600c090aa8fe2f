import prettyMs from 'pretty-ms';
import { amountText, memoryText, uptimeText } from '../../src/views/figures.ts';

export const NONE = '–';

/** Lets a format take a figure that is not known. */
const orNone =
  (format: (value: number) => string) =>
  (value: number | null): string =>
    value === null ? NONE : format(value);

export const amount = orNone(amountText);
export const bytes = orNone(memoryText);
export const age = orNone(uptimeText);
export const duration = orNone((ms) =>
  ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`,
);
/** Rounded down, so that only a spotless record reads 100%. */
export const percent = orNone((share) => `${Math.floor(share * 1000) / 10}%`);

export const counted = (value: number, noun: string): string => `${amount(value)} ${noun}${value === 1 ? '' : 's'}`;

export function ago(time: string): string {
  const ageMs = Date.now() - Date.parse(time);
  return ageMs < 2000 ? 'just now' : `${prettyMs(ageMs, { compact: true })} ago`;
}

/** With the day, unless that is today. */
export function moment(time: string | number, seconds = false): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: 'short', day: 'numeric' } as const);
  return date.toLocaleString([], {
    ...day,
    hour: '2-digit',
    minute: '2-digit',
    second: seconds ? '2-digit' : undefined,
  });
}

export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

export const matches = (search: string, ...texts: (string | null)[]): boolean =>
  texts.some((text) => text?.toLowerCase().includes(search.trim().toLowerCase()));

export const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');
