import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { variableIn } from '../../core/environment.ts';
import type { Machine } from '../../core/machine.ts';
import type { Environment, StdioLaunch } from '../../core/servers.ts';
import { canonical, isWithin, withoutTilde } from '../../system/folders.ts';
import { existingPaths } from '../../system/glob.ts';
import { INSTALL_FOLDERS } from '../../system/install-folders.ts';
import { findCommand, pathFolders } from '../../system/search-path.ts';

/** What a child process is looked up in when its environment has no PATH. */
const DEFAULT_PATH = '/usr/bin:/bin';
const VERSION_WAIT_MS = 5000;

export const hasFolder = (command: string): boolean => /[\\/]/.test(command);

export function pathOf(env: Environment): string {
  return variableIn(env, 'PATH') ?? DEFAULT_PATH;
}

/** The file that a command means in this launch, on Windows too. Links stay, since a shim or a venv goes by its own path. */
export function commandFile(command: string, { cwd, env }: StdioLaunch): string | undefined {
  return findCommand(command, pathFolders({ PATH: pathOf(env) }), cwd);
}

/** Whether a folder of a PATH holds installed programs. One in the working folder may be a stranger's project's. */
export function isInstallFolder(folder: string, { cwd, userHome }: Machine): boolean {
  const inProject = !isWithin(canonical(userHome), canonical(cwd)) && isWithin(canonical(folder), canonical(cwd));
  return isAbsolute(folder) && !inProject && !/node_modules[\\/]\.bin/.test(folder);
}

/** Our own PATH, then `more`, then the usual folders that exist, each manager's newest version first. */
export function installFolders(machine: Machine, more: readonly string[] = []): string[] {
  const { userHome, env, platform, systemRoot = '' } = machine;
  const usual = INSTALL_FOLDERS[platform === 'win32' ? 'win32' : 'posix'].flatMap((pattern) => {
    const filled = pattern.replace(/^%(\w+)%/, (whole, name: string) => variableIn(env, name) ?? whole);
    const path = pattern.startsWith('/') ? join(systemRoot, pattern) : join(withoutTilde(filled, userHome));
    return isAbsolute(path) ? existingPaths(path).toReversed() : [];
  });
  const listed = [...pathFolders({ PATH: pathOf(env) }), ...more];
  return [...new Set([...listed.filter((folder) => isInstallFolder(folder, machine)), ...usual])];
}

/** Each copy of a program in these folders, in their order. */
export function copiesIn(folders: readonly string[], command: string): string[] {
  return folders.flatMap((folder) => findCommand(command, [folder], folder) ?? []);
}

/** A copy of the program that the launch's own PATH does not reach. */
export function findElsewhere(command: string, machine: Machine): string | undefined {
  return copiesIn(installFolders(machine), command)[0];
}

/** The least that the MCP SDKs run on. */
export const OLDEST = { Node: '18.0.0', Python: '3.10.0' };

export interface Runtime {
  name: 'Node' | 'Python';
  version: string;
  folder: string;
}

/** Asks Node or Python for its version. Any other program is left alone, as it might not know the option. */
export async function runtimeAt(file: string, { env, cwd }: StdioLaunch): Promise<Runtime | undefined> {
  const kind = /^(node|python)[\d.]*(?:\.exe)?$/i.exec(basename(file))?.[1]?.toLowerCase();
  if (!kind) return undefined;
  if (kind === 'node' && attempt(() => realpathSync(file)) === process.execPath)
    return { name: 'Node', version: process.versions.node, folder: dirname(file) };
  const { execa } = await import('execa');
  const options = { env, cwd, extendEnv: false, stdin: 'ignore', all: true, reject: false } as const;
  const { all } = await execa(file, ['--version'], { ...options, timeout: VERSION_WAIT_MS, maxBuffer: 10_000 });
  const version = /^(?:v|Python )(\d+\.\d+\.\d+)/.exec(all ?? '')?.[1];
  return version ? { name: kind === 'node' ? 'Node' : 'Python', version, folder: dirname(file) } : undefined;
}
