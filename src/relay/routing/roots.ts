import type { Clock } from '../../core/clock.ts';
import type { Session } from '../session.ts';
import type { ServerConnection } from './server-connection.ts';
import type { ServerRequests } from './server-requests.ts';

/** Neither a server that does not list nor a client that does not answer holds up a call for longer. */
const MAX_WAIT_MS = 3000;
/** No message says that a server has taken in an answer, and it may look at each folder first. */
const SETTLE_MS = 100;

interface RootsParts {
  session: Session;
  serverRequests: ServerRequests;
  connection: ServerConnection;
  clock: Clock;
}

/**
 * Waits until a server that was started in mid-session has the client's roots, if it asks for them before it has
 * `listed`. On a direct connection it had them long before its first call, and it may go by other folders until then.
 */
export function rootsTaken(parts: RootsParts, listed: Promise<unknown>): Promise<void> {
  const { session, serverRequests, connection, clock } = parts;
  const deadline = clock.now() + MAX_WAIT_MS;
  const sleep = (ms: number): Promise<void> => new Promise((resolve) => clock.after(ms, resolve));
  async function settled(): Promise<void> {
    await listed;
    if (!serverRequests.askedForRoots) return;
    while (serverRequests.lastAskedAt !== undefined && clock.now() < deadline) await sleep(SETTLE_MS / 10);
    await sleep(SETTLE_MS);
    // On a busy machine the server may not have run at all in that time.
    const check = session.listCheck();
    if (check && clock.now() < deadline) await connection.ask(check);
  }
  return new Promise((resolve) => {
    const cancel = clock.after(MAX_WAIT_MS, resolve);
    void settled().then(cancel).then(resolve);
  });
}
