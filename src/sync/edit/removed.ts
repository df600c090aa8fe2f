// Clients' entries in the trash.
import { isDeepStrictEqual } from 'node:util';
import { withTags } from '../../../plugins/entries/launch.ts';
import { inventoryFields } from '../../../plugins/entries/portable.ts';
import { slotsOf } from '../../../plugins/entries/slots.ts';
import { parseConfig } from '../../../plugins/formats/index.ts';
import { attempt } from '../../core/attempt.ts';
import type { ClientEntry, ConfiguredServer } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import { withValuesBack } from '../../inventory/secret-store.ts';
import type { Trashed, TrashedFrom } from '../../inventory/trash.ts';
import { readConfigText } from '../../system/text-file.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import type { Ownership } from '../engine/ledger.ts';
import { targetAt } from '../engine/selection.ts';
import type { SyncTarget } from '../engine/target.ts';
import { definitionIn } from '../entries/definitions.ts';
import { takeOwnership } from '../entries/ownership.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';

const targetOf = (machine: Machine, { client, file, rule }: TrashedFrom): SyncTarget =>
  targetAt(machine, { kind: 'servers', client, file, rule });

/** Takes the entry out of its file, and returns what the trash needs to put it back. */
export function removeEntry(
  machine: Machine,
  editor: EntryEditor,
  server: ClientEntry & Pick<ConfiguredServer, 'client' | 'file' | 'section'>,
  claim: Ownership | undefined,
): Pick<Trashed, 'removal' | 'from'> {
  const value = editor.value();
  editor.put(undefined);
  const removal = editor.edits.at(-1)?.reversal;
  if (!removal) throw new Declined('refused', 'It is no longer there.');
  const { client, file, section } = server;
  const definition = server.wrapper?.kind === 'inventory' ? {} : inventoryFields(definitionIn(machine, server));
  const { rule } = editor.target.address;
  return { removal, from: { client, file, rule, section, value, definition, ownsTools: claim?.tools } };
}

export const isTrashedValue = (machine: Machine, from: TrashedFrom, value: unknown): boolean =>
  attempt(() => isDeepStrictEqual(value, withValuesBack(machine, from.value, from.secrets))) ?? false;

/** Whether the very entry is in its file again, as after an undo. */
export function isBackInFile(machine: Machine, name: string, from: TrashedFrom): boolean {
  const slots = attempt(() => {
    const { dialect } = targetOf(machine, from);
    const document = parseConfig(dialect.format, readConfigText(from.file) ?? '');
    return slotsOf(dialect, document, { name, project: from.section }).slots;
  });
  return slots?.some(({ value }) => isTrashedValue(machine, from, value)) ?? false;
}

export function restoreJob(
  machine: Machine,
  { name, removal }: Trashed,
  from: TrashedFrom,
  safeguards: Safeguards,
): SyncJob {
  const target = targetOf(machine, from);
  const run: Task['run'] = (editor) => {
    if (editor.slot()) throw new Declined('conflict', 'The client has another server of this name now.');
    const value = withValuesBack(machine, from.value, from.secrets);
    // Reverting keeps the entry's place and comments. An entry of several rows was more than one removal.
    if (isDeepStrictEqual(removal.value, value)) editor.document.revert(removal);
    else editor.put(withTags(target.dialect, value));
    if (from.ownsTools !== undefined) takeOwnership(editor, undefined, from.ownsTools);
    return 'add';
  };
  const task = safeguards.guardReversal({ name, project: from.section, run });
  return { target, edit: (text) => editEntries(target, text, () => [task]) };
}
