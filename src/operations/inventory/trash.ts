import { isDeepStrictEqual } from 'node:util';
import { loadSettings } from '../../config/load.ts';
import { entrySchema } from '../../config/schema.ts';
import { readSecrets } from '../../config/secrets.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { attempt } from '../../core/attempt.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { readEntries } from '../../inventory/entries.ts';
import { referencedSecrets } from '../../inventory/secrets.ts';
import { readTrash, type Trashed, trashedEntry, writeTrash } from '../../inventory/trash.ts';
import type { Context } from '../../servers/context.ts';
import { namesOf } from '../../servers/select.ts';
import { isBackInFile } from '../../sync/edit/removed.ts';
import { withOwnLock } from '../../system/locks.ts';
import { forgetSecrets } from '../sync/forget-secrets.ts';

export interface TrashListing {
  /** Newest first. */
  servers: {
    name: string;
    removedAt: string;
    entry: InventoryEntry;
    /** The client whose entry it was, or null for the inventory. */
    client: string | null;
  }[];
}

export interface PurgeResult {
  purged: string[];
  /** The secrets that only the purged entries used. */
  deletedSecrets: string[];
}

const entriesIn = (trash: readonly Trashed[]): unknown[] => trash.map(trashedEntry);

/** The trash without the entries that an undo has put back. */
export function stillTrashed(context: Context): Trashed[] {
  const entries = attempt(() => readEntries(context.stateDir));
  return readTrash(context.stateDir).filter(({ name, removal, from }) =>
    from ? !isBackInFile(context, name, from) : !isDeepStrictEqual(entries?.get(name), removal.value),
  );
}

/** A bare `run NAME` says nothing that the inventory's entry, removed with it, does not. */
function isListed({ name, removedAt, from }: Trashed, _index: number, trash: readonly Trashed[]): boolean {
  if (!from || !isDeepStrictEqual(from.definition, {})) return true;
  return !trash.some((other) => !other.from && other.name === name && other.removedAt === removedAt);
}

export function listTrash(context: Context): TrashListing {
  const redactor = redactorFor(context);
  const servers = stillTrashed(context)
    .filter(isListed)
    .map((item) => {
      const { name, removedAt, from } = item;
      const value = trashedEntry(item);
      const entry = entrySchema.faultsOf(value, []).length === 0 ? (value as InventoryEntry) : {};
      redactor.learnFrom(entry);
      return { name, removedAt, entry, client: from?.client ?? null };
    });
  return redactor.data({ servers: servers.reverse() });
}

/** Deletes the trashed entries of one name, or all of them, for good. */
export async function purgeTrash(context: Context, name?: string): Promise<PurgeResult> {
  const { stateDir } = context;
  return withOwnLock(stateDir, async () => {
    const trash = readTrash(stateDir);
    const purged = trash.filter((item) => name === undefined || item.name === name);
    if (name !== undefined && purged.length === 0) throw unknownName('removed server', name, namesOf(trash));
    const kept = trash.filter((item) => !purged.includes(item));
    const used = new Set(referencedSecrets([loadSettings(context), entriesIn(kept)]));
    const orphans = new Set(referencedSecrets(entriesIn(purged)).filter((secret) => !used.has(secret)));
    const deletedSecrets = Object.keys(readSecrets(stateDir)).filter((secret) => orphans.has(secret));
    writeTrash(stateDir, kept);
    await forgetSecrets(context, deletedSecrets, entriesIn(purged));
    return { purged: [...new Set(namesOf(purged))], deletedSecrets };
  });
}
