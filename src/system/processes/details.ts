import { commandLineOf, procFile, procLink } from './proc.ts';
import type { RunCommand } from './table.ts';

/** What the process table leaves out. What cannot be seen, as of a process that has just ended, is empty. */
export interface ProcessDetails {
  commandLine(pid: number): Promise<string>;
  /** The pipes and sockets among its stdin, stdout and stderr. */
  pipes(pid: number): Promise<string[]>;
  /** Whether `pipes` is quick, and names a pipe alike for all that hold it. */
  identifiesPipes: boolean;
  /** How much it has read and written so far. */
  ioBytes(pid: number): number;
}

const LINUX: ProcessDetails = {
  commandLine: async (pid) => commandLineOf(pid) ?? '',
  pipes: async (pid) =>
    [0, 1, 2].map((fd) => procLink(pid, `fd/${fd}`) ?? '').filter((link) => /^(?:pipe|socket):/.test(link)),
  identifiesPipes: true,
  ioBytes(pid) {
    const counts = procFile(pid, 'io')?.match(/(?<=^[rw]char: )\d+/gm) ?? [];
    return counts.map(Number).reduce((sum, bytes) => sum + bytes, 0);
  },
};

export function detailsReader(platform: NodeJS.Platform, run: RunCommand): ProcessDetails {
  if (platform === 'linux') return LINUX;
  const blind = { identifiesPipes: false, ioBytes: () => 0 };
  if (platform === 'win32') {
    const query = (pid: number): string => `(Get-CimInstance Win32_Process -Filter 'ProcessId = ${pid}').CommandLine`;
    return {
      ...blind,
      commandLine: (pid) => run('powershell', ['-NoProfile', '-Command', query(pid)]),
      pipes: async () => [],
    };
  }
  return {
    ...blind,
    commandLine: (pid) => run('/bin/ps', ['-ww', '-o', 'args=', '-p', String(pid)]),
    pipes: async (pid) =>
      (await run('/usr/sbin/lsof', ['-a', '-p', String(pid), '-d', '0-2', '-Ft'])).match(/^t(?:PIPE|unix)$/gm) ?? [],
  };
}
