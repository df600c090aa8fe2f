import { closeSync, openSync, readSync } from 'node:fs';
import { delimiter, dirname, isAbsolute } from 'node:path';
import type { StdioLaunch } from '../core/servers.ts';
import { findProgram } from './disk.ts';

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
