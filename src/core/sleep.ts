import { setTimeout as delay } from 'node:timers/promises';
import { MAX_TIMER_MS } from './clock.ts';

/** Resolves after the time, or as soon as the signal is aborted. */
export function sleep(timeMs: number, signal: AbortSignal): Promise<void> {
  return delay(Math.min(timeMs, MAX_TIMER_MS), undefined, { signal }).catch(() => {});
}
