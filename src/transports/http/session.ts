import { setMaxListeners } from 'node:events';
import { within } from '../../core/clock.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { RemoteTransport } from '../../core/servers.ts';
import { noDiscovery } from '../../protocol/fallback-results.ts';
import { idAt, type Message, type RequestId } from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import type { Upstream, UpstreamListener } from '../../protocol/upstream.ts';
import type { Endpoint } from './endpoint.ts';
import { SseTransport } from './legacy-sse.ts';
import { isEchoOf, PostRequest, toPostRequests } from './post-request.ts';
import { SendQueue } from './send-queue.ts';
import type { StatelessHeaders } from './stateless-headers.ts';
import { StreamableTransport } from './streamable.ts';
import { type HttpTransport, networkError, type TransportError, type TransportListener } from './transport.ts';

/** How long the other requests to a lost session get to learn whether they ran. */
const OUTCOMES_MS = 5000;
const LAST_ANSWERS_MS = 1000;
const LEAVING_MS = { graceful: 1500, urgent: 300 };
const MAX_LINGERING = 256;

/** An older server may fail on a method that it does not know, or accept it and say nothing. */
function ignoresMethod({ httpStatus = 0 }: Symptom): boolean {
  return [200, 202, 204, 500, 501].includes(httpStatus);
}

/** One session with a remote server. It sees to it that each request is answered, failed, or named at the end. */
export class RemoteSession implements Upstream {
  readonly pid = undefined;
  private readonly transport: HttpTransport;
  private readonly sendQueue: SendQueue;
  private readonly open = new Map<RequestId, PostRequest>();
  /** Answered or cancelled, but still connected. Many servers stop their work when its connection closes, so we leave that to them. */
  private readonly lingering = new Set<PostRequest>();
  /** The calls that were under way when the session was first found lost. A machine that is being replaced may still finish them. */
  private draining: PostRequest[] | undefined;
  private readonly life = new AbortController();
  private unpaused: Promise<void> = Promise.resolve();
  private unpause: (() => void) | undefined;
  private heard = false;
  private lost = false;
  private stopping: Promise<void> | undefined;

  constructor(
    kind: RemoteTransport,
    private readonly endpoint: Endpoint,
    private readonly statelessHeaders: StatelessHeaders,
    private readonly listener: UpstreamListener,
  ) {
    setMaxListeners(0, this.life.signal);
    this.transport = this.createTransport(kind);
    this.sendQueue = new SendQueue(
      (post) => this.dispatch(post),
      () => this.over || this.listener.drained(),
    );
  }

  get congested(): boolean {
    return this.sendQueue.congested;
  }

  private get over(): boolean {
    return this.life.signal.aborted;
  }

  send(messages: readonly Message[]): boolean {
    if (this.lost || this.stopping) return false;
    for (const post of toPostRequests(messages)) {
      if (post.first.method === 'notifications/cancelled' && this.withdraw(post.first)) continue;
      for (const id of post.unanswered) this.open.set(id, post);
      this.sendQueue.add(post);
    }
    return true;
  }

  pause(): void {
    if (this.unpause || this.lost) return;
    this.unpaused = new Promise((resolve) => {
      this.unpause = resolve;
    });
  }

  resume(): void {
    this.unpause?.();
    this.unpause = undefined;
  }

  output(): Pick<Symptom, 'stderr' | 'stdout'> {
    return {};
  }

  stop(manner: 'graceful' | 'urgent'): Promise<void> {
    this.stopping ??= this.shutDown(manner);
    return this.stopping;
  }

  private createTransport(kind: RemoteTransport): HttpTransport {
    const listener: TransportListener = {
      signal: this.life.signal,
      receive: (messages) => this.receive(messages),
      answer: (message) => this.sendQueue.add(new PostRequest(message)),
      stray: (line) => this.over || this.listener.stray(line),
      wanted: () => this.unpaused,
      onError: (error) => this.onError(error),
    };
    return kind === 'sse'
      ? new SseTransport(this.endpoint, listener)
      : new StreamableTransport(this.endpoint, listener, this.statelessHeaders);
  }

  /** Stops waiting for a cancelled request. True if the server needs no notice of that. */
  private withdraw(cancellation: Message): boolean {
    const id = idAt(cancellation, 'params', 'requestId');
    const post = this.open.get(id);
    if (!post) return this.statelessHeaders.for(cancellation) !== undefined;
    this.take(id);
    const isDropped = post.unanswered.size === 0 && (post.stateless || !post.mayHaveRun);
    if (isDropped) post.abort();
    return isDropped;
  }

