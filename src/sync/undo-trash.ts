// Undoing a `remove` takes an entry out of the trash, and undoing a `restore` puts it back there.
import { isDeepStrictEqual } from 'node:util';
import { openDocument } from '../../plugins/formats/index.ts';
import type { Machine } from '../core/machine.ts';
import { readTrash, type Trashed, writeTrash } from '../inventory/trash.ts';
import { isTrashedValue, removeEntry } from './edit/removed.ts';
import { Declined, EntryEditor } from './engine/editor.ts';
import { type Change, isSameFile, type LedgerStep } from './engine/ledger.ts';
import type { TargetAddress } from './engine/target.ts';

export type TrashItem = Omit<Trashed, 'removedAt'>;

/** By value, since `restore --as` may have given it another name. */
function holds(machine: Machine, { from, removal }: Trashed, { kind, file }: TargetAddress, value: unknown): boolean {
  const isItsPlace = from ? isSameFile(from.file, file) : kind === 'inventory';
  return isItsPlace && (from ? isTrashedValue(machine, from, value) : isDeepStrictEqual(removal.value, value));
}

/** A purge is for good. */
export function checkNotPurged(machine: Machine, { action }: Change, editor: EntryEditor, step: LedgerStep): void {
  const { address } = editor.target;
  if (action !== 'remove' || step.after !== undefined || address.kind === 'api' || editor.slot()) return;
  if (readTrash(machine.stateDir).some((item) => holds(machine, item, address, step.before))) return;
  throw new Declined('conflict', 'It is no longer in the trash, so it does not come back.');
}

/** What the trash would hold of an entry that a `restore` brought back. */
export function trashItemOf(machine: Machine, { action, files }: Change, editor: EntryEditor): TrashItem | undefined {
  const { target, name, project } = editor;
  const { kind, client, file } = target.address;
  const [slot, entry] = [editor.slot(), editor.entry()];
  if (action !== 'restore' || !slot) return undefined;
  const copy = openDocument(target.dialect.format, editor.document.text);
  if (kind === 'inventory') return { name, removal: copy.remove(slot.path) };
  if (kind !== 'servers' || !entry || client === null) return undefined;
  const claim = files.flatMap(({ claims }) => claims).find(({ after }) => after?.address.file === file)?.after;
  const server = { ...entry, client, file, section: project };
  return { name, ...removeEntry(machine, new EntryEditor(target, copy, { name, project }), server, claim) };
}

interface Moves {
  /** The entries that are in their files again. */
  back: { address: TargetAddress; name: string; value: unknown }[];
  gone: TrashItem[];
}

export function updateTrash(machine: Machine, { back, gone }: Moves): void {
  const { stateDir } = machine;
  if (back.length + gone.length === 0) return;
  const trash = readTrash(stateDir);
  for (const { address, name, value } of back) {
    const alike = trash.filter((item) => holds(machine, item, address, value));
    const item = alike.findLast((candidate) => candidate.name === name) ?? alike.at(-1);
    if (item) trash.splice(trash.indexOf(item), 1);
  }
  const removedAt = new Date().toISOString();
  writeTrash(stateDir, [...trash, ...gone.map((item) => ({ ...item, removedAt }))]);
}
