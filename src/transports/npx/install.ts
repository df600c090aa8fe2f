import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Symptom } from '../../core/diagnosis.ts';
import { shortHash } from '../../core/hash.ts';
import type { CachePlan } from '../../packages/npx/plan.ts';
import { statOf } from '../../system/disk.ts';
import { withLongLock } from '../../system/locks.ts';
import { IMPATIENT, installOnly } from './install-only.ts';
import { installOnPosix } from './installer/posix.ts';
import { installOnWindows } from './installer/windows.ts';

const STALE_MS = 8000;
const POLL_MS = 100;

const stemOf = (stateDir: string, folder: string): string => join(stateDir, 'npx', shortHash(folder));
const markerOf = (stateDir: string, folder: string): string => `${stemOf(stateDir, folder)}.installing`;

/** Runs `work` once no other relay is busy with this folder of npm's cache, nor an install that one left running. */
export function inTurn<T>(stateDir: string, folder: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const isInstalling = (): boolean =>
    Math.abs(Date.now() - (statOf(markerOf(stateDir, folder))?.mtimeMs ?? 0)) < STALE_MS;
  // Should the lock be taken over, the marker still keeps a second install away.
  return withLongLock(stemOf(stateDir, folder), { staleMs: STALE_MS, signal }, async () => {
    while (isInstalling()) await sleep(POLL_MS, undefined, { signal });
    return work();
  });
}

/**
 * Has npx install the package, in a process that finishes without us: a client that gives up on a slow install would
 * otherwise discard it at every try. `signal` ends only our wait.
 */
export function install(plan: CachePlan, stateDir: string, signal: AbortSignal): Promise<Symptom> {
  const launch = installOnly(plan.invocation, stateDir, ['--yes', ...(plan.copy ? IMPATIENT : [])]);
  const task = { launch, marker: markerOf(stateDir, plan.folder) };
  return process.platform === 'win32' ? installOnWindows(task, signal) : installOnPosix(task, signal);
}
