import { readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../../core/attempt.ts';
import type { Environment } from '../../core/servers.ts';

// What Linux shows of one process. All is undefined elsewhere, for a process that has ended, and for another user's.

export function procFile(pid: number, name: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

export function procLink(pid: number, name: string): string | undefined {
  return attempt(() => readlinkSync(`/proc/${pid}/${name}`));
}

export function commandLineOf(pid: number): string | undefined {
  return procFile(pid, 'cmdline')?.replaceAll('\0', ' ').trim();
}

/** The environment that it was started with. */
export function environmentOf(pid: number): Environment | undefined {
  const pairs = procFile(pid, 'environ')?.split('\0');
  if (!pairs) return undefined;
  const env: Record<string, string> = {};
  for (const pair of pairs) {
    const at = pair.indexOf('=');
    if (at >= 0) env[pair.slice(0, at)] = pair.slice(at + 1);
  }
  return env;
}
