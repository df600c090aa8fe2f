import { setTimeout as sleep } from 'node:timers/promises';
import { processPlatform } from '../../supervisor/process/platform.ts';
import type { Machine } from '../core/machine.ts';
import type { ServiceCommand, ServiceEntry } from '../core/settings.ts';
import { oneLine, truncate } from '../core/text.ts';
import { familyOf, hostProcesses, survivors } from '../system/processes/host-processes.ts';
import type { HostProcess } from '../system/processes/row.ts';
import { filterOf, launchOf } from './definition.ts';
import { matching } from './match.ts';
import { ServiceRecords } from './records.ts';
import { redactorOf } from './redactor.ts';

type Host = Pick<Machine, 'stateDir' | 'env' | 'platform'>;

const STOP_COMMAND_LIMIT_MS = 30_000;
const AFTER_COMMAND_MS = 3000;
/** Long enough for a database to write what it holds. */
const AFTER_TERM_MS = 10_000;
const AFTER_KILL_MS = 2000;
const POLL_MS = 50;

/** What a stop reaches: the processes that we started, and those that `stop.match` means. */
export async function processesOf(
  name: string,
  entry: ServiceEntry,
  host: Host,
): Promise<{ own: HostProcess[]; all: HostProcess[] }> {
  const recorded = new ServiceRecords(host.stateDir, name).read('run')?.processes ?? [];
  const match = entry.stop?.match;
  if (recorded.length === 0 && match === undefined) return { own: [], all: [] };
  const table = await hostProcesses(host.platform);
  const own = familyOf(table, recorded);
  const matched = match === undefined ? [] : matching(table, filterOf(match, entry, host));
  return { own, all: [...new Set([...own, ...matched])] };
}

/** Resolves to how it failed, or to undefined. */
async function runStopCommand(command: ServiceCommand, host: Host): Promise<string | undefined> {
  const { execa } = await import('execa');
  const launch = launchOf(command, host);
  const { failed, shortMessage, stderr } = await execa(launch.command, launch.args, {
    env: launch.env,
    cwd: launch.cwd,
    extendEnv: false,
    stdin: 'ignore',
    stdout: 'ignore',
    timeout: STOP_COMMAND_LIMIT_MS,
    reject: false,
  });
  if (!failed) return undefined;
  return truncate(oneLine(redactorOf(launch, host).text(`${shortMessage} ${stderr ?? ''}`)), 500);
}

async function leftAfter(limitMs: number, targets: readonly HostProcess[], host: Host): Promise<HostProcess[]> {
  const deadline = performance.now() + limitMs;
  let left = [...targets];
  while (left.length > 0) {
    left = survivors(await hostProcesses(host.platform), left);
    if (left.length === 0 || performance.now() > deadline) break;
    await sleep(POLL_MS);
  }
  return left;
}

interface StopOutcome {
  ended: number[];
  /** Processes that outlived SIGKILL, or that we may not signal. */
  left: number[];
  commandFailure: string | undefined;
}

/** Runs the stop command, then ends what remains. The probe has no say, so a half-started program is found too. */
export async function stopProcesses(name: string, entry: ServiceEntry, host: Host): Promise<StopOutcome> {
  new ServiceRecords(host.stateDir, name).write('stop', { at: Date.now() });
  const found = new Map<number, HostProcess>();
  // Looks again each time for newcomers, and remembers those whose parent has died since.
  const targets = async (): Promise<HostProcess[]> => {
    for (const process of (await processesOf(name, entry, host)).all) found.set(process.pid, process);
    return leftAfter(0, [...found.values()], host);
  };

  let commandFailure: string | undefined;
  const { command } = entry.stop ?? {};
  if (command !== undefined) {
    const before = await targets();
    commandFailure = await runStopCommand({ ...entry.stop, command }, host);
    if (commandFailure === undefined) await leftAfter(AFTER_COMMAND_MS, before, host);
  }
  let left: HostProcess[] = [];
  for (const [signal, waitMs] of [['SIGTERM', AFTER_TERM_MS] as const, ['SIGKILL', AFTER_KILL_MS] as const]) {
    const living = await targets();
    // By pid, never by group: a matched process may share its group with the user's shell.
    await processPlatform(host.platform).signal(living, signal);
    left = await leftAfter(waitMs, living, host);
  }
  const leftPids = left.map(({ pid }) => pid);
  return { ended: [...found.keys()].filter((pid) => !leftPids.includes(pid)), left: leftPids, commandFailure };
}
