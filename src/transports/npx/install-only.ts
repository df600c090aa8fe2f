import { join } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import type { Invocation } from '../../packages/npx/invocation.ts';
import { readText } from '../../system/disk.ts';
import { replaceFile } from '../../system/replace.ts';

// Node loads this into npm's process alone, so an install script may call npx too. npm has no option to stop short of
// the bin, and its script shell cannot be a script on Windows. It marks the bin's environment, which ours must not be.
const PRELOAD = `// mcp-manager, format 1: lets npx install a package without starting it.
const processes = require('node:child_process');
const { spawn } = processes;
delete process.env.npm_lifecycle_event;
processes.spawn = (command, args, options) =>
  options?.env?.npm_lifecycle_event === 'npx'
    ? spawn(process.execPath, ['--version'], { stdio: 'ignore' })
    : spawn(command, args, options);
`;

/** With a copy to fall back on, npm's minutes of retries are not worth the wait. The timeout counts silence only. */
export const IMPATIENT = ['--fetch-retries=0', '--fetch-timeout=15000'];

/** The user's own npx command, made to stop short of running the server. Throws where the state folder forbids it. */
export function installOnly(
  { launch, request, node, npmScript }: Invocation,
  stateDir: string,
  options: readonly string[],
): StdioLaunch {
  const preload = join(stateDir, 'npx', 'install-only.cjs');
  if (readText(preload) !== PRELOAD) replaceFile(preload, PRELOAD);
  const ours = ['--no-update-notifier', '--no-audit', ...options];
  const args = ['--require', preload, npmScript, ...request.npmArgs, ...ours, '--', request.command];
  return { ...launch, command: node, args };
}