  private askedAs(id: RequestId): RequestId {
    return this.open.has(id) ? id : ([...this.open.keys()].find((asked) => isEchoOf(asked, id)) ?? id);
  }

  private take(id: RequestId): PostRequest | undefined {
    const post = this.open.get(id);
    this.open.delete(id);
    post?.settle(id);
    return post;
  }

  private receive(messages: readonly Message[]): void {
    if (this.over) return;
    const leftOut = (name: string): void =>
      this.listener.stray(`(the tool ${JSON.stringify(name)} is left out: its x-mcp-header marks are invalid)`);
    const passed = messages.flatMap((message) => {
      if (message.kind !== 'response') return message;
      const asked = this.take(this.askedAs(message.id));
      const listsTools = asked?.stateless && asked.first.method === 'tools/list';
      return listsTools ? this.statelessHeaders.learn(message, leftOut) : message;
    });
    if (passed.length === 0) return;
    this.heard = true;
    this.listener.messages(passed);
  }

  private async dispatch(post: PostRequest): Promise<void> {
    if (this.lost || this.over || post.signal.aborted) return;
    const exchange = this.exchange(post);
    const isOver = await Promise.race([exchange.then(() => true), post.settled]);
    if (isOver) return;
    this.lingering.add(post);
    void exchange.then(() => this.lingering.delete(post));
    const [oldest] = this.lingering;
    if (oldest && this.lingering.size > MAX_LINGERING && this.lingering.delete(oldest)) oldest.abort();
  }

  private async exchange(post: PostRequest): Promise<void> {
    const error = await this.transport.send(post).catch((cause) => networkError(cause, post));
    if (error && !post.signal.aborted) this.onError(error, post);
  }

  private onError(error: TransportError, post?: PostRequest): void {
    if (this.lost || this.over) return;
    const isFirstDiscovery = post?.first.method === 'server/discover' && post.unanswered.size > 0 && !this.heard;
    if (isFirstDiscovery && ignoresMethod(error.symptom)) {
      this.receive([noDiscovery(post.first)]);
      return;
    }
    if (this.endsSession(error, post)) {
      void this.end(error.symptom);
      return;
    }
    for (const id of [...(post?.unanswered ?? [])]) {
      this.take(id);
      if (!this.over) this.listener.requestFailed(id, error.symptom, !post?.mayHaveRun);
    }
  }

  private callsUnderWay(): PostRequest[] {
    return [...this.open.values()].filter(({ mayHaveRun, first }) => mayHaveRun && isRealRequest(first.method));
  }

  private endsSession({ extent, symptom }: TransportError, post?: PostRequest): boolean {
    if (extent === 'closed') return true;
    if (extent === 'session') {
      this.draining ??= this.callsUnderWay();
      return !this.draining.some((call) => call !== post && call.mayHaveRun && call.unanswered.size > 0);
    }
    // A server that takes no new connection may still finish the calls that it has.
    if (extent === 'unreachable' && !this.transport.hasSession) return this.callsUnderWay().length === 0;
    if (!post) return false;
    const { method } = post.first;
    // Some servers refuse the notification and work all the same, but one that never got it is not ready.
    if (method === 'notifications/initialized') return !post.mayHaveRun || (symptom.httpStatus ?? 500) >= 500;
    return post.unanswered.size > 0 && (method === 'initialize' || (method === 'server/discover' && !this.heard));
  }

  private async end(symptom: Symptom): Promise<void> {
    this.lost = true;
    this.resume();
    await within(OUTCOMES_MS, this.sendQueue.emptied());
    if (this.over) return;
    const unprocessed = [...this.open].filter(([, post]) => !post.mayHaveRun).map(([id]) => id);
    this.abandon();
    this.listener.ended(symptom, unprocessed);
  }

  private abandon(): void {
    this.life.abort();
    for (const post of [...this.sendQueue.posts, ...this.lingering]) post.abort();
    this.resume();
  }

  private async shutDown(manner: 'graceful' | 'urgent'): Promise<void> {
    if (manner === 'graceful' && !this.over) await within(LAST_ANSWERS_MS, this.sendQueue.emptied());
    // Ending the session would cut short a call that a mere disconnection lets the server finish.
    const isBusy = this.callsUnderWay().length > 0;
    this.abandon();
    const leaving = isBusy ? undefined : this.transport.leave?.(AbortSignal.timeout(LEAVING_MS[manner]));
    // A session that we cannot end expires by itself.
    await within(LEAVING_MS[manner], Promise.allSettled([leaving]));
    await this.endpoint.close();
  }
}
