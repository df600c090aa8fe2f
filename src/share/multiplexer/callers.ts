import type { Clock } from '../../core/clock.ts';
import type { Message } from '../../protocol/message.ts';
import { toolNameOf } from '../../protocol/methods.ts';
import type { Member, SharedCall } from './member.ts';

/** How long a call has the server to itself, so that a request which it makes can be no other call's. */
const HEAD_START_MS = { mayAsk: 250, asks: 5000 };
/** For this long, a log line may be that of a cancelled call. */
const CANCELLED_LOGS_MS = 30_000;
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
  private readonly running = new Set<SharedCall>();
  /** With the time of each. A server may ignore a cancellation, and only an answer shows that the work is over. */
  private readonly cancelled = new Map<SharedCall, number>();
  /** The first two members to have made a call, as more would tell no more. */
  private readonly past = new Set<Member>();
  /** A tool is `suspected` once a request during its call has had to be refused. */
  private readonly habits = new Map<string, 'quiet' | 'suspected'>();
  private last: { member: Member | undefined; endedAt: number } | undefined;

  constructor(private readonly clock: Clock) {}

  started(call: SharedCall): void {
    this.running.add(call);
    if (call.member) this.worksFor(call.member);
  }

  worksFor(member: Member): void {
    if (this.past.size < 2) this.past.add(member);
  }

  answered(call: SharedCall): void {
    if (!this.running.delete(call)) return;
    this.last = { member: call.member, endedAt: this.clock.now() };
    const kind = kindOf(call.request);
    if (!this.habits.has(kind) && this.habits.size < MAX_REMEMBERED) this.habits.set(kind, 'quiet');
  }

  cancel(call: SharedCall): void {
    if (!this.running.delete(call)) return;
    this.cancelled.set(call, this.clock.now());
    const [oldest = call] = this.cancelled.keys();
    if (this.cancelled.size > MAX_REMEMBERED) this.cancelled.delete(oldest);
  }

  /** The server has answered a request that nobody waits for. */
  answeredLate(id: string): void {
    for (const call of this.cancelled.keys()) if (call.id === id) this.cancelled.delete(call);
  }

  isRunning(call: SharedCall): boolean {
    return this.running.has(call);
  }

  runningCalls(): SharedCall[] {
    return [...this.running];
  }

  /** Those for whom the server may be working in the background. Where there are several, only two are named. */
  pastCallers(): Member[] {
    return [...this.past];
  }

  /** Those whose doing a notification may be. Undefined where it can only be the server's own. */
  involved(): Member[] | undefined {
    const suspects = this.runningCalls();
    for (const [call, at] of this.cancelled) if (this.clock.now() - at < CANCELLED_LOGS_MS) suspects.push(call);
    if (suspects.length > 0) return membersOf(suspects);
    const { member, endedAt = 0 } = this.last ?? {};
    return member && this.clock.now() - endedAt < AFTERMATH_MS ? [member] : undefined;
  }

  suspect({ request }: SharedCall): void {
    this.habits.set(kindOf(request), 'suspected');
  }

  mayAsk(request: Message): boolean {
    return this.habits.get(kindOf(request)) !== 'quiet';
  }

  /** When a request that may ask can follow the calls of other members that may ask too. */
  turnAt(member: Member, request: Message): number {
    const asks = (one: Message): boolean => this.mayAsk(one) && this.habits.has(kindOf(one));
    let at = 0;
    for (const call of this.running) {
      if (call.member === member || !this.mayAsk(call.request)) continue;
      const bothAsk = asks(request) && asks(call.request);
      at = Math.max(at, call.startedAt + HEAD_START_MS[bothAsk ? 'asks' : 'mayAsk']);
    }
    return at;
  }
}
