import { valueAt } from '../../core/json.ts';
import { idAt, METHOD_NOT_FOUND, type Message, NO_ID } from '../../protocol/message.ts';
import { isOpening, isRealRequest, listKindOf, META } from '../../protocol/methods.ts';
import type { Uses } from './parts.ts';
import type { PendingRequest } from './request-table.ts';
import type { ServerConnection } from './server-connection.ts';

/** What a server sends this soon after a start or a call is taken to follow from it. */
const AFTERMATH_MS = 1500;
/** These say nothing of the server's own accord. */
const NEVER_NEWS = new Set([
  'ping',
  'notifications/progress',
  'notifications/cancelled',
  'notifications/subscriptions/acknowledged',
]);
const LIST_CHANGED = /^notifications\/(\w+)\/list_changed$/;

interface ServerRouterParts
  extends Uses<'state' | 'requests' | 'serverRequests' | 'session' | 'lists' | 'writer', 'clock' | 'cache'> {
  /** The server has shown that it serves. */
  ready(connection: ServerConnection): void;
  handshakeDone(): void;
}

/** Sorts what the server sends: on to the client, or to whoever of ours asked. */
export class ServerRouter {
  constructor(private readonly parts: ServerRouterParts) {}

  accept(message: Message, connection: ServerConnection): void {
    if (message.kind === 'response') {
      this.response(message, connection);
      return;
    }
    const { writer, serverRequests, session, options, requests } = this.parts;
    if (message.method === 'notifications/message' && requests.sent === 0 && connection.checks.isSubjectOf(message))
      return;
    this.noteIfUnprompted(message, connection);
    if (message.kind === 'request' && message.method !== 'ping' && connection.pristine)
      options.cache.askedClient(session.profile(session.healthCheck()));
    if (message.kind === 'request') writer.tell(serverRequests.toClient(message, options.clock.now()));
    else if (message.method === 'notifications/cancelled') writer.tell(this.cancellation(message));
    else if (this.isNews(message, connection)) writer.tell(message);
  }

  private response(response: Message, connection: ServerConnection): void {
    const { requests, writer, session, ready } = this.parts;
    if (connection.take(response)) return;
    const request = requests.answeredBy(response.id);
    // A client that does not accept this answer still waits, and the server may yet give a proper one.
    if (request && (response.irregular || response.id !== request.message.id))
      requests.allowAnswerTo(request.message.id);
    if (request) this.answer(request, response, connection);
    else if (response.id === NO_ID || requests.takeUntracked(response.id)) writer.tell(response);
    else if (response.id === requests.preempted && session.established && session.isStateless) ready(connection);
  }

  private answer(request: PendingRequest, response: Message, connection: ServerConnection): void {
    const { writer, lists, session, options, state, ready, handshakeDone } = this.parts;
    const { message } = request;
    const opening = isOpening(message.method);
    const succeeded = 'result' in response.body;
    if (message.method === 'initialize') connection.greeting = false;
    if (succeeded || !opening) ready(connection);
    if (isRealRequest(message.method)) state.usedAt = options.clock.now();
    else connection.checks.answered(message.method);
    connection.hasWarmedUp ||= !opening;

    const kind = listKindOf(message.method);
    if (kind) lists.observe(kind, message, response, connection);
    const isUnknownToIt = valueAt(response.body, 'error', 'code') === METHOD_NOT_FOUND;
    if (opening ? succeeded || isUnknownToIt : kind && isUnknownToIt) {
      options.cache.store(message.method, session.profile(message), response);
    }
    writer.answer(request, response);
    if (message.method === 'initialize' && succeeded) handshakeDone();
  }

  /** A server cancels a request of its own, or ends a listen of the client's. */
  private cancellation(message: Message): Message {
    const { requests, serverRequests } = this.parts;
    const request = requests.find(idAt(message, 'params', 'requestId'));
    if (request?.message.method !== 'subscriptions/listen') return serverRequests.withdrawn(message);
    requests.move(request, 'closed');
    return message;
  }

  /** False for what the client has already had from an earlier server, or from us. */
  private isNews(message: Message, connection: ServerConnection): boolean {
    const { requests, lists, ready } = this.parts;
    if (message.method === 'notifications/progress') {
      const request = requests.reportedOn(idAt(message, 'params', 'progressToken'));
      const value = valueAt(message.body, 'params', 'progress');
      if (!request || typeof value !== 'number') return true;
      request.progress = Math.max(request.progress, value);
      return value > request.progressFloor;
    }
    if (message.method === 'notifications/subscriptions/acknowledged') {
      const listen = requests.find(idAt(message, 'params', '_meta', META.subscriptionId));
      const isFirst = !listen?.acknowledged;
      if (listen) listen.acknowledged = true;
      connection.health.replied();
      ready(connection);
      return isFirst;
    }
    const capability = LIST_CHANGED.exec(message.method)?.[1];
    if (capability) lists.announcedByServer(capability, connection);
    return true;
  }

  private noteIfUnprompted({ method }: Message, connection: ServerConnection): void {
    const { requests, options, state } = this.parts;
    // Another client's call may have prompted it.
    if (NEVER_NEWS.has(method) || connection.upstream.shared?.isUsed) return;
    const isListChange = LIST_CHANGED.test(method);
    const isUsualAtStart = isListChange || method === 'roots/list' || method === 'notifications/message';
    const isAftermath = requests.working > 0 || options.clock.now() - state.usedAt < AFTERMATH_MS;
    // On a busy machine a start takes any time, but it is not over before the first list.
    const isStarting = isAftermath || !connection.hasWarmedUp;
    if (connection.pristine ? !(isUsualAtStart && isStarting) : isListChange && !isAftermath)
      options.cache.actsUnprompted();
  }
}
