import { readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import { ancestors, isFile, statOf } from '../../system/disk.ts';

// The files from which a server may take its settings, as far as they can be told from outside.

const DOTENV = /^\.env\b|\.env$/;
/** These variables name files that are written all the time, and never read for settings. */
const NAMES_A_RECORD = /HIST|(?:^|_)LOG(?:_?(?:FILE|PATH))?$/;

/** What the command and its arguments name: scripts, settings, and folders to serve. */
function namedByWords({ command, args, cwd }: StdioLaunch): string[] {
  const paths = [command, ...args].flatMap((word) => word.replace(/^--[\w-]+=/, '') || []);
  return paths.map((path) => resolve(cwd, path)).filter(statOf);
}

function namedByVariables({ env, cwd }: StdioLaunch): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) => (/[./\\]/.test(value) && !NAMES_A_RECORD.test(name) ? resolve(cwd, value) : []))
    .filter(isFile);
}

function dotenvNamesIn(folder: string): string[] {
  try {
    // Sorted by code unit: `namesIn` would load ICU's collator into every idle relay.
    return readdirSync(folder)
      .filter((name) => DOTENV.test(name))
      .sort();
  } catch {
    return [];
  }
}

/** Libraries read `.env` and its variants in the working directory, and some look for `.env` above it or at home. */
function unnamedDotenvFiles({ cwd, env }: StdioLaunch): string[] {
  const variants = dotenvNamesIn(cwd);
  const elsewhere = [...ancestors(cwd).slice(1), env.HOME ?? []].flat();
  return [...variants.map((name) => join(cwd, name)), ...elsewhere.map((it) => join(it, '.env'))].filter(isFile);
}

export function settingsFiles(launch: StdioLaunch): string[] {
  return [...namedByWords(launch), ...namedByVariables(launch), ...unnamedDotenvFiles(launch)];
}

/** Those of them that hold variables. Any other may be one that the server itself writes. */
export function dotenvFiles(launch: StdioLaunch): string[] {
  return settingsFiles(launch).filter((file) => DOTENV.test(basename(file)));
}
