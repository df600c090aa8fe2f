import { isDeepStrictEqual } from 'node:util';
import { parseConfig } from '../../plugins/formats/index.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { unlessRefused } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { JsonObject } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import type { InventoryEntry, Settings } from '../core/settings.ts';
import { launchesDiffer, validEntry } from '../inventory/entries.ts';
import { withValuesBack } from '../inventory/secret-store.ts';
import { launcherPath } from '../launcher/launcher.ts';
import { canonical } from '../system/folders.ts';
import { releaseEntry } from './adopt/release.ts';
import { undoInstructions } from './apply/instructions.ts';
import { Declined, type EntryEditor, editEntries, type Outcome, type Task } from './engine/editor.ts';
import type { SyncJob } from './engine/execute.ts';
import type { Change, ChangePart, FileRecord, LedgerStep } from './engine/ledger.ts';
import type { Write } from './engine/open-change.ts';
import { reverseStep } from './engine/reverse.ts';
import { targetAt, textTargetAt } from './engine/selection.ts';
import { partAt, type SyncTarget, type TargetAddress, type TextTarget } from './engine/target.ts';
import { undoTextEdit } from './engine/text-edit.ts';
import { fingerprintOf } from './entries/definitions.ts';
import type { EntryState } from './safeguards/change.ts';
import { type Safeguards, stateOf } from './safeguards/safeguards.ts';
import { checkNotPurged, type TrashItem, trashItemOf } from './undo-trash.ts';

/** One entry on either side of a change. The values hold secrets. */
export interface ChangedEntry {
  address: TargetAddress;
  name: string;
  project: string | null;
  before: EntryState;
  after: EntryState;
}

export interface Reverted extends ChangedEntry {
  trashItem?: TrashItem;
}

/** Whether the entry now starts something that it did not start before. A relay in front of it makes no difference. */
export function changesLaunch({ address, before, after }: ChangedEntry): boolean {
  if (after.value === undefined) return false;
  if (address.kind === 'inventory')
    return launchesDiffer(before.value as InventoryEntry, (after.value ?? {}) as InventoryEntry);
  return !before.entry || !after.entry || fingerprintOf(before.entry, false) !== fingerprintOf(after.entry, false);
}

/** Two edits that are each valid may not be so when only the later one is left. */
function checkStillValid(editor: EntryEditor, { before }: LedgerStep): void {
  const value = editor.value();
  if (editor.target.address.kind !== 'inventory' || value === undefined || isDeepStrictEqual(value, before)) return;
  if (editor.edits.length === 0 || unlessRefused(() => validEntry(editor.name, value as JsonObject))) return;
  throw new Declined('conflict', 'It has been edited since in a way that needs this change, so it stays as it is.');
}

/** An entry may come back for a server that has left the inventory, which is a change of its own. */
function noteIfOrphaned(editor: EntryEditor, inventory: Settings['servers']): void {
  const { kind, name = '' } = editor.entry()?.wrapper ?? {};
  if (kind !== 'inventory' || Object.hasOwn(inventory, name)) return;
  editor.note('The inventory no longer has it, so it cannot start.', { kind: 'restore', name });
}

function undoTask(step: LedgerStep, inventory: Settings['servers']): Task {
  const { name, project, verb, before } = step;
  return {
    name,
    project,
    run(editor) {
      // Releasing copes with arguments that were edited since.
      if (verb === 'adopt') releaseEntry(editor, step);
      else reverseStep(editor, step);
      checkStillValid(editor, step);
      noteIfOrphaned(editor, inventory);
      return verb === 'adopt' ? 'release' : before === undefined ? 'remove' : 'restore';
    },
  };
}

