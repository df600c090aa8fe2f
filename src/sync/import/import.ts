import { faultText } from '../../config/rules.ts';
import { entryRule } from '../../config/schema.ts';
import { readSecrets } from '../../config/secrets.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { Machine } from '../../core/machine.ts';
import { type Finding, SecretFinder } from '../../core/redaction/entries.ts';
import { isSecretName, isSettingName, type Marks } from '../../core/redaction/names.ts';
import { UUID } from '../../core/redaction/randomness.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { extractSecrets, referencedSecrets } from '../../inventory/secrets.ts';
import { Declined, editEntries, type Task } from '../engine/editor.ts';
import type { Job } from '../engine/execute.ts';
import { claimOn, type Ledger } from '../engine/ledger.ts';
import { inventoryTarget } from '../engine/target.ts';
import type { Offer } from './candidates.ts';

type Secrets = Record<string, string>;

/** The id of a project or a tenant is hidden as a secret is, but logs nobody in. */
const isCredential = ({ label, value }: Finding): boolean =>
  isSecretName(label) || !(isSettingName(label) || (label === '' && UUID.test(value)));

/** A remote server that brings no credentials may be logged in to through its client, which a relay would bypass. */
function mayLogInThroughClient(entry: InventoryEntry, marks: Marks): boolean {
  if (entry.url === undefined || referencedSecrets(entry).length > 0) return false;
  return !new SecretFinder(marks).inDefinition(entry).some(isCredential);
}

/** The offers with references in place of their literal secrets, and the values that are not stored yet. */
export function withSecretsMoved(
  offers: readonly Offer[],
  home: string,
  fromClients: boolean,
): { offers: Offer[]; secrets: Secrets } {
  const secrets: Secrets = {};
  const taken = readSecrets(home);
  const marks = readMarks(home);
  const moved = offers.map((offer) => {
    const extracted = extractSecrets(offer.name, offer.entry, taken, marks);
    for (const record of [secrets, taken]) Object.assign(record, extracted.secrets);
    const names = Object.keys(extracted.secrets);
    const notes =
      names.length > 0 ? [...offer.notes, `secrets.json gets the value of ${names.join(', ')}.`] : offer.notes;
    const staysDirect = fromClients && mayLogInThroughClient(offer.entry, marks);
    return { ...offer, entry: { ...extracted.entry, ...(staysDirect && { supervise: false }) }, notes };
  });
  return { offers: moved, secrets };
}

function importTask({ name, entry, claims, notes }: Offer, ledger: Ledger): Task {
  return {
    name,
    run(editor) {
      if (editor.slot()) throw new Declined('unchanged', 'The inventory has this name already.');
      const [fault] = entryRule.faultsOf(entry, []);
      if (fault) throw new Declined('skipped', `It is incomplete: ${faultText(fault)}.`);
      editor.put(entry);
      editor.claims.push(...claims.map((after) => ({ before: claimOn(ledger, after.address.file, name), after })));
      for (const note of notes) editor.note(note);
      return 'add';
    },
  };
}

export function importJob(machine: Machine, offers: readonly Offer[], ledger: Ledger): Job {
  const target = inventoryTarget(machine);
  const tasks = offers.map((offer) => importTask(offer, ledger));
  return { target, edit: (text) => editEntries(target, text, () => tasks) };
}
