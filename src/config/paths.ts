import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Machine } from '../core/machine.ts';
import type { Environment } from '../core/servers.ts';

export const CONFIG_FILE = 'mcp-manager.config.json';

export function defaultStateDir(userHome: string): string {
  return join(userHome, '.mcp-manager');
}

/** The folder that holds our state: `--home`, else `MCP_MANAGER_HOME`, else the default. */
export function resolveStateDir(flag: string | undefined, env: Environment): string {
  return resolve(flag || env.MCP_MANAGER_HOME || defaultStateDir(homedir()));
}

/** What `--home` says in one of our command lines, whatever else is wrong with that. */
export function homeFlag(argv: readonly string[]): string | undefined {
  const { home } = parseArgs({ args: [...argv], options: { home: { type: 'string' } }, strict: false }).values;
  return typeof home === 'string' ? home : undefined;
}

/** The arguments that lead a command of ours to this state folder. */
export function homeArgs({ stateDir, userHome }: Pick<Machine, 'stateDir' | 'userHome'>): string[] {
  return stateDir === defaultStateDir(userHome) ? [] : ['--home', stateDir];
}
