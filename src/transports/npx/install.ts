import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Symptom } from '../../core/diagnosis.ts';
import { shortHash } from '../../core/hash.ts';
import type { CachePlan } from '../../packages/npx/plan.ts';
import { statOf } from '../../system/disk.ts';
import { withLongLock } from '../../system/locks.ts';
import { IMPATIENT, installOnly } from './install-only.ts';

const STALE_MS = 8000;
const POLL_MS = 100;
const MAX_INSTALL_SECONDS = 15 * 60;
const STDERR_BYTES = 16 * 1024;

// Runs npx, keeps the marker fresh meanwhile, and at the end or at the time limit takes its whole group with it.
const INSTALLER = `marker=$1; shift
tool() { PATH=/usr/bin:/bin:$PATH "$@"; }
( n=0; while [ $n -lt ${MAX_INSTALL_SECONDS} ]; do tool touch -c "$marker"; tool sleep 1; n=$((n+1)); done
  kill -s KILL 0 ) &
"$@"; status=$?
tool rm -f "$marker"
trap '' TERM; kill -s TERM 0; exit $status`;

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

function tailOf(descriptor: number): string {
  const { size } = fstatSync(descriptor);
  const tail = Buffer.alloc(Math.min(size, STDERR_BYTES));
  readSync(descriptor, tail, 0, tail.length, size - tail.length);
  return tail.toString();
}

/**
 * Has npx install the package, in a process that finishes without us: a client that gives up on a slow install would
 * otherwise discard it at every try. `signal` ends only our wait.
 */
export async function install(plan: CachePlan, stateDir: string, signal: AbortSignal): Promise<Symptom> {
  const { command, args, env, cwd } = installOnly(plan.invocation, stateDir, [
    '--yes',
    ...(plan.copy ? IMPATIENT : []),
  ]);
  const marker = markerOf(stateDir, plan.folder);
  // A pipe would break when we leave. The file loses its name at once, as npm's output is not redacted.
  const output = openSync(marker, 'w+', 0o600);
  rmSync(marker);
  writeFileSync(marker, '', { mode: 0o600 });
  const argv = ['-c', INSTALLER, 'mcp-manager-install', marker, command, ...args];
  const installer = spawn('/bin/sh', argv, { env, cwd, detached: true, stdio: ['ignore', 'ignore', output] });
  try {
    const [exitCode, killedBy] = await once(installer, 'exit', { signal });
    return { exitCode: exitCode ?? undefined, signal: killedBy ?? undefined, stderr: tailOf(output) };
  } finally {
    installer.unref();
    closeSync(output);
  }
}
