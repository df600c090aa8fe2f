import { isDeepStrictEqual } from 'node:util';
import { parseConfig } from '../../plugins/formats/index.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { ownCommand } from '../config/own-command.ts';
import type { Machine } from '../core/machine.ts';
import type { Settings } from '../core/settings.ts';
import { launcherPath } from '../launcher/launcher.ts';
import { releaseEntry } from './adopt/release.ts';
import { undoInstructions } from './apply/instructions.ts';
import { type EntryEditor, editEntries, type Outcome, type Task } from './engine/editor.ts';
import type { SyncJob } from './engine/execute.ts';
import type { Change, FileRecord, LedgerStep } from './engine/ledger.ts';
import { reverseStep } from './engine/reverse.ts';
import { targetAt } from './engine/selection.ts';
import type { SyncTarget } from './engine/target.ts';
import type { Safeguards } from './safeguards/safeguards.ts';

/** Undo leaves the inventory as it is, so an entry may come back for a server that has since been removed. */
function noteIfOrphaned(editor: EntryEditor, inventory: Settings['servers']): void {
  const { kind, name = '' } = editor.entry()?.wrapper ?? {};
  if (kind !== 'inventory' || Object.hasOwn(inventory, name)) return;
  editor.note(`The inventory no longer has it, so it cannot start. ${ownCommand('restore', name)} fixes that.`);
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

function undoFile(
  target: SyncTarget,
  text: string | undefined,
  { created, steps, claims }: FileRecord,
  taskFor: (step: LedgerStep) => Task,
): Outcome {
  const [first] = steps;
  const outcome =
    target.address.kind === 'instructions' && first
      ? undoInstructions(target, text, first)
      : editEntries(target, text, () => steps.toReversed().map(taskFor));
  const isGone = created && outcome.steps.length > 0 && isBare(target, outcome.text ?? '');
  const inverse = claims.toReversed().map(({ before, after }) => ({ before: after, after: before }));
  return { ...outcome, text: isGone ? undefined : outcome.text, claims: inverse };
}

/** Takes back a change entry by entry, so that whatever else was written to its files stays. */
export function undoJobs(machine: Machine, change: Change | undefined, safeguards: Safeguards): SyncJob[] {
  const inventory = loadSettingsInForce(machine).settings.servers;
  const taskFor = (step: LedgerStep): Task => safeguards.guardReversal(undoTask(step, inventory));
  return (change?.files ?? []).toReversed().map((record) => {
    const target = targetAt(machine, record.address);
    // On Windows, any of the launcher's files.
    const launcher = JSON.stringify(launcherPath(machine).replace(/cjs$/, '')).slice(0, -1);
    const needsLauncher = record.steps.some(({ before = null }) => JSON.stringify(before).includes(launcher));
    return { target, needsLauncher, edit: (text) => undoFile(target, text, record, taskFor) };
  });
}
