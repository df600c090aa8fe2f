import { expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { resolveReferences } from '../../src/config/resolve.ts';
import { inventory } from '../../src/operations/inventory/inventory.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { exportConfig } from '../../src/operations/sync/export.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { loadServers } from '../../src/servers/load.ts';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CURSOR, changesOf, inventoryOf, noticesOf, WRITE } from './support.js';

test('a server named __proto__ survives import and apply', async () => {
  const box = sandbox();
  box.write(CURSOR, '{"mcpServers": {"__proto__": {"command": "x"}}}');
  await importServers(box.context, WRITE);
  expect(changesOf(await apply(box.context, WRITE))).toEqual(['update __proto__ cursor']);
});

test("a variable's secret default moves to secrets.json, still applies, and stays out of exports", async () => {
  const box = sandbox();
  const env = { API_TOKEN: '${MINE:-made-up-value}', LEVEL: '${LEVEL:-verbose}' };
  box.write(CLAUDE, { mcpServers: { db: { command: 'x', args: ['${DB:-postgres://u:made-up-pw@h/d}'], env } } });
  await importServers(box.context, WRITE);
  const { db } = inventoryOf(box);
  expect([db.args, db.env]).toEqual([
    ['${env:DB:-${secret:DB_SECRET}}'],
    { API_TOKEN: '${env:MINE:-${secret:DB_API_TOKEN}}', LEVEL: '${env:LEVEL:-verbose}' },
  ]);
  expect(resolveReferences(db.env.API_TOKEN, box.context)).toBe('made-up-value');
  expect(resolveReferences(db.env.API_TOKEN, { ...box.context, env: { MINE: 'set' } })).toBe('set');
  expect((await inventory(box.context)).drift).toEqual([]);

  const exported = (withSecrets) => exportConfig(box.context, { format: 'claude-code', withSecrets });
  expect(JSON.parse(exported(false).text).mcpServers.db).toMatchObject({
    args: ['${DB}'],
    env: { API_TOKEN: '${MINE}' },
  });
  expect(noticesOf(exported(false), 'note').join()).toMatch(/Set MINE/);
  expect(JSON.parse(exported(true).text).mcpServers.db.env).toEqual(env);
});

test.each([true, null])("switching a server on with enabled: %s needs the user's yes", async (enabled) => {
  const box = sandbox({ servers: { theirs: { command: 'x', enabled: false } } });
  const save = (entry, context = box.context) => saveServer(context, { name: 'theirs', entry, existing: 'update' });
  expect((await save({ enabled })).outcome).toBe('needs-consent');
  expect((await save({ why: 'a note' })).outcome).toBe('updated');
  expect((await save({ enabled }, { ...box.context, confirm: async () => 'yes' })).outcome).toBe('updated');
  expect((await save({ enabled: false })).outcome).toBe('updated');
});

test('an entry for our gateway is supervised, and is not wrapped again', async () => {
  const box = sandbox({ servers: { 'my files': { command: 'real' } } });
  box.write(CURSOR, { mcpServers: { files: { url: 'http://127.0.0.1:1/mcp/my%20files?client=cursor' } } });
  const { configured } = (await loadServers(box.context)).servers.find(({ name }) => name === 'files');
  expect(configured).toMatchObject({ supervised: true, command: 'real', wrapper: { name: 'my files' } });
  expect((await adopt(box.context, { names: ['files'] })).files).toEqual([]);
});

const RULED = {
  a: { command: 'x', args: ['1'] },
  b: { command: 'y' },
  web: { type: 'http', url: 'https://a.test/mcp' },
};

test.each([
  [{}, 'a b web', 'a b'],
  [{ allowedMcpServers: [] }, '', ''],
  [{ allowedMcpServers: [{ serverName: 'b' }] }, 'b', 'b'],
  [{ allowedMcpServers: [{ serverCommand: ['x', '1'] }, { serverName: 'b' }, { serverName: 'web' }] }, 'a web', ''],
  [{ allowedMcpServers: [{ serverUrl: 'https://*.test/*' }, { serverName: 'a' }] }, 'a web', 'a'],
  [{ deniedMcpServers: [{ serverCommand: ['y'] }, { serverUrl: 'https://a.test/*' }] }, 'a', 'a'],
])("Claude Code's settings %j leave on %j, and adopt takes %j", async (settings, on, adopted) => {
  const box = sandbox();
  box.write(CLAUDE, { mcpServers: RULED });
  box.write('.claude/settings.json', settings);
  const names = (items) => items.map(({ name }) => name).join(' ');
  expect(names(readClients(box.context).servers.filter(({ enabled }) => enabled))).toBe(on);
  expect(names((await adopt(box.context, {})).files.flatMap(({ entries }) => entries))).toBe(adopted);
});

test('apply says which secret a server still lacks', async () => {
  const box = sandbox({ servers: { a: { command: 'x', env: { K: '${secret:UNSET}' } } } });
  box.write(CURSOR, {});
  expect(noticesOf(await apply(box.context, {}), 'note')).toEqual([expect.stringMatching(/^a cursor.*set UNSET$/)]);
});
