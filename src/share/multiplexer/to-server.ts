import { type JsonObject, listAt } from '../../core/json.ts';
import { emptyResult } from '../../protocol/fallback-results.ts';
import {
  errorResponse,
  INVALID_PARAMS,
  type Message,
  request as makeRequest,
  NO_ID,
  notification,
  withSource,
} from '../../protocol/message.ts';
import { isOpening, isRealRequest, statelessMeta } from '../../protocol/methods.ts';
import type { Member, Misfit, SharedCall } from './member.ts';
import type { MultiplexerParts } from './parts.ts';

/** A number is the time until which a message waits at most. With `Infinity`, only an event ends the wait. */
export type Passage = 'done' | Misfit | number;

const BLOCKED = Number.POSITIVE_INFINITY;
/** These do not depend on whose roots the server has. */
const FORMALITIES = new Set(['ping', 'logging/setLevel']);
/** A listen that names resources sets the server to work, as `resources/subscribe` does. */
const WATCHED_RESOURCES = ['params', 'notifications', 'resourceSubscriptions'];

/** Takes a member's messages to the server, or answers them in its place. */
export class ToServer {
  /** Since the pass over the queues began, a request has had to wait for its turn. Later ones must not pass it. */
  private nextTurnAt: number | undefined;

  constructor(private readonly parts: MultiplexerParts) {}

  beginPass(): void {
    this.nextTurnAt = undefined;
  }

  pass(member: Member, message: Message): Passage {
    const { handshake, server } = this.parts;
    if (member.misfit) return member.misfit;
    if (handshake.isPending) return BLOCKED;
    if (message.kind !== 'request') return this.notify(member, message);
    if (!server.takes(message)) return BLOCKED;
    return isOpening(message.method) ? this.open(member, message) : this.request(member, message);
  }

  /** A request of our own, whose answer is for nobody. */
  tell(method: string, params: JsonObject): void {
    this.write(undefined, makeRequest(NO_ID, method, params));
  }

  correctLogLevel(): void {
    const level = this.parts.levels.correction();
    if (level !== undefined) this.tell('logging/setLevel', { level });
  }

  cancel(call: SharedCall, cancellation?: Message): void {
    const { router, callers, server } = this.parts;
    call.member?.calls.delete(call.request.id);
    // The others need the answer to the handshake.
    const told = call.request.method === 'initialize' ? undefined : router.cancel(call.id, cancellation);
    if (!told) return;
    callers.cancel(call);
    server.send(told);
    if (isRealRequest(call.request.method)) server.cancelled();
  }

  private notify(member: Member, message: Message): Passage {
    const { roots, server } = this.parts;
    if (message.method === 'notifications/initialized') {
      member.isOpen = true;
      this.finishHandshake(message);
      this.correctLogLevel();
    } else if (message.method !== 'notifications/roots/list_changed' || roots.changed(member)) server.send(message);
    return 'done';
  }

  private finishHandshake(initialized = notification('notifications/initialized')): void {
    const { handshake, server } = this.parts;
    if (handshake.isFinished || !handshake.isAnswered) return;
    handshake.isFinished = true;
    server.send(initialized);
  }

  private open(member: Member, request: Message): Passage {
    const { parts } = this;
    const { era, handshake, refusedDiscovery } = parts;
    if (request.method === 'server/discover') {
      if (refusedDiscovery) return this.answer(member, withSource(refusedDiscovery, ['id'], request.id));
      // A server of both eras now refuses it too, which would be wrong for a client that has only the newer.
      return era === 'handshake' && !member.hello ? 'era' : this.write(member, request);
    }
    if (era === 'stateless') return 'era';
    const greeting = handshake.greetingFor(request);
    if (!greeting) {
      parts.era = 'handshake';
      handshake.isPending = true;
      return this.write(member, request);
    }
    if (handshake.compare(request) === 'more') return 'capabilities';
    member.hello = request;
    return this.answer(member, greeting);
  }

  private request(member: Member, request: Message): Passage {
    const { parts } = this;
    const { method } = request;
    const era = !member.hello && statelessMeta(request) ? 'stateless' : 'handshake';
    // Even a ping would decide the era.
    if (method === 'ping' && era === 'handshake' && !member.hello) return this.answer(member, emptyResult(request));
    if ((parts.era ?? era) !== era) return 'era';
    parts.era = era;
    member.isOpen = true;
    const owner = parts.tasks.ownerOf(request);
    if (owner && owner !== member)
      return this.answer(member, errorResponse(request.id, INVALID_PARAMS, 'This client has no such task.'));
    if (era === 'stateless') return this.write(member, request);
    this.finishHandshake();
    const isInProject = !parts.server.partsByRoots || !isRealRequest(method) || parts.roots.fitProject(member);
    const fit = isInProject === true ? FORMALITIES.has(method) || parts.roots.fit(member) : isInProject;
    if (fit !== true) return fit === false ? 'roots' : fit;
    // A task can be followed only on the process that runs it.
    if (isRealRequest(method) && !owner && parts.asks.excludes(member)) return 'requests';
    return this.turnAt(member, request) ?? this.inSession(member, request);
  }

  /** Undefined where the request need not wait for another member's. */
  private turnAt(member: Member, request: Message): number | undefined {
    const { handshake, callers, members, clock } = this.parts;
    if (members.size === 1 || !isRealRequest(request.method) || !callers.mayAsk(request)) return undefined;
    if (!handshake.invitesRequests) return undefined;
    const at = this.nextTurnAt ?? callers.turnAt(member, request);
    if (at > clock.now()) this.nextTurnAt = at;
    return this.nextTurnAt;
  }

  private inSession(member: Member, request: Message): Passage {
    const { subscriptions, levels } = this.parts;
    const { method } = request;
    if (method === 'resources/subscribe') subscriptions.add(member, request);
    if (method === 'resources/unsubscribe' && !subscriptions.remove(member, request))
      return this.answer(member, emptyResult(request));
    const level = method === 'logging/setLevel' ? levels.set(member, request) : undefined;
    return this.write(member, level ? withSource(request, ['params', 'level'], JSON.stringify(level)) : request);
  }

  private answer(member: Member, response: Message): Passage {
    member.send(response);
    return 'done';
  }

  private write(member: Member | undefined, request: Message): Passage {
    const { router, callers, server, clock } = this.parts;
    const call = { id: router.newId(), request, member, startedAt: clock.now() };
    member?.calls.set(request.id, call);
    if (member && isRealRequest(request.method)) {
      member.hasCalled = true;
      callers.started(call);
    } else if (member && listAt(request.body, ...WATCHED_RESOURCES).length > 0) callers.worksFor(member);
    server.send(router.open(call.id, call));
    return 'done';
  }
}
