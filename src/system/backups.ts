import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { FormatError, type FormatName, parseConfig } from '../../plugins/formats/index.ts';
import { MIB } from '../core/limits.ts';
import type { Eraser } from '../core/redaction/eraser.ts';
import { replaceFile } from './replace.ts';

const KEPT_PER_FILE = 10;
const KEPT_BYTES = 256 * MIB;

/** `<time>-<hash of the path>-<file name>`, so that names sort by age. */
const BACKUP_NAME = /^\d{8}T\d{9}Z-([0-9a-f]{8})-/;

const backupsFolder = (stateDir: string): string => join(stateDir, 'backups');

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

const FORMAT_BY_EXTENSION: Record<string, FormatName> = { '.toml': 'toml', '.yaml': 'yaml', '.yml': 'yaml' };

function dataOf(file: string, text: string): unknown {
  try {
    return parseConfig(FORMAT_BY_EXTENSION[extname(file)] ?? 'json', text);
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

/** Masks secrets in every backup. One that writes a secret in a way that cannot be replaced in its text is deleted. */
export function eraseFromBackups(stateDir: string, eraser: Eraser): void {
  const folder = backupsFolder(stateDir);
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    // Its paths and names must stay as they are, so the ledger is erased field by field.
    if (!entry.isFile() || entry.name === 'changes.json') continue;
    const file = join(folder, entry.name);
    const text = readFileSync(file, 'utf8');
    const erased = eraser.text(text);
    const left = dataOf(file, erased);
    // A mask in the place of a bare number leaves text that does not parse.
    const unparsed = left === undefined ? dataOf(file, text) : undefined;
    const data: unknown = JSON.parse(JSON.stringify(left ?? unparsed ?? null));
    const clean = eraser.data(data);
    if (unparsed === undefined && JSON.stringify(data) === JSON.stringify(clean)) {
      if (erased !== text) replaceFile(file, erased);
    } else if (BACKUP_NAME.test(entry.name)) rmSync(file);
    // Our own records are JSON, and are still needed.
    else replaceFile(file, `${JSON.stringify(clean, null, 2)}\n`);
  }
}
