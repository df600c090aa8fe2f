import { Supervisor } from '../../../supervisor/supervisor.ts';
import { isUp, type SupervisorStatus } from '../../../supervisor/transition.ts';
import type { CancelTimer } from '../../core/clock.ts';
import { refusal } from '../../protocol/fallback-results.ts';
import type { Message } from '../../protocol/message.ts';
import { isOpening, isRealRequest, type ListCapability, toolNameOf } from '../../protocol/methods.ts';
import { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import { Session } from '../session.ts';
import { ClientRouter } from './client-router.ts';
import { ClientWriter } from './client-writer.ts';
import { FallbackResponder } from './fallback-responder.ts';
import { Journal } from './journal.ts';
import { Lifecycle } from './lifecycle.ts';
import { listChanged } from './notifications.ts';
import { isWork, type PendingRequest, RequestTable } from './request-table.ts';
import type { ServerConnection } from './server-connection.ts';
import { ServerRequests } from './server-requests.ts';
import { ServerRouter } from './server-router.ts';
import { Throttle } from './throttle.ts';

const REVIEW_EVERY_MS = 100;

/** One client's connection to one supervised server. It joins the parts, and moves the queue to the server. */
export class Relay {
  readonly requests = new RequestTable();
  readonly session = new Session();
  readonly serverRequests = new ServerRequests();
  readonly lifecycle = new Lifecycle(this);
  readonly journal: Journal;
  readonly lists: Lists;
  readonly writer: ClientWriter;
  readonly fallback: FallbackResponder;
  readonly supervisor: Supervisor;
  connection: ServerConnection | undefined;
  clientIsBehind = false;
  /** The client has closed its end or sent a signal. */
  isLeaving = false;
  private readonly clientRouter = new ClientRouter(this);
  private readonly serverRouter = new ServerRouter(this);
  private readonly throttle = new Throttle(this);
  private cancelReview: CancelTimer | undefined;

  constructor(readonly options: RelayOptions) {
    const { requests, session, lifecycle } = this;
    const { clock, cache, connect, random } = options;
    const journal = new Journal(options);
    const changed = (capability: ListCapability): void => this.announce(capability);
    const lists = new Lists({ session, clock, cache, policy: options.tools, changed, refreshed: () => this.flush() });
    const writer = new ClientWriter(options, requests, session, lists);
    this.journal = journal;
    this.lists = lists;
    this.writer = writer;
    this.fallback = new FallbackResponder({
      options,
      requests,
      session,
      lists,
      writer,
      status: () => this.status,
      absence: () => lifecycle.absence(),
      hasFailed: () => lifecycle.lastFailure?.diagnosis !== undefined,
    });
    this.supervisor = new Supervisor({
      connect,
      clock,
      random,
      policy: () => options.policy().restart,
      launched: (upstream) => lifecycle.launched(upstream),
      changed: (status, previous, input) => {
        journal.changed(status, previous, input);
        lifecycle.watchDefinition(status);
      },
      listener: {
        messages: (messages) => this.fromServer(messages),
        stray: (line) => journal.stray(line),
        stderr: (chunk) => this.serverLogged(chunk),
        drained: () => {
          this.throttle.serverRead();
          this.flush();
        },
        requestFailed: (id, symptom, unprocessed) => lifecycle.requestFailed(id, symptom, unprocessed),
        ended: (symptom, unprocessed) => lifecycle.lose(symptom, unprocessed),
      },
    });
  }

  get status(): SupervisorStatus {
    return this.supervisor.status;
  }

  fromClient(messages: readonly Message[]): void {
    for (const message of messages) this.clientRouter.accept(message);
    this.flush();
  }

  fromServer(messages: readonly Message[]): void {
    const { connection } = this;
    if (!connection) return;
    if (messages.some(({ kind }) => kind === 'response')) {
      connection.health.replied();
      if (this.status.state === 'degraded') this.supervisor.dispatch({ type: 'responsive' });
    } else connection.health.worked();
    for (const message of messages) this.serverRouter.accept(message, connection);
    this.flush();
    this.journal.heard();
  }

  /** While the client does not read, neither do we from the server. */
  setClientBehind(behind: boolean): void {
    this.clientIsBehind = behind;
    if (behind) this.connection?.upstream.pause();
    else this.connection?.upstream.resume();
  }

  announce(capability: ListCapability): void {
    this.writer.tellAll(listChanged(capability, this.session, this.requests.listens()));
    this.writer.flush();
  }

  /** Queues a message for the server, and has that started if need be. */
  enqueue(request: PendingRequest): void {
    this.requests.move(request, 'waiting');
    if (this.connection?.isOpen && isUp(this.status)) return;
    request.waitingSince = this.options.clock.now();
    if (this.lifecycle.isWorthStartingFor(request.message)) this.supervisor.dispatch({ type: 'demand' });
    if (this.fallback.isOverdue(request)) this.answerInstead(request);
    this.scheduleReview();
  }

  flush(): void {
    this.pump();
    this.writer.flush();
    if (this.throttle.update() === 'holding') this.scheduleReview();
  }

  /** Writes as much of the queue as may go now, in one piece. */
  pump(): void {
    const { connection, requests } = this;
    if (requests.waiting.size === 0 || !connection?.isOpen || connection.upstream.congested) return;
    const going: PendingRequest[] = [];
    for (const request of requests.waiting) {
      if (this.mustWait(request, connection)) break;
      if (this.board(request, connection)) going.push(request);
      // The next entry may have us ask the server something, which must not pass the end of the handshake.
      if (request.message === this.session.initialized && !this.write(going.splice(0), connection)) return;
    }
    this.write(going, connection);
    if (this.requests.working > 0) connection.updateStopPolicy();
  }

  /** Answers whatever has waited too long for a server. */
  reviewWaiting(): void {
    const { requests, fallback, connection } = this;
    if (!(connection?.isOpen && isUp(this.status))) {
      const openings = requests.inState('sent').filter(({ message }) => isOpening(message.method));
      for (const request of [...openings, ...requests.waiting])
        if (fallback.isOverdue(request)) this.answerInstead(request);
      if (requests.waiting.size + requests.sent > 0) this.scheduleReview();
    }
    this.flush();
  }

  /** A server that we have greeted the client for must still get that greeting itself. */
  private answerInstead(request: PendingRequest): void {
    const { connection, session } = this;
    const isWithServer = request.state === 'sent';
    if (isWithServer) this.requests.preempted = request.message.id;
    this.fallback.answerInstead(request);
    if (!connection || request.message !== session.handshake) return;
    if (isWithServer) void this.lifecycle.catchUp(connection, connection.adopt(request.message.id));
    else if (connection.isOpen) void this.lifecycle.catchUp(connection);
  }

  private write(pending: readonly PendingRequest[], connection: ServerConnection): boolean {
    if (pending.length === 0 || connection.upstream.send(pending.map(({ message }) => message))) return true;
    connection.isOpen = false;
    this.requests.requeue(pending, this.options.clock.now());
    return false;
  }

  private scheduleReview(): void {
    this.cancelReview ??= this.options.clock.after(REVIEW_EVERY_MS, () => {
      this.cancelReview = undefined;
      this.reviewWaiting();
    });
  }

  private mustWait(request: PendingRequest, connection: ServerConnection): boolean {
    const { message } = request;
    if (connection.greeting) return true;
    if (message.kind !== 'request' || isOpening(message.method)) return false;
    if (connection.owns(message.id)) return true;
    if (message.method === 'tools/call' && this.lists.holdsCalls(connection)) return true;
    return connection.holdsRequests && this.requests.working === 0 && isWork(request) && !this.isLeaving;
  }

  /** Moves an entry out of the queue. False if it is not to be written after all. */
  private board(request: PendingRequest, connection: ServerConnection): boolean {
    const { message } = request;
    if (message.kind !== 'request') {
      this.requests.move(request, 'closed');
      if (message !== this.session.initialized) return true;
      const wasReplayed = connection.initialized;
      connection.initialized = true;
      return !wasReplayed;
    }
    const tool = toolNameOf(message);
    const objection = tool === undefined ? undefined : this.lists.lastObjectionTo(tool, request.arrivedAt);
    if (objection !== undefined) {
      this.writer.answer(request, refusal(message, objection));
      return false;
    }
    this.requests.move(request, 'sent');
    if (message.method === 'initialize') connection.greeting = true;
    connection.pristine &&= !isRealRequest(message.method);
    return true;
  }

  private serverLogged(chunk: Buffer): void {
    this.connection?.health.worked();
    this.options.client.log(chunk);
    this.options.recorder.stderr(chunk);
  }
}
