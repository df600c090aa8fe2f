import { valueAt } from '../../core/json.ts';
import { idAt, type Message, NO_ID, resultResponse } from '../../protocol/message.ts';
import { isStatelessError } from '../../protocol/stateless-http.ts';
import { CANCELLED_REQUEST, isOnListen, type Routed } from '../call-router.ts';
import type { Member, SharedCall } from './member.ts';
import type { MultiplexerParts } from './parts.ts';

const LOG = 'notifications/message';

const isGreeted = ({ isOpen, hello }: Member): boolean => isOpen || hello !== undefined;

/** Takes each of the server's messages to the members that it is meant for, and to no other. */
export class ToMembers {
  constructor(private readonly parts: MultiplexerParts) {}

  accept(message: Message): void {
    const { router, asks, tasks, server, clock } = this.parts;
    if (message.kind === 'request') {
      const owner = tasks.ownerOf(message);
      if (message.method === 'ping') server.send(resultResponse(message.id, {}));
      else if (owner) asks.deliver(message, owner);
      else asks.add(message, clock.now());
      return;
    }
    // The router would give a log line to a running call, though an earlier one may be its cause.
    const routed = message.method === LOG && !isOnListen(message) ? undefined : router.route(message);
    if (routed) this.deliver(routed);
    else if (message.kind === 'notification') this.notify(message);
    else if (message.id === NO_ID) this.sendToCause(message);
  }

  private deliver({ call, message, isLast }: Routed<SharedCall>): void {
    const { callers, tasks } = this.parts;
    const { member, request } = call;
    if (isLast) {
      if (member?.calls.get(request.id) === call) member.calls.delete(request.id);
      callers.answered(call);
    }
    if (message.kind === 'response') this.learn(call, message);
    member?.send(request.method === 'tasks/list' ? tasks.listFor(member, message) : message);
  }

  private learn(call: SharedCall, response: Message): void {
    const { parts } = this;
    const { member, request } = call;
    const code = valueAt(response.body, 'error', 'code');
    parts.server.answered(request, response);
    if (!member) return;
    if (request.method === 'initialize') {
      parts.handshake.answered(request, response);
      if (parts.handshake.isAnswered) member.hello = request;
      else parts.era = undefined;
    } else if (request.method === 'server/discover' && code !== undefined && !isStatelessError(code)) {
      if (!member.hello && parts.era !== 'stateless') parts.refusedDiscovery = response;
    } else if (request.method === 'resources/subscribe' && code !== undefined)
      parts.subscriptions.remove(member, request);
    else parts.tasks.note(response, member, call);
  }

  private notify(message: Message): void {
    const { members, asks, tasks, subscriptions } = this.parts;
    const { method } = message;
    if (method === 'notifications/cancelled') asks.withdraw(idAt(message, ...CANCELLED_REQUEST), message);
    else if (method === 'notifications/progress') tasks.reportProgress(message);
    else if (isOnListen(message)) return;
    else if (method.endsWith('/list_changed'))
      for (const member of [...members].filter(isGreeted)) member.send(message);
    else {
      const watchers = method === 'notifications/resources/updated' ? [...subscriptions.watchersOf(message)] : [];
      for (const member of watchers) member.send(message);
      if (watchers.length === 0) this.sendToCause(message);
    }
  }

  /** For a message that names no call. */
  private sendToCause(message: Message): void {
    const { levels, server } = this.parts;
    const audience = this.causesOf(message).filter(({ isGone }) => !isGone);
    if (audience.length === 0) server.withheld(message);
    for (const member of audience) if (message.method !== LOG || levels.admits(member, message)) member.send(message);
  }

  /** Empty where that is in doubt. */
  private causesOf(message: Message): Member[] {
    const { members, tasks, callers, roots } = this.parts;
    const owner = tasks.ownerOf(message);
    const [caller, another] = owner ? [owner] : callers.pastCallers();
    if (caller) return another ? [] : [caller];
    if (message.kind === 'response' && members.size > 1) return [];
    // Before any call, the server holds nothing of anybody's but their roots, and says what each would hear alone.
    return [...members].filter((member) => (members.size === 1 || isGreeted(member)) && roots.isKnownToFit(member));
  }
}
