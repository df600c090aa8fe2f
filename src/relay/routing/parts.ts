import type { Supervisor } from '../../../supervisor/supervisor.ts';
import type { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import type { Session } from '../session.ts';
import type { ClientWriter } from './client-writer.ts';
import type { Journal } from './journal.ts';
import type { RequestTable } from './request-table.ts';
import type { ServerConnection } from './server-connection.ts';
import type { ServerFailure } from './server-failure.ts';
import type { ServerRequests } from './server-requests.ts';

/** What the parts of a relay share, besides its requests and its session. */
export class RelayState {
  /** The running server, if there is one. */
  connection: ServerConnection | undefined;
  /** Why the last server went, until the next is ready. */
  lastFailure: ServerFailure | undefined;
  /** A server has served this client, so a later one lacks its state. */
  hasServed = false;
  /** The server's instructions, where the client was greeted with others. */
  toldInstructions: string | undefined;
  /** The host of the last server, where that was shared. */
  lastHost: string | undefined;
  /** When the server last became ready or had work. */
  usedAt = 0;
  /** The client is not reading what we send. */
  clientIsBehind = false;
  /** Whether the server was switched off when the client was last told of its lists. */
  isOff = false;
  /** The client has closed its end or sent a signal. */
  isLeaving = false;
}

/** The parts of a relay that others build on. Each of those picks the ones that it uses. */
interface BaseParts {
  state: RelayState;
  supervisor: Supervisor;
  requests: RequestTable;
  serverRequests: ServerRequests;
  session: Session;
  lists: Lists;
  journal: Journal;
  writer: ClientWriter;
}

export type Uses<Part extends keyof BaseParts, Option extends keyof RelayOptions> = Pick<BaseParts, Part> & {
  options: Pick<RelayOptions, Option>;
};
