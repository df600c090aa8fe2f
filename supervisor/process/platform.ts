import { processReader } from '../../src/system/processes/reader.ts';
import type { ProcessReader, ProcessRow } from '../../src/system/processes/row.ts';
import { terminate } from '../../src/system/processes/windows/terminate.ts';
import { type RunCommand, runQuietly, windowsFile } from '../../src/system/run.ts';

export type Signal = 'SIGTERM' | 'SIGKILL';

/** All that differs between systems in watching and ending a tree of processes. */
export interface ProcessPlatform extends Pick<ProcessReader, 'readTable' | 'details'> {
  /** Whether a child can be made the leader of a new session and process group, and be sent a signal that it can handle. */
  hasGroups: boolean;
  /** Without groups, the pids that the system keeps together with the root. */
  enclosed?(): readonly number[];
  /** The least time between looks at a working server, where a descendant could otherwise get away unseen. */
  lookEveryMs?: number;
  signal(processes: readonly ProcessRow[], signal: Signal): Promise<void>;
  signalGroup(root: number, signal: Signal): Promise<void>;
}

async function signalPosix(pids: readonly number[], signal: Signal): Promise<void> {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
      // A stopped process would never act on TERM.
      process.kill(pid, 'SIGCONT');
    } catch {
      // It ended just now, or is another user's.
    }
  }
}

export function processPlatform(platform: NodeJS.Platform, run: RunCommand = runQuietly): ProcessPlatform {
  const { readTable, details } = processReader(platform, run);
  if (platform === 'win32') {
    const taskkill = (...args: string[]): Promise<string> => run(windowsFile('taskkill.exe'), args);
    /** Whether any has a window, and so can be asked. The answer is in the user's language, but names their pids. */
    const askToClose = async (processes: readonly ProcessRow[]): Promise<boolean> => {
      const answer = await taskkill(...processes.flatMap(({ pid }) => ['/PID', String(pid)]));
      return processes.some(({ pid }) => answer.includes(String(pid)));
    };
    return {
      readTable,
      details,
      hasGroups: false,
      async signal(processes, signal) {
        if (processes.length > 0 && (signal === 'SIGKILL' || !(await askToClose(processes))))
          processes.forEach(terminate);
      },
      signalGroup: async (root) => void (await taskkill('/F', '/T', '/PID', String(root))),
    };
  }
  return {
    readTable,
    details,
    hasGroups: true,
    // Only Linux can look without starting a program.
    lookEveryMs: platform === 'linux' ? 500 : 5000,
    signal: (processes, signal) =>
      signalPosix(
        processes.map(({ pid }) => pid),
        signal,
      ),
    signalGroup: (root, signal) => signalPosix([-root], signal),
  };
}
