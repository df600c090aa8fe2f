import { accessSync, closeSync, constants, openSync, readSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, extname, isAbsolute, resolve } from 'node:path';
import type { StdioLaunch } from '../core/servers.ts';
import { isFile } from './disk.ts';

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function withWindowsExtensions(command: string): string[] {
  const extensions = (process.env.PATHEXT || '.EXE;.CMD;.BAT;.COM').toLowerCase().split(';');
  return extensions.includes(extname(command).toLowerCase()) ? [command] : extensions.map((end) => command + end);
}

/**
 * The file that a command means where PATH holds these folders. Links stay, since a shim or a venv goes by its own path.
 * The `which` package would load `fs/promises` into every idle relay.
 */
export function findCommand(
  command: string,
  folders: readonly string[],
  cwd: string,
  platform: NodeJS.Platform = process.platform,
): string | undefined {
  const names = platform === 'win32' ? withWindowsExtensions(command) : [command];
  const path = platform === 'win32' ? [cwd, ...folders.map((folder) => folder.replaceAll('"', ''))] : folders;
  // One folder at a time: resolving all of a long PATH wakes V8's optimiser, which costs an idle relay half a MiB.
  for (const folder of basename(command) === command ? path : [cwd]) {
    const found = names.map((name) => resolve(cwd, folder, name)).find((file) => isFile(file) && isExecutable(file));
    if (found) return found;
  }
  return undefined;
}

/** The real file that a command would run in this launch. */
export function findProgram(command: string, { env, cwd }: StdioLaunch): string | undefined {
  const file = findCommand(command, env.PATH?.split(delimiter) ?? [], cwd);
  return file && realpathSync.native(file);
}

/** The program that a script's #! line asks for. */
export function interpreterOf(file: string): string | undefined {
  const start = Buffer.alloc(256);
  try {
    const descriptor = openSync(file, 'r');
    readSync(descriptor, start);
    closeSync(descriptor);
  } catch {
    // A program may be executable without being readable.
  }
  return /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?)?([\w./+-]+)(?=\s)/.exec(start.toString())?.[1];
}

/**
 * The launch with the PATH recorded at adoption, where the client's own does not lead to the command or to its
 * interpreter. That is the usual lot of a client that was started from a desktop.
 */
export function withWorkingPath(launch: StdioLaunch, recordedPath: string): StdioLaunch {
  const { command, env } = launch;
  const file = findProgram(command, launch);
  const interpreter = file && interpreterOf(file);
  if (file && (!interpreter || findProgram(interpreter, launch))) return launch;
  const path = [isAbsolute(command) && dirname(command), recordedPath, env.PATH].filter(Boolean).join(delimiter);
  return { ...launch, env: { ...env, PATH: path } };
}
