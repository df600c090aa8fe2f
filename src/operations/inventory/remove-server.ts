import { isDeepStrictEqual } from 'node:util';
import { Verbatim } from '../../../plugins/formats/index.ts';
import { loadSettings } from '../../config/load.ts';
import { entrySchema } from '../../config/schema.ts';
import { readSecrets } from '../../config/secrets.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { parseDefinition } from '../../core/definition.ts';
import { UserError } from '../../core/errors.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { checkServerName, readEntries, readEntry } from '../../inventory/entries.ts';
import { referencedSecrets } from '../../inventory/secrets.ts';
import { readTrash, type Trashed, writeTrash } from '../../inventory/trash.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { namesOf } from '../../servers/select.ts';
import { editInventory } from '../../sync/edit-inventory.ts';
import { withOwnLock } from '../../system/locks.ts';
import { forgetSecrets } from './forget-secrets.ts';
import { confirmLifts, describeLifts } from './limits.ts';

export interface TrashListing {
  /** Newest first. */
  servers: { name: string; removedAt: string; entry: InventoryEntry }[];
}

export interface PurgeResult {
  purged: string[];
  /** The secrets that only the purged entries used. */
  deletedSecrets: string[];
}

const entriesIn = (trash: readonly Trashed[]): unknown[] => trash.map(({ removal }) => removal.value);

/** Where a definition is offered goes with it. Its other options hold for adopted servers of its name too. */
function liftsOfRemoving(context: Context, name: string): string[] {
  const entry = readEntry(context.stateDir, name);
  return describeLifts(context, entry, parseDefinition(entry) ? { clients: [], projects: [] } : {});
}

/** Moves an inventory entry to the trash. Its secrets stay until it is purged. */
export async function removeServer(
  context: Context,
  name: string,
  principal: Principal = 'assistant',
): Promise<{ name: string }> {
  const { stateDir } = context;
  const agreed = liftsOfRemoving(context, name);
  if (principal !== 'user') await confirmLifts(context, `Remove ${JSON.stringify(name)}`, agreed, ['remove', name]);
  return withOwnLock(stateDir, async () => {
    if (!isDeepStrictEqual(liftsOfRemoving(context, name), agreed)) {
      throw new UserError(`"${name}" was changed by something else meanwhile, so it was not removed. Try again.`);
    }
    const trash = readTrash(stateDir);
    try {
      // The trash is written before the config, so a kill in between leaves the entry in both rather than in neither.
      await editInventory(stateDir, (config) => {
        const removal = config.remove(['servers', name]);
        writeTrash(stateDir, [...trash, { name, removedAt: new Date().toISOString(), removal }]);
      });
    } catch (error) {
      writeTrash(stateDir, trash);
      throw error;
    }
    return { name };
  });
}

/** Brings back the entry that was removed last under `name`, with its comments. */
export async function restoreServer({ stateDir }: Context, name: string, newName = name): Promise<{ name: string }> {
  if (newName !== name) checkServerName(newName);
  return withOwnLock(stateDir, async () => {
    const trash = readTrash(stateDir);
    const trashed = trash.findLast((item) => item.name === name);
    if (!trashed) throw unknownName('removed server', name, namesOf(trash));
    if (readEntries(stateDir).has(newName)) {
      throw new UserError(`"${newName}" is in the inventory already. Restore it under another name with --as.`);
    }
    const { value, source = JSON.stringify(value) } = trashed.removal;
    await editInventory(stateDir, (config) =>
      newName === name ? config.revert(trashed.removal) : config.set(['servers', newName], new Verbatim(value, source)),
    );
    writeTrash(stateDir, trash.toSpliced(trash.indexOf(trashed), 1));
    return { name: newName };
  });
}

export function listTrash(context: Context): TrashListing {
  const redactor = redactorFor(context);
  const servers = readTrash(context.stateDir).map(({ name, removedAt, removal }) => {
    const entry = entrySchema.faultsOf(removal.value, []).length === 0 ? (removal.value as InventoryEntry) : {};
    redactor.learnFrom(entry);
    return { name, removedAt, entry };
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
    await forgetSecrets(stateDir, deletedSecrets, entriesIn(purged));
    return { purged: namesOf(purged), deletedSecrets };
  });
}
