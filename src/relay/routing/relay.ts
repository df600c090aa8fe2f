import { Supervisor } from '../../../supervisor/supervisor.ts';
import type { SupervisorStatus } from '../../../supervisor/transition.ts';
import type { Message } from '../../protocol/message.ts';
import type { ListCapability } from '../../protocol/methods.ts';
import { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import { Session } from '../session.ts';
import { ClientRouter } from './client-router.ts';
import { ClientWriter } from './client-writer.ts';
import { FallbackResponder } from './fallback-responder.ts';
import { Journal } from './journal.ts';
import { listChanged } from './notifications.ts';
import { RelayState } from './parts.ts';
import { Recovery } from './recovery.ts';
import { RequestTable } from './request-table.ts';
import type { ServerConnection } from './server-connection.ts';
import { ServerRequests } from './server-requests.ts';
import { ServerRouter } from './server-router.ts';
import { ServerWriter } from './server-writer.ts';
import { Startup } from './startup.ts';

/** One client's connection to one supervised server. It joins the parts, and does no I/O itself. */
export class Relay {
  readonly state = new RelayState();
  readonly requests = new RequestTable();
  readonly serverRequests = new ServerRequests();
  readonly session = new Session();
  readonly journal: Journal;
  readonly lists: Lists;
  readonly writer: ClientWriter;
  readonly serverWriter: ServerWriter;
  readonly fallback: FallbackResponder;
  readonly recovery: Recovery;
  readonly supervisor: Supervisor;
  /** Sees what the client sends first, and returns what is to go on now. */
  sift: ((messages: readonly Message[]) => readonly Message[]) | undefined;
  /** What `sift` is keeping back. */
  held: Message[] | undefined;
  private readonly clientRouter: ClientRouter;
  private readonly serverRouter: ServerRouter;

  constructor(readonly options: RelayOptions) {
    const { state, requests, session } = this;
    const { clock, cache, connect, random } = options;
    const flush = (): void => serverWriter.flush();
    const journal = new Journal(options);
    const supervisor = new Supervisor({
      connect,
      clock,
      random,
      policy: () => options.policy().restart,
      launched: (upstream) => startup.launched(upstream),
      changed: (status, previous, event) => {
        journal.changed(status, previous, event);
        recovery.watchDefinition(status);
        if (status.state === 'idle' || this.connection?.upstream.shared) options.idled?.();
        const wasDown = previous.state === 'failed' || previous.state === 'dropped';
        if (event.type === 'restart' && !wasDown) options.replacing?.(event.reason === undefined);
      },
      listener: {
        messages: (messages) => this.fromServer(messages),
        stray: (line) => journal.stray(line),
        stderr: (chunk) => this.serverLogged(chunk),
        drained: () => serverWriter.drained(),
        news: (news) => {
          if (news !== 'used') supervisor.dispatch({ type: news });
          else if (state.connection) state.connection.pristine = false;
        },
        requestFailed: (id, symptom, unprocessed) => recovery.requestFailed(id, symptom, unprocessed),
        ended: (symptom, unprocessed) => recovery.serverEnded(symptom, unprocessed),
      },
    });
    const changed = (capability: ListCapability): void => this.announce(capability);
    const lists = new Lists({ session, clock, cache, policy: options.tools, changed, refreshed: flush });
    const writer = new ClientWriter(options, requests, session, lists);
    // Each part's type names those of these that it uses.
    const parts = {
      options,
      state,
      supervisor,
      requests,
      serverRequests: this.serverRequests,
      session,
      lists,
      journal,
      writer,
    };
    const fallback = new FallbackResponder(parts);
    const startup = new Startup({ ...parts, flush, failed: (symptom) => recovery.serverEnded(symptom, []) });
    const serverWriter: ServerWriter = new ServerWriter({
      ...parts,
      fallback,
      catchUp: (connection, greeting) => void startup.catchUp(connection, greeting),
    });
    const recovery: Recovery = new Recovery({ ...parts, serverWriter, fallback });
    this.clientRouter = new ClientRouter({ ...parts, serverWriter, fallback });
    this.serverRouter = new ServerRouter({
      ...parts,
      ready: (connection) => startup.ready(connection),
      handshakeDone: () => recovery.handshakeDone(),
    });
    this.journal = journal;
    this.lists = lists;
    this.writer = writer;
    this.serverWriter = serverWriter;
    this.fallback = fallback;
    this.recovery = recovery;
    this.supervisor = supervisor;
  }

  get status(): SupervisorStatus {
    return this.supervisor.status;
  }

  get connection(): ServerConnection | undefined {
    return this.state.connection;
  }

  fromClient(messages: readonly Message[]): void {
    for (const message of this.sift?.(messages) ?? messages) this.clientRouter.accept(message);
    this.serverWriter.flush();
  }

  /** While the client does not read, neither do we from the server. */
  setClientBehind(behind: boolean): void {
    this.state.clientIsBehind = behind;
    if (behind) this.connection?.upstream.pause();
    else this.connection?.upstream.resume();
  }

  announce(capability: ListCapability): void {
    this.writer.tellAll(listChanged(capability, this.session, this.requests.listens()));
    this.writer.flush();
  }

  private fromServer(messages: readonly Message[]): void {
    const { connection } = this;
    if (!connection) return;
    if (messages.some(({ kind }) => kind === 'response')) {
      connection.health.replied();
      if (this.status.state === 'degraded') this.supervisor.dispatch({ type: 'responsive' });
    } else connection.health.worked();
    for (const message of messages) this.serverRouter.accept(message, connection);
    this.serverWriter.flush();
    this.journal.heard();
  }

  private serverLogged(chunk: Buffer): void {
    this.connection?.health.worked();
    this.options.client.log(chunk);
    this.options.recorder.stderr(chunk);
  }
}
