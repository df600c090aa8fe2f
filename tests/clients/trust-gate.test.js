// @module-tag linux
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { inventory } from '../../src/operations/inventory/inventory.ts';
import { status } from '../../src/operations/supervision/status.ts';
import { loadServers } from '../../src/servers/load.ts';
import { reasonNotToStart } from '../../src/servers/select.ts';
import { inventoryText } from '../../src/views/inventory.ts';
import { statusText } from '../../src/views/status.ts';
import { sandbox } from '../support/sandbox.js';
import { TRUST_CASES } from './trust-cases.js';

const own = { mcpServers: { own: { command: 'own' } } };
const tabulate = (_heads, rows) => rows.map((cells) => cells.join(' ')).join('\n');

test.each(TRUST_CASES)("Gemini CLI's trust in a folder: %s", (_title, isTrusted, setUp) => {
  const box = sandbox();
  const { records = {}, settings, system, defaults, env } = setUp(box.cwd);
  box.write('.gemini/trustedFolders.json', records);
  box.write('.gemini/settings.json', { ...own, ...settings });
  if (system) box.write('etc/gemini-cli/settings.json', system);
  if (defaults) box.write('etc/gemini-cli/system-defaults.json', defaults);
  const [server] = readClients({ ...box.context, env: { ...box.env, ...env }, systemRoot: box.userHome }).servers;
  expect(server.distrust === null).toBe(isTrusted);
});

test('inventory and status say why it starts no server here, and the entry may still be tried', async () => {
  const { context, write, cwd, userHome } = sandbox();
  write('.gemini/settings.json', own);
  write('project/.gemini/settings.json', { security: { folderTrust: { enabled: false } } });
  const file = join(userHome, '.gemini/trustedFolders.json');
  const reason = `Gemini CLI starts no server in ${cwd}, because ${file} does not trust it.`;
  const listed = await inventory(context, {});
  expect(listed.servers).toMatchObject([{ enabled: true, disabledHere: file }]);
  expect(inventoryText(listed, tabulate)).toContain(`disabled here\n\n${reason}`);
  const text = statusText(await status(context), { tabulate });
  expect(text).toContain('(untrusted folder)');
  expect(text).toContain(reason);
  expect((await loadServers(context)).servers.map(reasonNotToStart)).toEqual([undefined]);
  for (const other of [{ caller: { client: 'gemini' } }, { caller: { isPage: true }, cwd: userHome }])
    expect(readClients({ ...context, ...other }).servers).toMatchObject([{ distrust: null }]);
});

test("a refusal inside a trusted repository takes back its entries' approval", () => {
  const box = sandbox();
  const cwd = join(box.cwd, 'vendor');
  box.write('project/.git/HEAD', '');
  box.write('project/vendor/.gemini/settings.json', own);
  const isApproved = (records) => {
    box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER', ...records });
    return readClients({ ...box.context, cwd }).servers[0].approved;
  };
  expect([isApproved({}), isApproved({ [cwd]: 'DO_NOT_TRUST' })]).toEqual([true, false]);
});
