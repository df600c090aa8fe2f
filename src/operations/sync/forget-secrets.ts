import { isDeepStrictEqual } from 'node:util';
import type { Reversal } from '../../../plugins/formats/index.ts';
import type { KeychainHost } from '../../config/keychain.ts';
import { entrySchema } from '../../config/schema.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import { readConfigState } from '../../config/state.ts';
import type { DefinitionFields } from '../../core/definition.ts';
import { UserError } from '../../core/errors.ts';
import { isObject, stringAt } from '../../core/json.ts';
import { SecretFinder } from '../../core/redaction/entries.ts';
import { Eraser } from '../../core/redaction/eraser.ts';
import { presentValue, putSecret, readSecretValues } from '../../inventory/secret-store.ts';
import { withSecretsFilled } from '../../inventory/secrets.ts';
import { readTrash, trashedEntry, writeTrash } from '../../inventory/trash.ts';
import { type LedgerStep, openLedger, writeLedger } from '../../sync/engine/ledger.ts';
import type { TargetAddress } from '../../sync/engine/target.ts';
import { eraseFromBackups } from '../../system/erase-backups.ts';
import { withOwnLock } from '../../system/locks.ts';

/** An entry may have been removed for a fault in it, so each field counts that is sound in itself. */
export function definitionsIn(entries: readonly unknown[]): DefinitionFields[] {
  const isSound = ([field, value]: [string, unknown]): boolean =>
    entrySchema.faultsOf({ [field]: value }, []).length === 0;
  return entries.filter(isObject).map((entry) => Object.fromEntries(Object.entries(entry).filter(isSound)));
}

/** Without its edits, a step is still undone, though not to the very bytes. */
export function erasedStep(step: LedgerStep, eraser: Eraser): LedgerStep {
  const hasTrace = ({ source = '', hunks }: Reversal): boolean => {
    const texts = hunks.flatMap(({ before, removed, inserted, after }) => [before, removed, inserted, after]);
    return [source, ...texts].some((text) => eraser.hasTraceIn(text));
  };
  const values = { before: step.before, after: step.after };
  const masked = eraser.data(values);
  const keepsEdits = isDeepStrictEqual(masked, values) && !step.edits.some(({ reversal }) => hasTrace(reversal));
  return { ...step, ...masked, edits: keepsEdits ? step.edits : [] };
}

export function reviseSteps(stateDir: string, revised: (step: LedgerStep, address: TargetAddress) => LedgerStep): void {
  const { ledger } = openLedger(stateDir);
  const adoptions = ledger.adoptions.map(({ address, step }) => ({ address, step: revised(step, address) }));
  const history = ledger.history.map((change) => ({
    ...change,
    files: change.files.map((file) => ({ ...file, steps: file.steps.map((step) => revised(step, file.address)) })),
  }));
  writeLedger(stateDir, { ...ledger, adoptions, history }, ledger);
}

/** A removed entry keeps a little of the text around it. */
export function eraseFromTrash(stateDir: string, eraser: Eraser): void {
  const erased = (text: string): string => (eraser.hasTraceIn(text) ? '' : text);
  const trash = readTrash(stateDir).map(({ removal, ...item }) => {
    const hunks = removal.hunks.map((hunk) => ({ ...hunk, before: erased(hunk.before), after: erased(hunk.after) }));
    return { ...item, removal: { ...removal, hunks } };
  });
  if (trash.length > 0) writeTrash(stateDir, trash);
}

/**
 * Deletes stored secrets with every copy that we made of them, and of the secrets typed into `purged` entries, which
 * must have left the trash. A value that another secret or entry still holds is in use, and its copies stay.
 */
export function forgetSecrets(
  host: KeychainHost,
  names: readonly string[],
  purged: readonly unknown[] = [],
): Promise<void> {
  const { stateDir } = host;
  return withOwnLock(stateDir, async () => {
    for (const name of names) await presentValue(host, name);
    const stored = readSecretValues(host);
    const finder = new SecretFinder(readMarks(stateDir));
    const literalsIn = (definitions: DefinitionFields[]): string[] =>
      definitions.flatMap((definition) => finder.inDefinition(definition)).map(({ value }) => value);
    const gone = definitionsIn(purged);
    const kept = [
      ...Object.values(readConfigState(stateDir).config.servers ?? {}),
      ...definitionsIn(readTrash(stateDir).map(trashedEntry)),
    ];
    const values = new Set([...names.flatMap((name) => stringAt(stored, name) ?? []), ...literalsIn(gone)]);
    for (const [name, value] of Object.entries(stored)) if (!names.includes(name)) values.delete(value);
    for (const value of literalsIn(kept)) values.delete(value);

    // A short value is known only by its label, which the entries that used it supply.
    const filled = withSecretsFilled([...gone, ...kept], stored);
    const findings = filled.flatMap((definition) => finder.inDefinition(definition));
    if (values.size > 0) {
      const eraser = new Eraser(values, findings);
      reviseSteps(stateDir, (step) => erasedStep(step, eraser));
      eraseFromTrash(stateDir, eraser);
      eraseFromBackups(stateDir, eraser);
    }
    // Last, so that a run that is cut short can be repeated.
    for (const name of names) {
      const left = await putSecret(host, name, undefined);
      if (left) throw new UserError(left);
    }
  });
}
