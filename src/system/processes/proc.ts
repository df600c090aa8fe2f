import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../../core/attempt.ts';
import type { Environment } from '../../core/servers.ts';

// What Linux shows of one process. All is undefined elsewhere, for a process that has ended, and for another user's.

// On Windows any user may make a folder of that name.
const hasProc = process.platform === 'linux';

export function procFile(pid: number, name: string): string | undefined {
  return hasProc ? attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) : undefined;
}

export function procLink(pid: number, name: string): string | undefined {
  return hasProc ? attempt(() => readlinkSync(`/proc/${pid}/${name}`)) : undefined;
}

/** Where each of its descriptors leads. */
export function openFilesOf(pid: number): string[] {
  const descriptors = (hasProc && attempt(() => readdirSync(`/proc/${pid}/fd`))) || [];
  return descriptors.flatMap((fd) => procLink(pid, `fd/${fd}`) ?? []);
}

/** Without a look at the process table. Each thread lists those that it started, unless the kernel was built without that. */
export function childPidsOf(pid: number): number[] | undefined {
  const threads = (hasProc && attempt(() => readdirSync(`/proc/${pid}/task`))) || [];
  const lists = threads.flatMap((thread) => procFile(pid, `task/${thread}/children`) ?? []);
  return lists.length > 0 ? (lists.join(' ').match(/\d+/g) ?? []).map(Number) : undefined;
}

/** A pid is taken not to have passed to another process within this time. */
export const PID_HOLD_MS = 5000;

/**
 * To be called before a process is started. The test that it returns accepts the pids that were taken by then. None of
 * those can be of its tree, so that a look at that need not read their rows.
 */
export function olderProcesses(): (pid: number) => boolean {
  const pids = new Set(((hasProc && attempt(() => readdirSync('/proc'))) || []).map(Number));
  const until = Date.now() + PID_HOLD_MS;
  return (pid) => {
    if (pids.size > 0 && Date.now() > until) pids.clear();
    return pids.has(pid);
  };
}

export function commandLineOf(pid: number): string | undefined {
  return procFile(pid, 'cmdline')?.replaceAll('\0', ' ').trim();
}

/** Variables that each end in a NUL, as systems keep them. */
export function parseEnvironment(block: string): Environment {
  const env: Record<string, string> = {};
  for (const pair of block.split('\0')) {
    const at = pair.indexOf('=');
    if (at > 0) env[pair.slice(0, at)] = pair.slice(at + 1);
  }
  return env;
}

/** The environment that it was started with. */
export function environmentOf(pid: number): Environment | undefined {
  const block = procFile(pid, 'environ');
  return block === undefined ? undefined : parseEnvironment(block);
}
