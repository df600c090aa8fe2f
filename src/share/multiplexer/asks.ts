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

/** A request for roots whose call is in doubt waits this long for the other calls to end. */
const DOUBT_MS = 30_000;
const ASKING_METHODS = ['sampling/createMessage', 'elicitation/create'];
/** Stands for the methods of all extensions. */
const OTHER_METHOD = 'other';
const IN_DOUBT =
  'Several clients share this process, and mcp-manager cannot tell which one this request is for. Try the call again.';

/** The methods by which a server is known to ask its client, in this process or an earlier one. */
export interface AskedMethods {
  has(method: string): boolean;
  add(method: string): void;
}

interface Undelivered {
  request: Message;
  suspects: SharedCall[];
  cameAt: number;
}

export interface AsksOptions {
  callers: Callers;
  handshake: Handshake;
  members: ReadonlySet<Member>;
  asked: AskedMethods;
  refused(request: Message, refusal: Message): void;
  /** Takes a request for roots that no call is behind. */
  unprompted(request: Message): void;
  delivered(request: Message, member: Member): void;
}

const isForRoots = ({ method }: Message): boolean => method === 'roots/list';

/**
 * The server's own requests. One from a call looks exactly like one from the background work of an earlier call, so it
 * is passed on only while the process has had a single caller. A server that has asked is kept to one caller a process.
 */
export class Asks {
  private readonly open = new Map<RequestId, { request: Message; member: Member }>();
  /** Requests for roots. These tell nothing of anybody's work, and `Roots` vets their answers. */
  private undelivered: Undelivered[] = [];
  private isAsker: boolean | undefined;

  constructor(private readonly options: AsksOptions) {}

  /** Whether the server waits for a client, or for us to find the right one. */
  get isAwaited(): boolean {
    return this.undelivered.length > 0 || [...this.open.values()].some(({ member }) => this.isWaitingFor(member));
  }

  /** Whether each call of a member's has a request open at its client. */
  private isWaitingFor(member: Member): boolean {
    const calls = [...member.calls.values()].filter(({ request }) => isRealRequest(request.method));
    const asked = [...this.open.values()].filter((ask) => ask.member === member && !isForRoots(ask.request));
    return calls.length > 0 && asked.length >= calls.length;
  }

  /** Whether a member's call would leave the server's requests in doubt, so that it must go to another process. */
  excludes(member: Member): boolean {
    const { callers, handshake, asked } = this.options;
    if (callers.pastCallers().every((caller) => caller === member)) return false;
    this.isAsker ??= [...ASKING_METHODS.filter((method) => handshake.invites(method)), OTHER_METHOD].some((method) =>
      asked.has(method),
    );
    return this.isAsker;
  }

  add(request: Message, now: number): void {
    const { callers, members } = this.options;
    if (isForRoots(request)) {
      this.undelivered.push({ request, suspects: callers.runningCalls(), cameAt: now });
      return;
    }
    this.remember(request);
    // Before any call, it can only follow from the handshake, which the oldest member made.
    const [only = [...members].find(({ hello }) => hello) ?? [...members][0], second] = callers.pastCallers();
    if (!only || second) {
      this.refuse(request, IN_DOUBT);
      return;
    }
    callers.worksFor(only);
    this.deliver(request, only);
  }

  /** Delivers or refuses all that can be decided by now. Returns when time alone will decide more. */
  review(now: number): number {
    let dueAt = Number.POSITIVE_INFINITY;
    if (this.undelivered.length === 0) return dueAt;
    const doubts = this.undelivered.splice(0).filter((ask) => !this.settle(ask));
    for (const ask of doubts) {
      const until = ask.cameAt + DOUBT_MS;
      // Once each running call may be waiting for one of these, none will end and clear the doubt.
      if (now >= until || ask.suspects.length <= doubts.length) {
        // They take turns from now on, so that another try succeeds.
        for (const call of ask.suspects) this.options.callers.suspect(call);
        this.refuse(ask.request, IN_DOUBT);
      } else {
        this.undelivered.push(ask);
        dueAt = Math.min(dueAt, until);
      }
    }
    return dueAt;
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

  private remember({ method }: Message): void {
    const { asked, handshake } = this.options;
    const isStandard = ASKING_METHODS.includes(method);
    // No client of this process could answer, so none gains by a process of its own.
    if (this.isAsker || (isStandard && !handshake.invites(method))) return;
    asked.add(isStandard ? method : OTHER_METHOD);
    this.isAsker = true;
  }

  /** False while the calls of several members run. */
  private settle(ask: Undelivered): boolean {
    const { callers, unprompted } = this.options;
    // A call that has been answered was not waiting for this.
    ask.suspects = ask.suspects.filter((call) => callers.isRunning(call));
    const [caller, another] = membersOf(ask.suspects);
    if (another) return false;
    if (caller) this.deliver(ask.request, caller);
    else unprompted(ask.request);
    return true;
  }

  private refuse(request: Message, why: string, code = SERVER_UNAVAILABLE): void {
    this.options.refused(request, errorResponse(request.id, code, why));
  }
}
