/** A client that pings less often than this is cheaper to wake for than to stay awake for. */
const MAX_PING_INTERVAL_MS = 300_000;

/** How quiet a client has been. Times are dates, which mean the same after a wake. */
export interface Quiet {
  heardAt: number;
  /** When its next ping will be overdue, if it keeps pinging. */
  pingOverdueAt: number;
}

export function afterInput({ heardAt, pingOverdueAt }: Quiet, isPing: boolean, now: number): Quiet {
  const silenceMs = now - heardAt;
  const expectedBy = isPing && silenceMs <= MAX_PING_INTERVAL_MS ? now + 2 * silenceMs : 0;
  return { heardAt: now, pingOverdueAt: Math.max(pingOverdueAt, expectedBy) };
}

/** When a relay may park, if it hears no more. */
export function parksAt({ heardAt, pingOverdueAt }: Quiet, parkAfterMs: number): number {
  return Math.max(heardAt + parkAfterMs, pingOverdueAt);
}
