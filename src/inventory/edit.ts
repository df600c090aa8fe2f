import { type ConfigDocument, openDocument } from '../../plugins/formats/index.ts';
import { withoutCopiedDefaults } from '../config/copied-defaults.ts';
import { prepareStateDir } from '../config/load.ts';
import { configFile } from '../config/settings.ts';
import { readAndKeepConfig, readConfigState } from '../config/state.ts';
import { validateConfig } from '../config/validate.ts';
import { UserError } from '../core/errors.ts';
import { faultText } from '../core/schema.ts';
import { withoutBom } from '../core/text.ts';
import { changeFile, type FileChange, type FileChangeRequest, previewChange } from '../files/change.ts';
import { checkWritable } from '../system/replace.ts';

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

/** Edits our config, comments kept. `edit` may run more than once. */
export async function editInventory(stateDir: string, edit: Edit): Promise<FileChange> {
  prepareStateDir(stateDir);
  const change = await changeFile(stateDir, checkedChange(stateDir, edit));
  readAndKeepConfig(stateDir);
  return change;
}
