import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import fs, { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { checkStateOwner } from './owner.ts';
import { isRunning } from './processes/is-running.ts';
import { stagingPath } from './replace.ts';

/** Both are a folder `<file>.lock`. Claude Code's is empty; Cline's holds a file that names its owner. */
export type ClientLock = 'directory' | 'owner-directory';

type Release = () => void;
type IsAbandoned = (owner: string, ageMs: number) => boolean;

/** Both clients take over a lock of this age. */
const CLIENT_STALE_MS = 10_000;
const CLIENT_WAIT_MS = 15_000;
/** Only for a lock whose owner's process id has been given to another program. */
const OWN_STALE_MS = 10 * 60_000;
const OWN_WAIT_MS = 60_000;
const REFRESH_MS = 1000;

function ignoring(codes: readonly string[], action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return false;
    throw error;
  }
}

/** Removes one owner by name and then only an empty folder, so it can never break a successor's lock. */
function vacate(folder: string, owners: readonly string[]): void {
  for (const owner of owners) rmSync(join(folder, owner), { force: true });
  ignoring(['ENOENT', 'ENOTEMPTY', 'EEXIST'], () => rmdirSync(folder));
}

function tryOwnerDirectory(folder: string, isAbandoned: IsAbandoned): Release | undefined {
  ignoring(['ENOENT'], () => {
    const owners = readdirSync(folder);
    const ageMs = Date.now() - statSync(folder).mtimeMs;
    if (owners.every((owner) => isAbandoned(owner, ageMs))) vacate(folder, owners);
  });
  const token = `${process.pid}.${randomUUID()}`;
  const staged = stagingPath(folder);
  try {
    mkdirSync(staged, { mode: 0o700 });
    writeFileSync(join(staged, `owner.${token}`), token, { mode: 0o600 });
    // Windows says EPERM where the folder exists.
    const taken = ignoring(['ENOTEMPTY', 'EEXIST', 'EPERM'], () => renameSync(staged, folder));
    return taken ? () => vacate(folder, [`owner.${token}`]) : undefined;
  } catch (error) {
    throw new UserError(`Could not take the lock ${folder}: ${messageOf(error)}`);
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
}

const ignore = (): void => {};

/** The holder keeps the folder's time fresh, so only a dead one's gets as old as `staleMs`. */
async function tryDirectory(file: string, staleMs: number): Promise<Release | undefined> {
  const { lockSync } = (await import('proper-lockfile')).default;
  // Node ignores this signal, and fails the write. The library's exit hook ends the process unless another listens.
  if (!process.listeners('SIGXFSZ').includes(ignore)) process.on('SIGXFSZ', ignore);
  // The library takes no mode for its folder.
  const privately = { ...fs, mkdirSync: (folder: string) => mkdirSync(folder, 0o700) };
  const options = { fs: privately, realpath: false, stale: staleMs, update: REFRESH_MS, onCompromised: ignore };
  let release: Release | undefined;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  ignoring(['ELOCKED'], () => {
    const unlock = lockSync(file, options);
    release = () => ignoring(['ERELEASED'], unlock);
  });
  return release;
}

interface WaitOptions {
  /** Without it, only `signal` ends the wait. */
  waitMs?: number;
  signal?: AbortSignal;
  maxPauseMs?: number;
}

async function holding<T>(
  folder: string,
  { waitMs = Number.POSITIVE_INFINITY, signal, maxPauseMs = 20 }: WaitOptions,
  take: () => Release | undefined | Promise<Release | undefined>,
  work: () => T | Promise<T>,
): Promise<T> {
  const deadline = performance.now() + waitMs;
  let release = await take();
  while (!release) {
    if (performance.now() > deadline) {
      throw new UserError(`Another program has held ${folder} for ${waitMs / 1000} s. Try again when it is done.`);
    }
    await sleep(2 + Math.random() * maxPauseMs, undefined, { signal });
    release = await take();
  }
  try {
    return await work();
  } finally {
    release();
  }
}

/** Runs work that may take minutes, such as an install, while no other process of ours holds `<file>.lock`. */
export function withLongLock<T>(
  file: string,
  { staleMs, ...wait }: WaitOptions & { staleMs: number },
  work: () => Promise<T>,
): Promise<T> {
  return holding(`${file}.lock`, { maxPauseMs: 200, ...wait }, () => tryDirectory(file, staleMs), work);
}

/** Runs `work` while the client cannot write `file`. It is synchronous, to keep the client waiting briefly. */
export async function withClientLock<T>(file: string, kind: ClientLock | undefined, work: () => T): Promise<T> {
  if (!kind) return work();
  const folder = `${file}.lock`;
  const isStale: IsAbandoned = (_owner, ageMs) => ageMs > CLIENT_STALE_MS;
  // Should the lock be taken over, the file is still read again just before it is replaced.
  const take =
    kind === 'directory' ? () => tryDirectory(file, CLIENT_STALE_MS) : () => tryOwnerDirectory(folder, isStale);
  return holding(folder, { waitMs: CLIENT_WAIT_MS }, take, work);
}

/** Runs `work` while no other process of ours holds `<file>.lock`. A holder that has died gives way at once. */
export function withProcessLock<T>(file: string, staleMs: number, work: () => T | Promise<T>): Promise<T> {
  const folder = `${file}.lock`;
  const isAbandoned: IsAbandoned = (owner, ageMs) => !isRunning(Number(owner.split('.')[1])) || ageMs > staleMs;
  return holding(folder, { waitMs: OWN_WAIT_MS }, () => tryOwnerDirectory(folder, isAbandoned), work);
}

const lockedFolder = new AsyncLocalStorage<string>();

/** Runs `work` while no other command of ours writes anything. Calls may nest. */
export async function withOwnLock<T>(stateDir: string, work: () => T | Promise<T>): Promise<T> {
  if (lockedFolder.getStore() === stateDir) return work();
  checkStateOwner(stateDir);
  return withProcessLock(join(stateDir, 'write'), OWN_STALE_MS, () => lockedFolder.run(stateDir, work));
}
