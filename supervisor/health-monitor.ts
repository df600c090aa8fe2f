import type { CancelTimer, Clock } from '../src/core/clock.ts';
import type { HealthPolicy } from '../src/core/settings.ts';
import type { ProcessSample } from '../src/protocol/upstream.ts';
import { type HealthSample, hasWorked, type InHand, isHung, isLastChance } from './health.ts';

const TICK_MS = { shortest: 10, longest: 500 };
/** While nothing waits, ticks only bring the next check, and notice that the machine has slept. */
const IDLE_TICK_MS = 20_000;
/** A tick that is later than this means that the machine slept. */
const SLEEP_MS = 10_000;

/** `contained` runs on this machine, but its work cannot be seen in our tree. `remote` includes a bridge to one. */
export type ServerLocation = 'local' | 'contained' | 'remote';

export interface HealthTarget {
  location: ServerLocation;
  /** `excused` while its silence is the client's doing, or while it has not been asked anything yet. */
  inHand(): InHand | 'excused';
  /** Whether a request of the client's waits for it, written or not. */
  isAwaited(): boolean;
  /** False where there is no safe way to check it. */
  check(): boolean;
  sample(): Promise<ProcessSample | undefined>;
  slow(): void;
  hung(): void;
}

/** Watches one life of a server. It counts only time in which we ran too, so sleep is no missed check. */
export class HealthMonitor {
  private readonly tickMs: number;
  /** How long after the last tick the next is due. */
  private delayMs: number;
  private watchedMs = 0;
  private tickedAt: number;
  private tickedAtDate = Date.now();
  private repliedAt = 0;
  private workedAt = 0;
  private awaitedAt: number | undefined;
  private heldMs = 0;
  private checkedAt: number | undefined;
  private sampledAt = Number.NEGATIVE_INFINITY;
  private isSampling = false;
  /** The first sample since the server's last answer or our last check is only what the next is compared with. */
  private lastSample: ProcessSample | undefined;
  private suspendedAt = 0;
  private isStopped = false;
  private cancelTick: CancelTimer;

  constructor(
    private readonly target: HealthTarget,
    private readonly policy: HealthPolicy,
    private readonly clock: Clock,
  ) {
    const shortest = Math.min(policy.hangAfterMs, policy.checkAfterMs || policy.hangAfterMs);
    this.tickMs = Math.max(TICK_MS.shortest, Math.min(TICK_MS.longest, shortest / 4));
    this.delayMs = this.tickMs;
    this.tickedAt = clock.now();
    this.cancelTick = clock.after(this.tickMs, () => this.tick());
  }

  get hasOpenCheck(): boolean {
    return this.checkedAt !== undefined;
  }

  /** A message or some stderr. */
  worked(): void {
    this.workedAt = this.now();
  }

  /** An error counts as an answer too. */
  replied(): void {
    this.worked();
    this.repliedAt = this.workedAt;
    this.checkedAt = undefined;
    this.awaitedAt = undefined;
    this.lastSample = undefined;
    this.heldMs = 0;
  }

  /** A request may be waiting from now on. */
  watchClosely(): void {
    if (this.delayMs === this.tickMs || this.isStopped) return;
    this.countTime();
    this.tickAfter(this.tickMs);
  }

  check(): void {
    const inHand = this.target.inHand();
    // A simple local server that waits for the client would take our check for the answer. A remote one may be gone.
    const isExcused = inHand === 'excused' && this.target.location !== 'remote';
    if (this.hasOpenCheck || this.policy.checkAfterMs === 0 || isExcused || !this.target.check()) return;
    this.watchClosely();
    this.checkedAt = this.now();
    // A thread that only reads its input would pass for work.
    if (inHand !== 'call') this.lastSample = undefined;
  }

  /** After a cancel or a wake. A check of a remote server costs its user, so it waits until someone looks. */
  checkIfNear(): void {
    const inHand = this.target.inHand();
    if (this.target.location !== 'remote' && (inHand === 'nothing' || inHand === 'unseen')) this.check();
  }

  /** The check did not get through, so no answer will come. */
  checkFailed(): void {
    this.checkedAt = undefined;
    this.repliedAt = this.now();
    this.target.slow();
  }

  stop(): void {
    this.isStopped = true;
    this.cancelTick();
  }

  private now(): number {
    return this.watchedMs + Math.min(this.clock.now() - this.tickedAt, this.delayMs + this.tickMs);
  }

  /** Returns how much of the time since the last tick counts. */
  private countTime(): number {
    const elapsedMs = this.now() - this.watchedMs;
    this.watchedMs += elapsedMs;
    this.tickedAt = this.clock.now();
    this.tickedAtDate = Date.now();
    return elapsedMs;
  }

