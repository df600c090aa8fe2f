import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';

const NONE = '–';

export const amount = (value: number | null): string => value?.toLocaleString('en') ?? NONE;

export const counted = (value: number, noun: string): string => `${amount(value)} ${noun}${value === 1 ? '' : 's'}`;

export const bytes = (value: number | null): string => (value === null ? NONE : prettyBytes(value, { binary: true }));

export function duration(ms: number | null): string {
  if (ms === null) return NONE;
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export const age = (ms: number | null): string =>
  ms === null ? NONE : prettyMs(Math.max(ms, 1000), { compact: true });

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

/** Rounded down, so that only a spotless record reads 100%. */
export const percent = (share: number): string => `${Math.floor(share * 1000) / 10}%`;

export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

export const matches = (search: string, ...texts: (string | null)[]): boolean =>
  texts.some((text) => text?.toLowerCase().includes(search.trim().toLowerCase()));

export const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');
