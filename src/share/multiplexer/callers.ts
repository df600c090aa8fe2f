import type { Clock } from '../../core/clock.ts';
import type { Message } from '../../protocol/message.ts';
import { toolNameOf } from '../../protocol/methods.ts';
import type { Member, SharedCall } from './member.ts';

/** How long a call has the server to itself, so that a request which it makes can be no other call's. */
const HEAD_START_MS = { mayAsk: 250, asks: 5000 };
/** How long a cancelled call is taken to run on, if the server has read that: against a call that begins later, and against any other. */
const CANCELLED_MS = { stopping: 500, remembered: 30_000 };
/** What a server sends this soon after a call is taken to follow from it. */
const AFTERMATH_MS = 1000;
const MAX_REMEMBERED = 1000;

const kindOf = (request: Message): string => toolNameOf(request) ?? request.method;

export const membersOf = (calls: Iterable<SharedCall>): Member[] => [
  ...new Set([...calls].flatMap(({ member }) => member ?? [])),
];

/**
 * Whose work the server is doing. With a handshake, nothing in a server's request or log line names the call that it
 * comes from, so that must follow from which calls are running.
 */
export class Callers {
  /** How many cancellations have been written. */
  cancellations = 0;
  private readCancellations = 0;
  /** With the number of cancellations that went before each. */
  private readonly running = new Map<SharedCall, number>();
  private readonly cancelled = new Map<SharedCall, { at: number; number: number }>();
  /** Calls during which the server has made a request that may be theirs. */
  private readonly suspected = new WeakSet<SharedCall>();
  private readonly habits = new Map<string, 'quiet' | 'asks'>();
  private last: { member: Member | undefined; endedAt: number } | undefined;

  constructor(private readonly clock: Clock) {}

  started(call: SharedCall): void {
    this.running.set(call, this.cancellations);
  }

  answered(call: SharedCall): void {
    this.serverHasRead(this.running.get(call) ?? 0);
    if (!this.running.delete(call)) return;
    this.last = { member: call.member, endedAt: this.clock.now() };
    const kind = kindOf(call.request);
    const isNews = !this.suspected.has(call) && !this.habits.has(kind);
    if (isNews && this.habits.size < MAX_REMEMBERED) this.habits.set(kind, 'quiet');
  }

  /** A call that was waiting for its client ends with the refusal that the server gets. Any other may run on. */
  cancel(call: SharedCall, wasWaiting: boolean): void {
    if (!this.running.delete(call) || wasWaiting) return;
    const [oldest = call] = this.cancelled.set(call, { at: this.clock.now(), number: ++this.cancellations }).keys();
    if (this.cancelled.size > MAX_REMEMBERED) this.cancelled.delete(oldest);
  }

  /** The server has answered something that was written after this many cancellations. */
  serverHasRead(cancellations: number): void {
    this.readCancellations = Math.max(this.readCancellations, cancellations);
  }

  /** The server has answered a request that nobody waits for. */
  answeredLate(id: string): void {
    for (const call of this.cancelled.keys()) if (call.id === id) this.cancelled.delete(call);
  }

  isRunning(call: SharedCall): boolean {
    return this.running.has(call);
  }

  mayRun(call: SharedCall): boolean {
    return this.running.has(call) || this.cancelled.has(call);
  }

  /** The calls that may be behind what the server sends now. */
  suspects(): SharedCall[] {
    const now = this.clock.now();
    const found = [...this.running.keys()];
    const [oldest] = found;
    for (const [call, { at, number }] of this.cancelled) {
      if (number > this.readCancellations) found.push(call);
      else if (now - at >= CANCELLED_MS.remembered) this.cancelled.delete(call);
      else if (!oldest || oldest.startedAt < at + CANCELLED_MS.stopping) found.push(call);
    }
    return found;
  }

  /** Those whose doing a notification may be. Undefined where it can only be the server's own. */
  involved(): Member[] | undefined {
    const suspects = this.suspects();
    if (suspects.length > 0) return membersOf(suspects);
    const { member, endedAt = 0 } = this.last ?? {};
    return member && this.clock.now() - endedAt < AFTERMATH_MS ? [member] : undefined;
  }

  suspect(calls: Iterable<SharedCall>): void {
    for (const call of calls) this.suspected.add(call);
  }

  learnThatTheyAsk(calls: Iterable<SharedCall>): void {
    for (const { request } of calls) this.habits.set(kindOf(request), 'asks');
  }

  mayAsk(request: Message): boolean {
    return this.habits.get(kindOf(request)) !== 'quiet';
  }

  /** When a request that may ask can follow the calls of other members that may ask too. */
  turnAt(member: Member, request: Message): number {
    const asks = (one: Message): boolean => this.habits.get(kindOf(one)) === 'asks';
    let at = 0;
    for (const call of this.running.keys()) {
      if (call.member === member || this.suspected.has(call) || !this.mayAsk(call.request)) continue;
      at = Math.max(at, call.startedAt + HEAD_START_MS[asks(request) && asks(call.request) ? 'asks' : 'mayAsk']);
    }
    for (const [call, cancelled] of this.cancelled) {
      if (call.member !== member) at = Math.max(at, cancelled.at + CANCELLED_MS.stopping);
    }
    return at;
  }
}
