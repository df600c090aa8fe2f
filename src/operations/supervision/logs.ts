import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { isDirect, type LoadedServers, loadServers } from '../../servers/load.ts';
import { filterServers, selectLogged } from '../../servers/select.ts';
import type { LogLine } from '../../store/events.ts';
import { type LoggedLine, readEventLog } from '../../store/reader.ts';
import { howTo } from '../advice.ts';

export const DEFAULT_LINES = 100;

export interface LogsQuery extends ServerSelector {
  kind?: LogLine['kind'];
  /** Only calls that failed. */
  failed?: boolean;
  /** Only lines that hold this text, in any case. */
  grep?: string;
  limit?: number;
  /** Only lines that were stored after the result that gave this cursor. */
  after?: number;
}

export type ShownLine = Omit<LogLine, 'refused' | 'diagnosis'>;

export interface Logs {
  /** Whose log it is: what was asked for, narrowed to the caller's own client and project where they have one. */
  server: ServerSelector;
  /** Oldest first. */
  lines: ShownLine[];
  /** There are older lines than these. */
  more: boolean;
  cursor: number;
  /** What cannot be seen of a server that has no relay. */
  note?: string;
}

const shown = ({ time, kind, text, tool, ok, ms, bytes, arguments: given, result }: LogLine): ShownLine => ({
  ...{ time, kind, text, tool, ok, ms, bytes },
  ...{ arguments: given, result },
});

/** The calls that a client has logged of the copies that it runs itself. Undefined where every copy has a relay. */
async function clientsCalls(
  context: Context,
  known: LoadedServers,
  selector: ServerSelector,
): Promise<LogLine[] | undefined> {
  const direct = filterServers(context, known.servers, selector).filter(isDirect);
  if (direct.length === 0) return undefined;
  const { copiesOf } = await findRunning(context, known, direct);
  const calls = direct.flatMap(copiesOf).flatMap(({ log }) => log?.connection?.calls ?? []);
  return calls.sort((a, b) => a.time.localeCompare(b.time));
}

/** A server's calls and stderr in time order, across restarts. */
export async function logs(context: Context, query: LogsQuery): Promise<Logs> {
  const { name, kind, failed, grep = '', limit = DEFAULT_LINES, after } = query;
  // This also has the live relays write what they have not yet.
  const known = await loadServers(context);
  const [server, stored] = await readEventLog(context.stateDir, (log): [ServerSelector, LoggedLine[]] => {
    const selector = selectLogged(context, known.servers, query, log);
    return [selector, log.lines({ ...selector, kind, failed, afterId: after, limit: grep ? undefined : limit + 1 })];
  });
  const ofClient = stored.length === 0 && after === undefined ? await clientsCalls(context, known, query) : undefined;
  const candidates = ofClient?.filter(({ ok }) => kind !== 'stderr' && !(failed && ok)) ?? stored;
  // Masked before the search, which would otherwise tell what a secret holds.
  const masked = known.redactor.data(candidates.map(shown));
  const matches = (text?: string | null): boolean => (text ?? '').toLowerCase().includes(grep.toLowerCase());
  const lines = masked.filter((line) => [line.tool, line.text, line.arguments, line.result].some(matches));
  const note =
    ofClient &&
    `It runs without a relay, so we see ${ofClient.length > 0 ? "only the calls in its client's log, and no" : 'neither its calls nor its'} stderr. To keep both, ${howTo(context, 'adopt', name)}`;
  const cursor = stored.reduce((most, { id }) => Math.max(most, id), after ?? 0);
  return { server, lines: lines.slice(-limit), more: lines.length > limit, cursor, note };
}
