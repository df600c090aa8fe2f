import type { ServerConnection } from './server-connection.ts';
import type { ServerFailure } from './server-failure.ts';

/** What the parts of a relay share, besides its requests and its session. */
export class RelayState {
  /** The running server, if there is one. */
  connection: ServerConnection | undefined;
  /** Why the last server went, until the next is ready. */
  lastFailure: ServerFailure | undefined;
  /** A server has served this client, so a later one lacks its state. */
  hasServed = false;
  /** When the server last became ready or had work. */
  usedAt = 0;
  /** The client is not reading what we send. */
  clientIsBehind = false;
  /** The client has closed its end or sent a signal. */
  isLeaving = false;
}
