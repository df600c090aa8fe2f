import type { CancelTimer, Clock } from '../../core/clock.ts';
import { idAt, type Message, type RequestId } from '../../protocol/message.ts';
import { isRealRequest, isWorkMethod } from '../../protocol/methods.ts';
import { CANCELLED_REQUEST } from '../call-router.ts';
import { membersOf } from './callers.ts';
import { Member, type MemberPort, type Misfit } from './member.ts';
import { MultiplexerParts, type ServerPort } from './parts.ts';
import { ToMembers } from './to-members.ts';
import { ToServer } from './to-server.ts';

const firstArrival = ({ queue }: Member): number => queue[0]?.arrivedAt ?? 0;

/** Several clients' connections on one process of a server. It does no I/O. */
export class Multiplexer {
  private readonly parts: MultiplexerParts;
  private readonly toServer: ToServer;
  private readonly toMembers: ToMembers;
  private cancelTimer: CancelTimer | undefined;

  /** `waited` is called when time alone may let something move, and is expected to call `flush`. */
  constructor(
    server: ServerPort,
    clock: Clock,
    private readonly waited: () => void,
  ) {
    this.parts = new MultiplexerParts(server, clock);
    this.toServer = new ToServer(this.parts);
    this.toMembers = new ToMembers(this.parts);
  }

  /** The requests of members that the server has not answered. */
  get unanswered(): Message[] {
    return [...this.parts.router.calls.values()].flatMap(({ member, request }) => (member ? request : []));
  }

  get isWorking(): boolean {
    for (const { member, request } of this.parts.router.calls.values())
      if (member && isWorkMethod(request.method)) return true;
    return false;
  }

  get hasQueuedWork(): boolean {
    const isWork = ({ message }: Member['queue'][number]): boolean =>
      message.kind === 'request' && isWorkMethod(message.method);
    return [...this.parts.members].some(({ queue }) => queue.some(isWork));
  }

  /** Whether the server's silence may be a client's doing. */
  get awaitsClient(): boolean {
    return this.parts.asks.isAwaited;
  }

  /** Whether the server was greeted with other capabilities than this member has. */
  isGreetedOtherwise({ hello }: Member): boolean {
    return hello !== undefined && this.parts.handshake.compare(hello) !== 'same';
  }

  /** A guess at whose work the server is doing, which is good enough for its stderr. */
  likelyCaller(): Member | undefined {
    const { callers } = this.parts;
    const running = membersOf(callers.runningCalls());
    const [member, another] = running.length > 0 ? running : callers.pastCallers();
    return another ? undefined : member;
  }

  owns(id: RequestId): boolean {
    return this.parts.router.calls.has(id);
  }

  join(port: MemberPort): Member {
    const member = new Member(port);
    this.parts.members.add(member);
    return member;
  }

  leave(member: Member): void {
    const { members, asks, subscriptions } = this.parts;
    if (!members.delete(member)) return;
    member.isGone = true;
    // The server is about to be told in the usual way, by the end of its input.
    if (members.size === 0) return;
    for (const call of [...member.calls.values()]) this.toServer.cancel(call);
    asks.left(member);
    for (const uri of subscriptions.left(member)) this.toServer.tell('resources/unsubscribe', { uri });
    this.toServer.correctLogLevel();
  }

  /** Has each member go to another process, as soon as its calls are answered. */
  dismissAll(why: Misfit): void {
    for (const member of this.parts.members) member.misfit ??= why;
  }

  fromMember(member: Member, message: Message): void {
    if (member.isGone || message.kind === 'invalid') return;
    if (message.kind === 'response') this.reply(member, message);
    else if (message.method === 'notifications/cancelled') this.cancel(member, message);
    // A relay that has been parked opens its listens again.
    else if (!member.calls.has(message.id)) {
      member.queue.push({ message, arrivedAt: this.parts.clock.now() });
      member.queuedBytes += message.bytes.length;
    }
  }

  fromServer(message: Message): void {
    this.toMembers.accept(message);
    // Before the next message, which may answer the call that has made a request.
    this.parts.asks.review(this.parts.clock.now());
  }

  /** Writes all that may go now. */
  flush(): void {
    const { members, asks, clock } = this.parts;
    let dueAt = asks.review(clock.now());
    this.toServer.beginPass();
    const busy = [...members].filter(({ queue, misfit }) => queue.length > 0 || misfit);
    for (const member of busy.sort((a, b) => firstArrival(a) - firstArrival(b)))
      dueAt = Math.min(dueAt, this.drain(member));
    this.close();
    if (Number.isFinite(dueAt)) this.cancelTimer = clock.after(Math.max(dueAt - clock.now(), 1), this.waited);
  }

  close(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }

  /** Returns until when its next message waits. */
  private drain(member: Member): number {
    const { queue } = member;
    let dueAt = Number.POSITIVE_INFINITY;
    let passed = 0;
    for (const { message } of queue) {
      const passage = this.toServer.pass(member, message);
      if (typeof passage === 'number') dueAt = passage;
      else if (passage !== 'done') member.misfit = passage;
      if (passage !== 'done') break;
      member.queuedBytes -= message.bytes.length;
      passed++;
    }
    queue.splice(0, passed);
    const { misfit, calls } = member;
    if (misfit && ![...calls.values()].some(({ request }) => isRealRequest(request.method)))
      member.port.dismiss(misfit);
    return dueAt;
  }

  private reply(member: Member, response: Message): void {
    const { asks, roots, tasks, server } = this.parts;
    if (roots.take(member, response)) return;
    const request = asks.answeredBy(member, response);
    if (!request) return;
    tasks.note(response, member);
    server.send(request.method === 'roots/list' ? roots.vetted(response, member) : response);
  }

  private cancel(member: Member, cancellation: Message): void {
    const id = idAt(cancellation, ...CANCELLED_REQUEST);
    const index = member.queue.findIndex(({ message }) => message.kind === 'request' && message.id === id);
    const [unwritten] = index === -1 ? [] : member.queue.splice(index, 1);
    member.queuedBytes -= unwritten?.message.bytes.length ?? 0;
    const call = member.calls.get(id);
    if (call) this.toServer.cancel(call, cancellation);
  }
}
