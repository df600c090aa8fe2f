// Whether Gemini CLI trusts a folder. tests/e2e/real-clients holds the real one to the same table.
import { dirname, join } from 'node:path';

const [TRUST, PARENT, DENY] = ['TRUST_FOLDER', 'TRUST_PARENT', 'DO_NOT_TRUST'];
const gate = (enabled) => ({ security: { folderTrust: { enabled } } });

export const TRUST_CASES = [
  ['no record', false, () => ({})],
  ['its own record', true, (cwd) => ({ records: { [cwd]: TRUST } })],
  ['a folder above', true, (cwd) => ({ records: { [dirname(cwd)]: TRUST } })],
  ['a folder whose name starts alike', false, (cwd) => ({ records: { [cwd.slice(0, -1)]: TRUST } })],
  ["a sibling's parent", true, (cwd) => ({ records: { [join(cwd, '../other')]: PARENT } })],
  ['a refusal below a trusted folder', false, (cwd) => ({ records: { [dirname(cwd)]: TRUST, [cwd]: DENY } })],
  ['trust below a refusal', true, (cwd) => ({ records: { [cwd]: TRUST, [dirname(cwd)]: DENY } })],
  ['switched off by the user', true, (cwd) => ({ records: { [cwd]: DENY }, settings: gate(false) })],
  ["switched off by the system's defaults", true, () => ({ defaults: gate(false) })],
  ['switched on again by the system', false, () => ({ settings: gate(false), system: gate(true) })],
  ['granted by a variable', true, (cwd) => ({ records: { [cwd]: DENY }, env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' } })],
  ['refused by a variable', false, () => ({ settings: gate(false), env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } })],
  ['restricted mode', false, (cwd) => ({ records: { [cwd]: TRUST }, env: { GEMINI_RESTRICTED_MODE: 'true' } })],
];
