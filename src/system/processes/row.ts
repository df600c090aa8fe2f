import type { Environment } from '../../core/servers.ts';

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

/** What the process table leaves out. What cannot be seen, as of a process that has just ended, is empty. */
export interface ProcessDetails {
  commandLine(pid: number): Promise<string>;
  /** The pipes and sockets among its stdin, stdout and stderr. */
  pipes(pid: number): Promise<string[]>;
  /** Whether `pipes` is quick, and names a pipe alike for all that hold it. */
  identifiesPipes: boolean;
  /** What stands for a session of its own, where the system has no sessions. */
  isDetached?(pid: number): boolean;
  /** How much it has read and written so far. */
  ioBytes(pid: number): number;
  /** In how many system calls, where the system counts them. */
  ioCalls?(pid: number): number;
  environment(pid: number): Environment | undefined;
  workingDirectory(pid: number): string | undefined;
}

/** A pid is given out again; together with the start time it names one process for good. */
export interface ProcessIdentity {
  pid: number;
  /** Services store it, so its form must not change. Unlike `startedAt`, it holds across boots and time zones. */
  started: string;
}

export interface HostProcess extends ProcessIdentity, ProcessRow {
  commandLine: string;
}

export interface Usage {
  /** Resident memory. */
  memoryBytes: number;
  /** Of one core, since this process last measured it, or else since it started. */
  cpuPercent: number;
  uptimeMs: number;
}

/** All that differs between systems in reading their processes. It is given back only rows that it has read. */
export interface ProcessReader<Row extends ProcessRow = ProcessRow> {
  /** The living processes. It may leave out those that `skip` accepts, where that saves work. It may reject. */
  readTable(skip?: (pid: number) => boolean): Promise<Row[]>;
  details: ProcessDetails;
  /** These rows with their command lines. One that has ended since may be left out. */
  describe(rows: readonly Row[]): Promise<HostProcess[]>;
  /** By pid. One that has ended may be left out. */
  usage(rows: readonly Row[]): Promise<Map<number, Usage>>;
  /** The pid of the process that listens on a local port. */
  listenerOn(port: number): Promise<number | undefined>;
}

/** These rows of the table, and after them their descendants, generation by generation. */
export function withDescendants(rows: readonly ProcessRow[], table: readonly ProcessRow[]): ProcessRow[] {
  const all = new Set(rows);
  for (const { pid } of all) for (const row of table) if (row.parent === pid) all.add(row);
  return [...all];
}
