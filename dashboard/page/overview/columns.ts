import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import type { Trend } from '../../../src/operations/supervision/trends.ts';
import type { ServerGroup } from '../../../src/views/server-groups.ts';
import { repeatsProcess } from '../../../src/views/states.ts';

export type Figures = Record<'latency' | 'memory' | 'tokens' | 'restarts', number | null>;

export interface Line extends ServerGroup, Figures {
  trend: Trend | undefined;
  /** Its place when the worst come first. */
  rank: number;
}

const known = (values: readonly (number | null)[]): number[] => values.filter((value) => value !== null);
const most = (values: number[]): number | null => (values.length === 0 ? null : Math.max(...values));
const sum = (values: number[]): number | null => (values.length === 0 ? null : values.reduce((a, b) => a + b));

/** Memory and restarts add up, with a shared process counted once. Latency and tokens are those of the costliest copy. */
export function figuresOf(rows: readonly StatusRow[]): Figures {
  const processes = rows.filter((row) => !repeatsProcess(row, rows));
  return {
    latency: most(known(rows.map(({ latencyMs }) => latencyMs))),
    memory: sum(known(processes.map(({ memoryBytes }) => memoryBytes))),
    tokens: most(known(rows.map(({ tokens }) => tokens))),
    restarts: sum(processes.flatMap(({ relay, restarts }) => (relay === null ? [] : restarts))),
  };
}

interface Column {
  id: string;
  title: string;
  valueOf(line: Line): string | number | null;
  /** A figure is first sorted with the largest on top. */
  isFigure?: true;
}

const figure = (id: keyof Figures, title: string): Column => ({
  id,
  title,
  valueOf: (line) => line[id],
  isFigure: true,
});
const BY_STATE: Column = { id: 'state', title: 'State', valueOf: ({ rank }) => rank };

export const COLUMNS: Column[] = [
  { id: 'name', title: 'Server', valueOf: ({ name }) => name },
  BY_STATE,
  { id: 'uptime', title: 'Uptime, 24 h', valueOf: ({ trend }) => trend?.uptime.share ?? null },
  figure('latency', 'Latency'),
  figure('memory', 'Memory'),
  figure('tokens', 'Tokens'),
  figure('restarts', 'Restarts'),
];

export interface SortOrder {
  column: Column;
  isDescending: boolean;
}

/** From the address, which has a column's id, with a minus before it for the largest first. */
export function orderOf(text: string): SortOrder {
  const column = COLUMNS.find(({ id }) => id === text.replace(/^-/, ''));
  return { column: column ?? BY_STATE, isDescending: column !== undefined && text.startsWith('-') };
}

export const orderText = ({ column, isDescending }: SortOrder): string =>
  column === BY_STATE && !isDescending ? '' : `${isDescending ? '-' : ''}${column.id}`;

/** The order after a column is chosen. Choosing it again turns the order round. */
export const orderAfter = (now: SortOrder, column: Column): SortOrder => ({
  column,
  isDescending: column === now.column ? !now.isDescending : column.isFigure === true,
});

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** What is not known comes last in either direction. */
export function sorted(lines: readonly Line[], { column, isDescending }: SortOrder): Line[] {
  return lines.toSorted((one, other) => {
    const [a, b] = [column.valueOf(one), column.valueOf(other)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const difference = typeof a === 'number' ? a - Number(b) : byName(a, String(b));
    return isDescending ? -difference : difference;
  });
}
