import { isUp } from '../../../supervisor/transition.ts';
import type { CancelTimer } from '../../core/clock.ts';
import { refusal } from '../../protocol/fallback-results.ts';
import type { Message } from '../../protocol/message.ts';
import { isOpening, isRealRequest, toolNameOf } from '../../protocol/methods.ts';
import type { FallbackResponder } from './fallback-responder.ts';
import type { Uses } from './parts.ts';
import { isWork, type PendingRequest } from './request-table.ts';
import type { ServerConnection } from './server-connection.ts';
import { retryClassOf } from './server-failure.ts';
import { Throttle } from './throttle.ts';

const REVIEW_EVERY_MS = 100;

interface ServerWriterParts
  extends Uses<'state' | 'supervisor' | 'requests' | 'session' | 'lists' | 'writer', 'clock' | 'client'> {
  fallback: FallbackResponder;
  /** Replays the session to a server. `greeting` is its answer to a handshake that it has been sent already. */
  catchUp(connection: ServerConnection, greeting?: Promise<Message>): void;
}

/** The one way to the server. The client's messages wait here until it can take them, or are answered in its place. */
export class ServerWriter {
  private readonly throttle: Throttle;
  private cancelReview: CancelTimer | undefined;

  constructor(private readonly parts: ServerWriterParts) {
    const { options, requests } = parts;
    this.throttle = new Throttle({ ...options, requests, isServing: () => this.isServing() });
  }

  /** Queues a message for the server, and has that started if need be. */
  enqueue(request: PendingRequest): void {
    const { requests, options, supervisor, fallback } = this.parts;
    requests.move(request, 'waiting');
    if (this.isServing()) return;
    request.waitingSince = options.clock.now();
    if (this.isWorthStartingFor(request.message)) supervisor.dispatch({ type: 'demand' });
    if (fallback.isOverdue(request)) this.answerInstead(request);
    this.scheduleReview();
  }

  /** Sends all that is ready, in both directions. */
  flush(): void {
    this.pump();
    this.parts.writer.flush();
    if (this.throttle.update() === 'holding') this.scheduleReview();
    if (this.parts.requests.hasWork) this.parts.state.connection?.health.watchClosely();
  }

  /** The server has read what it was given. */
  drained(): void {
    this.throttle.serverRead();
    this.flush();
  }

  /** Writes as much of the queue as may go now, in one piece. */
  pump(): void {
    const { state, requests, session } = this.parts;
    const { connection } = state;
    if (requests.waiting.size === 0 || !connection?.isOpen || connection.upstream.congested) return;
    const going: PendingRequest[] = [];
    for (const request of requests.waiting) {
      if (this.mustWait(request, connection)) break;
      if (this.dequeue(request, connection)) going.push(request);
      // The next one may have us ask the server something, which must not pass the end of the handshake.
      if (request.message === session.initialized && !this.write(going.splice(0), connection)) return;
    }
    this.write(going, connection);
    if (requests.working > 0) connection.updateStopPolicySoon();
  }

  /** Answers whatever has waited too long for a server. */
  reviewWaiting(): void {
    const { requests, fallback } = this.parts;
    if (!this.isServing()) {
      const openings = requests.inState('sent').filter(({ message }) => isOpening(message.method));
      for (const request of [...openings, ...requests.waiting])
        if (fallback.isOverdue(request)) this.answerInstead(request);
      if (requests.waiting.size + requests.sent > 0) this.scheduleReview();
    }
    this.flush();
  }

  private isServing(): boolean {
    const { state, supervisor } = this.parts;
    return state.connection?.isOpen === true && isUp(supervisor.status);
  }

  /** Clients open, ping and list by themselves. Each try at a refused login may lock an account or open a prompt. */
  private isWorthStartingFor({ method }: Message): boolean {
    const { state, supervisor } = this.parts;
    if (supervisor.status.state !== 'failed') return true;
    return state.lastFailure && retryClassOf(state.lastFailure) === 'needs-user'
      ? isRealRequest(method)
      : method !== 'ping' && !isOpening(method);
  }

  /** A server that we have greeted the client for must still get that greeting itself. */
  private answerInstead(request: PendingRequest): void {
    const { state, session, requests, fallback, catchUp } = this.parts;
    const { connection } = state;
    const isWithServer = request.state === 'sent';
    if (isWithServer) requests.preempted = request.message.id;
    fallback.answerInstead(request);
    if (!connection || request.message !== session.handshake) return;
    if (isWithServer) catchUp(connection, connection.adopt(request.message.id));
    else if (connection.isOpen) catchUp(connection);
  }

  private write(pending: readonly PendingRequest[], connection: ServerConnection): boolean {
    if (pending.length === 0 || connection.upstream.send(pending.map(({ message }) => message))) return true;
    connection.isOpen = false;
    this.parts.requests.requeue(pending, this.parts.options.clock.now());
    return false;
  }

  private scheduleReview(): void {
    this.cancelReview ??= this.parts.options.clock.after(REVIEW_EVERY_MS, () => {
      this.cancelReview = undefined;
      this.reviewWaiting();
    });
  }

  private mustWait(request: PendingRequest, connection: ServerConnection): boolean {
    const { lists, requests, state } = this.parts;
    const { message } = request;
    if (connection.greeting) return true;
    if (message.kind !== 'request' || isOpening(message.method)) return false;
    if (connection.owns(message.id)) return true;
    if (message.method === 'tools/call' && lists.holdsCalls(connection)) return true;
    return connection.holdsRequests && requests.working === 0 && isWork(request) && !state.isLeaving;
  }

  /** Moves a message out of the queue. False if it is not to be written after all. */
  private dequeue(request: PendingRequest, connection: ServerConnection): boolean {
    const { requests, session, lists, writer } = this.parts;
    const { message } = request;
    if (message.kind !== 'request') {
      requests.move(request, 'closed');
      if (message !== session.initialized) return true;
      const wasReplayed = connection.initialized;
      connection.initialized = true;
      return !wasReplayed;
    }
    const tool = toolNameOf(message);
    const objection = tool === undefined ? undefined : lists.lastObjectionTo(tool, request.arrivedAt);
    if (objection !== undefined) {
      writer.answer(request, refusal(message, objection));
      return false;
    }
    requests.move(request, 'sent');
    if (message.method === 'initialize') connection.greeting = true;
    connection.pristine &&= !isRealRequest(message.method);
    return true;
  }
}
