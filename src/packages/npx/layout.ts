// Where npm keeps things unless it is told otherwise.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { Environment } from '../../core/servers.ts';

const isWindows = process.platform === 'win32';

export function userHomeOf(env: Environment): string {
  return variableIn(env, 'HOME') || (isWindows && variableIn(env, 'USERPROFILE')) || homedir();
}

export function defaultCache(env: Environment): string {
  if (!isWindows) return join(userHomeOf(env), '.npm');
  return join(variableIn(env, 'LOCALAPPDATA') || userHomeOf(env), 'npm-cache');
}

export function defaultPrefix(env: Environment, node: string): string {
  return variableIn(env, 'PREFIX') || (isWindows ? dirname(node) : join(env.DESTDIR ?? '', dirname(dirname(node))));
}

export function defaultEditor(env: Environment): string {
  return isWindows ? `${variableIn(env, 'SystemRoot')}\\notepad.exe` : 'vi';
}

export function globalFolders(prefix: string): { bins: string; modules: string } {
  if (isWindows) return { bins: prefix, modules: join(prefix, 'node_modules') };
  return { bins: join(prefix, 'bin'), modules: join(prefix, 'lib/node_modules') };
}
