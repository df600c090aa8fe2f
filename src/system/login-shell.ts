import { spawn } from 'node:child_process';
import { basename, delimiter, isAbsolute } from 'node:path';
import { attempt } from '../core/attempt.ts';
import type { Machine } from '../core/machine.ts';

const WAIT_MS = 4000;
/** One `doctor` asks for many servers, and a manager outlives an edit to the rc files. */
const REMEMBERED_MS = 30_000;
const MAX_OUTPUT = 100_000;
// The marks set it apart from what rc files print. Every shell, fish and csh too, reads this line alike.
const PRINT_PATH = 'echo mcp-manager-path; /usr/bin/env printenv PATH; echo mcp-manager-end';
const PRINTED = /mcp-manager-path\r?\n(?:.*\n)*?(.*)\nmcp-manager-end/;

const answers = new Map<string, Promise<string[]>>();

function ask(shell: string, { env, userHome }: Machine): Promise<string[]> {
  // Version managers set themselves up in the files of an interactive shell. csh takes -l only by itself.
  const flags = basename(shell).endsWith('csh') ? ['-i'] : ['-l', '-i'];
  // In a session of its own it cannot take our terminal, and at home no hook reads a project's files.
  const options = { env, cwd: userHome, detached: true };
  const child = spawn(shell, [...flags, '-c', PRINT_PATH], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  return new Promise((resolve) => {
    let output = '';
    const finish = (path = ''): void => {
      clearTimeout(timer);
      // What an rc file left running may hold the pipe.
      child.stdout.destroy();
      child.unref();
      resolve(path.split(delimiter).filter(Boolean));
    };
    const timer = setTimeout(() => {
      const { pid, exitCode, signalCode } = child;
      if (pid && exitCode === null && signalCode === null) attempt(() => process.kill(-pid, 'SIGKILL'));
      finish();
    }, WAIT_MS);
    child.on('error', () => finish()).on('close', () => finish());
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-MAX_OUTPUT);
      const path = PRINTED.exec(output)?.[1];
      if (path !== undefined) finish(path);
    });
  });
}

/** The folders of the PATH that the user has in a terminal. None where the shell does not say in time. */
export function loginPath(machine: Machine): Promise<string[]> {
  const shell = machine.env.SHELL;
  if (machine.platform === 'win32' || !shell || !isAbsolute(shell)) return Promise.resolve([]);
  const key = `${shell}\n${machine.userHome}`;
  const known = answers.get(key);
  if (known) return known;
  const answer = attempt(() => ask(shell, machine)) ?? Promise.resolve([]);
  answers.set(key, answer);
  setTimeout(() => answers.delete(key), REMEMBERED_MS).unref();
  return answer;
}
