import { valueAt } from '../../core/json.ts';
import { idAt, METHOD_NOT_FOUND, type Message, NO_ID } from '../../protocol/message.ts';
import { isOpening, isRealRequest, listKindOf, META } from '../../protocol/methods.ts';
import type { Relay } from './relay.ts';
import type { Entry } from './request-table.ts';
import type { Link } from './server-connection.ts';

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

/** Sorts what the server sends: on to the client, or to whoever of ours asked. */
export class Returns {
  constructor(private readonly relay: Relay) {}

  accept(message: Message, link: Link): void {
    if (message.kind === 'response') {
      this.response(message, link);
      return;
    }
    const { desk, serverRequests, session, options, traffic } = this.relay;
    if (message.method === 'notifications/message' && traffic.sent === 0 && link.checks.isSubjectOf(message)) return;
    this.noteIfUnprompted(message, link);
    if (message.kind === 'request' && message.method !== 'ping' && link.pristine)
      options.cache.askedClient(session.profile(session.healthCheck()));
    if (message.kind === 'request') desk.tell(serverRequests.toClient(message, options.clock.now()));
    else if (message.method === 'notifications/cancelled') desk.tell(this.cancellation(message));
    else if (this.isNews(message, link)) desk.tell(message);
  }

  private response(response: Message, link: Link): void {
    const { traffic, desk, session, lifecycle } = this.relay;
    if (link.take(response)) return;
    const entry = traffic.answeredBy(response.id);
    // A client that does not accept this answer still waits, and the server may yet give a proper one.
    if (entry && (response.irregular || response.id !== entry.message.id)) traffic.allowAnswerTo(entry.message.id);
    if (entry) this.answer(entry, response, link);
    else if (response.id === NO_ID || traffic.takeUntracked(response.id)) desk.tell(response);
    else if (response.id === traffic.preempted && session.established && session.isStateless) lifecycle.ready(link);
  }

  private answer(entry: Entry, response: Message, link: Link): void {
    const { desk, lists, session, options, lifecycle } = this.relay;
    const { message } = entry;
    const opening = isOpening(message.method);
    const succeeded = 'result' in response.body;
    if (message.method === 'initialize') link.greeting = false;
    if (succeeded || !opening) lifecycle.ready(link);
    if (isRealRequest(message.method)) lifecycle.usedAt = options.clock.now();
    else link.checks.answered(message.method);
    link.hasWarmedUp ||= !opening;

    const kind = listKindOf(message.method);
    if (kind) lists.observe(kind, message, response, link);
    const isUnknownToIt = valueAt(response.body, 'error', 'code') === METHOD_NOT_FOUND;
    if (opening ? succeeded || isUnknownToIt : kind && isUnknownToIt) {
      options.cache.store(message.method, session.profile(message), response);
    }
    desk.answer(entry, response);
    if (message.method === 'initialize' && succeeded) lifecycle.handshakeDone();
  }

  /** A server cancels a request of its own, or ends a listen of the client's. */
  private cancellation(message: Message): Message {
    const { traffic, serverRequests } = this.relay;
    const entry = traffic.find(idAt(message, 'params', 'requestId'));
    if (entry?.message.method !== 'subscriptions/listen') return serverRequests.withdrawn(message);
    traffic.move(entry, 'closed');
    return message;
  }

  /** False for what the client has already had from an earlier server, or from us. */
  private isNews(message: Message, link: Link): boolean {
    const { traffic, lists, lifecycle } = this.relay;
    if (message.method === 'notifications/progress') {
      const entry = traffic.reportedOn(idAt(message, 'params', 'progressToken'));
      const value = valueAt(message.body, 'params', 'progress');
      if (!entry || typeof value !== 'number') return true;
      entry.progress = Math.max(entry.progress, value);
      return value > entry.progressFloor;
    }
    if (message.method === 'notifications/subscriptions/acknowledged') {
      const listen = traffic.find(idAt(message, 'params', '_meta', META.subscriptionId));
      const isFirst = !listen?.acknowledged;
      if (listen) listen.acknowledged = true;
      link.health.replied();
      lifecycle.ready(link);
      return isFirst;
    }
    const capability = LIST_CHANGED.exec(message.method)?.[1];
    if (capability) lists.announcedByServer(capability, link);
    return true;
  }

  private noteIfUnprompted({ method }: Message, link: Link): void {
    const { traffic, options, lifecycle } = this.relay;
    if (NEVER_NEWS.has(method)) return;
    const isListChange = LIST_CHANGED.test(method);
    const isUsualAtStart = isListChange || method === 'roots/list' || method === 'notifications/message';
    const isAftermath = traffic.working > 0 || options.clock.now() - lifecycle.usedAt < AFTERMATH_MS;
    if (link.pristine ? !(isUsualAtStart && isAftermath) : isListChange && !isAftermath) options.cache.actsUnprompted();
  }
}
