import { readFileSync, readlinkSync } from 'node:fs';
import type { Environment } from '../../core/servers.ts';

// What Linux shows of one process. All is undefined elsewhere, for a process that has ended, and for another user's.

function ifVisible(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function procFile(pid: number, name: string): string | undefined {
  return ifVisible(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

export function procLink(pid: number, name: string): string | undefined {
  return ifVisible(() => readlinkSync(`/proc/${pid}/${name}`));
}

export function commandLineOf(pid: number): string | undefined {
  return procFile(pid, 'cmdline')?.replaceAll('\0', ' ').trim();
}

/** The environment that it was started with. */
export function environmentOf(pid: number): Environment | undefined {
  const pairs = procFile(pid, 'environ')?.split('\0').filter(Boolean);
  return pairs && Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
}
