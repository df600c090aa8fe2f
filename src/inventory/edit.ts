import { withoutBom } from '../../plugins/formats/document.ts';
import { type ConfigDocument, openDocument } from '../../plugins/formats/index.ts';
import { withoutCopiedDefaults } from '../config/copied-defaults.ts';
import { prepareHome } from '../config/load.ts';
import { faultText } from '../config/rules.ts';
import { configFile } from '../config/settings.ts';
import { readAndKeepConfig, readConfigState } from '../config/state.ts';
import { validateConfig } from '../config/validate.ts';
import { UserError } from '../core/errors.ts';
import { type ChangeRequest, changeFile, type FileChange, previewChange } from '../files/change.ts';
import { checkWritable } from '../system/replace.ts';

type Edit = (document: ConfigDocument) => void;

/** An edit may add no fault. In a broken config it must take one away, so that a bad entry can be replaced or removed. */
function checkedChange(home: string, edit: Edit): ChangeRequest {
  const file = configFile(home);
  const faultsIn = ({ text }: ConfigDocument): string[] =>
    validateConfig(withoutCopiedDefaults(home, withoutBom(text))).faults.map(faultText);
  return {
    file,
    format: 'json',
    edit(text) {
      const { problem } = readConfigState(home);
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
export function checkEdit(home: string, edit: Edit): void {
  checkWritable(configFile(home));
  previewChange(checkedChange(home, edit));
}

/** Edits our config, comments kept. `edit` may run more than once. */
export async function editInventory(home: string, edit: Edit): Promise<FileChange> {
  prepareHome(home);
  const change = await changeFile(home, checkedChange(home, edit));
  readAndKeepConfig(home);
  return change;
}
