import { spawn } from 'node:child_process';
import { parse } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import type { Symptom } from '../../../src/core/diagnosis.ts';
import { FOR_OUR_NODE, withVariables } from '../../../src/core/environment.ts';
import type { Environment, StdioLaunch } from '../../../src/core/servers.ts';
import { bundleFile } from '../../../src/system/bundles.ts';
import { Job } from '../../../src/system/processes/windows/job.ts';
import { type Child, ownChild } from '../child.ts';
import { processPlatform } from '../platform.ts';
import type { Reach } from '../tree.ts';
import { startServer, type WatchdogReport, type WatchdogTask } from './start.ts';

/** Node ends its own children when it is killed. Theirs are found only while their parents live. */
async function spawnDirectly(launch: StdioLaunch): Promise<Child | Symptom> {
  const { child, ended } = startServer(launch, 'pipe');
  if (child.pid === undefined) return ended;
  const own = ownChild(child);
  const enclosed = (): number[] => (child.exitCode === null && child.signalCode === null ? [own.pid] : []);
  return { ...own, onExit: (exited) => void ended.then(exited), platform: { ...processPlatform('win32'), enclosed } };
}

/**
 * A child of ours would be killed with us, and a detached one would open a window for each program that it starts. So
 * the watchdog is detached, and starts the server on pipes that lead straight to us. Undefined where it does not run.
 */
async function spawnThroughWatchdog(launch: StdioLaunch, forReaper: Environment): Promise<Child | Symptom | undefined> {
  const watchdog = spawn(process.execPath, [bundleFile('mcp-manager-watchdog')], {
    stdio: ['pipe', 'pipe', 'ignore', 'pipe', 'pipe', 'pipe'],
    env: withVariables({ ...process.env, ...forReaper }, FOR_OUR_NODE),
    cwd: parse(process.execPath).root,
    detached: true,
    windowsHide: true,
  }).on('error', () => {});
  if (watchdog.pid === undefined) return undefined;
  const [orders, reports, , stdin, stdout, stderr] = watchdog.stdio as unknown as Duplex[];
  if (!orders || !reports || !stdin || !stdout || !stderr) return undefined;

  const name = `mcp-manager-${crypto.randomUUID()}`;
  const job = Job.open(name);
  const isInJob = job?.add(watchdog.pid) === true;
  const task: WatchdogTask = { launch, job: isInJob ? name : undefined };
  orders.on('error', () => {}).write(`${JSON.stringify(task)}\n`);

  const lines = createInterface({ input: reports })[Symbol.asyncIterator]();
  const nextReport = async (): Promise<WatchdogReport | undefined> => JSON.parse((await lines.next()).value ?? 'null');
  const first = await nextReport();
  if (!first || !('pid' in first)) {
    for (const stream of [orders, stdin, stdout, stderr]) stream.destroy();
    job?.close();
    return first?.ended;
  }

  let isRunning = true;
  const ended = nextReport().then((report): Symptom => {
    isRunning = false;
    // A watchdog that is killed takes the server with it.
    return report && 'ended' in report ? report.ended : { signal: 'SIGKILL' };
  });
  const enclosed = (): number[] =>
    job && isInJob ? job.pids().filter((pid) => pid !== watchdog.pid) : isRunning ? [first.pid] : [];
  // This pipe goes both ways, so only closing it ends the server's input.
  stdin.once('finish', () => stdin.destroy());
  watchdog.unref();
  return {
    pid: first.pid,
    stdin,
    stdout,
    stderr,
    onExit: (exited) => void ended.then(exited),
    unref: () => {},
    platform: { ...processPlatform('win32'), enclosed },
    watchdog: orders,
    dispose: () => job?.close(),
  };
}

/** The running server, or why it could not start. A relay of ours has a watchdog of its own. */
export async function spawnOnWindows(
  launch: StdioLaunch,
  forReaper: Environment,
  reach: Reach,
): Promise<Child | Symptom> {
  return (reach === 'tree' && (await spawnThroughWatchdog(launch, forReaper))) || spawnDirectly(launch);
}
