import { existsSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, posix, win32 } from 'node:path';
import type { Machine } from '../core/machine.ts';
import { stored, text } from '../core/schema.ts';
import { installRoot } from '../system/bundles.ts';
import { withOwnLock } from '../system/locks.ts';
import { replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';
import { installRuntime, pruneRuntimes } from './runtime.ts';
import { posixScript, windowsScript } from './scripts.ts';

const RECORD_VERSION = 1;
const RECORD = stored<{ path: string }>({ path: text });

/** Folders that npm and npx put on PATH for one command only. */
const PASSING_FOLDER = /[\\/]node_modules[\\/](?:\.bin|.*node-gyp-bin)[\\/]?$/;

const recordFile = (stateDir: string): string => join(stateDir, 'runtime', 'launcher.json');

/** The command that client entries name. It stays the same across upgrades. */
export function launcherPath({ stateDir, platform }: Pick<Machine, 'stateDir' | 'platform'>): string {
  return join(stateDir, 'bin', platform === 'win32' ? 'mcp-manager.cmd' : 'mcp-manager');
}

/** How an entry or a start-up item runs us: an executable, and the arguments that come before our own. */
export function launcherCommand(machine: Pick<Machine, 'stateDir' | 'platform'>): [string, ...string[]] {
  return [launcherPath(machine)];
}

/** Whether the launcher is there with its runtime, which a copy of the state folder from another machine may lack. */
export function isLauncherInstalled(machine: Pick<Machine, 'stateDir' | 'platform'>): boolean {
  return existsSync(launcherPath(machine)) && existsSync(recordFile(machine.stateDir));
}

/** The PATH on which to look for a server's command when the client's own lacks it. */
export function recordedPath({ stateDir }: Pick<Machine, 'stateDir'>): string | undefined {
  return readVersioned(recordFile(stateDir), RECORD_VERSION, RECORD)?.path;
}

/** Folders recorded earlier stay, because a manager that a GUI started has a bare PATH itself. */
function pathToRecord(machine: Machine): string {
  const { delimiter, isAbsolute } = machine.platform === 'win32' ? win32 : posix;
  const lasting = (path = ''): string[] =>
    path.split(delimiter).filter((folder) => isAbsolute(folder) && !PASSING_FOLDER.test(folder));
  const [now, earlier] = [lasting(machine.env.PATH ?? machine.env.Path), lasting(recordedPath(machine))];
  const nothingNew = now.every((folder) => earlier.includes(folder));
  return [...new Set(nothingNew ? earlier : [...now, ...earlier.filter(existsSync)])].join(delimiter);
}

/** Writes or refreshes the launcher and the runtime copy behind it. Where both are current it writes nothing. */
export async function installLauncher(machine: Machine, root = installRoot(), node = process.execPath): Promise<void> {
  const { stateDir, platform, userHome } = machine;
  await withOwnLock(stateDir, async () => {
    const main = join(installRuntime(stateDir, root), 'dist', 'mcp-manager.cjs');
    const path = pathToRecord(machine);
    if (path !== recordedPath(machine)) writeVersioned(recordFile(stateDir), RECORD_VERSION, { path });

    const launcher = launcherPath(machine);
    const script = (platform === 'win32' ? windowsScript : posixScript)({
      // Debian's sh drops variables with names such as `log.level`. Bash passes them on, and with -p reads no startup file.
      shell: existsSync('/bin/bash') ? '/bin/bash -p' : '/bin/sh',
      stateDir,
      node,
      nodeMajor: Number.parseInt(process.versions.node, 10),
      main,
      path,
      userHome,
    });
    const previous = readConfigText(launcher);
    if (script === previous && (platform === 'win32' || statSync(launcher).mode & 0o100)) return;
    replaceFile(launcher, script, { mode: 0o700 });
    // A client may have read the previous launcher and not yet have started its runtime.
    await pruneRuntimes(stateDir, platform, script + previous);
  });
}

/** Removes the launcher, and every runtime copy that no relay still runs from. */
export async function removeLauncher(machine: Pick<Machine, 'stateDir' | 'platform'>): Promise<void> {
  await withOwnLock(machine.stateDir, async () => {
    const files = [launcherPath(machine), recordFile(machine.stateDir)];
    for (const file of files) rmSync(file, { force: true });
    await pruneRuntimes(machine.stateDir, machine.platform);
    for (const folder of files.map(dirname)) {
      if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
    }
  });
}
