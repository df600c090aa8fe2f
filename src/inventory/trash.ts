import { join } from 'node:path';
import type { Reversal } from '../../plugins/formats/index.ts';
import { readState, writeState } from '../system/versioned-file.ts';

const TRASH_VERSION = 1;

export interface Trashed {
  name: string;
  removedAt: string;
  /** Holds the entry, and its text with the comments. */
  removal: Reversal;
}

const trashFile = (home: string): string => join(home, 'trash.json');

/** Oldest first. A name may appear more than once. */
export function readTrash(home: string): Trashed[] {
  return readState<{ servers: Trashed[] }>(trashFile(home), TRASH_VERSION)?.servers ?? [];
}

export function writeTrash(home: string, servers: readonly Trashed[]): void {
  writeState(trashFile(home), TRASH_VERSION, { servers });
}
