import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf, UserError } from '../core/errors.ts';
import { isRunning } from './processes/is-running.ts';

/** How one system gives a file's replacement the ACL and the other attributes of the original. */
export interface Attributes {
  /** Makes the new file so that nobody else can open it yet, as they could then read what is written later. */
  create(staged: string, original: string): number;
  /** Gets it while it is empty, and throws where its ACL cannot be kept. What it returns takes that ACL away again. */
  copy(staged: string, original: string): (() => void) | undefined;
}

interface ReplaceOptions {
  /** By default a file keeps its mode, and a new one is for the user alone. */
  mode?: number;
  attributes?: Attributes;
  /** Asked at the last moment. False leaves the file alone. */
  proceed?: () => boolean;
}

/** A virus scanner or an indexer holds a file for a moment after each write. */
const HELD = ['EPERM', 'EBUSY', 'EACCES'];
const HELD_FOR_MS = 3000;

/** Renames, and on Windows waits out a program that holds either file. `proceed` is asked before each try. */
export function rename(from: string, to: string, proceed?: () => boolean): boolean {
  const deadline = Date.now() + HELD_FOR_MS;
  for (let pauseMs = 5; proceed?.() !== false; pauseMs = Math.min(2 * pauseMs, 200)) {
    try {
      renameSync(from, to);
      return true;
    } catch (error) {
      if (process.platform !== 'win32' || !HELD.includes(codeOf(error) ?? '') || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
  return false;
}

/** The file that a path stands for, even behind a link whose target does not exist yet. */
export function linkTarget(file: string): string {
  if (statSync(file, { throwIfNoEntry: false })) return realpathSync(file);
  if (!lstatSync(file, { throwIfNoEntry: false })) return file;
  return linkTarget(resolve(realpathSync(dirname(file)), readlinkSync(file)));
}

/** A rename would get past a file's permissions, and so would root. */
export function checkWritable(file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return;
  if ((stats.mode & 0o222) === 0) throw new UserError(`${file} is read-only, so it was left alone.`);
  accessSync(file, constants.W_OK);
}

/** A rename would part a file from its other names, and writing in place could be cut short. */
export function checkSingleName(file: string): void {
  if ((statSync(file, { throwIfNoEntry: false })?.nlink ?? 1) === 1) return;
  throw new UserError(
    `${file} has hard links, which a safe write would part, so it was left alone. Use symbolic links.`,
  );
}

/** A name beside `target` to prepare its replacement under. Clears what killed processes left under such names. */
export function stagingPath(target: string): string {
  const [folder, prefix] = [dirname(target), `.${basename(target)}.mcp-manager-`];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) {
    const pid = name.startsWith(prefix) ? Number(name.slice(prefix.length)) : 0;
    if (pid > 0 && (pid === process.pid || !isRunning(pid)))
      rmSync(join(folder, name), { recursive: true, force: true });
  }
  return join(folder, prefix + process.pid);
}

export const createPrivate = (file: string): number => openSync(file, 'wx', 0o600);

/** An ACL that forbids replacing the original forbids deleting its copy too. */
function discard(staged: string, dropAcl: (() => void) | undefined): void {
  try {
    rmSync(staged, { force: true });
  } catch (error) {
    if (!dropAcl) throw error;
    truncateSync(staged);
    dropAcl();
    rmSync(staged);
  }
}

/** Replaces a file's content in one step, through links, keeping its owner. Returns whether it did. */
export function replaceFile(file: string, content: string | Buffer, options: ReplaceOptions = {}): boolean {
  const target = linkTarget(file);
  const staged = stagingPath(target);
  const original = statSync(target, { throwIfNoEntry: false });
  const attributes = original && options.attributes;
  let dropAcl: (() => void) | undefined;
  try {
    const descriptor = attributes ? attributes.create(staged, target) : createPrivate(staged);
    try {
      const { uid, gid } = fstatSync(descriptor);
      if (original && (original.uid !== uid || original.gid !== gid))
        fchownSync(descriptor, original.uid, original.gid);
      dropAcl = attributes?.copy(staged, target);
      writeFileSync(descriptor, content);
      fchmodSync(descriptor, options.mode ?? original?.mode ?? 0o600);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    return rename(staged, target, options.proceed);
  } finally {
    discard(staged, dropAcl);
  }
}
