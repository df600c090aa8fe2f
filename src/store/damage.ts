import { existsSync, renameSync, statSync, truncateSync } from 'node:fs';
import { codeOf } from '../core/errors.ts';
import { databaseFile } from './database.ts';

/** The least that SQLite maps of the write-ahead log's index. */
const INDEX_BYTES = 32 * 1024;

export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(?:CORRUPT|NOTADB)/.test(codeOf(error) ?? '');
}

/** Tells the file now at the log's path from one that was there before. */
export function fileIdentity(stateDir: string): number | undefined {
  return statSync(databaseFile(stateDir), { throwIfNoEntry: false })?.ino;
}

/** Keeps a corrupt log under another name. Returns whether it is out of the way, by our doing or another process's. */
export function setAside(stateDir: string, identity: number | undefined): boolean {
  const file = databaseFile(stateDir);
  const aside = `${file}.corrupt-${Date.now()}-${process.pid}`;
  try {
    for (const suffix of ['-wal', '-shm', '']) {
      if (existsSync(file + suffix) && fileIdentity(stateDir) === identity) renameSync(file + suffix, aside + suffix);
    }
    return true;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/**
 * An open log has its index mapped into memory. If someone has cut that file short, the next use of the log, or closing
 * it, would end us with SIGBUS. Returns whether the file had to be padded, after which the log must be opened anew.
 */
export function padIndex(stateDir: string): boolean {
  const index = `${databaseFile(stateDir)}-shm`;
  try {
    if (statSync(index).size >= INDEX_BYTES) return false;
    truncateSync(index, INDEX_BYTES);
    return true;
  } catch {
    // An index that has been deleted or moved stays whole for those who have it open.
    return false;
  }
}
