import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning } from '../../system/processes/is-running.ts';
import { childPidsOf } from '../../system/processes/proc.ts';
import type { Sighting } from './look-at-copies.ts';

/** A client starts its servers together with us, and some take a while. */
const FIRST_LOOK_MS = 200;
const NEXT_LOOKS_MS = [2000, 10_000];
const CHECK_EVERY_MS = 10_000;
/** A reconnected server is a new process, which only a full look finds. One that stays away is looked for ever less. */
const LOOK_EVERY_MS = { least: 60_000, most: 600_000 };
/** A client that quits ends its servers first and may end us last. */
const QUITTING_MS = 1500;

function mayHaveStartedOne({ family }: Sighting): boolean {
  const children = family && childPidsOf(family.pid);
  return !children || children.some((pid) => !family.children.includes(pid));
}

/** Follows the servers that the manager's own client runs without a relay, until the signal aborts. */
export async function watchCopies(look: () => Promise<Sighting>, signal: AbortSignal): Promise<void> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal, ref: false });
  const hasLostOne = (): boolean => !seen.pids.every(isRunning);
  let seen = await pause(FIRST_LOOK_MS).then(look);
  for (const delayMs of NEXT_LOOKS_MS) {
    await pause(delayMs);
    if (seen.isMissing || hasLostOne() || mayHaveStartedOne(seen)) seen = await look();
  }
  let [lookedAt, whileMissingMs] = [Date.now(), LOOK_EVERY_MS.least];
  for (;;) {
    await pause(seen.pids.length > 0 ? CHECK_EVERY_MS : LOOK_EVERY_MS.least);
    const isDue = Date.now() - lookedAt >= (seen.isMissing ? whileMissingMs : LOOK_EVERY_MS.most);
    if (hasLostOne()) {
      seen = await pause(QUITTING_MS).then(look);
      [lookedAt, whileMissingMs] = [Date.now(), LOOK_EVERY_MS.least];
    } else if (isDue && mayHaveStartedOne(seen)) {
      seen = await look();
      [lookedAt, whileMissingMs] = [Date.now(), Math.min(whileMissingMs * 2, LOOK_EVERY_MS.most)];
    }
  }
}
