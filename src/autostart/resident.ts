// The process that a start entry runs, known to other commands by a record in the state folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { processPlatform } from '../../supervisor/process/platform.ts';
import { messageOf, UserError, unlessRefused } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import { number, stored, text } from '../core/schema.ts';
import type { Environment } from '../core/servers.ts';
import { recordedPath } from '../launcher/launcher.ts';
import { installRoot } from '../system/bundles.ts';
import { withLongLock } from '../system/locks.ts';
import { survivors } from '../system/processes/host-processes.ts';
import { isRunning } from '../system/processes/is-running.ts';
import { processReader } from '../system/processes/reader.ts';
import type { HostProcess, ProcessIdentity } from '../system/processes/row.ts';
import { pathFolders } from '../system/search-path.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import { residentCommand } from './start-entry.ts';
import { waitUntil } from './wait.ts';

const VERSION = 1;
const RECORD = stored<ProcessIdentity & { root: string }>({ pid: number, started: text, root: text });
const CLAIM_STALE_MS = 10_000;

/** `root` is the copy of mcp-manager that it runs. */
export type Resident = HostProcess & { root: string };

const recordFile = (stateDir: string): string => join(stateDir, 'autostart.json');

// The machine's `platform` may be a test's, and processes are those of the real system.
async function described(pid: number): Promise<HostProcess[]> {
  const { readTable, describe } = processReader(process.platform);
  return isRunning(pid) ? describe((await readTable()).filter((row) => row.pid === pid)) : [];
}

export async function findResident(stateDir: string): Promise<Resident | undefined> {
  // A damaged record must not keep the dashboard from starting at login.
  const record = unlessRefused(() => readVersioned(recordFile(stateDir), VERSION, RECORD));
  if (!record) return undefined;
  const [found] = survivors(await described(record.pid), [record]);
  return found && { ...found, root: record.root };
}

/** Runs `open` and records this process as the resident one, unless another is. Resolves to whether it did. */
export function becomeResident(stateDir: string, open: () => Promise<void>): Promise<boolean> {
  // Not our common lock, which `autostart on` holds while it waits for the record.
  return withLongLock(recordFile(stateDir), { staleMs: CLAIM_STALE_MS }, async () => {
    if (await findResident(stateDir)) return false;
    await open();
    const [self] = await described(process.pid);
    if (!self) throw new UserError('The system does not list this process, so `autostart off` could not stop it.');
    writeVersioned(recordFile(stateDir), VERSION, { pid: self.pid, started: self.started, root: installRoot() });
    return true;
  });
}

export async function stopResident(stateDir: string): Promise<void> {
  const { signal, hasGroups } = processPlatform(process.platform);
  const isGone = async (): Promise<boolean> => !(await findResident(stateDir));
  // On Windows a process without a window cannot be asked to stop. Its servers' watchdogs end them.
  for (const kind of hasGroups ? (['SIGTERM', 'SIGKILL'] as const) : (['SIGKILL'] as const)) {
    const resident = await findResident(stateDir);
    if (!resident) break;
    await signal([resident], kind);
    await waitUntil(isGone);
  }
  if (!(await isGone())) throw new UserError(`The process in ${recordFile(stateDir)} does not stop.`);
  rmSync(recordFile(stateDir), { force: true });
}

/** Starts it with no console and no tie to this process. */
export async function startDetached(machine: Machine): Promise<void> {
  const [command, ...args] = residentCommand(machine);
  const options = { cwd: machine.userHome, env: machine.env, detached: true, windowsHide: true };
  const child = spawn(command, args, { ...options, stdio: 'ignore' });
  child.unref();
  await once(child, 'spawn').catch((error) => {
    throw new UserError(`The launcher does not start: ${messageOf(error)}`);
  });
}

/** systemd and launchd give a bare PATH, so that of the user's shell goes before it. Windows gives the whole one. */
export function residentEnvironment(machine: Machine): Environment {
  const { env, platform } = machine;
  const recorded = platform === 'win32' ? undefined : unlessRefused(() => recordedPath(machine));
  if (!recorded) return env;
  return { ...env, PATH: [...new Set([...recorded.split(delimiter), ...pathFolders(env)])].join(delimiter) };
}
