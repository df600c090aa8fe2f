import { setMaxListeners } from 'node:events';
import { within } from '../../core/clock.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { RemoteTransport } from '../../core/servers.ts';
import { errorResponse, idAt, METHOD_NOT_FOUND, type Message, type RequestId } from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import type { Upstream, UpstreamListener } from '../../protocol/upstream.ts';
import { networkSymptom } from '../net/request.ts';
import type { Endpoint } from './endpoint.ts';
import { SseWire } from './legacy-sse.ts';
import { isEchoOf, Parcel, toParcels } from './post-request.ts';
import { Outbox } from './send-queue.ts';
import type { StatelessHeaders } from './stateless-headers.ts';
import { StreamableWire } from './streamable.ts';
import type { Setback, Wire, WireOwner } from './transport.ts';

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
  private readonly wire: Wire;
  private readonly outbox: Outbox;
  private readonly open = new Map<RequestId, Parcel>();
  /** Answered or cancelled, but still connected. Many servers stop their work when its connection closes, so we leave that to them. */
  private readonly lingering = new Set<Parcel>();
  /** The calls that were under way when the session was first found lost. A machine that is being replaced may still finish them. */
  private draining: Parcel[] | undefined;
  private readonly life = new AbortController();
  private unpaused: Promise<void> = Promise.resolve();
  private unpause: (() => void) | undefined;
  private heard = false;
  private lost = false;
  private stopping: Promise<void> | undefined;

  constructor(private readonly options: SessionOptions) {
    this.listener = options.listener;
    setMaxListeners(0, this.life.signal);
    this.wire = this.createWire();
    this.outbox = new Outbox(
      (parcel) => this.post(parcel),
      () => this.over || this.listener.drained(),
    );
  }

  get congested(): boolean {
    return this.outbox.congested;
  }

  private get over(): boolean {
    return this.life.signal.aborted;
  }

  send(messages: readonly Message[]): boolean {
    if (this.lost || this.stopping) return false;
    for (const parcel of toParcels(messages)) {
      if (parcel.first.method === 'notifications/cancelled' && this.withdraw(parcel.first)) continue;
      for (const id of parcel.unanswered) this.open.set(id, parcel);
      this.outbox.add(parcel);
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

  private createWire(): Wire {
    const { transport, endpoint, statelessHeaders, listener } = this.options;
    const owner: WireOwner = {
      signal: this.life.signal,
      receive: (messages) => this.receive(messages),
      answer: (message) => this.outbox.add(new Parcel(message)),
      stray: (line) => this.over || listener.stray(line),
      wanted: () => this.unpaused,
      suffer: (setback) => this.suffer(setback),
    };
    return transport === 'sse'
      ? new SseWire(endpoint, owner)
      : new StreamableWire({ endpoint, owner, statelessHeaders });
  }

  /** Stops waiting for a cancelled request. True if the server needs no notice of that. */
  private withdraw(cancellation: Message): boolean {
    const id = idAt(cancellation, 'params', 'requestId');
    const parcel = this.open.get(id);
    if (!parcel) return this.options.statelessHeaders.for(cancellation) !== undefined;
    this.take(id);
    if (parcel.unanswered.size > 0) return false;
    if (parcel.stateless || !parcel.mayHaveRun) {
      parcel.abort();
      return true;
    }
    return false;
  }

  private askedAs(id: RequestId): RequestId {
    return this.open.has(id) ? id : ([...this.open.keys()].find((asked) => isEchoOf(asked, id)) ?? id);
  }

  private take(id: RequestId): Parcel | undefined {
    const parcel = this.open.get(id);
    this.open.delete(id);
    parcel?.settle(id);
    return parcel;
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

  private async post(parcel: Parcel): Promise<void> {
    if (this.lost || this.over || parcel.signal.aborted) return;
    const exchange = this.exchange(parcel);
    const isOver = await Promise.race([exchange.then(() => true), parcel.settled]);
    if (isOver) return;
    this.lingering.add(parcel);
    void exchange.then(() => this.lingering.delete(parcel));
    const [oldest] = this.lingering;
    if (oldest && this.lingering.size > MAX_LINGERING && this.lingering.delete(oldest)) oldest.abort();
  }

  private async exchange(parcel: Parcel): Promise<void> {
    const setback = await this.wire
      .post(parcel)
      .catch(
        (error): Setback => ({ extent: parcel.mayHaveRun ? 'request' : 'unreachable', symptom: networkSymptom(error) }),
      );
    if (setback && !parcel.signal.aborted) this.suffer(setback, parcel);
  }

  private suffer(setback: Setback, parcel?: Parcel): void {
    if (this.lost || this.over) return;
    if (
      parcel?.first.method === 'server/discover' &&
      parcel.unanswered.size > 0 &&
      !this.heard &&
      ignoresMethod(setback.symptom)
    ) {
      this.receive([errorResponse(parcel.first.id, METHOD_NOT_FOUND, 'Method not found')]);
      return;
    }
    if (this.endsSession(setback, parcel)) {
      void this.end(setback.symptom);
      return;
    }
    for (const id of [...(parcel?.unanswered ?? [])]) {
      this.take(id);
      if (!this.over) this.listener.requestFailed(id, setback.symptom, !parcel?.mayHaveRun);
    }
  }

  private callsUnderWay(): Parcel[] {
    return [...this.open.values()].filter(({ mayHaveRun, first }) => mayHaveRun && isRealRequest(first.method));
  }

  private endsSession({ extent, symptom }: Setback, parcel?: Parcel): boolean {
    if (extent === 'closed') return true;
    if (extent === 'session') {
      this.draining ??= this.callsUnderWay();
      return !this.draining.some((call) => call !== parcel && call.mayHaveRun && call.unanswered.size > 0);
    }
    // A server that takes no new connection may still finish the calls that it has.
    if (extent === 'unreachable' && !this.wire.hasSession) return this.callsUnderWay().length === 0;
    if (!parcel) return false;
    const { method } = parcel.first;
    // Some servers refuse the notification and work all the same, but one that never got it is not ready.
    if (method === 'notifications/initialized') return !parcel.mayHaveRun || (symptom.httpStatus ?? 500) >= 500;
    return parcel.unanswered.size > 0 && (method === 'initialize' || (method === 'server/discover' && !this.heard));
  }

  private async end(symptom: Symptom): Promise<void> {
    this.lost = true;
    this.resume();
    await within(VERDICTS_MS, this.outbox.emptied());
    if (this.over) return;
    const unprocessed = [...this.open].filter(([, parcel]) => !parcel.mayHaveRun).map(([id]) => id);
    this.abandon();
    this.listener.ended(symptom, unprocessed);
  }

  private abandon(): void {
    this.life.abort();
    for (const parcel of [...this.outbox.parcels, ...this.lingering]) parcel.abort();
    this.resume();
  }

  private async shutDown(manner: 'graceful' | 'urgent'): Promise<void> {
    if (manner === 'graceful' && !this.over) await within(LAST_ANSWERS_MS, this.outbox.emptied());
    // Ending the session would cut short a call that a mere disconnection lets the server finish.
    const isBusy = this.callsUnderWay().length > 0;
    this.abandon();
    const leaving = isBusy ? undefined : this.wire.leave?.(AbortSignal.timeout(LEAVING_MS[manner]));
    // A session that we cannot end expires by itself.
    await within(LEAVING_MS[manner], Promise.allSettled([leaving]));
    await this.options.endpoint.close();
  }
}
