import type { CancelTimer, Clock } from '../core/clock.ts';
import { MAX_QUEUED_REQUESTS } from '../core/limits.ts';
import type { Machine } from '../core/machine.ts';
import { refusal } from '../protocol/fallback-results.ts';
import { LIMIT_EXCEEDED, type Message, type RequestId } from '../protocol/message.ts';
import { GatewayError } from './errors.ts';
import { type GatewayTarget, RelayProcess } from './relay-process.ts';
import type { PostResponse } from './reply.ts';

export interface ChannelSetup {
  machine: Machine;
  target: GatewayTarget;
  clock: Clock;
  idleMs: number;
  /** It takes no more requests. Its process has gone when `done` resolves. */
  closing(done: Promise<void>): void;
}

export interface OpenCall {
  /** As the client sent it. */
  request: Message;
  reply: PostResponse;
}

/** One relay and the requests that are open on it. It ends when nobody has used it for a while. */
export abstract class Channel {
  readonly target: GatewayTarget;
  lastUsed = 0;
  protected readonly relay: RelayProcess;
  /** By the id that the relay sees. */
  protected readonly calls = new Map<RequestId, OpenCall>();
  /** Why it closed, once it has. */
  protected closedFor: string | undefined;
  private cancelExpiry: CancelTimer;

  constructor(private readonly setup: ChannelSetup) {
    this.target = setup.target;
    this.relay = new RelayProcess(setup.machine, setup.target, setup.clock, {
      message: (message) => this.closedFor === undefined && this.receive(message),
      ended: (reason) => this.close(reason),
    });
    this.touch();
    this.cancelExpiry = setup.clock.after(setup.idleMs, () => this.expireIfIdle());
  }

  /** Whether some client is connected and waiting. */
  get isInUse(): boolean {
    for (const { reply } of this.calls.values()) if (reply.isAttended) return true;
    return false;
  }

  /** Resolves when the relay can take more. Until then, bodies are better left unread in their sockets. */
  drained(): Promise<void> {
    return this.relay.drained();
  }

  close(reason: string): void {
    if (this.closedFor !== undefined) return;
    this.closedFor = reason;
    this.cancelExpiry();
    for (const { request, reply } of this.calls.values()) reply.settle(refusal(request, reason));
    this.calls.clear();
    this.setup.closing(this.relay.close());
  }

  protected abstract receive(message: Message): void;

  protected touch(): void {
    this.lastUsed = this.setup.clock.now();
  }

  protected checkRoomFor(requests: number): void {
    if (this.calls.size + requests <= MAX_QUEUED_REQUESTS) return;
    throw new GatewayError(429, LIMIT_EXCEEDED, `The limit of ${MAX_QUEUED_REQUESTS} open requests is reached.`);
  }

  /** One timer that looks at `lastUsed`, so that a call need not set one. */
  private expireIfIdle(): void {
    const { clock, idleMs } = this.setup;
    if (clock.now() >= this.lastUsed + idleMs && this.isInUse) this.touch();
    const leftMs = this.lastUsed + idleMs - clock.now();
    if (leftMs > 0) this.cancelExpiry = clock.after(leftMs, () => this.expireIfIdle());
    else this.close('The session expired.');
  }
}
