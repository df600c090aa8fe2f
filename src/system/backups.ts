import { createHash } from 'node:crypto';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { MIB } from '../core/limits.ts';
import { replaceFile } from './replace.ts';

const KEPT_PER_FILE = 10;
const KEPT_BYTES = 256 * MIB;

/** `<time>-<hash of the path>-<file name>`, so that names sort by age. */
export const BACKUP_NAME = /^\d{8}T\d{9}Z-([0-9a-f]{8})-/;

export const backupsFolder = (stateDir: string): string => join(stateDir, 'backups');

/** Saves a file's present text, and returns where. With a `prefix` it is never pruned. */
export function writeBackup(stateDir: string, file: string, text: string, prefix = ''): string {
  const time = new Date().toISOString().replace(/[-:.]/g, '');
  const origin = createHash('sha256').update(file).digest('hex').slice(0, 8);
  const backup = join(backupsFolder(stateDir), `${prefix}${time}-${origin}-${basename(file)}`);
  replaceFile(backup, text);
  return backup;
}

/** Deletes the oldest backups past either limit, but never a file's latest. */
export function pruneBackups(stateDir: string): void {
  const counts = new Map<string, number>();
  let bytes = 0;
  for (const name of readdirSync(backupsFolder(stateDir)).sort().reverse()) {
    const [, origin] = BACKUP_NAME.exec(name) ?? [];
    if (origin === undefined) continue;
    const backup = join(backupsFolder(stateDir), name);
    const newer = counts.get(origin) ?? 0;
    const { size } = statSync(backup);
    counts.set(origin, newer + 1);
    if (newer >= KEPT_PER_FILE || (newer > 0 && bytes + size > KEPT_BYTES)) rmSync(backup);
    else bytes += size;
  }
}
