// The one rule for what counts as a server, and as a problem. The dashboard's page imports this, so it uses nothing of Node's.
import { groupBy } from '../core/group-by.ts';
import { serverKey } from '../core/server-key.ts';
import type { ServerState } from '../core/servers.ts';
import type { StatusRow } from '../operations/supervision/status.ts';
import { worstFirst } from './states.ts';

/** Longer than the default waits between tries. */
const RETRYING_MS = 90_000;

type Stated = Pick<StatusRow, 'state'> & Partial<Pick<StatusRow, 'lastFailure'>>;

/** One server, with all its copies in every client and window. */
export interface ServerGroup {
  /** Tells it from the other servers of its name. */
  key: string;
  name: string;
  /** That of the copy which fares worst. */
  state: ServerState;
  /** That copy. */
  lead: StatusRow;
  /** The worst first. */
  rows: StatusRow[];
}

/** A failing server still counts as dropped during each new try, so that its problem does not blink. */
export function settledState({ state, lastFailure }: Stated): ServerState {
  const isRetrying = state === 'starting' && lastFailure && Date.now() - Date.parse(lastFailure.time) < RETRYING_MS;
  return isRetrying ? 'dropped' : state;
}

/** Of a copy or of a whole server. */
export const isTroubled = (one: Stated): boolean => ['failed', 'dropped', 'degraded'].includes(settledState(one));

/** The worst first. Namesakes that start different things stay apart. */
export function groupServers(rows: readonly StatusRow[]): ServerGroup[] {
  const ranked = worstFirst(rows.map((row) => ({ row, state: settledState(row) })));
  return [...groupBy(ranked, ({ row }) => serverKey(row))].flatMap(([key, members]) => {
    const [worst] = members;
    const copies = members.map(({ row }) => row);
    return worst ? { key, name: worst.row.name, state: worst.state, lead: worst.row, rows: copies } : [];
  });
}

/** How many servers need attention, given `groupServers`' result or its names and states. */
export const countTroubled = (servers: readonly Pick<ServerGroup, 'state'>[]): number =>
  servers.filter(isTroubled).length;
