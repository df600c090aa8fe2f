import type { HealthPolicy } from '../src/core/settings.ts';
import type { ProcessSample } from '../src/protocol/upstream.ts';

/** One thread wakes another with a write and a read of this size. A garbage collection may follow. */
const WAKE = { bytes: 8, mostTicks: 5 };

/**
 * What the server has been given and has not finished. `start` is its first request. `unseen` is work that will end in
 * no answer: a cancelled call, or whatever a server does just after its handshake.
 */
export type InHand = 'start' | 'call' | 'unseen' | 'nothing';

export interface HealthSample {
  inHand: InHand;
  /** How long requests have waited for it without a break, written or not. Undefined while none does. */
  waitedMs: number | undefined;
  /** How long requests have waited unwritten for the open check, in all: a client gives up on each after a while. */
  heldMs: number;
  /** Since the last sign of work: a message, stderr, or CPU time or I/O in its tree. */
  quietMs: number;
  /** How long the open check has gone unanswered, if there is one. */
  checkWaitMs: number | undefined;
  /** It has shown work since that check, or we could not tell. */
  mayBeWorking: boolean;
  /** How long its own process has been stopped by the system, as far as we know. */
  suspendedMs: number;
}

/** An idle Node 24 wakes its own event loop every 8 s, which is no work. */
export function hasWorked(before: ProcessSample, after: ProcessSample): boolean {
  const work = after.work - before.work;
  if (work === 0 || !before.counts || !after.counts) return work !== 0;
  const ticks = after.counts.cpuTime - before.counts.cpuTime;
  const calls = after.counts.ioCalls - before.counts.ioCalls;
  const isWake = calls > 0 && calls % 2 === 0 && work - ticks === calls * WAKE.bytes;
  return !isWake || ticks > WAKE.mostTicks;
}

/** Whether to replace the server. Slow is not dead, and nobody gains by replacing a server that nobody waits for. */
export function isHung(sample: HealthSample, { hangAfterMs, hangLimitMs }: HealthPolicy): boolean {
  const { inHand, waitedMs, heldMs, quietMs, checkWaitMs = 0, mayBeWorking, suspendedMs } = sample;
  if (waitedMs === undefined) return false;
  if (suspendedMs > 0 && Math.min(waitedMs, suspendedMs) >= hangAfterMs) return true;
  if (inHand === 'start') return quietMs >= hangLimitMs;
  if (checkWaitMs < hangAfterMs) return false;
  if (inHand === 'call') return Math.min(waitedMs, quietMs) >= hangLimitMs;
  return inHand === 'nothing' && !mayBeWorking ? waitedMs >= hangAfterMs : heldMs >= hangLimitMs;
}

/** A call may wait long and silently on something else. Its server is asked once, just before it would be replaced. */
export function isLastChance({ waitedMs = 0, quietMs }: HealthSample, policy: HealthPolicy): boolean {
  return Math.min(waitedMs, quietMs) >= Math.max(policy.hangLimitMs - policy.hangAfterMs, policy.hangLimitMs / 2);
}
