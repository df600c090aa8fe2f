import { basename, dirname, join } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { Machine } from '../../core/machine.ts';
import type { Environment, StdioLaunch } from '../../core/servers.ts';
import { existingPaths } from '../../system/glob.ts';
import { findCommand, pathFolders } from '../../system/search-path.ts';

/** Where installers put programs that a desktop client's PATH then lacks. */
const USER_FOLDERS = [
  '.local/bin',
  '.cargo/bin',
  '.bun/bin',
  '.deno/bin',
  '.volta/bin',
  'go/bin',
  '.nvm/versions/node/*/bin',
];
const SYSTEM_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin'];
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

/** A copy of the program that the launch's own PATH does not reach. */
export function findElsewhere(command: string, { userHome, env, cwd }: Machine): string | undefined {
  const usual = USER_FOLDERS.flatMap((folder) => existingPaths(join(userHome, folder)).toReversed());
  return findCommand(command, [...pathFolders({ PATH: pathOf(env) }), ...usual, ...SYSTEM_FOLDERS], cwd);
}

export interface Runtime {
  name: 'Node' | 'Python';
  version: string;
  folder: string;
}

/** Asks Node or Python for its version. Any other program is left alone, as it might not know the option. */
export async function runtimeAt(file: string, { env, cwd }: StdioLaunch): Promise<Runtime | undefined> {
  const kind = /^(node|python)[\d.]*(?:\.exe)?$/i.exec(basename(file))?.[1]?.toLowerCase();
  if (!kind) return undefined;
  const { execa } = await import('execa');
  const options = { env, cwd, extendEnv: false, stdin: 'ignore', all: true, reject: false } as const;
  const { all } = await execa(file, ['--version'], { ...options, timeout: VERSION_WAIT_MS, maxBuffer: 10_000 });
  const version = /^(?:v|Python )(\d+\.\d+\.\d+)/.exec(all ?? '')?.[1];
  return version ? { name: kind === 'node' ? 'Node' : 'Python', version, folder: dirname(file) } : undefined;
}
