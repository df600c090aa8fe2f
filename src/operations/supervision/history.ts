import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { isDirect, loadServers } from '../../servers/load.ts';
import { selectLogged } from '../../servers/select.ts';
import type { LoggedEvent } from '../../store/events.ts';
import { readEventLog, type ToolUsage } from '../../store/reader.ts';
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

export async function history(context: Context, query: HistoryQuery): Promise<History> {
  const { name, limit = DEFAULT_EVENTS, afterId } = query;
  // This also has the live relays write what they have not yet.
  const known = await loadServers(context);
  await recordCopies(context, known);
  const { servers, redactor } = known;
  const namesakes = servers.filter((server) => server.name === name);
  return readEventLog(context.stateDir, (log) => {
    const server = selectLogged(context, servers, query, log);
    const events = log.events({ ...server, afterId, limit: limit + 1 });
    const supervised = events.length > 0 || !namesakes.every(isDirect);
    const more = events.length > limit;
    return redactor.data({ server, events: events.slice(-limit), more, tools: log.usage(server), supervised });
  });
}
