import { setMaxListeners } from 'node:events';
import { within } from '../../core/clock.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { RemoteTransport } from '../../core/servers.ts';
import { errorResponse, idAt, METHOD_NOT_FOUND, type Message, type RequestId } from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import type { Upstream, UpstreamListener } from '../../protocol/upstream.ts';
import type { Endpoint } from '../net/endpoint.ts';
import { networkSymptom } from '../net/request.ts';
import { SseTransport } from './legacy-sse.ts';
import { isEchoOf, PostRequest, toPostRequests } from './post-request.ts';
import { SendQueue } from './send-queue.ts';
import type { StatelessHeaders } from './stateless-headers.ts';
import { StreamableTransport } from './streamable.ts';
import type { HttpTransport, TransportError, TransportListener } from './transport.ts';

/** How long the other requests to a lost session get to learn whether they ran. */
const VERDICTS_MS = 5000;
const LAST_ANSWERS_MS = 1000;
const LEAVING_MS = { graceful: 1500, urgent: 300 };
const MAX_LINGERING = 256;

/** An older server may fail on a method that it does not know, or accept it and say nothing. */
function ignoresMethod({ httpStatus = 0 }: Symptom): boolean {
  return [200, 202, 204, 500, 501].includes(httpStatus);
}

interface SessionOptions {
  transport: RemoteTransport;
  endpoint: Endpoint;
  statelessHeaders: StatelessHeaders;
  listener: UpstreamListener;
}

/** One session with a remote server. It sees to it that each request is answered, failed, or named at the end. */
export class RemoteSession implements Upstream {
  readonly pid = undefined;
  private readonly listener: UpstreamListener;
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

  constructor(private readonly options: SessionOptions) {
    this.listener = options.listener;
    setMaxListeners(0, this.life.signal);
    this.transport = this.createTransport();
    this.sendQueue = new SendQueue(
      (outgoing) => this.post(outgoing),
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
    for (const outgoing of toPostRequests(messages)) {
      if (outgoing.first.method === 'notifications/cancelled' && this.withdraw(outgoing.first)) continue;
      for (const id of outgoing.unanswered) this.open.set(id, outgoing);
      this.sendQueue.add(outgoing);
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

  private createTransport(): HttpTransport {
    const { transport, endpoint, statelessHeaders } = this.options;
    const listener: TransportListener = {
      signal: this.life.signal,
      receive: (messages) => this.receive(messages),
      answer: (message) => this.sendQueue.add(new PostRequest(message)),
      stray: (line) => this.over || this.listener.stray(line),
      wanted: () => this.unpaused,
      onError: (failure) => this.onError(failure),
    };
    return transport === 'sse'
      ? new SseTransport(endpoint, listener)
      : new StreamableTransport({ endpoint, listener, statelessHeaders });
  }

  /** Stops waiting for a cancelled request. True if the server needs no notice of that. */
  private withdraw(cancellation: Message): boolean {
    const id = idAt(cancellation, 'params', 'requestId');
    const outgoing = this.open.get(id);
    if (!outgoing) return this.options.statelessHeaders.for(cancellation) !== undefined;
    this.take(id);
    if (outgoing.unanswered.size > 0) return false;
    if (outgoing.stateless || !outgoing.mayHaveRun) {
      outgoing.abort();
      return true;
    }
    return false;
  }

  private askedAs(id: RequestId): RequestId {
    return this.open.has(id) ? id : ([...this.open.keys()].find((asked) => isEchoOf(asked, id)) ?? id);
  }

  private take(id: RequestId): PostRequest | undefined {
    const outgoing = this.open.get(id);
    this.open.delete(id);
    outgoing?.settle(id);
    return outgoing;
  }

  private receive(messages: readonly Message[]): void {
    if (this.over) return;
    const leftOut = (name: string): void =>
      this.listener.stray(`(the tool ${JSON.stringify(name)} is left out: its x-mcp-header marks are invalid)`);
    const passed = messages.flatMap((message) => {
      if (message.kind !== 'response') return message;
      const asked = this.take(this.askedAs(message.id));
      const listsTools = asked?.stateless && asked.first.method === 'tools/list';
      return listsTools ? this.options.statelessHeaders.learn(message, leftOut) : message;
    });
    if (passed.length === 0) return;
    this.heard = true;
    this.listener.messages(passed);
  }

  private async post(outgoing: PostRequest): Promise<void> {
    if (this.lost || this.over || outgoing.signal.aborted) return;
    const exchange = this.exchange(outgoing);
    const isOver = await Promise.race([exchange.then(() => true), outgoing.settled]);
    if (isOver) return;
    this.lingering.add(outgoing);
    void exchange.then(() => this.lingering.delete(outgoing));
    const [oldest] = this.lingering;
    if (oldest && this.lingering.size > MAX_LINGERING && this.lingering.delete(oldest)) oldest.abort();
  }

  private async exchange(outgoing: PostRequest): Promise<void> {
    const failure = await this.transport.post(outgoing).catch(
      (error): TransportError => ({
        extent: outgoing.mayHaveRun ? 'request' : 'unreachable',
        symptom: networkSymptom(error),
      }),
    );
    if (failure && !outgoing.signal.aborted) this.onError(failure, outgoing);
  }

  private onError(failure: TransportError, outgoing?: PostRequest): void {
    if (this.lost || this.over) return;
    if (
      outgoing?.first.method === 'server/discover' &&
      outgoing.unanswered.size > 0 &&
      !this.heard &&
      ignoresMethod(failure.symptom)
    ) {
      this.receive([errorResponse(outgoing.first.id, METHOD_NOT_FOUND, 'Method not found')]);
      return;
    }
    if (this.endsSession(failure, outgoing)) {
      void this.end(failure.symptom);
      return;
    }
    for (const id of [...(outgoing?.unanswered ?? [])]) {
      this.take(id);
      if (!this.over) this.listener.requestFailed(id, failure.symptom, !outgoing?.mayHaveRun);
    }
  }

  private callsUnderWay(): PostRequest[] {
    return [...this.open.values()].filter(({ mayHaveRun, first }) => mayHaveRun && isRealRequest(first.method));
  }

  private endsSession({ extent, symptom }: TransportError, outgoing?: PostRequest): boolean {
    if (extent === 'closed') return true;
    if (extent === 'session') {
      this.draining ??= this.callsUnderWay();
      return !this.draining.some((call) => call !== outgoing && call.mayHaveRun && call.unanswered.size > 0);
    }
    // A server that takes no new connection may still finish the calls that it has.
    if (extent === 'unreachable' && !this.transport.hasSession) return this.callsUnderWay().length === 0;
    if (!outgoing) return false;
    const { method } = outgoing.first;
    // Some servers refuse the notification and work all the same, but one that never got it is not ready.
    if (method === 'notifications/initialized') return !outgoing.mayHaveRun || (symptom.httpStatus ?? 500) >= 500;
    return outgoing.unanswered.size > 0 && (method === 'initialize' || (method === 'server/discover' && !this.heard));
  }

  private async end(symptom: Symptom): Promise<void> {
    this.lost = true;
    this.resume();
    await within(VERDICTS_MS, this.sendQueue.emptied());
    if (this.over) return;
    const unprocessed = [...this.open].filter(([, outgoing]) => !outgoing.mayHaveRun).map(([id]) => id);
    this.abandon();
    this.listener.ended(symptom, unprocessed);
  }

  private abandon(): void {
    this.life.abort();
    for (const outgoing of [...this.sendQueue.requests, ...this.lingering]) outgoing.abort();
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
    await this.options.endpoint.close();
  }
}
