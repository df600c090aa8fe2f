import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../core/servers.ts';

export const CONFIG_FILE = 'mcp-manager.config.json';

export function defaultStateDir(userHome: string): string {
  return join(userHome, '.mcp-manager');
}

/** The folder that holds our state: `--home`, else `MCP_MANAGER_HOME`, else the default. */
export function resolveStateDir(flag: string | undefined, env: Environment): string {
  return resolve(flag || env.MCP_MANAGER_HOME || defaultStateDir(homedir()));
}
