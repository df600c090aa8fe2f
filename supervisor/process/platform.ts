import { detailsReader, type ProcessDetails } from '../../src/system/processes/details.ts';
import { type ReadTable, type RunCommand, runQuietly, tableReader } from '../../src/system/processes/table.ts';

export type Signal = 'SIGTERM' | 'SIGKILL';

/** All that differs between systems in watching and ending a tree of processes. */
export interface ProcessPlatform {
  /** Whether a child can be made the leader of a new session and process group, and be sent a signal that it can handle. */
  hasGroups: boolean;
  readTable: ReadTable;
  details: ProcessDetails;
  /** The least time between looks at a server that keeps writing. Only Linux can look without starting a program. */
  lookEveryMs: number;
  signal(pids: readonly number[], signal: Signal): Promise<void>;
  signalGroup(root: number, signal: Signal): Promise<void>;
  /** The watchdog's command line, given the reaper's. */
  watchdog(reaper: readonly string[]): string[];
}

// A shell waits in the reaper's place, for a fraction of its memory. Should an uninstall have taken the reaper away, the
// shell still ends the server's own group.
const POSIX_WATCHDOG = `trap '' INT TERM HUP
while read -r line; do last=$line; done
[ "\${last:-done}" = done ] && exit
printf '%s\\n' "$last" | "$@" && exit
PATH=/usr/bin:/bin:$PATH root=\${last%% *}
[ "$root" -gt 1 ] || exit
sleep 10; kill -s TERM -- "-$root" || exit
sleep 5; kill -s KILL -- "-$root"`;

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
  const readers = { readTable: tableReader(platform, run), details: detailsReader(platform, run) };
  if (platform === 'win32') {
    const taskkill = async (pids: readonly number[], signal: Signal, ...options: string[]): Promise<void> => {
      const targets = pids.flatMap((pid) => ['/PID', String(pid)]);
      if (pids.length > 0) await run('taskkill', [...(signal === 'SIGKILL' ? ['/F'] : []), ...options, ...targets]);
    };
    return {
      ...readers,
      hasGroups: false,
      lookEveryMs: 60_000,
      signal: taskkill,
      signalGroup: (root, signal) => taskkill([root], signal, '/T'),
      watchdog: (reaper) => [...reaper],
    };
  }
  return {
    ...readers,
    hasGroups: true,
    lookEveryMs: platform === 'linux' ? 500 : 5000,
    signal: signalPosix,
    signalGroup: (root, signal) => signalPosix([-root], signal),
    watchdog: (reaper) => ['/bin/sh', '-c', POSIX_WATCHDOG, 'mcp-manager-watchdog', ...reaper],
  };
}
