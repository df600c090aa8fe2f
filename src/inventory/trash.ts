import { join } from 'node:path';
import { type Reversal, reversalSchema } from '../../plugins/formats/index.ts';
import { listOf, stored, text } from '../core/schema.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';

const TRASH_VERSION = 1;

export interface Trashed {
  name: string;
  removedAt: string;
  /** Holds the entry, and its text with the comments. */
  removal: Reversal;
}

const trashSchema = stored<{ servers: Trashed[] }>({
  servers: listOf(stored<Trashed>({ name: text, removedAt: text, removal: reversalSchema })),
});

const trashFile = (stateDir: string): string => join(stateDir, 'trash.json');

/** Oldest first. A name may appear more than once. */
export function readTrash(stateDir: string): Trashed[] {
  return readVersioned(trashFile(stateDir), TRASH_VERSION, trashSchema)?.servers ?? [];
}

export function writeTrash(stateDir: string, servers: readonly Trashed[]): void {
  writeVersioned(trashFile(stateDir), TRASH_VERSION, { servers });
}
