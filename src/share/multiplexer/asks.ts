import { MAX_QUEUED_REQUESTS } from '../../core/limits.ts';
import {
  errorResponse,
  METHOD_NOT_FOUND,
  type Message,
  type RequestId,
  SERVER_UNAVAILABLE,
} from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import { type Callers, membersOf } from './callers.ts';
import { declares, type Handshake } from './handshake.ts';
import type { Member, SharedCall } from './member.ts';

/** A request whose call is in doubt waits this long for the other calls to end. */
const DOUBT_MS = 30_000;
const IN_DOUBT = 'Several clients share this process, and mcp-manager cannot tell which one this request is for.';

interface Undelivered {
  request: Message;
  suspects: SharedCall[];
  /** Whether any call was running when it came. */
  isPrompted: boolean;
  until: number;
}

export interface AsksOptions {
  callers: Callers;
  handshake: Handshake;
  members: ReadonlySet<Member>;
  refused(request: Message, refusal: Message): void;
  /** Takes a request for roots that no call is behind. */
  unprompted(request: Message): void;
  delivered(request: Message, member: Member): void;
}

const isForRoots = ({ method }: Message): boolean => method === 'roots/list';

/** The server's own requests. Each goes to the one client whose call can have made it, or is refused. */
export class Asks {
  private readonly open = new Map<RequestId, { request: Message; member: Member }>();
  private undelivered: Undelivered[] = [];

  constructor(private readonly options: AsksOptions) {}

  /** Whether the server waits for a client, or for us to find the right one. */
  get isAwaited(): boolean {
    return this.undelivered.length > 0 || [...this.open.values()].some(({ member }) => this.isWaitingFor(member));
  }

  /** Whether each call of a member's has a request open at its client. */
  isWaitingFor(member: Member): boolean {
    const calls = [...member.calls.values()].filter(({ request }) => isRealRequest(request.method));
    const asked = [...this.open.values()].filter((ask) => ask.member === member && !isForRoots(ask.request));
    return calls.length > 0 && asked.length >= calls.length;
  }

  add(request: Message, now: number): void {
    const { callers } = this.options;
    const all = callers.suspects();
    const waiting = membersOf(all).filter((member) => this.isWaitingFor(member));
    const working = all.filter(({ member }) => !member || !waiting.includes(member));
    const suspects = working.length > 0 ? working : all;
    if (!isForRoots(request)) callers.suspect(suspects);
    this.undelivered.push({ request, suspects, isPrompted: suspects.length > 0, until: now + DOUBT_MS });
  }

  /** Delivers or refuses all that can be decided by now. Returns when time alone will decide more. */
  review(now: number): number {
    if (this.undelivered.length === 0) return Number.POSITIVE_INFINITY;
    const inDoubt = this.undelivered.splice(0).filter((ask) => !this.settle(ask));
    // Once each running call may be waiting for one of these, none will end and clear the doubt.
    const isStuck = ({ suspects, until }: Undelivered): boolean =>
      now >= until || suspects.filter((call) => this.options.callers.isRunning(call)).length <= inDoubt.length;
    for (const ask of inDoubt) {
      if (isStuck(ask)) this.giveUp(ask);
      else this.undelivered.push(ask);
    }
    return this.undelivered[0]?.until ?? Number.POSITIVE_INFINITY;
  }

  deliver(request: Message, member: Member): void {
    const { handshake, delivered } = this.options;
    if (member.isGone) this.refuse(request, 'The client has left.');
    else if (handshake.invites(request.method) && !declares(member.hello, request.method))
      this.refuse(request, `This client does not support ${request.method}.`, METHOD_NOT_FOUND);
    else {
      const [oldest = request.id] = this.open.set(request.id, { request, member }).keys();
      // A client may ignore them for ever.
      if (this.open.size > MAX_QUEUED_REQUESTS) this.open.delete(oldest);
      member.send(request);
      delivered(request, member);
    }
  }

  /** The request that a member has answered, if it was the one asked. */
  answeredBy(member: Member, { id }: Message): Message | undefined {
    const ask = this.open.get(id);
    return ask?.member === member && this.open.delete(id) ? ask.request : undefined;
  }

  /** The server has cancelled a request of its own. */
  withdraw(id: RequestId, cancellation: Message): void {
    this.undelivered = this.undelivered.filter(({ request }) => request.id !== id);
    this.open.get(id)?.member.send(cancellation);
    this.open.delete(id);
  }

  left(member: Member): void {
    for (const [id, ask] of this.open) {
      if (ask.member !== member) continue;
      this.open.delete(id);
      if (isForRoots(ask.request)) this.options.unprompted(ask.request);
      else this.refuse(ask.request, 'The client has left.');
    }
  }

  private settle(ask: Undelivered): boolean {
    const { callers, members, unprompted } = this.options;
    const { request, isPrompted } = ask;
    // A call that has been answered was not waiting for this.
    ask.suspects = ask.suspects.filter((call) => callers.mayRun(call));
    const [member, another] = isPrompted || isForRoots(request) ? membersOf(ask.suspects) : members;
    if (another && isPrompted) return false;
    if (isForRoots(request) && (!member || member.isGone)) unprompted(request);
    else if (!member || another) this.refuse(request, IN_DOUBT);
    else {
      if (ask.suspects.length === 1 && !isForRoots(request)) callers.learnThatTheyAsk(ask.suspects);
      this.deliver(request, member);
    }
    return true;
  }

  /** Those calls take turns from now on, so that another try succeeds. */
  private giveUp({ request, suspects }: Undelivered): void {
    this.options.callers.learnThatTheyAsk(suspects);
    this.refuse(request, IN_DOUBT);
  }

  private refuse(request: Message, why: string, code = SERVER_UNAVAILABLE): void {
    this.options.refused(request, errorResponse(request.id, code, why));
  }
}
