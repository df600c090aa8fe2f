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
/**
 * A request during the call of a tool that has never asked may come from earlier work for another client. It is the
 * call's only if it comes at the call's start, and the call then fails to end without the answer.
 */
const FIRST_ASK_MS = { within: 1000, heldFor: 5000 };
const IN_DOUBT =
  'Several clients share this process, and mcp-manager cannot tell which one this request is for. Try the call again.';

interface Undelivered {
  request: Message;
  suspects: SharedCall[];
  cameAt: number;
}

/** `doubt` lasts while the calls of several members run. A number is the time until which the request is held. */
type Verdict = 'settled' | 'doubt' | number;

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
  private isWaitingFor(member: Member): boolean {
    const calls = [...member.calls.values()].filter(({ request }) => isRealRequest(request.method));
    const asked = [...this.open.values()].filter((ask) => ask.member === member && !isForRoots(ask.request));
    return calls.length > 0 && asked.length >= calls.length;
  }

  add(request: Message, now: number): void {
    const { callers } = this.options;
    // A request for roots tells nothing of its call, and `Roots` vets the answer.
    const suspects = isForRoots(request) ? callers.runningCalls() : callers.unfinished();
    if (!isForRoots(request)) callers.suspect(suspects);
    this.undelivered.push({ request, suspects, cameAt: now });
  }

  /** Delivers or refuses all that can be decided by now. Returns when time alone will decide more. */
  review(now: number): number {
    let dueAt = Number.POSITIVE_INFINITY;
    if (this.undelivered.length === 0) return dueAt;
    const { callers } = this.options;
    const judged = this.undelivered.splice(0).map((ask) => ({ ask, verdict: this.settle(ask, now) }));
    const doubts = judged.filter(({ verdict }) => verdict === 'doubt').length;
    for (const { ask, verdict } of judged) {
      if (verdict === 'settled') continue;
      const until = verdict === 'doubt' ? ask.cameAt + DOUBT_MS : verdict;
      const running = ask.suspects.filter((call) => callers.isRunning(call));
      // Once each running call may be waiting for one of these, none will end and clear the doubt.
      if (verdict === 'doubt' && (now >= until || running.length <= doubts)) {
        // They take turns from now on, so that another try succeeds.
        for (const call of running) callers.learn(call, 'suspected');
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

  private settle(ask: Undelivered, now: number): Verdict {
    const { callers, members, unprompted } = this.options;
    const { request, cameAt } = ask;
    // A call that has been answered was not waiting for this.
    ask.suspects = ask.suspects.filter((call) => callers.mayRun(call));
    const { suspects } = ask;
    const running = suspects.filter((call) => callers.isRunning(call));
    const [caller, another] = membersOf(running);
    if (another) return 'doubt';
    if (isForRoots(request)) {
      if (caller) this.deliver(request, caller);
      else unprompted(request);
      return 'settled';
    }
    if (suspects.length === 0) callers.asksInBackground = true;
    const past = callers.pastCallers();
    const [only, second] = past.length > 0 ? past : members;
    if (only && !second) return this.attribute(ask, only);
    if (!caller) return this.separate(ask, undefined);
    const isUsual = running.some((call) => callers.isKnownToAsk(call.request));
    const isAlone = membersOf(suspects).length === 1 && !callers.asksInBackground;
    if (isUsual && isAlone) return this.attribute(ask, caller);
    if (now < cameAt + FIRST_ASK_MS.heldFor) return cameAt + FIRST_ASK_MS.heldFor;
    const isPrompt = running.some(({ startedAt }) => cameAt - startedAt <= FIRST_ASK_MS.within);
    return isAlone && isPrompt ? this.attribute(ask, caller) : this.separate(ask, caller);
  }

  private attribute({ request, suspects: [call, another] }: Undelivered, member: Member): Verdict {
    if (call && !another) this.options.callers.learn(call, 'asks');
    this.deliver(request, member);
    return 'settled';
  }

  /** No wait would clear this doubt, so the caller's next try goes to another process. */
  private separate({ request }: Undelivered, caller: Member | undefined): Verdict {
    if (caller) caller.misfit ??= 'requests';
    this.refuse(request, IN_DOUBT);
    return 'settled';
  }

  private refuse(request: Message, why: string, code = SERVER_UNAVAILABLE): void {
    this.options.refused(request, errorResponse(request.id, code, why));
  }
}
