// The program that starts a server on Windows, and ends what is left of it after its relay has gone.
import { closeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { symptomOf } from '../../../src/core/launch-error.ts';
import { Job } from '../../../src/system/processes/windows/job.ts';
import { processPlatform } from '../platform.ts';
import { followOrders } from '../reap.ts';
import { startServer, type WatchdogReport, type WatchdogTask } from './start.ts';

const SERVERS_PIPES = [3, 4, 5];

const report = (line: WatchdogReport): boolean => process.stdout.write(`${JSON.stringify(line)}\n`);

async function watch(): Promise<void> {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const task: WatchdogTask = JSON.parse((await lines.next()).value);
  const { child, ended } = startServer(task.launch, SERVERS_PIPES);
  // The relay must see these close when the server closes them.
  SERVERS_PIPES.forEach(closeSync);
  const { pid } = child;
  if (pid === undefined) return void report({ ended: await ended });
  report({ pid });
  let isRunning = true;
  void ended.then((symptom) => {
    isRunning = false;
    report({ ended: symptom });
  });
  const job = task.job === undefined ? undefined : Job.open(task.job);
  const enclosed = (): number[] => job?.pids().filter((other) => other !== process.pid) ?? (isRunning ? [pid] : []);
  await followOrders(lines, { ...processPlatform('win32'), enclosed }, Date.now);
}

// The relay may be gone.
process.stdout.on('error', () => {});
void watch()
  .catch((error) => report({ ended: symptomOf(error) }))
  .finally(() => process.exit());
