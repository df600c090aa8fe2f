import { readFileSync } from 'node:fs';
import { commandLineOf } from './proc.ts';
import { type ProcessRow, type RunCommand, runQuietly, tableReader, withDescendants } from './table.ts';

/** A pid is given out again; together with the start time it names one process for good. */
export interface ProcessIdentity {
  pid: number;
  /** Services store it, so its form must not change. Unlike `startedAt`, it holds across boots and time zones. */
  started: string;
}

export interface HostProcess extends ProcessIdentity, ProcessRow {
  commandLine: string;
}

function withProcDetails(rows: readonly ProcessRow[]): HostProcess[] {
  // Start times count from the boot.
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  return rows.flatMap((row) => {
    const commandLine = commandLineOf(row.pid);
    return commandLine === undefined ? [] : { ...row, started: `${boot}+${row.startedAt}`, commandLine };
  });
}

// Dates are compared as text, so the caller's language and time zone must not show in them.
const PS = ['LC_ALL=C', 'TZ=UTC', '/bin/ps', '-Aww', '-o', 'pid=,lstart=,args='];
const PS_ROW = /^ *(\d+) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm;

const WINDOWS_DETAILS =
  'Get-CimInstance Win32_Process | ' +
  "% { \"$($_.ProcessId) $($_.CreationDate.ToFileTimeUtc()) $($_.CommandLine -replace '\\s', ' ')\" }";
const WINDOWS_ROW = /^(\d+) (\d+) (.*)$/gm;

export async function hostProcesses(platform: NodeJS.Platform, run: RunCommand = runQuietly): Promise<HostProcess[]> {
  const rows = await tableReader(platform, run)();
  if (platform === 'linux') return withProcDetails(rows);
  const listed =
    platform === 'win32'
      ? (await run('powershell', ['-NoProfile', '-Command', WINDOWS_DETAILS])).matchAll(WINDOWS_ROW)
      : (await run('/usr/bin/env', PS)).matchAll(PS_ROW);
  const byPid = new Map(rows.map((row) => [row.pid, row]));
  return [...listed].flatMap(([, pid, started = '', commandLine = '']) => {
    const row = byPid.get(Number(pid));
    return row ? { ...row, started, commandLine } : [];
  });
}

/** Those of the known processes that still run. */
export function survivors(table: readonly HostProcess[], known: readonly ProcessIdentity[]): HostProcess[] {
  const starts = new Map(known.map(({ pid, started }) => [pid, started]));
  return table.filter(({ pid, started }) => starts.get(pid) === started);
}

/** The processes in these groups, and all their descendants. */
export function inGroups(table: readonly HostProcess[], groups: readonly number[]): HostProcess[] {
  const grouped = table.filter(({ group }) => groups.includes(group));
  const members = new Set(withDescendants(grouped, table));
  return table.filter((process) => members.has(process));
}

/** What is left of a run: the recorded processes, the rest of their groups, and all their descendants. */
export function familyOf(table: readonly HostProcess[], recorded: readonly ProcessIdentity[]): HostProcess[] {
  const groups = survivors(table, recorded).map(({ group }) => group);
  return inGroups(table, groups);
}
