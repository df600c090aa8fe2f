import type { Context } from '../../servers/context.ts';
import { type Copy, isCallers } from '../../servers/copies/copy.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { isDirect, type LoadedServers } from '../../servers/load.ts';
import { windowId } from '../../servers/processes/client-windows.ts';
import type { ServerEvent } from '../../store/events.ts';
import { logEvent } from './log-event.ts';

/** What is news about a copy, given what the event log has of it. */
function newsOf({ process, recorded, fault, window }: Copy): ServerEvent | undefined {
  const isOnRecord = recorded !== undefined && recorded.goneAt === undefined;
  if (process) {
    const message = `Found running under ${window?.client?.name ?? 'its client'}, without a relay.`;
    return isOnRecord && recorded.pid === process.pid ? undefined : { type: 'seen', pid: process.pid, message };
  }
  if (fault?.state !== 'dropped' || (recorded && !isOnRecord)) return undefined;
  return { type: 'drop', pid: recorded?.pid, message: "The client's own copy is gone.", diagnosis: fault.diagnosis };
}

async function record(context: Context, known: LoadedServers): Promise<Copy[]> {
  const watched = known.servers.filter((server) => isDirect(server) && server.configured?.transport === 'stdio');
  if (watched.length === 0) return [];
  const { copiesOf } = await findRunning(context, known, watched);
  for (const server of watched) {
    for (const copy of copiesOf(server).filter(isCallers)) {
      const event = newsOf(copy);
      const who = { name: server.name, client: server.client, project: copy.window?.project ?? null };
      if (event && copy.window && !context.signal?.aborted)
        logEvent(context, who, windowId(copy.window), known.redactor.data(event));
    }
  }
  return watched.flatMap(copiesOf).filter(isCallers);
}

let latest: Promise<unknown> = Promise.resolve();

/**
 * Writes to the event log which unsupervised servers the caller's window runs, and which it has lost. That is how a
 * missing process is later known to have dropped. Resolves to that window's copies.
 */
export function recordCopies(context: Context, known: LoadedServers): Promise<Copy[]> {
  if (context.caller.pid === undefined) return Promise.resolve([]);
  // One at a time, lest two write the same news.
  const recorded = latest.then(() => record(context, known));
  latest = recorded.catch(() => {});
  return recorded;
}
