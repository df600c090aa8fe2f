import { accessSync, closeSync, constants, openSync, readSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, extname, isAbsolute, resolve } from 'node:path';
import { variableIn } from '../core/environment.ts';
import type { Environment, StdioLaunch } from '../core/servers.ts';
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

function firstFile(
  command: string,
  folders: readonly string[],
  cwd: string,
  platform: NodeJS.Platform,
): string | undefined {
  const names = platform === 'win32' ? withWindowsExtensions(command) : [command];
  // One folder at a time: resolving all of a long PATH wakes V8's optimiser, which costs an idle relay half a MiB.
  for (const folder of folders) {
    const found = names.map((name) => resolve(cwd, folder, name)).find((file) => isFile(file) && isExecutable(file));
    if (found) return found;
  }
  return undefined;
}

/** The folders of an environment's PATH. Windows lets each be quoted. */
export function pathFolders(env: Environment): string[] {
  const folders = variableIn(env, 'PATH')?.split(delimiter) ?? [];
  return process.platform === 'win32' ? folders.map((folder) => folder.replaceAll('"', '')) : folders;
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
  const path = platform === 'win32' ? [cwd, ...folders] : folders;
  return firstFile(command, basename(command) === command ? path : [cwd], cwd, platform);
}

/** A program for our own use. It is never one in the working folder, which may be a stranger's project. */
export function installedProgram(name: string, env: Environment): string | undefined {
  return firstFile(name, pathFolders(env).filter(isAbsolute), '/', process.platform);
}

/** The real file that a command would run in this launch. */
export function findProgram(command: string, { env, cwd }: StdioLaunch): string | undefined {
  const file = findCommand(command, pathFolders(env), cwd);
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
