import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { extname, join } from 'node:path';
import { FormatError, type FormatName, parseConfig } from '../../plugins/formats/index.ts';
import type { Eraser } from '../core/redaction/eraser.ts';
import { BACKUP_NAME, backupsFolder } from './backups.ts';
import { replaceFile } from './replace.ts';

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
