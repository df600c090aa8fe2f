import type { Message } from '../../protocol/message.ts';
import { toolNameOf } from '../../protocol/methods.ts';
import type { Member, SharedCall } from './member.ts';

/** How long a call has the server to itself, so that a request which it makes can be no other call's. */
const HEAD_START_MS = { mayAsk: 250, asks: 5000 };
const MAX_REMEMBERED = 1000;

const kindOf = (request: Message): string => toolNameOf(request) ?? request.method;

export const membersOf = (calls: Iterable<SharedCall>): Member[] => [
  ...new Set([...calls].flatMap(({ member }) => member ?? [])),
];

/**
 * Whose work the server is doing. Nothing in a server's request or log line names the call that it comes from, and
 * work may go on after its call is over, so only a process with a single caller leaves no doubt.
 */
export class Callers {
  private readonly running = new Set<SharedCall>();
  /** The first two members to have made a call, as more would tell no more. */
  private readonly past = new Set<Member>();
  /** A tool is `suspected` once a request during its call has had to be refused. */
  private readonly habits = new Map<string, 'quiet' | 'suspected'>();

  started(call: SharedCall): void {
    this.running.add(call);
    if (call.member) this.worksFor(call.member);
  }

  worksFor(member: Member): void {
    if (this.past.size < 2) this.past.add(member);
  }

  answered(call: SharedCall): void {
    if (!this.running.delete(call)) return;
    const kind = kindOf(call.request);
    if (!this.habits.has(kind) && this.habits.size < MAX_REMEMBERED) this.habits.set(kind, 'quiet');
  }

  cancel(call: SharedCall): void {
    this.running.delete(call);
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
