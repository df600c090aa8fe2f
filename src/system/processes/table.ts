import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../../core/errors.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Its process group. Windows has none, and gives the pid. */
  group: number;
  /** The pid of its session's leader. Windows has none, and gives 0. */
  session: number;
  /** With the pid, it names one process. The unit is the system's own, and holds within a boot. */
  startedAt: number;
  /** The program's short name, which the system may have cut. */
  name: string;
  /** In the system's own unit. */
  cpuTime: number;
  suspended: boolean;
}

/** The living processes. A reader may leave out those that `skip` accepts, where that saves work. It may reject. */
export type ReadTable = (skip?: (pid: number) => boolean) => Promise<ProcessRow[]>;

export type RunCommand = (command: string, args: string[]) => Promise<string>;

const isDead = (state: string): boolean => /^[ZX]/.test(state);

function readProcEntry(pid: string): ProcessRow[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The name is in brackets and may hold anything.
    const nameEnd = stat.lastIndexOf(')');
    const [state = '', ...fields] = stat.slice(nameEnd + 2).split(' ', 20);
    if (isDead(state)) return [];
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

const readProc: ReadTable = async (skip) =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && !skip?.(Number(name)))
    .flatMap(readProcEntry);

function columnsOf(output: string): string[][] {
  if (output === '') throw new Error('The running processes could not be listed.');
  return output
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid = '']) => /^\d+$/.test(pid));
}

const PS_COLUMNS = 'pid=,ppid=,pgid=,state=,time=,lstart=,ucomm=';

/** macOS's `ps` marks a session's leader, but does not say which session a process is in. */
function withSessions(rows: readonly ProcessRow[]): ProcessRow[] {
  const byPid = new Map(rows.map((row) => [row.pid, row]));
  return rows.map((row) => {
    let top = row;
    for (let steps = 0; top.session === 0 && steps < rows.length; steps++) {
      const above = (top.group === top.pid ? undefined : byPid.get(top.group)) ?? byPid.get(top.parent);
      // An orphan's parent is the first process, whose session it does not share.
      if (!above || above.pid <= 1) break;
      top = above;
    }
    return { ...row, session: top.session || top.group };
  });
}

function parsePs(output: string): ProcessRow[] {
  const living = columnsOf(output).filter(([, , , state = '']) => !isDead(state));
  return withSessions(
    living.map(([pid, parent, group, state = '', time = '', ...rest]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: state.includes('s') ? Number(pid) : 0,
      startedAt: Date.parse(rest.slice(0, 5).join(' ')) || 0,
      name: rest.slice(5).join(' '),
      cpuTime: time.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0),
      suspended: state.startsWith('T'),
    })),
  );
}

// Windows keeps a dead parent's id and reuses it, so a parent younger than its child is someone else.
const WINDOWS_LISTING = [
  '$all = Get-CimInstance Win32_Process; $born = @{}; $all | % { $born[$_.ProcessId] = $_.CreationDate };',
  '$all | % { $p = $_.ParentProcessId; if ($born[$p] -gt $_.CreationDate) { $p = 0 };',
  '"$($_.ProcessId) $p $([long]($_.CreationDate.Ticks / 10000)) $($_.UserModeTime + $_.KernelModeTime) $($_.Name)" }',
].join(' ');

function parseWindows(output: string): ProcessRow[] {
  return columnsOf(output).map(([pid, parent, startedAt = 0, cpuTime = 0, ...name]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(pid),
    session: 0,
    startedAt: Number(startedAt),
    name: name.join(' '),
    cpuTime: Number(cpuTime),
    suspended: false,
  }));
}

export const runQuietly: RunCommand = async (command, args) => {
  const { execa } = await import('execa');
  // Dates must be in a form that we can read, whatever the user's language.
  const env = { LC_ALL: '', LC_TIME: 'C' };
  const { stdout } = await execa(command, args, { env, reject: false, timeout: 10_000, stdin: 'ignore' });
  return stdout ?? '';
};

export function tableReader(platform: NodeJS.Platform, run: RunCommand = runQuietly): ReadTable {
  if (platform === 'linux') return readProc;
  if (platform === 'win32') {
    return async () => parseWindows(await run('powershell', ['-NoProfile', '-Command', WINDOWS_LISTING]));
  }
  return async () => parsePs(await run('/bin/ps', ['-A', '-o', PS_COLUMNS]));
}

/** These rows of the table, and after them their descendants, generation by generation. */
export function withDescendants(rows: readonly ProcessRow[], table: readonly ProcessRow[]): ProcessRow[] {
  const all = new Set(rows);
  for (const { pid } of all) for (const row of table) if (row.parent === pid) all.add(row);
  return [...all];
}
