// The dashboard's page imports this, so it uses nothing of Node's.
import type { ServerState } from '../core/servers.ts';

const WORST_FIRST = ['failed', 'dropped', 'degraded', 'starting', 'connected', 'idle', 'stopped', 'unsupervised'];

export const worstFirst = <Row extends { state: ServerState }>(rows: readonly Row[]): Row[] =>
  rows.toSorted((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state));

/** Whether an earlier row has this one's shared process, whose memory must be shown only once. */
export function repeatsProcess<Row extends { pid: number | null }>(row: Row, rows: readonly Row[]): boolean {
  return row.pid !== null && rows.find(({ pid }) => pid === row.pid) !== row;
}
