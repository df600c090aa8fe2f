import type { CancelTimer } from '../core/clock.ts';
import { MIB } from '../core/limits.ts';
import type { Message } from '../protocol/message.ts';
import { type EventFeed, EventStream } from './event-stream.ts';
import { type HttpAnswer, jsonAnswer, onHangUp } from './http.ts';
import type { HttpCaller, Post } from './incoming.ts';

const REPLAY_LIMIT_BYTES = MIB;

interface ReplyOptions {
  /** An answer that takes longer comes as events, so that the client sees signs of life. */
  streamAfterMs: number;
  statusOf?(answer: Message): number;
  /** Makes it resumable: its events get ids that begin with `name`. */
  resumable?: { name: string; primed: boolean; opened(): void };
  /** The client has hung up before the end. */
  lost(): void;
}

/** The HTTP response to a POST of requests: plain JSON where the answers come alone and soon, else a stream. */
export class PostResponse {
  readonly response: Promise<HttpAnswer>;
  private respond: ((response: HttpAnswer) => void) | undefined;
  private stream: EventStream | undefined;
  private readonly cancelTimer: CancelTimer;
  private unanswered: number;
  /** What has not been sent yet, and what a client that resumes may have missed. */
  private readonly kept = new Map<number, Message>();
  private keptBytes = 0;
  private count = 0;

  constructor(
    private readonly source: EventFeed,
    private readonly post: Pick<Post, 'caller' | 'isBatch'>,
    requests: number,
    private readonly options: ReplyOptions,
  ) {
    this.unanswered = requests;
    this.response = new Promise((resolve) => {
      this.respond = resolve;
    });
    this.cancelTimer = source.clock.after(options.streamAfterMs, () => this.startStream());
    onHangUp(post.caller.response, () => this.abandon());
  }

  /** Whether a client is waiting at the other end. */
  get isAttended(): boolean {
    return this.respond !== undefined || this.stream !== undefined;
  }

  get carriesEvents(): boolean {
    return this.isAttended && this.post.caller.takesEvents;
  }

  /** Passes on a notification or a request of the server's. */
  send(message: Message): void {
    if (!this.post.caller.takesEvents) return;
    this.add(message);
    this.startStream();
  }

  /** Settles one request. A cancelled one has no answer. */
  settle(answer?: Message): void {
    if (answer) this.add(answer);
    if (--this.unanswered > 0) return;
    if (this.post.caller.takesJson && this.kept.size > 0) this.commit(() => this.asJson());
    this.startStream();
    this.commit(() => ({ status: 202 }));
    // A break may be noticed only after the answer was written, so a small one is kept even then.
    if (this.stream && this.keptBytes > REPLAY_LIMIT_BYTES) this.kept.clear();
    this.closeStream();
  }

  /** A new stream that begins after the event numbered `seen`, unless nothing is left to send. */
  resume(caller: HttpCaller, seen: number): HttpAnswer | undefined {
    if (this.unanswered === 0 && !this.kept.has(Math.max(seen + 1, this.count))) return undefined;
    this.closeStream();
    const { answer } = this.openStream(caller);
    this.replay(seen);
    if (this.unanswered === 0) this.closeStream();
    return answer;
  }

  private add(message: Message): void {
    this.stream?.send(message, this.eventId(this.count + 1));
    this.kept.set(++this.count, message);
    this.keptBytes += message.bytes.length;
    if (this.respond) return;
    for (const [number, old] of this.kept) {
      if (this.options.resumable && (this.keptBytes <= REPLAY_LIMIT_BYTES || old.kind === 'response')) break;
      this.kept.delete(number);
      this.keptBytes -= old.bytes.length;
    }
  }

  private eventId(number: number): string | undefined {
    return this.options.resumable && `${this.options.resumable.name}-${number}`;
  }

  private asJson(): HttpAnswer {
    const answers = [...this.kept.values()];
    const [first] = answers as [Message];
    if (!this.post.isBatch) return jsonAnswer(first.bytes, this.options.statusOf?.(first) ?? 200);
    return jsonAnswer(Buffer.from(`[${answers.map(({ bytes }) => bytes.toString().trim()).join(',')}]`), 200);
  }

  /** Chooses the response, unless that has been done. */
  private commit(make: () => HttpAnswer): void {
    const { respond } = this;
    this.respond = undefined;
    this.cancelTimer();
    respond?.(make());
  }

  private startStream(): void {
    if (!this.post.caller.takesEvents) return;
    this.commit(() => {
      const stream = this.openStream(this.post.caller);
      const { resumable } = this.options;
      resumable?.opened();
      if (resumable?.primed) stream.prime(`${resumable.name}-0`);
      this.replay(0);
      return stream.answer;
    });
  }

  private openStream({ response }: HttpCaller): EventStream {
    this.stream = new EventStream(this.source, response, () => {
      this.stream = undefined;
      this.options.lost();
    });
    return this.stream;
  }

  private replay(seen: number): void {
    for (const [number, message] of this.kept) if (number > seen) this.stream?.send(message, this.eventId(number));
  }

  private closeStream(): void {
    this.stream?.close();
    this.stream = undefined;
  }

  private abandon(): void {
    if (!this.respond) return;
    this.commit(() => ({ status: 204 }));
    this.options.lost();
  }
}
