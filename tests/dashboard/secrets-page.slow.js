// @module-tag posix
import { expect } from 'vitest';
import { connect, KEYED_SERVER, NEW_KEY, OLD_KEY, storedSecrets, who } from '../inventory/keyed-server.js';
import { CURSOR, dataOf } from '../sync/support.js';
import { browserTest, click, follow, openPage, panel, shows, topDialog } from './browser.js';
import { served } from './support.js';

browserTest('an export is imported with its key, which is then rotated under a live connection', async () => {
  const box = await served();
  box.write('server.cjs', KEYED_SERVER);
  box.write(CURSOR, { mcpServers: {} });
  const db = { command: process.execPath, args: ['${userHome}/server.cjs'], env: { API_KEY: '${secret:DB_KEY}' } };
  const document = { format: 'mcp-manager', version: 1, servers: { db: { ...db, tools: { deny: ['drop'] } } } };
  const page = await openPage(box.link);
  const dialog = topDialog(page);
  await follow(page, 'Inventory');
  await click(page, 'Paste to import');
  await dialog.getByLabel('Config').fill(JSON.stringify(document));
  await click(dialog, 'Preview');
  await click(page, 'Import');
  await click(dialog, 'Yes, go ahead');
  await dialog.getByLabel('DB_KEY').fill(OLD_KEY);
  await click(dialog, 'Save secrets');
  await shows(dialog, 'Every secret has its value');
  await click(dialog, 'Done');

  await box.cli(['apply', '--write']);
  const client = await connect(box, 'db');
  expect((await who(client)).key).toBe(OLD_KEY);
  await panel(page, 'Secrets').getByRole('button', { name: 'Set' }).click();
  await dialog.getByLabel('Value').fill(NEW_KEY);
  await click(dialog, 'Save');
  await shows(dialog, 'Restarted');
  await click(dialog, 'Done');
  expect([(await who(client)).key, storedSecrets(box)]).toEqual([NEW_KEY, { DB_KEY: NEW_KEY }]);

  await click(page, 'Export');
  await dialog.getByLabel('Format').selectOption('mcp-manager');
  await shows(dialog, 'Its import asks for DB_KEY');
  expect(JSON.parse(await dialog.getByLabel('Exported config').innerText())).toEqual(document);
});

browserTest("a key in a client's own entry is replaced", async () => {
  const box = await served();
  box.write(CURSOR, { mcpServers: { db: { command: 'x', env: { API_KEY: OLD_KEY } } } });
  const page = await openPage(box.link);
  const dialog = topDialog(page);
  await follow(page, 'Inventory');
  await shows(panel(page, 'Secrets'), 'db in cursor');
  await panel(page, 'Secrets').getByRole('button', { name: 'Set' }).click();
  await dialog.getByLabel('Value').fill(NEW_KEY);
  await click(dialog, 'Save');
  await shows(dialog, 'Replaced API_KEY');
  expect(dataOf(box, CURSOR).mcpServers.db.env).toEqual({ API_KEY: NEW_KEY });
});
