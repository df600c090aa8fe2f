import { ACCESS, millisecondsAt, nativeFunction, withProcess } from '../../windows/api.ts';
import type { ProcessRow } from '../row.ts';

const processTimes = nativeFunction('kernel32.dll', 'int GetProcessTimes(intptr_t, void *, void *, void *, void *)');
const terminateProcess = nativeFunction('kernel32.dll', 'int TerminateProcess(intptr_t, uint32_t)');

/** Ends this very process. A stranger that has been given its pid since it was listed is left alone. */
export function terminate({ pid, startedAt }: Pick<ProcessRow, 'pid' | 'startedAt'>): void {
  withProcess(pid, ACCESS.terminate | ACCESS.query, (handle) => {
    const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
    processTimes(handle, created, unused, unused, unused);
    if (millisecondsAt(created, 0) === startedAt) terminateProcess(handle, 1);
  });
}
