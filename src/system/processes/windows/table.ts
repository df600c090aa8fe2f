import { addressOf, millisecondsAt, systemCall } from '../../windows/api.ts';
import type { ProcessRow } from '../row.ts';

export interface WindowsRow extends ProcessRow {
  started: string;
  memoryBytes: number;
  /** The login that it belongs to. Services are in 0. */
  login: number;
}

const querySystem = systemCall('int32_t NtQuerySystemInformation(int, void *, uint32_t, void *)');
const SYSTEM_PROCESS_INFORMATION = 5;
const STATUS_INFO_LENGTH_MISMATCH = 0xc0000004 | 0;

/** Offsets in SYSTEM_PROCESS_INFORMATION, which its threads follow. */
const FIELD = {
  next: 0,
  threadCount: 0x4,
  created: 0x20,
  userTime: 0x28,
  kernelTime: 0x30,
  nameLength: 0x38,
  name: 0x40,
  pid: 0x50,
  parent: 0x58,
  login: 0x64,
  workingSet: 0x90,
  threads: 0x100,
};
const THREAD = { size: 0x50, state: 0x44, waitReason: 0x48 };
const [WAITING, SUSPENDED] = [5, 5];

function snapshot(): Buffer {
  for (let size = 1 << 19; ; size *= 2) {
    const buffer = Buffer.allocUnsafeSlow(size);
    const status = querySystem(SYSTEM_PROCESS_INFORMATION, buffer, size, null);
    if (status === 0) return buffer;
    if (status !== STATUS_INFO_LENGTH_MISMATCH) throw new Error('The running processes could not be listed.');
  }
}

function isSuspended(entry: Buffer): boolean {
  for (let index = 0; index < entry.readUInt32LE(FIELD.threadCount); index++) {
    const thread = entry.subarray(FIELD.threads + index * THREAD.size);
    if (thread.readUInt32LE(THREAD.state) !== WAITING || thread.readUInt32LE(THREAD.waitReason) !== SUSPENDED)
      return false;
  }
  return true;
}

function rowOf(entry: Buffer): WindowsRow {
  const pid = entry.readUInt32LE(FIELD.pid);
  const name = Number(entry.readBigUInt64LE(FIELD.name) - addressOf(entry));
  return {
    pid,
    parent: entry.readUInt32LE(FIELD.parent),
    group: pid,
    session: 0,
    startedAt: millisecondsAt(entry, FIELD.created),
    // In whole microseconds, as services have stored it.
    started: String((entry.readBigUInt64LE(FIELD.created) / 10n) * 10n),
    name: name < 0 ? '' : entry.toString('utf16le', name, name + entry.readUInt16LE(FIELD.nameLength)),
    cpuTime: millisecondsAt(entry, FIELD.userTime) + millisecondsAt(entry, FIELD.kernelTime),
    suspended: isSuspended(entry),
    memoryBytes: Number(entry.readBigUInt64LE(FIELD.workingSet)),
    login: entry.readUInt32LE(FIELD.login),
  };
}

/** Windows keeps a dead parent's id and gives it out again, so a parent that is gone or younger than its child is 0. */
export function withTrueParents<Row extends ProcessRow>(rows: readonly Row[]): Row[] {
  const starts = new Map(rows.map(({ pid, startedAt }) => [pid, startedAt]));
  return rows.map((row) => ((starts.get(row.parent) ?? Infinity) <= row.startedAt ? row : { ...row, parent: 0 }));
}

export function listProcesses(): WindowsRow[] {
  const rows: WindowsRow[] = [];
  for (let entry = snapshot(), next = -1; next !== 0; entry = entry.subarray(next)) {
    // One that has ended stays listed, without threads, while anyone holds a handle to it.
    if (entry.readUInt32LE(FIELD.threadCount) > 0) rows.push(rowOf(entry));
    next = entry.readUInt32LE(FIELD.next);
  }
  // A console's host is listed as a child of its first program, and ends by itself after its last.
  return withTrueParents(rows.filter(({ pid, name }) => pid !== 0 && name.toLowerCase() !== 'conhost.exe'));
}
