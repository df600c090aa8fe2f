import { join } from 'node:path';
import { type Reversal, reversalSchema } from '../../plugins/formats/index.ts';
import { flag, listOf, nullable, optional, stored, text, unchecked } from '../core/schema.ts';
import { readVersioned, writeVersioned } from '../system/versioned-file.ts';

/** Version 1 holds only entries of the inventory. */
const TRASH_VERSION = 2;

/** The client's file that an entry was in. */
export interface TrashedFrom {
  client: string;
  file: string;
  rule?: string;
  /** The key of its project's section. */
  section: string | null;
  value: unknown;
  /** What it started, as the inventory would spell it. */
  definition: unknown;
  /** Set where `apply` or `import` owned the entry: whether with its tool lists. */
  ownsTools?: boolean;
  /** The secrets whose values were in the entry, and stand there as references since they went to the keychain. */
  secrets?: string[];
}

export interface Trashed {
  name: string;
  removedAt: string;
  /** Holds the entry, and its text with the comments. */
  removal: Reversal;
  /** Absent for an entry of the inventory. */
  from?: TrashedFrom;
}

export const trashedEntry = ({ from, removal }: Trashed): unknown => (from ? from.definition : removal.value);

const fromSchema = stored<TrashedFrom>({
  client: text,
  file: text,
  rule: optional(text),
  section: nullable(text),
  value: unchecked(),
  definition: unchecked(),
  ownsTools: optional(flag),
  secrets: optional(listOf(text)),
});

const trashSchema = stored<{ servers: Trashed[] }>({
  servers: listOf(
    stored<Trashed>({ name: text, removedAt: text, removal: reversalSchema, from: optional(fromSchema) }),
  ),
});

const trashFile = (stateDir: string): string => join(stateDir, 'trash.json');

/** Oldest first. A name may appear more than once. */
export function readTrash(stateDir: string): Trashed[] {
  return readVersioned(trashFile(stateDir), TRASH_VERSION, trashSchema, 1)?.servers ?? [];
}

export function writeTrash(stateDir: string, servers: readonly Trashed[]): void {
  writeVersioned(trashFile(stateDir), servers.some(({ from }) => from) ? TRASH_VERSION : 1, { servers });
}
