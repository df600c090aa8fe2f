import { isDeepStrictEqual } from 'node:util';
import { entrySchema } from '../../config/schema.ts';
import { readSecrets } from '../../config/secrets.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { Machine } from '../../core/machine.ts';
import { type FoundSecret, SecretFinder } from '../../core/redaction/entries.ts';
import { isSecretName, isSettingName, type Marks } from '../../core/redaction/names.ts';
import { UUID } from '../../core/redaction/randomness.ts';
import { faultText } from '../../core/schema.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { referencedSecrets } from '../../inventory/secrets.ts';
import { separateSecrets } from '../../inventory/separate-secrets.ts';
import { Declined, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import { type Ledger, ownershipOf } from '../engine/ledger.ts';
import { inventoryTarget } from '../engine/target.ts';
import type { ImportCandidate } from './candidates.ts';

type Secrets = Record<string, string>;

/** The id of a project or a tenant is hidden as a secret is, but logs nobody in. */
const isCredential = ({ label, value }: FoundSecret): boolean =>
  isSecretName(label) || !(isSettingName(label) || (label === '' && UUID.test(value)));

/** A remote server that brings no credentials may be logged in to through its client, which a relay would bypass. */
export function mayLogInThroughClient(entry: InventoryEntry, marks: Marks): boolean {
  if (entry.url === undefined || referencedSecrets(entry).length > 0) return false;
  return !new SecretFinder(marks).inDefinition(entry).some(isCredential);
}

/** The candidates with references in place of their literal secrets, and the values to store. */
export function withSecretsMoved(
  candidates: readonly ImportCandidate[],
  stateDir: string,
  fromClients: boolean,
): { candidates: ImportCandidate[]; secrets: Secrets } {
  const secrets: Secrets = {};
  const taken = readSecrets(stateDir);
  const marks = readMarks(stateDir);
  const moved = candidates.map((candidate) => {
    const extracted = separateSecrets(
      stateDir,
      candidate.name,
      { old: candidate.replaces, given: candidate.entry },
      taken,
    );
    for (const record of [secrets, taken]) Object.assign(record, extracted.secrets);
    const names = Object.keys(extracted.secrets);
    const notes =
      names.length > 0 ? [...candidate.notes, `secrets.json gets the value of ${names.join(', ')}.`] : candidate.notes;
    const staysDirect =
      fromClients && candidate.replaces?.url === undefined && mayLogInThroughClient(candidate.entry, marks);
    return { ...candidate, entry: { ...extracted.entry, ...(staysDirect && { supervise: false }) }, notes };
  });
  return { candidates: moved, secrets };
}

function importTask({ name, entry, claims, notes, replaces }: ImportCandidate, ledger: Ledger): Task {
  return {
    name,
    run(editor) {
      if (!isDeepStrictEqual(editor.value(), replaces))
        throw new Declined('unchanged', 'The inventory has this name already.');
      const [fault] = entrySchema.faultsOf(entry, []);
      if (fault) throw new Declined('skipped', `It is incomplete: ${faultText(fault)}.`);
      editor.put(entry);
      editor.claims.push(...claims.map((after) => ({ before: ownershipOf(ledger, after.address.file, name), after })));
      for (const note of notes)
        editor.remarks.push({ kind: 'note', ...(typeof note === 'string' ? { message: note } : note) });
      return replaces ? 'update' : 'add';
    },
  };
}

export function importJob(machine: Machine, candidates: readonly ImportCandidate[], ledger: Ledger): SyncJob {
  const target = inventoryTarget(machine);
  const tasks = candidates.map((candidate) => importTask(candidate, ledger));
  return { target, edit: (text) => editEntries(target, text, () => tasks) };
}
