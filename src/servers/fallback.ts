import { packageCommandOf } from '../versions/command.ts';
import { describeFailed, VersionLog } from '../versions/record.ts';
import { isDirect, type KnownServer, loggedName } from './load.ts';

/** Why a relay runs an earlier version of this server's package than the latest, if it does. */
export function fallbackOf(server: KnownServer, stateDir: string): string | null {
  const { command, args = [] } = server.relays[0] ?? server.configured ?? server.entry ?? {};
  const called = command && !isDirect(server) ? packageCommandOf({ command, args }) : undefined;
  const failed = called && new VersionLog(stateDir, loggedName(server), called).failed;
  return called && failed ? describeFailed(called.name, failed) : null;
}
