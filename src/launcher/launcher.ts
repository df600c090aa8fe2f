import { existsSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { variableIn } from '../core/environment.ts';
import type { Machine } from '../core/machine.ts';
import { stored, text } from '../core/schema.ts';
import { installRoot } from '../system/bundles.ts';
import { readText } from '../system/disk.ts';
import { withOwnLock } from '../system/locks.ts';
import { replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import { withoutSpaces } from '../system/windows/short-path.ts';
import { posixScript } from './posix-script.ts';
import { installRuntime, MAIN_SCRIPT, pruneRuntimes, runtimeNamedIn } from './runtime.ts';
import {
  BATCH_FILE,
  installWindowsFiles,
  NODE_COPY,
  removeWindowsFiles,
  SCRIPT,
  windowsScript,
} from './windows/files.ts';

const RECORD_VERSION = 1;
const RECORD = stored<{ path: string }>({ path: text });

/** Folders that npm and npx put on PATH for one command only. */
const PASSING_FOLDER = /[\\/]node_modules[\\/](?:\.bin|.*node-gyp-bin)[\\/]?$/;

const recordFile = (stateDir: string): string => join(stateDir, 'runtime', 'launcher.json');

type Place = Pick<Machine, 'stateDir' | 'platform'>;

const binFolder = (stateDir: string): string => join(stateDir, 'bin');

/** The script that client entries name. It stays the same across upgrades. */
export function launcherPath({ stateDir, platform }: Place): string {
  return join(binFolder(stateDir), platform === 'win32' ? SCRIPT : 'mcp-manager');
}

/** How an entry or a start-up item runs us: an executable, and the arguments that come before our own. */
export function launcherCommand(machine: Place): [string, ...string[]] {
  if (machine.platform !== 'win32') return [launcherPath(machine)];
  return [withoutSpaces(join(binFolder(machine.stateDir), NODE_COPY)), launcherPath(machine)];
}

/** Entries of the first release name this on Windows. Not every client can start it. */
export function startsBatchFile({ stateDir, platform }: Place, [program]: readonly string[]): boolean {
  return platform === 'win32' && program === join(binFolder(stateDir), BATCH_FILE);
}

/** Whether a command line starts this state folder's launcher. */
export function startsLauncher(machine: Place, argv: readonly string[]): boolean {
  return argv[machine.platform === 'win32' ? 1 : 0] === launcherPath(machine) || startsBatchFile(machine, argv);
}

/** Whether the launcher is there with its runtime, which a copy of the state folder from another machine may lack. */
export function isLauncherInstalled(machine: Place): boolean {
  return [...launcherCommand(machine), recordFile(machine.stateDir)].every(existsSync);
}

/** The folder of the runtime copy that the launcher starts. The first release's batch file names its own. */
export function launchersRuntime(machine: Place): string | undefined {
  const { stateDir } = machine;
  const script = readText(launcherPath(machine)) ?? readText(join(binFolder(stateDir), BATCH_FILE));
  return runtimeNamedIn(stateDir, script ?? '');
}

/** Whether an entry that names the launcher would get a relay. */
export function isLauncherWorking(machine: Place): boolean {
  const runtime = launchersRuntime(machine);
  if (!runtime || !existsSync(join(runtime, MAIN_SCRIPT)) || !isLauncherInstalled(machine)) return false;
  return machine.platform === 'win32' || Boolean(statSync(launcherPath(machine)).mode & 0o100);
}

/** The PATH on which to look for a server's command when the client's own lacks it. */
export function recordedPath({ stateDir }: Pick<Machine, 'stateDir'>): string | undefined {
  return readVersioned(recordFile(stateDir), RECORD_VERSION, RECORD)?.path;
}

/** Folders recorded earlier stay, because a manager that a GUI started has a bare PATH itself. */
function pathToRecord(machine: Machine): string {
  const lasting = (path = ''): string[] =>
    path.split(delimiter).filter((folder) => isAbsolute(folder) && !PASSING_FOLDER.test(folder));
  const [now, earlier] = [lasting(variableIn(machine.env, 'PATH')), lasting(recordedPath(machine))];
  const nothingNew = now.every((folder) => earlier.includes(folder));
  return [...new Set(nothingNew ? earlier : [...now, ...earlier.filter(existsSync)])].join(delimiter);
}

/** Writes or refreshes the launcher and the runtime copy behind it. Where both are current it writes nothing. */
export async function installLauncher(machine: Machine, root = installRoot(), node = process.execPath): Promise<void> {
  const { stateDir, platform, userHome } = machine;
  await withOwnLock(stateDir, async () => {
    const main = join(installRuntime(stateDir, root), MAIN_SCRIPT);
    const path = pathToRecord(machine);
    if (path !== recordedPath(machine)) writeVersioned(recordFile(stateDir), RECORD_VERSION, { path });

    const launcher = launcherPath(machine);
    // Debian's sh drops variables with names such as `log.level`. Bash passes them on, and with -p reads no startup file.
    const shell = existsSync('/bin/bash') ? '/bin/bash -p' : '/bin/sh';
    const nodeMajor = Number.parseInt(process.versions.node, 10);
    const isWindows = platform === 'win32';
    const script = isWindows
      ? windowsScript(root, { main, stateDir })
      : posixScript({ shell, stateDir, node, nodeMajor, main, path, userHome });
    const previous = readConfigText(launcher);
    const isCurrent = script === previous && (isWindows || statSync(launcher).mode & 0o100);
    const writeScript = (): void => void (isCurrent || replaceFile(launcher, script, { mode: 0o700 }));
    // The first release's batch file names its runtime too.
    const inBatchFile = isWindows ? readConfigText(join(dirname(launcher), BATCH_FILE)) : '';
    if (isWindows) installWindowsFiles(dirname(launcher), node, writeScript);
    else writeScript();
    if (isCurrent) return;
    // A client may have read the previous launcher and not yet have started its runtime.
    await pruneRuntimes(stateDir, platform, script + previous + inBatchFile);
  });
}

/** Removes the launcher, and every runtime copy that no relay still runs from. */
export async function removeLauncher(machine: Place): Promise<void> {
  await withOwnLock(machine.stateDir, async () => {
    const files = [launcherPath(machine), recordFile(machine.stateDir)];
    if (machine.platform === 'win32') removeWindowsFiles(binFolder(machine.stateDir));
    for (const file of files) rmSync(file, { force: true });
    await pruneRuntimes(machine.stateDir, machine.platform);
    for (const folder of files.map(dirname)) {
      if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
    }
  });
}
