import { readdirSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { variableIn } from '../../core/environment.ts';
import type { Environment, Launch, StdioLaunch } from '../../core/servers.ts';
import { FIXED_LISTS } from '../../packages/fixed-lists.ts';
import { sealedContainer } from '../../packages/image.ts';
import { type InstalledPackage, installedPackage } from '../../packages/npx/installed.ts';
import { behindCmd } from '../../packages/through-cmd.ts';
import { ancestors, isFile, stampOf, statOf } from '../../system/disk.ts';
import { tellingVariables, type Variable } from './variables.ts';

const DOTENV = /^\.env\b|\.env$/;
/** These variables name files that are written all the time, and never read for settings. */
const NAMES_A_RECORD = /HIST|(?:^|_)LOG(?:_?(?:FILE|PATH))?$/;
/** Looking at a pipe on Windows connects to it. */
const PIPE = /^[\\/]{2}[.?][\\/]pipe[\\/]/i;

/** These say where the project is, or differ with it and only help to find the package. */
const OF_THE_PROJECT = /^(?:PWD|INIT_CWD|CLAUDE_PROJECT_DIR|PATH|DIRENV_\w+)$/i;

export interface CacheKey {
  /** All that can change the server's answers, as far as we can tell. To be hashed: it holds secrets. */
  facts: unknown;
  /** Whether that is really all, as for a published package. A local script may import anything. */
  isComplete: boolean;
  /** For a package with fixed lists: the facts without the project, and whether this very version was checked. */
  anywhere?: { facts: unknown; isChecked: boolean; project: string };
}

/** What the command and its arguments name: scripts, settings, and folders to serve. */
function namedByArgv({ command, args, cwd }: StdioLaunch): string[] {
  const paths = [command, ...args].flatMap((word) => word.replace(/^--[\w-]+=/, '') || []);
  return paths
    .filter((path) => !PIPE.test(path))
    .map((path) => resolve(cwd, path))
    .filter(statOf);
}

function namedByVariables({ env, cwd }: StdioLaunch): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) =>
      /[./\\]/.test(value) && !NAMES_A_RECORD.test(name) && !PIPE.test(value) ? resolve(cwd, value) : [],
    )
    .filter(isFile);
}

/** Libraries read `.env` and its variants in the working directory, and some look for `.env` above it or at home. */
function unnamedDotenvFiles({ cwd, env }: StdioLaunch): string[] {
  // Sorted by code unit: `namesIn` would load ICU's collator into every idle relay.
  const variants = (attempt(() => readdirSync(cwd)) ?? []).filter((name) => DOTENV.test(name)).sort();
  const home = process.platform === 'win32' ? variableIn(env, 'USERPROFILE') : env.HOME;
  const elsewhere = [...ancestors(cwd).slice(1), home ?? []].flat();
  return [...variants.map((name) => join(cwd, name)), ...elsewhere.map((it) => join(it, '.env'))].filter(isFile);
}

/** The files from which a server may take its settings, as far as they can be told from outside. */
function settingsFiles(launch: StdioLaunch): string[] {
  return [...namedByArgv(behindCmd(launch)), ...namedByVariables(launch), ...unnamedDotenvFiles(launch)];
}

/** Those of them that hold variables. Any other may be one that the server itself writes. */
export function dotenvFiles(launch: StdioLaunch): string[] {
  return settingsFiles(launch).filter((file) => DOTENV.test(basename(file)));
}

/** The key for what is true of a server whatever its environment or version. */
export const commandOrUrl = (launch: Launch | undefined): unknown =>
  launch?.transport === 'stdio' ? [launch.command, launch.args] : launch?.url;

function keyAnywhere(launch: StdioLaunch, installed: InstalledPackage, all: Variable[]): CacheKey['anywhere'] {
  const checkedVersion = FIXED_LISTS.get(installed.name);
  if (checkedVersion === undefined) return undefined;
  const { command, cwd } = launch;
  // Which folders it is given changes nothing, but it may refuse to start without them.
  const args = launch.args.map((arg) => {
    const isFolder = !PIPE.test(arg) && statOf(resolve(cwd, arg))?.isDirectory();
    return isFolder ? [isAbsolute(arg) ? '.' : arg] : arg;
  });
  const variables = all.filter(([name]) => !OF_THE_PROJECT.test(name));
  const files = namedByVariables({ ...launch, env: Object.fromEntries(variables) }).map(stampOf);
  const facts = [command, args, variables, installed, files];
  return { facts, isChecked: checkedVersion === installed.version, project: cwd };
}

export interface KeySources {
  stateDir: string;
  /** Differs whenever the files that the entry watches do. */
  sources?(): string | undefined;
  /** The variables that the client's entry may have set. */
  declared(): Environment;
}

export function cacheKeyOf(launch: Launch, { stateDir, sources, declared }: KeySources): CacheKey {
  if (launch.transport !== 'stdio') return { facts: launch, isComplete: false };
  const { command, args, cwd, env } = launch;
  const container = sealedContainer(behindCmd(launch));
  if (container) return { facts: [command, args, container, sources?.()], isComplete: true };
  const installed = installedPackage(launch, stateDir);
  const variables = tellingVariables(env, declared);
  const files = settingsFiles({ ...launch, env: Object.fromEntries(variables) }).map((file) => [file, stampOf(file)]);
  const watched = sources?.();
  return {
    facts: [command, args, cwd, variables, installed, files, watched],
    isComplete: installed !== null,
    anywhere: installed && !watched ? keyAnywhere(launch, installed, variables) : undefined,
  };
}
