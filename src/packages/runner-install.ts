// What uvx, bunx or pnpm dlx was last seen to run. Each keeps its installs in its own way, which changes between releases.
import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { DAY_MS } from '../core/clock.ts';
import { shortHash } from '../core/hash.ts';
import { listOf, mapOf, nullable, number, stored, text } from '../core/schema.ts';
import type { StdioLaunch } from '../core/servers.ts';
import { stampOf, statOf } from '../system/disk.ts';
import { findProgram } from '../system/search-path.ts';
import { readVersioned } from '../system/versioned-file.ts';
import { programOf } from './program.ts';
import { behindCmd } from './through-cmd.ts';

export const RUNNER_INSTALL_FORMAT = 1;
const RUNNER = /^(?:uvx?|bunx?|pnp[mx])$/;
/** The variables by which a runner chooses what to run. */
const CHOOSING =
  /^(?:(?:UV|NPM_CONFIG|PNPM|BUN|COREPACK|NODE|PYTHON)(?:_|$)|XDG_\w+_HOME$|HOME$|TMPDIR$|VIRTUAL_ENV$)/i;

/** How the runner started the server, where the system shows that. */
export interface DirectStart {
  /** The words before the server's own arguments. */
  command: string[];
  /** What it put at the front of PATH. */
  folders: string[];
  variables: Record<string, string>;
  /** The file that uv holds a shared lock on, so that its cache is not cleaned under a server. */
  lock: string | null;
}

export interface RunnerInstall {
  name: string;
  packageVersion: string;
  installedAt: number;
  /** Where the server's own arguments begin. */
  argumentsAt: number;
  /** By path: the install, the runner's settings, and the places where it would look first. */
  stamps: Record<string, string>;
  /** The real files that these commands were on PATH, or nothing. */
  programs: Record<string, string>;
  direct: DirectStart | null;
}

const RECORD = stored<RunnerInstall>({
  name: text,
  packageVersion: text,
  installedAt: number,
  argumentsAt: number,
  stamps: mapOf(text),
  programs: mapOf(text),
  direct: nullable(
    stored<DirectStart>({ command: listOf(text), folders: listOf(text), variables: mapOf(text), lock: nullable(text) }),
  ),
});

export const runnersFolder = (stateDir: string): string => join(stateDir, 'runners');

/** Undefined for the launch of any other program. */
export function runnerInstallFile(given: StdioLaunch, stateDir: string): string | undefined {
  const { command, args, cwd, env } = behindCmd(given);
  if (!RUNNER.test(programOf(command))) return undefined;
  const variables = Object.entries(env).filter(([name]) => CHOOSING.test(name));
  return join(runnersFolder(stateDir), `${shortHash([command, args, cwd, variables.sort()])}.json`);
}

/** Undefined after a day, when the runner is to look for a release again, and once anything that it goes by has changed. */
export function readRunnerInstall(launch: StdioLaunch, stateDir: string): RunnerInstall | undefined {
  const file = runnerInstallFile(launch, stateDir);
  if (!file || Math.abs(Date.now() - (statOf(file)?.mtimeMs ?? 0)) > DAY_MS) return undefined;
  const install = attempt(() => readVersioned(file, RUNNER_INSTALL_FORMAT, RECORD));
  const holds =
    install &&
    Object.entries(install.stamps).every(([path, stamp]) => stampOf(path) === stamp) &&
    Object.entries(install.programs).every(([name, real]) => (findProgram(name, launch) ?? '') === real);
  return holds ? install : undefined;
}
