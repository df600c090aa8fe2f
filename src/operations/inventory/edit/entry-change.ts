import { isDeepStrictEqual } from 'node:util';
import { type ConfigDocument, openDocument } from '../../../../plugins/formats/index.ts';
import { redactorFor } from '../../../config/secrets-redactor.ts';
import { configFile } from '../../../config/settings.ts';
import { parseDefinition } from '../../../core/definition.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { InventoryEntry } from '../../../core/settings.ts';
import { redactedDiff } from '../../../files/diff.ts';
import { validEntry } from '../../../inventory/entries.ts';
import { readSecretValues } from '../../../inventory/secret-store.ts';
import { separateSecrets } from '../../../inventory/separate-secrets.ts';
import type { Context } from '../../../servers/context.ts';
import { checkEdit, editInventory } from '../../../sync/edit-inventory.ts';
import type { Notice, PlannedFile } from '../../../sync/engine/plan.ts';
import { readConfigText } from '../../../system/text-file.ts';
import { replacementFiles, saveSecrets } from '../../sync/replace-secret.ts';

/** What becomes of one entry of the inventory. Undefined stands for no entry. */
export interface InventoryChange {
  name: string;
  old: InventoryEntry | undefined;
  entry: InventoryEntry | undefined;
  /** The literal secrets that were taken out of it, by name. One may replace a stored value. */
  secrets: Record<string, string>;
}

/** Checks the new entry, and takes its literal secrets out. */
export function inventoryChange(
  context: Context,
  name: string,
  old: JsonObject | undefined,
  wanted: JsonObject | undefined,
): InventoryChange {
  if (!wanted) return { name, old, entry: undefined, secrets: {} };
  const given = validEntry(name, wanted, !parseDefinition(old));
  return { name, old, ...separateSecrets(context.stateDir, name, { old, given }, readSecretValues(context)) };
}

/** Previews the changes or, with `write`, makes them in one edit. The list is empty where nothing differs. */
export async function changeInventory(
  context: Context,
  changes: readonly InventoryChange[],
  write: boolean,
  say: (notice: Notice) => void = () => {},
): Promise<PlannedFile[]> {
  const { stateDir } = context;
  const replaced = changes.flatMap(({ name, secrets }) => replacementFiles(stateDir, name, secrets));
  const secrets = Object.fromEntries(changes.flatMap((change) => Object.entries(change.secrets)));
  // Secrets go first, so that no entry ever names one that is not there.
  const saved = async (): Promise<PlannedFile[]> => {
    const { files, notices } = await saveSecrets(context, write ? secrets : {});
    notices.forEach(say);
    return [...replaced, ...files];
  };
  const differing = changes.filter(({ old, entry }) => !isDeepStrictEqual(old, entry));
  if (differing.length === 0) return saved();
  const edit = (config: ConfigDocument): void => {
    for (const { name, entry } of differing) config.set(['servers', name], entry);
  };
  checkEdit(stateDir, edit);
  const file = configFile(stateDir);
  const before = readConfigText(file);
  const after = openDocument('json', before ?? '');
  edit(after);
  const redactor = redactorFor(
    context,
    differing.flatMap(({ old, entry }) => [old ?? {}, entry ?? {}]),
  );
  const diff = redactedDiff(file, before, after.text, redactor);
  const ofSecrets = await saved();
  const backup = write ? (await editInventory(stateDir, edit)).backup : null;
  const entries = differing.map(({ name, old, entry }): PlannedFile['entries'][number] => ({
    name,
    project: null,
    verb: old ? (entry ? 'update' : 'remove') : 'add',
  }));
  return [{ file, client: null, entries, diff, backup }, ...ofSecrets];
}
