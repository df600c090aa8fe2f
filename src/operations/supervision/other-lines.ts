// What belongs in a server's log, and is not among the lines that its relays have stored.
import { groupBy } from '../../core/group-by.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { isDirect, type LoadedServers } from '../../servers/load.ts';
import { filterServers } from '../../servers/select.ts';
import { LINE_WAIT_MS } from '../../store/pending-lines.ts';
import type { EventLog, LoggedLine } from '../../store/reader.ts';

const MAX_CRASHES = 1000;
const LINES_A_MILLISECOND = 1000;

export type OtherLine = Omit<LoggedLine, 'relay'> & { relay: string | null };

/** Ids that follow the time, are the same at each reading, and lie below those of all stored lines. */
function numbered(lines: readonly Omit<OtherLine, 'id'>[]): OtherLine[] {
  return [...groupBy(lines, ({ time }) => time)].flatMap(([time, together]) => {
    const first = (Date.parse(time) || 0) * LINES_A_MILLISECOND - Number.MAX_SAFE_INTEGER;
    return together.slice(-LINES_A_MILLISECOND).map((line, index) => ({ ...line, id: first + index }));
  });
}

/** A crash's event keeps the end of its stderr, after newer lines have pushed that out, and from before there were lines. */
export function earlierCrashes(log: EventLog, selector: ServerSelector): OtherLine[] {
  // An unfinished last line is stored a little after its crash.
  const before = log.firstStderr(selector) ?? Date.now() - 2 * LINE_WAIT_MS;
  const crashes = log.events({ ...selector, types: ['drop', 'hang'], limit: MAX_CRASHES });
  return numbered(
    crashes
      .filter(({ time }) => Date.parse(time) < before)
      .flatMap(({ time, client, project, relay, stderr }) =>
        (stderr ?? '')
          .split('\n')
          .filter((text) => text.trim() !== '')
          .map((text) => ({ time, client, project, relay, kind: 'stderr', text, tool: null, ok: null, ms: null })),
      ),
  );
}

/** The calls that a client has logged of the copies that it runs itself. Undefined where every copy has a relay. */
export async function clientsCalls(
  context: Context,
  known: LoadedServers,
  selector: ServerSelector,
): Promise<OtherLine[] | undefined> {
  const direct = filterServers(context, known.servers, selector).filter(isDirect);
  if (direct.length === 0) return undefined;
  const { copiesOf } = await findRunning(context, known, direct);
  return numbered(
    direct.flatMap((server) =>
      copiesOf(server).flatMap(({ log, window }) => {
        const origin = { client: server.client, project: window?.project ?? server.project, relay: null };
        return (log?.connection?.calls ?? []).map((call) => ({ ...call, ...origin }));
      }),
    ),
  );
}
