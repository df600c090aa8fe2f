import { readFileSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { FormatError, type FormatName, parseConfig } from '../../plugins/formats/index.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { MAX_CONFIG_BYTES, MIB } from '../core/limits.ts';
import { pruneBackups, writeBackup } from '../system/backups.ts';
import { type ClientLock, withClientLock, withOwnLock } from '../system/locks.ts';
import { checkSingleName, checkWritable, linkTarget, replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { attributesOn } from './attributes/index.ts';

export interface FileChangeRequest {
  file: string;
  /** The new text must parse as this. */
  format?: FormatName;
  lock?: ClientLock;
  /** Undefined stands for no file. It runs again whenever the file has changed meanwhile. */
  edit(text: string | undefined): string | undefined;
}

export interface FileChange {
  file: string;
  before: string | undefined;
  after: string | undefined;
  changed: boolean;
  backup: string | null;
}

const MAX_ATTEMPTS = 40;
/** How long a client that writes in place gets to finish before its half-written file counts as broken. */
const SETTLE_MS = 50;

/** What `changeFile` would do now. It writes nothing. */
export function previewChange({ file, format, edit }: FileChangeRequest): FileChange {
  const before = readConfigText(file);
  try {
    const after = edit(before);
    const changed = after !== before;
    if (changed) checkSingleName(file);
    if (changed && after !== undefined) {
      if (Buffer.byteLength(after) > MAX_CONFIG_BYTES) {
        throw new FormatError(`the change would take it past the limit of ${MAX_CONFIG_BYTES / MIB} MiB.`);
      }
      if (format) parseConfig(format, after);
    }
    return { file, before, after, changed, backup: null };
  } catch (error) {
    throw error instanceof FormatError ? new UserError(`${file}: ${error.message}`) : error;
  }
}

function stampOf(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
}

/** The stamps notice a write during the read, which leaves other writers microseconds rather than a whole read. */
function stillHolds(file: string, text: string | undefined): boolean {
  const stamp = stampOf(file);
  if (stamp === undefined || text === undefined) return stamp === text;
  return readFileSync(file).equals(Buffer.from(text)) && stampOf(file) === stamp;
}

/** Undefined where someone else wrote first. */
function commit(stateDir: string, change: FileChange): FileChange | undefined {
  const { file, before, after } = change;
  const proceed = (): boolean => stillHolds(file, before);
  const backup = before === undefined ? null : writeBackup(stateDir, file, before);
  let done = false;
  try {
    const attributes = attributesOn(process.platform);
    done = after === undefined ? proceed() : replaceFile(file, after, { attributes, proceed });
    if (done && after === undefined) rmSync(linkTarget(file));
  } finally {
    if (backup && !done) rmSync(backup, { force: true });
  }
  return done ? { ...change, backup } : undefined;
}

async function attemptChange(stateDir: string, request: FileChangeRequest): Promise<FileChange | undefined> {
  const { file, lock } = request;
  const stamp = stampOf(file);
  try {
    const planned = previewChange(request);
    if (!planned.changed) return stampOf(file) === stamp ? planned : undefined;
    checkWritable(file);
    if (planned.before === '') await sleep(SETTLE_MS);
    return await withClientLock(file, lock, () => {
      const change = stillHolds(file, planned.before) ? planned : lock && previewChange(request);
      return change?.changed ? commit(stateDir, change) : change;
    });
  } catch (error) {
    await sleep(SETTLE_MS);
    if (stampOf(file) !== stamp) return undefined;
    throw codeOf(error) === undefined ? error : new UserError(`${file} was left as it was: ${messageOf(error)}`);
  }
}

/** The one way to change a file that is not ours alone. It ends up wholly old or wholly new, with a backup. */
export async function changeFile(stateDir: string, request: FileChangeRequest): Promise<FileChange> {
  return withOwnLock(stateDir, async () => {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const change = await attemptChange(stateDir, request);
      if (change?.backup) pruneBackups(stateDir);
      if (change) return change;
      await sleep(Math.random() * SETTLE_MS);
    }
    throw new UserError(`${request.file} keeps changing, so it was left alone. Close its client and try again.`);
  });
}
