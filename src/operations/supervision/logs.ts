import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { MASK, type Redactor } from '../../core/redaction/redactor.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { type LoadedServers, loadServers } from '../../servers/load.ts';
import { filterServers, selectLogged } from '../../servers/select.ts';
import type { LogLine } from '../../store/events.ts';
import { readEventLog } from '../../store/reader.ts';
import { howTo } from '../advice.ts';
import { clientsCalls, earlierCrashes, type OtherLine } from './other-lines.ts';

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
  /** Only lines whose id is below this one. */
  before?: number;
}

export type ShownLine = Omit<LogLine, 'refused' | 'diagnosis'>;

/** With the copy that it is from, and an id by which to ask for the lines before it. */
export type PlacedLine = ShownLine & Pick<OtherLine, 'id' | 'client' | 'project' | 'relay'>;

export interface Logs<Line = ShownLine> {
  /** Whose log it is: what was asked for, narrowed to the caller's own client and project where they have one. */
  server: ServerSelector;
  /** Oldest first. */
  lines: Line[];
  /** There are older lines than these. */
  more: boolean;
  cursor: number;
  /** What cannot be seen of a server that has no relay, or one of an earlier release. */
  note?: string;
}

const shown = ({ time, kind, text, tool, ok, ms, bytes, arguments: given, result }: LogLine): ShownLine => ({
  ...{ time, kind, text, tool, ok, ms, bytes },
  ...{ arguments: given, result },
});

function overlapsMask(text: string): boolean {
  const meetsAt = (_letter: string, at: number): boolean =>
    text.endsWith(MASK.slice(0, at + 1)) || text.startsWith(MASK.slice(at));
  return MASK.includes(text) || text.includes(MASK) || [...MASK].some(meetsAt);
}

/** The latest `count` lines that hold the text once they are masked, the latest first. */
function latestMatches(lines: readonly OtherLine[], grep: string, count: number, redactor: Redactor): PlacedLine[] {
  const wanted = grep.toLowerCase();
  const holds = (line: LogLine): boolean =>
    [line.tool, line.text, line.arguments, line.result].some((text) => (text ?? '').toLowerCase().includes(wanted));
  // Masking is most of the cost. It can add a match only for a text that overlaps the mask.
  const mayFitMask = overlapsMask(wanted);
  const found: PlacedLine[] = [];
  for (const line of lines.toSorted((a, b) => b.id - a.id)) {
    if (found.length === count) break;
    if (!mayFitMask && !holds(line)) continue;
    // The masked line decides, or else the search would tell what a secret holds.
    const masked = redactor.data(shown(line));
    const { id, client, project, relay } = line;
    if (holds(masked)) found.push({ ...masked, id, client, project, relay });
  }
  return found;
}

function noteOn(
  context: Context,
  { servers }: LoadedServers,
  server: ServerSelector,
  ofClient: readonly LogLine[] | undefined,
): string | undefined {
  if (ofClient) {
    const seen = ofClient.length > 0 ? "only the calls in its client's log, and no" : 'neither its calls nor its';
    return `It runs without a relay, so we see ${seen} stderr. To keep both, ${howTo(context, 'adopt', server.name)}`;
  }
  const relays = filterServers(context, servers, server).flatMap((one) => one.relays);
  if (relays.every(({ logsCalls }) => logsCalls)) return undefined;
  return 'A relay of an earlier release runs it, which keeps only the stderr of crashes. Reconnect it in its client to keep everything.';
}

/** A server's calls and stderr in time order, across restarts and windows. */
export async function placedLogs(context: Context, query: LogsQuery): Promise<Logs<PlacedLine>> {
  const { kind, failed, grep = '', limit = DEFAULT_LINES, after, before } = query;
  // This also has the live relays write what they have not yet.
  const known = await loadServers(context);
  const { server, stored, ofCrashes } = await readEventLog(context.stateDir, (log) => {
    const server = selectLogged(context, known.servers, query, log);
    const range = { afterId: after, beforeId: before, limit: grep ? undefined : limit + 1 };
    const stored = log.lines({ ...server, kind, failed, ...range });
    const reachesCrashes = after === undefined && kind !== 'call' && !failed && (grep || stored.length <= limit);
    return { server, stored, ofCrashes: reachesCrashes ? earlierCrashes(log, server) : [] };
  });
  // A call through a copy of our own says nothing of the copies that clients run.
  const isUnseen = after === undefined && stored.every(({ client }) => client === OWN_CLIENT);
  const ofClient = isUnseen ? await clientsCalls(context, known, query) : undefined;
  const calls = (ofClient ?? []).filter(({ ok }) => kind !== 'stderr' && !(failed && ok));
  const others = [...ofCrashes, ...calls].filter(({ id }) => before === undefined || id < before);
  const found = latestMatches([...stored, ...others], grep, limit + 1, known.redactor);
  return {
    server,
    lines: found.slice(0, limit).sort((a, b) => a.time.localeCompare(b.time) || a.id - b.id),
    more: found.length > limit,
    cursor: stored.reduce((most, { id }) => Math.max(most, id), after ?? 0),
    note: noteOn(context, known, server, ofClient),
  };
}

/** The same, as the command and the tool give it. */
export async function logs(context: Context, query: LogsQuery): Promise<Logs> {
  const result = await placedLogs(context, query);
  return { ...result, lines: result.lines.map(shown) };
}
