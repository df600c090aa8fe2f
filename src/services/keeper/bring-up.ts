import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withLongLock } from '../../system/locks.ts';
import { familyOf, hostProcesses } from '../../system/processes/host-processes.ts';
import { runProbe } from '../probe.ts';
import { ServiceRecords } from '../records.ts';
import { redactorOf } from '../redactor.ts';
import type { KeeperJob, KeeperResult } from './job.ts';
import { StartAttempt } from './run.ts';

const POLL_MS = 100;
/** A process is there at once, even one that is about to die of a wrong argument. */
const PROCESS_SETTLE_MS = 400;
const STALE_LOCK_MS = 10_000;
const STOPPED = 'it was stopped while it was starting';

/** A time in the future is from before the clock was set back. */
const isSinceAsked = ({ askedAt }: KeeperJob, at = 0): boolean => at > askedAt && at <= Date.now();
const wasCalledOff = (job: KeeperJob, records: ServiceRecords): boolean => isSinceAsked(job, records.read('stop')?.at);

/** Resolves to why it did not come up, or to undefined. */
async function untilUp(job: KeeperJob, records: ServiceRecords, run?: StartAttempt): Promise<string | undefined> {
  const deadline = performance.now() + job.timeoutMs;
  if (job.probe.kind === 'process') await sleep(PROCESS_SETTLE_MS);
  for (;;) {
    const ended = run?.failure;
    // The pause also lets a dead program's last output arrive.
    await sleep(POLL_MS);
    const { up, detail } = await runProbe(job.probe, process.platform);
    if (wasCalledOff(job, records)) return STOPPED;
    if (up) return undefined;
    if (ended) return ended;
    if (performance.now() > deadline) {
      const advice = 'Whatever it started is left running: try again, raise startTimeoutMs, or stop the service';
      return `its probe still failed after ${job.timeoutMs / 1000} s (${detail}). ${advice}`;
    }
  }
}

async function bringUpAlone(job: KeeperJob, records: ServiceRecords): Promise<KeeperResult> {
  const { up, busy } = await runProbe(job.probe, process.platform);
  if (up) return {};
  if (wasCalledOff(job, records)) return { failure: STOPPED };
  // Those who waited for a start share its failure. They don't each try again.
  const earlier = records.read('failure');
  if (earlier && isSinceAsked(job, earlier.at)) return { failure: earlier.reason, output: records.readLog() };

  const halfStarted = familyOf(await hostProcesses(process.platform), records.read('run')?.processes ?? []).length > 0;
  const run = halfStarted || busy ? undefined : new StartAttempt(job, records);
  await run?.start();
  const failure = await untilUp(job, records, run);
  await run?.recordProcesses();
  run?.saveLog();

  if (failure === undefined) {
    // Where our command failed, someone else's brought it up.
    if (run && !run.failure) records.write('proof', { at: Date.now(), fingerprint: job.fingerprint });
    return {};
  }
  const reason = redactorOf(job.launch, { stateDir: job.home, env: process.env }).text(failure);
  if (failure !== STOPPED) records.write('failure', { at: Date.now(), reason });
  return { failure: reason, output: records.readLog() };
}

/** Starts the service unless it is up or on its way. Keepers of one service take turns. */
export async function bringUp(job: KeeperJob): Promise<KeeperResult> {
  const records = new ServiceRecords(job.home, job.name);
  const options = { staleMs: STALE_LOCK_MS, waitMs: job.timeoutMs + 2 * STALE_LOCK_MS };
  // Should the lock be taken over, a second keeper finds our processes in the records, and waits for them.
  return withLongLock(join(records.folder, 'start'), options, () => bringUpAlone(job, records));
}
