import type { ChildProcess, StdioOptions } from 'node:child_process';
import spawn from 'cross-spawn';
import type { Symptom } from '../../../src/core/diagnosis.ts';
import { symptomOf } from '../../../src/core/launch-error.ts';
import type { StdioLaunch } from '../../../src/core/servers.ts';
import { exitOf } from '../child.ts';

/** The first line that a watchdog is sent. Its orders follow. */
export interface WatchdogTask {
  launch: StdioLaunch;
  /** The name of the job that the watchdog has been put in, if any. */
  job?: string;
}

/** A watchdog's lines: the pid once the server has started, and then how it ended or why it could not start. */
export type WatchdogReport = { pid: number } | { ended: Symptom };

/** Starts a server as the TypeScript SDK's clients do, with a hidden console for it and all that it starts. */
export function startServer(
  { command, args, env, cwd }: StdioLaunch,
  stdio: StdioOptions,
): { child: ChildProcess; ended: Promise<Symptom> } {
  const child = spawn(command, args, { env, cwd, stdio, windowsHide: true });
  const ended = new Promise<Symptom>((resolve) => {
    // A command that does not exist is given to cmd.exe, so that error comes in the place of an exit.
    child.on('error', (error) => resolve(symptomOf(error)));
    child.on('exit', (code, signal) => resolve(exitOf(code, signal)));
  });
  return { child, ended };
}
