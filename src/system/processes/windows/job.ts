import { ACCESS, closeHandle, nativeFunction, withProcess } from '../../windows/api.ts';

const createJob = nativeFunction('kernel32.dll', 'intptr_t CreateJobObjectW(void *, str16)');
const assign = nativeFunction('kernel32.dll', 'int AssignProcessToJobObject(intptr_t, intptr_t)');
const setInformation = nativeFunction('kernel32.dll', 'int SetInformationJobObject(intptr_t, int, void *, uint32_t)');
const queryInformation = nativeFunction(
  'kernel32.dll',
  'int QueryInformationJobObject(intptr_t, int, void *, uint32_t, void *)',
);

const EXTENDED_LIMITS = { kind: 9, size: 144, flags: 16 };
const BREAKAWAY_OK = 0x800;
const PROCESS_LIST = { kind: 3, count: 4, pids: 8 };
const MAX_PROCESSES = 8000;

/**
 * A job object keeps together all that descends from a process, also when a parent dies. Ours ends nothing by itself,
 * since the user's browser may be in it.
 */
export class Job {
  private constructor(private handle: number) {}

  /** The job of this name, made if need be. Undefined where the system or koffi will not give one. */
  static open(name: string | null): Job | undefined {
    try {
      const handle = createJob(null, name);
      if (!handle) return undefined;
      // Otherwise a program that asks to leave its job would fail to start.
      const limits = Buffer.alloc(EXTENDED_LIMITS.size);
      limits.writeUInt32LE(BREAKAWAY_OK, EXTENDED_LIMITS.flags);
      setInformation(handle, EXTENDED_LIMITS.kind, limits, limits.length);
      return new Job(handle);
    } catch {
      return undefined;
    }
  }

  /** All that the process starts from now on is in the job too. Returns whether the system allowed it. */
  add(pid: number): boolean {
    return Boolean(withProcess(pid, ACCESS.setQuota | ACCESS.terminate, (handle) => assign(this.handle, handle)));
  }

  pids(): number[] {
    const list = Buffer.alloc(PROCESS_LIST.pids + 8 * MAX_PROCESSES);
    if (this.handle) queryInformation(this.handle, PROCESS_LIST.kind, list, list.length, null);
    const length = list.readUInt32LE(PROCESS_LIST.count);
    return Array.from({ length }, (_, index) => list.readUInt32LE(PROCESS_LIST.pids + 8 * index));
  }

  close(): void {
    if (this.handle) closeHandle(this.handle);
    this.handle = 0;
  }
}
