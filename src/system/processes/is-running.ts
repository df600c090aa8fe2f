import { codeOf } from '../../core/errors.ts';

/** Whether the process that left a lock, a socket or a temporary file is still there. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