/** Whether nothing is left of a file but what it takes to be one. */
function isBare({ address, client, dialect }: SyncTarget, text: string): boolean {
  if (text.trim() === '') return true;
  if (address.kind !== 'servers' || /#|\/[/*]/.test(text)) return false;
  return isDeepStrictEqual({ ...(parseConfig(dialect.format, text) ?? {}) }, client.skeleton);
}

type TaskFor = (step: LedgerStep) => Task;
type UndoRecord = (record: FileRecord, text: string | undefined) => Outcome;

function undoRecord(
  machine: Machine,
  { address, created, steps: recorded }: FileRecord,
  text: string | undefined,
  taskFor: TaskFor,
): Outcome {
  const steps = recorded.map((step) => ({
    ...step,
    ...withValuesBack(machine, { before: step.before, after: step.after }, step.secrets),
  }));
  const [first] = steps;
  if (address.kind === 'text' && first) {
    const outcome = undoTextEdit(address, text, first);
    return created && outcome.text === '' ? { ...outcome, text: undefined } : outcome;
  }
  const target = targetAt(machine, address);
  const outcome =
    address.kind === 'instructions' && first
      ? undoInstructions(target, text, first)
      : editEntries(target, text, () => steps.toReversed().map(taskFor));
  const isGone = created && outcome.steps.length > 0 && isBare(target, outcome.text ?? '');
  return isGone ? { ...outcome, text: undefined } : outcome;
}

/** A client that is gone fails its own files and no others. */
function targetOf(machine: Machine, records: readonly [FileRecord, ...FileRecord[]]): TextTarget {
  const text = records.find(({ address }) => address.kind === 'text');
  if (text) return textTargetAt(machine, text.address);
  const [{ address }] = records;
  try {
    return targetAt(machine, address);
  } catch (error) {
    return { address, change: () => Promise.reject(error) };
  }
}

/** One job for each file, so that a preview sees a file's records taken back in turn. */
function jobsFor(machine: Machine, { id, files }: ChangePart, undo: UndoRecord): SyncJob<TextTarget>[] {
  const byFile = groupBy(files.toReversed(), ({ address }) =>
    address.kind === 'api' ? address.file : `${partAt(address)} ${canonical(address.file)}`,
  );
  // On Windows, any of the launcher's files.
  const launcher = JSON.stringify(launcherPath(machine).replace(/cjs$/, '')).slice(0, -1);
  return [...byFile.values()].flatMap(([latest, ...earlier]) => {
    if (!latest) return [];
    const records = [latest, ...earlier] as const;
    const steps = records.flatMap((record) => record.steps);
    const claims = records
      .flatMap((record) => record.claims.toReversed())
      .map(({ before, after }) => ({ before: after, after: before }));
    const andThen = (done: Outcome, record: FileRecord): Outcome => {
      const { text, steps, notices } = undo(record, done.text);
      return { text, claims, steps: [...done.steps, ...steps], notices: [...done.notices, ...notices] };
    };
    return {
      target: targetOf(machine, records),
      reverses: { id, files: [...records] },
      needsLauncher: steps.some(({ before = null }) => JSON.stringify(before).includes(launcher)),
      edit: (text) => records.reduce(andThen, { text, claims, steps: [], notices: [] }),
    };
  });
}

/** Takes back a change entry by entry, so that whatever else was written to its files stays. */
export function undoJobs(
  machine: Machine,
  change: Change,
  safeguards: Safeguards,
  see: (entry: Reverted) => void,
): SyncJob<TextTarget>[] {
  const inventory = loadSettingsInForce(machine).settings.servers;
  const taskFor: TaskFor = (step) => {
    const task = safeguards.guardReversal(undoTask(step, inventory));
    const run: Task['run'] = (editor) => {
      checkNotPurged(machine, change, editor, step);
      const [before, trashItem] = [stateOf(editor), trashItemOf(machine, change, editor)];
      const verb = task.run(editor);
      see({
        address: editor.target.address,
        name: step.name,
        project: step.project,
        before,
        after: stateOf(editor),
        trashItem,
      });
      return verb;
    };
    return { ...task, run };
  };
  return jobsFor(machine, change, (record, text) => undoRecord(machine, record, text, taskFor));
}

/** Puts back the very texts that these writes replaced. A file that someone has written since is undone instead. */
export function takeBackJobs(machine: Machine, id: string, writes: readonly Write[]): SyncJob<TextTarget>[] {
  const inventory = loadSettingsInForce(machine).settings.servers;
  return jobsFor(machine, { id, files: writes.map(({ record }) => record) }, (record, text) => {
    const write = writes.find((candidate) => candidate.record === record);
    if (write && write.after === text) return { text: write.before, steps: [], claims: [], notices: [] };
    return undoRecord(machine, record, text, (step) => undoTask(step, inventory));
  });
}
