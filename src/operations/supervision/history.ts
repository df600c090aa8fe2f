import type { ServerSelector } from '../../core/servers.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { type KnownServer, loadServers } from '../../servers/load.ts';
import type { LoggedEvent } from '../../store/events.ts';
import { type EventLog, readEventLog, type ToolUsage } from '../../store/reader.ts';
import { recordCopies } from './record-copies.ts';

export const DEFAULT_EVENTS = 50;

export interface History {
  /** Whose history it is: what was asked for, narrowed to the caller's own client and project where they have one. */
  server: ServerSelector;
  /** Oldest first. */
  events: LoggedEvent[];
  /** There are older events than these. */
  more: boolean;
  tools: ToolUsage[];
  supervised: boolean;
}

export interface HistoryQuery extends ServerSelector {
  limit?: number;
  /** Only events with a greater id. */
  afterId?: number;
}

export function narrowed(log: EventLog, given: ServerSelector, { client, project }: Context['caller']): ServerSelector {
  const ifLogged = (wider: ServerSelector, narrower: ServerSelector): ServerSelector =>
    log.events({ ...narrower, limit: 1 }).length > 0 ? narrower : wider;
  const ofClient = ifLogged(given, { ...given, client: given.client ?? client });
  return ifLogged(ofClient, { ...ofClient, project: given.project ?? project });
}

/** A server that a relay once ran from the command line is in no file, and still has a history. */
export function assertKnown(name: string, servers: readonly KnownServer[], log: EventLog): void {
  if (servers.some((server) => server.name === name) || log.events({ name, limit: 1 }).length > 0) return;
  throw unknownName('server', name, [...servers.map((server) => server.name), ...log.names()]);
}

export async function history(
  context: Context,
  { name, client, project, limit = DEFAULT_EVENTS, afterId }: HistoryQuery,
): Promise<History> {
  // This also has the live relays write what they have not yet.
  const known = await loadServers(context);
  await recordCopies(context, known);
  const { servers, redactor } = known;
  const namesakes = servers.filter((server) => server.name === name);
  return readEventLog(context.stateDir, (log) => {
    assertKnown(name, servers, log);
    const server = narrowed(log, { name, client, project }, context.caller);
    const events = log.events({ ...server, afterId, limit: limit + 1 });
    const supervised = events.length > 0 || namesakes.some(({ configured }) => configured?.supervised !== false);
    return redactor.data({
      server,
      events: events.slice(-limit),
      more: events.length > limit,
      tools: log.usage(server),
      supervised,
    });
  });
}
