import { isDeepStrictEqual } from 'node:util';
import { type ConfigDocument, openDocument } from '../../plugins/formats/index.ts';
import { withoutCopiedDefaults } from '../config/copied-defaults.ts';
import { prepareStateDir } from '../config/load.ts';
import { configFile } from '../config/settings.ts';
import { readAndKeepConfig, readConfigState } from '../config/state.ts';
import { validateConfig } from '../config/validate.ts';
import { UserError } from '../core/errors.ts';
import { isObject, valueAt } from '../core/json.ts';
import { faultText } from '../core/schema.ts';
import { withoutBom } from '../core/text.ts';
import { type FileChange, type FileChangeRequest, previewChange } from '../files/change.ts';
import { withOwnLock } from '../system/locks.ts';
import { checkWritable } from '../system/replace.ts';
import { hashAt, type Outcome } from './engine/editor.ts';
import { HistoryWriter } from './engine/history-writer.ts';
import { type LedgerStep, openLedger } from './engine/ledger.ts';
import { inventoryTarget } from './engine/target.ts';
import { hunksBetween } from './engine/text-edit.ts';

type Edit = (document: ConfigDocument) => void;

/** An edit may add no fault. In a broken config it must take one away, so that a bad entry can be replaced or removed. */
function checkedChange(stateDir: string, edit: Edit): FileChangeRequest {
  const file = configFile(stateDir);
  const faultsIn = ({ text }: ConfigDocument): string[] =>
    validateConfig(withoutCopiedDefaults(stateDir, withoutBom(text))).faults.map(faultText);
  return {
    file,
    format: 'json',
    edit(text) {
      const { problem } = readConfigState(stateDir);
      const document = openDocument('json', text ?? '');
      const before = faultsIn(document);
      edit(document);
      const after = faultsIn(document);
      if (problem !== undefined && after.length >= before.length) throw new UserError(problem);
      const added = after.find((fault) => !before.includes(fault));
      if (added) throw new UserError(`${file} would not be valid: ${added}.`);
      return document.text;
    },
  };
}

/** Throws where `editInventory` would refuse the edit. */
export function checkEdit(stateDir: string, edit: Edit): void {
  checkWritable(configFile(stateDir));
  previewChange(checkedChange(stateDir, edit));
}

/** A step for each server that differs between two texts of the config. */
function stepsBetween(oldText: string, newText: string): LedgerStep[] {
  const [old, current] = [openDocument('json', oldText), openDocument('json', newText)];
  const lists = [old, current].map(({ value }) => valueAt(value, 'servers'));
  const hunks = hunksBetween(withoutBom(oldText), withoutBom(newText));
  return [...new Set(lists.filter(isObject).flatMap(Object.keys))].flatMap((name) => {
    const [before, after] = lists.map((servers) => valueAt(servers, name));
    if (isDeepStrictEqual(before, after)) return [];
    const path = ['servers', name];
    const depth = [lists[0], before].filter((value) => value !== undefined).length;
    const reversal = { path, depth, value: before, source: old.verbatim(path)?.source, hunks };
    const verb = before === undefined ? 'add' : after === undefined ? 'remove' : 'update';
    return { name, project: null, verb, before, after, path, edits: [{ reversal, left: hashAt(current, path) }] };
  });
}

/** Edits our config, comments kept, and enters that in the history. `edit` may run more than once. */
export async function editInventory(stateDir: string, edit: Edit): Promise<FileChange> {
  prepareStateDir(stateDir);
  const checked = checkedChange(stateDir, edit);
  const outcomeOf = (before: string | undefined): Outcome => {
    const text = checked.edit(before);
    return { text, steps: stepsBetween(before ?? '', text ?? ''), claims: [], notices: [] };
  };
  return withOwnLock(stateDir, async () => {
    const writer = new HistoryWriter(stateDir, 'edit', true, openLedger(stateDir).ledger);
    const change = await writer.change({ target: inventoryTarget({ stateDir }), edit: outcomeOf });
    readAndKeepConfig(stateDir);
    return change;
  });
}
