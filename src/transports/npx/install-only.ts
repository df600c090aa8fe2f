import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import type { Invocation } from '../../packages/npx/invocation.ts';
import { readText } from '../../system/disk.ts';
import { replaceFile } from '../../system/replace.ts';

// npx runs the bin through its script shell, and this one declines. An install script may call npx too, and inherits
// the shell, so it declines only for the process that we started.
const SCRIPT_SHELL = `#!/bin/sh
# mcp-manager, format 1: lets npx install a package without starting it.
[ "$PPID" = "$MCP_MANAGER_NPX_PID" ] && [ "$npm_lifecycle_event" = npx ] && exit 0
exec sh "$@"
`;
const NAME_PID = 'export MCP_MANAGER_NPX_PID=$$; exec "$@"';

/** With a copy to fall back on, npm's minutes of retries are not worth the wait. The timeout counts silence only. */
export const IMPATIENT = ['--fetch-retries=0', '--fetch-timeout=15000'];

/** The user's own npx command, made to stop short of running the server. Throws where the state folder forbids it. */
export function installOnly(
  { launch, request }: Invocation,
  stateDir: string,
  options: readonly string[],
): StdioLaunch {
  const shell = join(stateDir, 'npx', 'install-only.sh');
  if (readText(shell) !== SCRIPT_SHELL) replaceFile(shell, SCRIPT_SHELL, { mode: 0o700 });
  accessSync(shell, constants.X_OK);
  const ours = [`--script-shell=${shell}`, '--no-update-notifier', '--no-audit', ...options];
  const argv = [launch.command, ...request.npmArgs, ...ours, '--', request.command];
  return { ...launch, command: '/bin/sh', args: ['-c', NAME_PID, 'sh', ...argv] };
}
