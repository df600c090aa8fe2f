// The script that an entry starts, and the folders that it is tied to.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { SCRIPT_RUNNER } from '../../packages/local-source.ts';
import { specOfCommand } from '../../packages/runners.ts';
import { hasFolder } from '../../servers/evidence/programs.ts';
import { ancestors, isFile } from '../../system/disk.ts';
import { isWithin } from '../../system/folders.ts';
import { type Fault, runsElsewhere } from './failure.ts';

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|php|sh|jar|dll)$/i;
const INTERPRETER = /^(?:node|python[\d.]*|py|bun|deno|tsx|ts-node|uv|fastmcp|mcp|ruby|php|(?:ba|z)?sh|java|dotnet)$/;
const PRELOADS = /^(?:-r|--require|--import|--loader)$/;
const MARKS = ['package.json', 'pyproject.toml', 'requirements.txt', 'setup.py', 'deno.json', 'go.mod', '.env', '.git'];
export const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'lib', 'src'];

export interface Script {
  /** Its place among the arguments. */
  index: number;
  typed: string;
  path: string;
}

/** The place of the folder that uv is told to work in. */
export function directoryIndex({ program, launch }: Fault): number | undefined {
  const at = program === 'uv' ? launch.args.indexOf('--directory') : -1;
  return at === -1 ? undefined : at + 1;
}

export function workingFolder(fault: Fault): string {
  return resolve(fault.launch.cwd, fault.launch.args[directoryIndex(fault) ?? -1] ?? '.');
}

export function scriptOf(fault: Fault): Script | undefined {
  const { command, args } = fault.launch;
  const spec = specOfCommand([command, ...args]);
  if (!(spec === undefined ? INTERPRETER.test(fault.program) : SCRIPT_RUNNER.test(spec))) return undefined;
  const isScript = (arg: string, at: number): boolean =>
    !arg.startsWith('-') &&
    !PRELOADS.test(args[at - 1] ?? '') &&
    (SCRIPT.test(arg) || (at === 0 && hasFolder(arg) && spec === undefined));
  const index = args.findIndex(isScript);
  const typed = args[index];
  // After these comes code or a module, and then its own arguments.
  if (typed === undefined || args.slice(0, index).some((arg) => /^-(?:l?c|[em]|-eval)$/.test(arg))) return undefined;
  return { index, typed, path: resolve(workingFolder(fault), typed) };
}

/** The folders above a path, nearest first, that are less than the user's whole home. */
export function foldersAbove({ machine }: Fault, path: string): string[] {
  return ancestors(dirname(path)).filter((folder) => !isWithin(machine.userHome, folder) && dirname(folder) !== folder);
}

function projectOf(fault: Fault, path: string): string | undefined {
  const above = foldersAbove(fault, path);
  const marked = above.find((folder) => MARKS.some((mark) => existsSync(join(folder, mark))));
  return marked ?? above.find((folder) => !OUTPUT_FOLDERS.includes(basename(folder)));
}

/** The folders of the code that the entry names by its path: its project's, then its own. */
export function ownFolders(fault: Fault): string[] {
  if (runsElsewhere(fault)) return [];
  const { command } = fault.launch;
  const environment = dirname(dirname(command));
  const inEnvironment = isAbsolute(command) && isFile(join(environment, 'pyvenv.cfg'));
  const script = scriptOf(fault)?.path;
  const isOwnProgram = isAbsolute(command) && !inEnvironment && !INTERPRETER.test(fault.program);
  const isRunner = specOfCommand([command, ...fault.launch.args]) !== undefined;
  const file = script ?? (isOwnProgram && !isRunner ? command : undefined);
  const ofFile = file && isFile(file) ? [projectOf(fault, file) ?? [], dirname(file)].flat() : [];
  return [...new Set([...ofFile, ...(inEnvironment ? foldersAbove(fault, environment).slice(0, 1) : [])])];
}

/** Those, and the folders that the entry names or belongs to. Where its client happens to work is not one. */
export function tiedFolders(fault: Fault): string[] {
  const { written, server } = fault;
  const named = written.cwd !== null || directoryIndex(fault) !== undefined ? [workingFolder(fault)] : [];
  const project = server.configured?.project;
  return [...new Set([...ownFolders(fault), ...named, ...(project ? [project] : [])])];
}
