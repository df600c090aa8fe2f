export type CancelTimer = () => void;

/** Time as policy code sees it, so that tests can replace it. */
export interface Clock {
  /** Milliseconds on a monotonic scale. */
  now(): number;
  after(delayMs: number, action: () => void): CancelTimer;
}

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

// Node runs a longer timer at once.
export const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => process.uptime() * 1000,
  after(delayMs, action) {
    const timer = setTimeout(action, Math.min(delayMs, MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Waits for the work, but no longer than the limit. */
export function within(limitMs: number, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve) => {
    // The immediate lets input that was already waiting be read first.
    const timer = setTimeout(() => setImmediate(resolve, undefined), limitMs);
    void work.then(() => clearTimeout(timer)).then(resolve);
  });
}
