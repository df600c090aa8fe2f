import { dirname, join, resolve } from 'node:path';
import { startsElsewhere } from '../core/containers.ts';
import type { StdioLaunch } from '../core/servers.ts';
import { ancestors, isFile, statOf } from '../system/disk.ts';
import { canonical, isWithin } from '../system/folders.ts';
import { findProgram } from '../system/search-path.ts';
import { programOf } from './program.ts';
import { specOfCommand } from './runners.ts';
import { behindCmd } from './through-cmd.ts';

export const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|php|sh|go|rs|java|kt|cs|swift|exs?|lua|pl|jar|dll)$/;
export const INSTALLED = /[\\/](?:node_modules|(?:site|dist)-packages|_npx)[\\/]/;
/** Runners that are only asked for the tool that runs the script. */
export const SCRIPT_RUNNER = /^(?:tsx|ts-node|vite-node|fastmcp|mcp)(?:[@[]|$)/;
export const MANIFESTS = [
  'package.json',
  'deno.json',
  'pyproject.toml',
  'setup.py',
  'go.mod',
  'Cargo.toml',
  'Gemfile',
  'composer.json',
];

/** These run the project that they start in, or that an argument names. */
const RUNS_PROJECT = /^(?:npm|pnpm|yarn|bun|deno|uv|poetry|pdm|hatch|go|cargo|dotnet|bundle|node|tsx)$/;
const FOLDER_OPTION = /^(?:--(?:directory|project|prefix|dir|cwd|manifest-path)|-C)$/;
/** An option whose value is a module to load first, and not the server. */
const PRELOAD_OPTION = /^(?:-r|--(?:require|import|loader))$/;

/** Where on this machine a server's own code is. */
export interface LocalSource {
  /** What the command runs, where it names that. It may be waiting to be built. */
  file?: string;
  /** Its package or project, or else the file's folder. */
  folder?: string;
}

const hasManifest = (folder: string): boolean => MANIFESTS.some((name) => isFile(join(folder, name)));

/** A manifest in the home folder or above is a stray, and not every file's project. */
function projectOf(folder: string, userHome: string): string | undefined {
  const isOwn = (candidate: string): boolean => !isWithin(userHome, candidate);
  // A build's folder may have a manifest that only says which kind of module it holds.
  return ancestors(folder).find((it) => isOwn(it) && hasManifest(it) && !/[\\/](?:dist|build|out)$/.test(it));
}

/** Undefined for a published package, an image, or a program that is installed. */
export function localSourceOf(given: StdioLaunch, userHome: string): LocalSource | undefined {
  const launch = behindCmd(given);
  const { command, cwd } = launch;
  const isShell = /^(?:(?:ba|z)?sh|cmd)$/.test(programOf(command));
  const words = [command, ...launch.args].flatMap((word) => {
    if (isShell && !statOf(resolve(cwd, word)))
      return (word.match(/"[^"]*"|'[^']*'|[^\s;&]+/g) ?? []).map((it) => it.replace(/^["']|["']$/g, ''));
    return /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? word;
  });
  // Among the arguments, a path such as ./docker is only a folder.
  if (startsElsewhere(command) || words.some((word) => /^\w+$/.test(word) && startsElsewhere(word))) return undefined;
  const around = (file: string): LocalSource => ({ file, folder: projectOf(dirname(file), userHome) ?? dirname(file) });
  const inProject = (folder: string): LocalSource | undefined => {
    const project = projectOf(canonical(folder), userHome);
    return project ? { folder: project } : undefined;
  };

  const spec = specOfCommand(words);
  if (spec !== undefined && !SCRIPT_RUNNER.test(spec))
    return /^[./]|^[A-Za-z]:[\\/]/.test(spec) ? inProject(resolve(cwd, spec)) : undefined;

  const isFolder = (word: string): boolean => statOf(resolve(cwd, word))?.isDirectory() === true;
  const named = words.find((word, index) => FOLDER_OPTION.test(words[index - 1] ?? '') || (isShell && isFolder(word)));
  const base = resolve(cwd, named ?? '.');
  const scripts = words
    .filter((word, index) => SOURCE_FILE.test(word) && !PRELOAD_OPTION.test(words[index - 1] ?? ''))
    .map((word) => [base, cwd].map((folder) => resolve(folder, word)).find(isFile) ?? resolve(base, word));
  const module = words.includes('-m') ? words[words.indexOf('-m') + 1]?.replaceAll('.', '/') : undefined;
  const modules = (module ? [`${module}.py`, `${module}/__main__.py`] : [])
    .flatMap((file) => [join(base, file), join(base, 'src', file), resolve(base, launch.env.PYTHONPATH ?? '.', file)])
    .filter(isFile);
  // A linked package's command leads to its source.
  const program = findProgram(command, launch);
  const linked =
    program && SOURCE_FILE.test(canonical(program)) && !RUNS_PROJECT.test(programOf(command)) ? [program] : [];
  const script = [...scripts, ...modules, ...linked].map(canonical).find((file) => !INSTALLED.test(file));
  if (script) return around(script);
  if (scripts.length + linked.length > 0) return undefined;

  const runner = words.findIndex((word, index) => (index === 0 || isShell) && RUNS_PROJECT.test(programOf(word)));
  if (runner >= 0) {
    const target =
      /^(?:node|tsx)$/.test(programOf(words[runner] ?? '')) &&
      words.slice(runner + 1).find((word) => !word.startsWith('-'));
    return inProject(target ? resolve(base, target) : base);
  }
  if (!/[\\/]/.test(command)) return undefined;
  const file = resolve(cwd, command);
  const environment = dirname(dirname(file));
  if (isFile(join(environment, 'pyvenv.cfg'))) return inProject(dirname(environment));
  // Its source would only matter once it is compiled into this file.
  return isShell || /^python/.test(programOf(command)) ? undefined : { file };
}
