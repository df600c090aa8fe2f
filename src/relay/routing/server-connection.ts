import { HealthMonitor, type HealthTarget } from '../../../supervisor/health-monitor.ts';
import type { CancelTimer, Clock } from '../../core/clock.ts';
import type { HealthPolicy } from '../../core/settings.ts';
import { type Message, NO_ID, otherSpelling, type RequestId, withSource } from '../../protocol/message.ts';
import type { StopPolicy, Upstream } from '../../protocol/upstream.ts';
import type { FatalChecks } from '../ports.ts';
import type { Session } from '../session.ts';
import { Checks } from './checks.ts';

export interface ServerConnectionOptions extends Omit<HealthTarget, 'check' | 'sample'> {
  upstream: Upstream;
  session: Session;
  clock: Clock;
  policy: HealthPolicy;
  stopDetached: boolean;
  fatalChecks: FatalChecks;
  isClientsId(id: RequestId): boolean;
  hasClientsWork(): boolean;
  measured(latencyMs: number): void;
}

/** Our own ids are integers that fit 32 bits, as some servers take no other kind, and far above any client's. */
const FIRST_OWN_ID = 1_900_000_000;
const SECOND_CHECK_MS = { local: 250, contained: 250, remote: 2000 };
/** A call that is answered sooner is not worth waking the watchdog, which would take the processor from the server. */
const TELL_WATCHDOG_AFTER_MS = 5;
/** A call in hand makes the time to finish this many times as long. */
export const BUSY_GRACE_FACTOR = 3;

/** Our side of one life of the server: requests that the client never sees, and what we know of its work. */
export class ServerConnection {
  readonly upstream: Upstream;
  readonly health: HealthMonitor;
  readonly checks: Checks;
  readonly startedAt: number;
  /** The client's messages may be written to it. */
  isOpen = false;
  /** It has been sent `notifications/initialized`. */
  initialized = false;
  /** The client's own `initialize` is with it, unanswered. */
  greeting = false;
  /** It has had no request that could have changed its state. */
  pristine = true;
  /** It has answered something other than an opening. */
  hasWarmedUp = false;
  /** A call of its was cancelled, and it has not answered a check since. */
  holdsCancelled = false;
  /** When someone's look at its status last led to a check. */
  lookedAt = Number.NEGATIVE_INFINITY;
  private readonly asks = new Map<RequestId, (response: Message) => void>();
  private nextId = FIRST_OWN_ID;
  private toldGraceMs: number | undefined;
  private cancelTelling: CancelTimer | undefined;

  constructor(private readonly options: ServerConnectionOptions) {
    const { upstream, session, clock, policy, location } = options;
    this.upstream = upstream;
    this.startedAt = clock.now();
    this.checks = new Checks({
      session,
      clock,
      fatal: options.fatalChecks,
      secondAfterMs: Math.min(SECOND_CHECK_MS[location], policy.hangAfterMs / 16),
      post: (check, answered) => this.post(check, answered),
      measured: (latencyMs) => {
        this.holdsCancelled = false;
        this.hasWarmedUp = true;
        options.measured(latencyMs);
      },
    });
    const target: HealthTarget = {
      ...options,
      check: () => this.check(),
      sample: async () => upstream.process?.sample(),
      inHand: () => {
        this.updateStopPolicy();
        return options.inHand();
      },
    };
    this.health = new HealthMonitor(target, policy, clock);
    if (upstream.shared) this.health.stop();
  }

  get location(): HealthTarget['location'] {
    return this.options.location;
  }

  get asking(): number {
    return this.asks.size;
  }

  /** It owes us an answer other than to a health check. */
  get working(): boolean {
    return this.asks.size > this.checks.openCount;
  }

  /** A request written to a frozen server could not be sent again, so it waits for a check that is already open. */
  get holdsRequests(): boolean {
    return this.health.hasOpenCheck && this.location === 'local' && this.checks.isOwed;
  }

  /** How long it would get to finish, were its client to leave now. */
  get graceMs(): number {
    const { policy, hasClientsWork } = this.options;
    return policy.stopGraceMs * (this.holdsCancelled || hasClientsWork() ? BUSY_GRACE_FACTOR : 1);
  }

  /** Sends a request under an id of ours. It never settles if the server dies first. */
  ask(template: Message): Promise<Message> {
    return new Promise((resolve) => this.post(template, resolve));
  }

  /** Takes over a request of the client's that we have answered ourselves. */
  adopt(id: RequestId): Promise<Message> {
    return new Promise((resolve) => this.asks.set(id, resolve));
  }

  owns(id: RequestId): boolean {
    return this.asks.has(id);
  }

  /** Whether this response was to one of our requests. An error that names no request is to an open check, if any. */
  take(response: Message): boolean {
    if (this.asks.size === 0) return false;
    const id = response.id === NO_ID ? this.checks.openIds[0] : this.ownSpelling(response.id);
    const receive = id === undefined ? undefined : this.asks.get(id);
    if (id === undefined || !receive) return false;
    this.asks.delete(id);
    receive(response);
    return true;
  }

  /** Whether this request, which did not get through, was a check. */
  checkFailed(id: RequestId): boolean {
    if (!this.checks.forget(id)) return false;
    this.asks.delete(id);
    this.health.checkFailed();
    return true;
  }

  /** Keeps the watchdog told how long the server may take to finish. Calls in quick succession tell it once. */
  updateStopPolicy(): void {
    const { graceMs } = this;
    const { policy, stopDetached } = this.options;
    if (graceMs === this.toldGraceMs || !this.upstream.process) return;
    const stopPolicy: StopPolicy = { graceMs, killAfterMs: policy.stopGraceMs / 2, stopDetached };
    this.upstream.process.setStopPolicy(stopPolicy);
    this.toldGraceMs = graceMs;
  }

  /** For a call that has just been written. */
  updateStopPolicySoon(): void {
    if (!this.upstream.process) return;
    this.cancelTelling ??= this.options.clock.after(TELL_WATCHDOG_AFTER_MS, () => {
      this.cancelTelling = undefined;
      this.updateStopPolicy();
    });
  }

  close(): void {
    this.cancelTelling?.();
    this.isOpen = false;
    this.health.stop();
    this.checks.close();
  }

  private ownSpelling(id: RequestId): RequestId {
    return this.asks.has(id) || this.options.isClientsId(id) ? id : otherSpelling(id);
  }

  private post(template: Message, receive: (response: Message) => void): RequestId {
    while (this.options.isClientsId(String(this.nextId))) this.nextId++;
    const id = String(this.nextId++);
    this.asks.set(id, receive);
    this.upstream.send([withSource(template, ['id'], id)]);
    return id;
  }

  private check(): boolean {
    const { session, hasClientsWork } = this.options;
    if (this.upstream.shared) return false;
    const superseded = this.checks.openIds;
    const isMidHandshake = session.handshake !== undefined && !this.initialized && !this.hasWarmedUp;
    if (isMidHandshake || !this.checks.send(this.holdsCancelled || hasClientsWork())) return false;
    for (const id of superseded) this.asks.delete(id);
    return true;
  }
}
