import type { ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { Symptom } from '../../src/core/diagnosis.ts';
import type { ProcessPlatform } from './platform.ts';

/** A server's process, however it was started. */
export interface Child {
  pid: number;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Calls back once, with how it ended. */
  onExit(exited: (symptom: Symptom) => void): void;
  unref(): void;
  platform: ProcessPlatform;
  /** Whether a process is known to have run before this one. */
  isOlder?(pid: number): boolean;
  /** Takes orders for the case that we leave first or are killed. */
  watchdog?: Writable;
  /** Frees what `platform` holds. */
  dispose?(): void;
}

export function exitOf(exitCode: number | null, signal: NodeJS.Signals | null): Symptom {
  return { exitCode: exitCode ?? undefined, signal: signal ?? undefined };
}

/** A process that is our own child, and has started. */
export function ownChild(child: ChildProcess): Omit<Child, 'platform'> {
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined || !stdin || !stdout || !stderr) throw new Error('The server has no process or no pipes.');
  return {
    pid,
    stdin,
    stdout,
    stderr,
    onExit: (exited) => child.once('exit', (code, signal) => exited(exitOf(code, signal))),
    unref: () => child.unref(),
  };
}
