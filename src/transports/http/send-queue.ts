import pLimit from 'p-limit';
import { MIB } from '../../core/limits.ts';
import type { PostRequest } from './post-request.ts';

/** Each open request holds a connection. */
const MAX_OPEN_CALLS = 256;
const MAX_OPEN_SIGNALS = 16;
const CONGESTED_BYTES = 16 * MIB;

/** Decides when each POST leaves. They overtake each other, so the handshake's two must be through before any other. */
export class SendQueue {
  private readonly calls = pLimit(MAX_OPEN_CALLS);
  /** Answers, cancellations and pings never wait behind calls, which may be waiting for them. */
  private readonly signals = pLimit(MAX_OPEN_SIGNALS);
  private readonly pending = new Map<PostRequest, Promise<void>>();
  private handshake: Promise<void> = Promise.resolve();
  private waitingBytes = 0;

  /** `send` never rejects. */
  constructor(
    private readonly send: (post: PostRequest) => Promise<void>,
    private readonly drained: () => void,
  ) {}

  get congested(): boolean {
    return this.waitingBytes > CONGESTED_BYTES;
  }

  /** Those that wait, and those that are not over. */
  get posts(): PostRequest[] {
    return [...this.pending.keys()];
  }

  add(post: PostRequest): void {
    const { kind, method } = post.first;
    const lane = kind === 'request' && method !== 'ping' ? this.calls : this.signals;
    const turn = kind === 'response' ? Promise.resolve() : this.handshake;
    this.waitingBytes += post.body.length;
    const done = turn.then(() => lane(() => this.release(post)));
    this.pending.set(post, done);
    if (method === 'initialize' || method === 'notifications/initialized') this.handshake = done;
  }

  /** Resolves when every POST is over, but for those that stay open by design. */
  async emptied(): Promise<void> {
    const finite = [...this.pending].filter(([{ first }]) => first.method !== 'subscriptions/listen');
    await Promise.all(finite.map(([, done]) => done));
  }

  private async release(post: PostRequest): Promise<void> {
    const { congested } = this;
    this.waitingBytes -= post.body.length;
    if (congested && !this.congested) this.drained();
    await this.send(post);
    this.pending.delete(post);
  }
}
