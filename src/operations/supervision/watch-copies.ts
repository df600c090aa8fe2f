import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { isRunning } from '../../system/processes/is-running.ts';
import { recordCopies } from './record-copies.ts';

/** A client starts its servers together with us, and some take a while. */
const FIRST_LOOKS_MS = [200, 2000, 10_000];
const CHECK_EVERY_MS = 10_000;
/** A reconnected server is a new process, which only a full look finds. */
const LOOK_EVERY_MS = { whileMissing: 60_000, otherwise: 600_000 };
/** A client that quits ends its servers first and may end us last. */
const QUITTING_MS = 1500;

/** Follows the servers that the manager's own client runs without a relay, until the context's signal aborts. */
export async function watchCopies(context: Context): Promise<void> {
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: context.signal, ref: false });
  let [pids, nextLookAt]: [number[], number] = [[], 0];
  const look = async (): Promise<void> => {
    // A file that cannot be read is for status to report.
    const copies = await loadServers(context)
      .then((known) => recordCopies(context, known))
      .catch(() => []);
    pids = copies.flatMap(({ process }) => process?.pid ?? []);
    nextLookAt = Date.now() + LOOK_EVERY_MS[pids.length < copies.length ? 'whileMissing' : 'otherwise'];
  };
  for (const delayMs of FIRST_LOOKS_MS) await pause(delayMs).then(look);
  for (;;) {
    await pause(CHECK_EVERY_MS);
    if (!pids.every(isRunning)) await pause(QUITTING_MS).then(look);
    else if (Date.now() >= nextLookAt) await look();
  }
}