  private tickAfter(delayMs: number): void {
    this.cancelTick();
    this.delayMs = delayMs;
    this.cancelTick = this.clock.after(delayMs, () => this.tick());
  }

  private tick(): void {
    // On most systems only the date goes on during sleep.
    const lateMs = Math.max(this.clock.now() - this.tickedAt, Date.now() - this.tickedAtDate) - this.delayMs;
    const elapsedMs = this.countTime();
    this.tickAfter(this.tickMs);

    const now = this.watchedMs;
    const inHand = this.target.inHand();
    if (inHand === 'excused') {
      this.workedAt = now;
      this.awaitedAt = undefined;
      if (this.checkedAt !== undefined) this.checkedAt = now;
      return;
    }
    if (this.awaitedAt !== undefined && inHand !== 'call' && this.hasOpenCheck) this.heldMs += elapsedMs;
    this.awaitedAt = this.target.isAwaited() ? (this.awaitedAt ?? now) : undefined;
    if (lateMs > SLEEP_MS) this.checkIfNear();
    this.review(this.read(inHand));
    this.slowDownIfIdle(inHand);
  }

  private get checkIntervalMs(): number {
    const { policy, target } = this;
    const intervalMs = target.location === 'remote' ? policy.remoteCheckAfterMs : policy.checkAfterMs;
    return intervalMs || Number.POSITIVE_INFINITY;
  }

  private slowDownIfIdle(inHand: InHand): void {
    if (this.isStopped || this.awaitedAt !== undefined || inHand === 'call' || inHand === 'start') return;
    // Once a check is overdue, or cannot be made, only a request or an answer changes anything.
    const dueAt =
      this.checkedAt === undefined ? this.repliedAt + this.checkIntervalMs : this.checkedAt + this.policy.hangAfterMs;
    const leftMs = dueAt - this.watchedMs;
    if (this.hasOpenCheck && leftMs > 0) return;
    const longestMs = Math.min(IDLE_TICK_MS, this.checkIntervalMs);
    this.tickAfter(Math.max(this.tickMs, leftMs > 0 ? Math.min(leftMs, longestMs) : longestMs));
  }

  private review(health: HealthSample): void {
    const { policy, target } = this;
    const { inHand, checkWaitMs = 0 } = health;
    const isDue = this.watchedMs - this.repliedAt >= this.checkIntervalMs;
    if (inHand === 'call' ? isLastChance(health, policy) : inHand !== 'start' && isDue) this.check();
    if (checkWaitMs >= policy.hangAfterMs) target.slow();
    // No verdict rests on an old sample.
    if (!this.isSampling && (isHung(health, policy) || this.isSampleDue(health))) void this.sample();
  }

  /** Only a silence that may end in a verdict is sampled, and less often the longer it lasts. */
  private isSampleDue({ inHand, waitedMs = 0, checkWaitMs = 0, quietMs }: HealthSample): boolean {
    const { hangAfterMs, hangLimitMs } = this.policy;
    const silentMs = this.watchedMs - this.repliedAt;
    const shortestMs = hangAfterMs / 8;
    if (inHand === 'start' && quietMs < hangLimitMs ? silentMs < shortestMs : waitedMs < shortestMs) {
      return checkWaitMs >= shortestMs && this.sampledAt < this.watchedMs - checkWaitMs;
    }
    return this.watchedMs - this.sampledAt >= Math.max(shortestMs, Math.min((waitedMs || silentMs) / 4, hangAfterMs));
  }

  private async sample(): Promise<void> {
    const { repliedAt } = this;
    this.isSampling = true;
    const sample = await this.target.sample();
    this.isSampling = false;
    this.sampledAt = this.now();
    const inHand = this.target.inHand();
    if (this.isStopped || inHand === 'excused' || repliedAt !== this.repliedAt) return;
    const isWorking = sample && this.lastSample && hasWorked(this.lastSample, sample);
    if (isWorking) this.worked();
    if (isWorking || !this.lastSample) this.suspendedAt = isWorking ? this.sampledAt : repliedAt;
    this.lastSample = sample;
    if (sample?.suspended) this.target.slow();
    if (this.target.isAwaited() && isHung(this.read(inHand), this.policy)) this.target.hung();
  }

  private read(inHand: InHand): HealthSample {
    const { watchedMs: now, awaitedAt, checkedAt, workedAt, lastSample } = this;
    return {
      inHand,
      waitedMs: awaitedAt === undefined ? undefined : now - awaitedAt,
      heldMs: this.heldMs,
      quietMs: now - workedAt,
      checkWaitMs: checkedAt === undefined ? undefined : now - checkedAt,
      mayBeWorking: lastSample === undefined || workedAt > (checkedAt ?? now),
      suspendedMs: lastSample?.suspended ? now - this.suspendedAt : 0,
    };
  }
}
