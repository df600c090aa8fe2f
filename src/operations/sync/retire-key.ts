// What becomes of a replaced key in the undo history, the trash and the backups.
import { isDeepStrictEqual } from 'node:util';
import type { KeychainHost } from '../../config/keychain.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import { readConfigState } from '../../config/state.ts';
import { mapStrings } from '../../core/json.ts';
import { SecretFinder } from '../../core/redaction/entries.ts';
import { Eraser } from '../../core/redaction/eraser.ts';
import { looksLikeKey, type OldKey, type SecretSwap, secretSwap } from '../../inventory/secret-slots.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { secretReference, withSecretsFilled } from '../../inventory/secrets.ts';
import { readTrash, type Trashed, trashedEntry, writeTrash } from '../../inventory/trash.ts';
import { type LedgerStep, readLedger } from '../../sync/engine/ledger.ts';
import type { TargetAddress } from '../../sync/engine/target.ts';
import { eraseFromBackups } from '../../system/erase-backups.ts';
import { erasedStep, eraseFromTrash, reviseSteps } from './forget-secrets.ts';

/** Stands for the new value while the old one is masked, since it may contain that. No key holds a NUL. */
export const STAND_IN = '\0';

export interface Successor {
  value: string;
  /** It is not to be written to a file, so the records get its name. */
  inKeychain: boolean;
  /** The clients' entries that go on using the old value. */
  keptBy: readonly { name: string; file: string }[];
}

const changes = (swap: SecretSwap, data: unknown): boolean => !isDeepStrictEqual(swap(data), data);

/** Without its text, an entry still comes back, though not with its comments. */
function swappedInTrash(item: Trashed, swap: SecretSwap, secrets: string[]): Trashed {
  const { removal, from } = item;
  if (!changes(swap, [removal.value, from?.value, from?.definition])) return item;
  // A hunk that fits nowhere has the entry put back by its value.
  const hunks = removal.hunks
    .slice(0, 1)
    .map((hunk) => ({ ...hunk, before: '', removed: '', inserted: '\0', after: '' }));
  const own = from && withNames({ ...from, ...swap({ value: from.value, definition: from.definition }) }, secrets);
  return { ...item, removal: { ...removal, value: swap(removal.value), source: undefined, hunks }, from: own };
}

const withNames = <T extends { secrets?: string[] }>(record: T, names: string[]): T =>
  names.length > 0 ? { ...record, secrets: [...(record.secrets ?? []), ...names] } : record;

/** Something that has the old value as its own, and would lose it if that were erased. */
function otherHolder(host: KeychainHost, key: OldKey, { inKeychain, keptBy }: Successor): string | undefined {
  const { stateDir } = host;
  const holds = (data: unknown): boolean => changes(secretSwap(key, STAND_IN), data);
  const isOthers = (name: string): boolean => !key.users.some(([user]) => user === name);
  const old = key.values[key.name];
  const [twin] =
    Object.entries(readSecretValues(host)).find(
      ([name, value]) => value === old && !(inKeychain && name === key.name),
    ) ?? [];
  if (twin !== undefined) return `The secret ${twin}`;
  if (keptBy[0]) return `"${keptBy[0].name}" in ${keptBy[0].file}`;
  const [typed] =
    Object.entries(readConfigState(stateDir).config.servers ?? {}).find(([, entry]) => holds(entry)) ?? [];
  if (typed !== undefined) return `The inventory's entry "${typed}"`;
  const trashed = readTrash(stateDir).find((item) => isOthers(item.name) && holds(trashedEntry(item)));
  if (trashed) return `"${trashed.name}" in the trash`;
  const step = readLedger(stateDir)
    .ledger.history.flatMap(({ files }) =>
      files.flatMap(({ address, steps }) => (address.kind === 'text' ? [] : steps)),
    )
    .find(({ name, before, after }) => isOthers(name) && holds([before, after]));
  return step && `The undo history of "${step.name}"`;
}

/**
 * Gives the new value to what `undo` and `restore` would bring back of the key's users, and erases the old one from all
 * our records. Where something else still has it, only the first is done, and the result names that.
 */
export function retireKey(host: KeychainHost, key: OldKey, successor: Successor): string | undefined {
  const { stateDir } = host;
  const { value, inKeychain, keptBy } = successor;
  const holder = otherHolder(host, key, successor);
  const finder = new SecretFinder(readMarks(stateDir));
  const findings = key.users.flatMap(([, entry]) => finder.inDefinition(withSecretsFilled(entry, key.values)));
  const eraser = holder ? undefined : new Eraser(new Set([key.values[key.name] ?? '']), findings, looksLikeKey);
  const [written, names] = inKeychain ? [secretReference(key.name), [key.name]] : [value, []];
  const follows = (name: string, file: string | undefined): boolean =>
    !holder ||
    (key.users.some(([user]) => user === name) && !keptBy.some((entry) => entry.name === name && entry.file === file));

  const swap = secretSwap(key, written);
  const trash = readTrash(stateDir).map((item) =>
    follows(item.name, item.from?.file) ? swappedInTrash(item, swap, names) : item,
  );
  if (trash.length > 0) writeTrash(stateDir, trash);
  const mark = secretSwap(key, STAND_IN);
  reviseSteps(stateDir, (step: LedgerStep, { kind, file }: TargetAddress) => {
    const values = { before: step.before, after: step.after };
    if (!follows(step.name, file) || !changes(mark, values)) return eraser ? erasedStep(step, eraser) : step;
    const marked = eraser ? eraser.data(mark(values)) : mark(values);
    const swapped = mapStrings(marked, (text) => text.replaceAll(STAND_IN, () => written));
    return withNames({ ...step, ...swapped, edits: [] }, kind === 'inventory' ? [] : names);
  });
  if (eraser) {
    eraseFromTrash(stateDir, eraser);
    eraseFromBackups(stateDir, eraser);
  }
  return holder;
}
