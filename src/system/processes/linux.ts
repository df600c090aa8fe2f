import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { codeOf } from '../../core/errors.ts';
import { pidUsage } from './pid-usage.ts';
import { commandLineOf, environmentOf, openFilesOf, procFile, procLink } from './proc.ts';
import type { HostProcess, ProcessDetails, ProcessReader, ProcessRow } from './row.ts';

/** `readFileSync` would allocate anew for each of the hundreds of processes, as their files have no size. */
const statBuffer = Buffer.alloc(2048);

function readStat(pid: string): string {
  const descriptor = openSync(`/proc/${pid}/stat`, 'r');
  try {
    return statBuffer.toString('latin1', 0, readSync(descriptor, statBuffer));
  } finally {
    closeSync(descriptor);
  }
}

function readProcEntry(pid: string): ProcessRow[] {
  try {
    const stat = readStat(pid);
    // The name is in brackets and may hold anything.
    const nameEnd = stat.lastIndexOf(')');
    const [state = '', ...fields] = stat.slice(nameEnd + 2).split(' ', 20);
    if (/^[ZX]/.test(state)) return [];
    const numbers = fields.map(Number);
    const [parent = 0, group = 0, session = 0] = numbers;
    // Its own user and system time, and those of the children that it has waited for.
    const cpuTime = numbers.slice(10, 14).reduce((sum, ticks) => sum + ticks, 0);
    const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
    const startedAt = numbers[18] ?? 0;
    return [{ pid: Number(pid), parent, group, session, startedAt, name, cpuTime, suspended: state === 'T' }];
  } catch (error) {
    // It ended between the listing and the read, or is another user's and hidden.
    if (/^E(?:NOENT|SRCH|ACCES|PERM)$/.test(codeOf(error) ?? '')) return [];
    throw error;
  }
}

const readTable: ProcessReader['readTable'] = async (skip) =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && !skip?.(Number(name)))
    .flatMap(readProcEntry);

const ioCount = (pid: number, fields: RegExp): number =>
  (procFile(pid, 'io')?.match(fields) ?? []).map(Number).reduce((sum, count) => sum + count, 0);

const details: ProcessDetails = {
  commandLine: async (pid) => commandLineOf(pid) ?? '',
  pipes: async (pid) =>
    [0, 1, 2].map((fd) => procLink(pid, `fd/${fd}`) ?? '').filter((link) => /^(?:pipe|socket):/.test(link)),
  identifiesPipes: true,
  environment: environmentOf,
  workingDirectory: (pid) => procLink(pid, 'cwd'),
  ioBytes: (pid) => ioCount(pid, /(?<=^[rw]char: )\d+/gm),
  ioCalls: (pid) => ioCount(pid, /(?<=^sysc[rw]: )\d+/gm),
};

async function describe(rows: readonly ProcessRow[]): Promise<HostProcess[]> {
  // Start times count from the boot.
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  return rows.flatMap((row) => {
    const commandLine = commandLineOf(row.pid);
    return commandLine === undefined ? [] : { ...row, started: `${boot}+${row.startedAt}`, commandLine };
  });
}

async function listenerOn(port: number): Promise<number | undefined> {
  const LISTENING = '0A';
  const table = ['tcp', 'tcp6'].map((name) => procFile(process.pid, `net/${name}`) ?? '').join('');
  const sockets = table.split('\n').flatMap((row) => {
    const [, local = '', , state, , , , , , inode] = row.trim().split(/\s+/);
    return state === LISTENING && Number.parseInt(local.split(':')[1] ?? '', 16) === port ? `socket:[${inode}]` : [];
  });
  const holdsOne = (pid: number): boolean => openFilesOf(pid).some((link) => sockets.includes(link));
  return sockets.length === 0 ? undefined : readdirSync('/proc').map(Number).filter(Boolean).find(holdsOne);
}

export const linuxReader: ProcessReader = { readTable, details, describe, usage: pidUsage, listenerOn };
