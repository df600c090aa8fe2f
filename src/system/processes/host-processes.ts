import { readFileSync } from 'node:fs';
import { membersOf, type ProcessRow, type RunCommand, runQuietly, tableReader } from './table.ts';

/** A pid is given out again; together with the start time it names one process for good. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

export interface HostProcess extends ProcessIdentity, ProcessRow {
  commandLine: string;
}

/** What the table of processes leaves out, by pid. */
type Details = Map<number, Pick<HostProcess, 'started' | 'commandLine'>>;

function linuxDetails(rows: readonly ProcessRow[]): Details {
  // Start times count from the boot.
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  const details: Details = new Map();
  for (const { pid } of rows) {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const ticks = stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19];
      const commandLine = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
      details.set(pid, { started: `${boot}+${ticks}`, commandLine });
    } catch {
      // It ended between the listing and the read.
    }
  }
  return details;
}

// Dates are compared as text, so the caller's language and time zone must not show in them.
const PS = ['LC_ALL=C', 'TZ=UTC', '/bin/ps', '-Aww', '-o', 'pid=,lstart=,args='];
const PS_ROW = /^ *(\d+) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm;

const WINDOWS_DETAILS =
  'Get-CimInstance Win32_Process | ' +
  "% { \"$($_.ProcessId) $($_.CreationDate.ToFileTimeUtc()) $($_.CommandLine -replace '\\s', ' ')\" }";
const WINDOWS_ROW = /^(\d+) (\d+) (.*)$/gm;

async function listedDetails(platform: NodeJS.Platform, run: RunCommand): Promise<Details> {
  const rows =
    platform === 'win32'
      ? (await run('powershell', ['-NoProfile', '-Command', WINDOWS_DETAILS])).matchAll(WINDOWS_ROW)
      : (await run('/usr/bin/env', PS)).matchAll(PS_ROW);
  return new Map([...rows].map(([, pid, started = '', commandLine = '']) => [Number(pid), { started, commandLine }]));
}

export async function hostProcesses(platform: NodeJS.Platform, run: RunCommand = runQuietly): Promise<HostProcess[]> {
  const rows = await tableReader(platform, run)();
  const details = platform === 'linux' ? linuxDetails(rows) : await listedDetails(platform, run);
  return rows.flatMap((row) => {
    const found = details.get(row.pid);
    return found ? { ...row, ...found } : [];
  });
}

/** Those of the known processes that still run. */
export function survivors(table: readonly HostProcess[], known: readonly ProcessIdentity[]): HostProcess[] {
  const starts = new Map(known.map(({ pid, started }) => [pid, started]));
  return table.filter(({ pid, started }) => starts.get(pid) === started);
}

export function inGroups(table: readonly HostProcess[], groups: readonly number[]): HostProcess[] {
  const members = new Set(membersOf(table, new Set(groups)));
  return table.filter((process) => members.has(process));
}

/** What is left of a run: the recorded processes, the rest of their groups, and all their descendants. */
export function familyOf(table: readonly HostProcess[], recorded: readonly ProcessIdentity[]): HostProcess[] {
  const groups = survivors(table, recorded).map(({ group }) => group);
  return inGroups(table, groups);
}
