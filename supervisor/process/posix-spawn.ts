import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { FOR_OUR_NODE } from '../../src/core/environment.ts';
import type { Environment, StdioLaunch } from '../../src/core/servers.ts';
import { bundleFile } from '../../src/system/bundles.ts';
import { olderProcesses } from '../../src/system/processes/proc.ts';
import { type Child, ownChild } from './child.ts';
import { NOTHING_TO_DO } from './orders.ts';
import { processPlatform } from './platform.ts';

// A shell waits in the reaper's place, for a fraction of its memory. Should an uninstall have taken the reaper away, the
// shell still ends the server's own group.
const WATCHDOG = `trap '' INT TERM HUP
while read -r line; do last=$line; done
[ "\${last:-done}" = done ] && exit
printf '%s\\n' "$last" | "$@" && exit
PATH=/usr/bin:/bin:$PATH root=\${last%% *}
[ "$root" -gt 1 ] || exit
sleep 10; kill -s TERM -- "-$root" || exit
sleep 5; kill -s KILL -- "-$root"`;

/** Starts a server in a session of its own, and before it the watchdog, to leave no gap. */
export async function spawnOnPosix({ command, args, env, cwd }: StdioLaunch, forReaper: Environment): Promise<Child> {
  // Not through execa, which every relay with a server would hold in memory for these two calls.
  const reaper = [process.execPath, bundleFile('reaper')];
  const shell = spawn('/bin/sh', ['-c', WATCHDOG, 'mcp-manager-watchdog', ...reaper], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...forReaper, ...FOR_OUR_NODE },
    cwd: '/',
  });
  shell.on('error', () => {}).unref();
  const watchdog = shell.stdin.on('error', () => {});
  const isOlder = olderProcesses();
  try {
    const child = spawn(command, args, { detached: true, env, cwd });
    if (child.pid === undefined) await once(child, 'spawn');
    return { ...ownChild(child), platform: processPlatform(process.platform), watchdog, isOlder };
  } catch (error) {
    watchdog.end(NOTHING_TO_DO);
    throw error;
  }
}
