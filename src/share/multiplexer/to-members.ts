import { valueAt } from '../../core/json.ts';
import { idAt, type Message, NO_ID, resultResponse } from '../../protocol/message.ts';
import { isStatelessError } from '../../protocol/stateless-http.ts';
import { CANCELLED_REQUEST, isOnListen, type Routed } from '../call-router.ts';
import { membersOf } from './callers.ts';
import type { Member, SharedCall } from './member.ts';
import type { MultiplexerParts } from './parts.ts';

/** Takes each of the server's messages to the members that it is meant for, and to no other. */
export class ToMembers {
  constructor(private readonly parts: MultiplexerParts) {}

  accept(message: Message): void {
    const { router, callers, asks, tasks, server, clock } = this.parts;
    if (message.kind === 'request') {
      const owner = tasks.ownerOf(message);
      if (message.method === 'ping') server.send(resultResponse(message.id, {}));
      else if (owner) asks.deliver(message, owner);
      else asks.add(message, clock.now());
      return;
    }
    const routed = router.route(message);
    if (routed) this.deliver(routed);
    else if (message.kind === 'notification') this.notify(message);
    else if (message.id !== NO_ID) callers.answeredLate(message.id.replaceAll('"', ''));
    else this.sendToOnly(membersOf(router.calls.values()), message);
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
    const { members, asks, tasks, subscriptions, levels, callers, roots, era } = this.parts;
    const { method } = message;
    const open = [...members].filter(({ isOpen, hello }) => isOpen || hello);
    const owner = tasks.ownerOf(message);
    if (method === 'notifications/cancelled') asks.withdraw(idAt(message, ...CANCELLED_REQUEST), message);
    else if (method === 'notifications/progress') tasks.reportProgress(message);
    else if (isOnListen(message) || (method === 'notifications/message' && era === 'stateless')) return;
    else if (method.endsWith('/list_changed')) for (const member of open) member.send(message);
    else if (method === 'notifications/resources/updated') {
      const watchers = subscriptions.watchersOf(message);
      if (watchers.size === 0) this.sendToOnly([...members], message);
      for (const member of watchers) member.send(message);
    } else {
      const involved = owner ? [owner] : callers.involved();
      if (involved && involved.length > 1) return;
      const audience = involved ?? (members.size === 1 ? members : open.filter((it) => roots.isKnownToFit(it)));
      for (const member of audience)
        if (method !== 'notifications/message' || levels.admits(member, message)) member.send(message);
    }
  }

  private sendToOnly([member, another]: readonly Member[], message: Message): void {
    if (!another) member?.send(message);
  }
}
