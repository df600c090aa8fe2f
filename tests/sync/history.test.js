import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { removeSecret } from '../../src/operations/inventory/secrets.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { changeWholeFile } from '../../src/operations/sync/one-change.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { undoText } from '../../src/views/sync.ts';
import { dispatch } from '../../tools/server/dispatch.ts';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, dataOf, edit, inventoryOf, noticesOf, textOf, WRITE } from './support.js';

const CONFIG = '.mcp-manager/mcp-manager.config.json';

const save = (box, entry, name = 'db') =>
  saveServer({ ...box.context, confirm: async () => 'yes' }, { name, entry, existing: 'update' }, 'user');
const back = (box, request) => undo(box.context, { ...WRITE, ...request });
const said = (plan) => undoText(plan, { write: '', undo: '' });

async function applied() {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: {} });
  await save(box, { command: 'db', args: ['one'], clients: ['cursor'] });
  await apply(box.context, WRITE);
  return box;
}

test('undo after an update takes back the update to the byte, and not the apply before it', async () => {
  const box = await applied();
  edit(box, CONFIG, '"one"', '"one" /* why */');
  const before = [textOf(box, CONFIG), textOf(box, CURSOR)];
  await save(box, { args: ['two'] });
  expect(said(await back(box))).toMatch(/^Undoing the edit of .*\bdb\b.*The next undo takes back the apply/s);
  expect([textOf(box, CONFIG), textOf(box, CURSOR)]).toEqual(before);
  await back(box);
  await back(box);
  expect([dataOf(box, CURSOR).mcpServers, inventoryOf(box)?.db]).toEqual([{}, undefined]);
});

test("a conflict leaves the user's later edit, and the next undo goes further back", async () => {
  const box = await applied();
  await save(box, { args: ['two'] });
  edit(box, CONFIG, '"two"', '"three"');
  expect(said(await back(box))).toMatch(/Conflict db.*has left the history/s);
  expect(inventoryOf(box).db.args).toEqual(['three']);
  expect((await back(box)).undoes.action).toBe('apply');
});

test('an undo that would leave an entry without its command is a conflict', async () => {
  const box = sandbox({ servers: { db: { pin: 'off' } } });
  await save(box, { command: 'db' });
  edit(box, CONFIG, '"command"', '"args": ["mine"], "command"');
  expect(noticesOf(await back(box), 'conflict')).toHaveLength(1);
  expect(inventoryOf(box).db.command).toBe('db');
});

test.each([
  ['does not parse', (box) => edit(box, CURSOR, /^/, '%'), (box) => edit(box, CURSOR, '%', '')],
  ['is read-only', ...[0o444, 0o644].map((mode) => (box) => chmodSync(join(box.userHome, CURSOR), mode))],
])('a step whose file %s waits for it, and blocks no earlier one', async (_case, spoil, mend) => {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { own: { command: 'own' } } });
  const original = textOf(box, CURSOR);
  await save(box, { command: 'db' });
  await adopt(box.context, WRITE);
  spoil(box);
  expect(await back(box)).toMatchObject({ ok: false, outcome: 'stalled' });
  expect(said(await back(box))).toMatch(/the adopt of .* still waits/);
  expect(inventoryOf(box)?.db).toBeUndefined();
  mend(box);
  expect((await back(box)).undoes.action).toBe('adopt');
  expect([textOf(box, CURSOR), (await back(box)).undoes]).toEqual([original, null]);
});

test('skip keeps the last change, and opens the way to the one before', async () => {
  const box = await applied();
  await save(box, { args: ['two'] });
  await back(box, { skip: true });
  expect([(await back(box)).undoes.action, inventoryOf(box).db.args]).toEqual(['apply', ['two']]);
});

test('a deleted secret leaves the history of the inventory and of whole files', async () => {
  const value = 'made-up-value-55120';
  const box = sandbox({ servers: { db: { command: 'db', env: { API_TOKEN: value } } } });
  const file = box.write('note.txt', `token ${value},,`);
  await changeWholeFile(box.context, { file, client: null, edit: (text) => text.replace(',,', '') }, WRITE);
  await save(box, { why: 'moves its secret' });
  await removeSecret(box.context, 'DB_API_TOKEN');
  expect(readFileSync(join(box.stateDir, 'backups', 'changes.json'), 'utf8')).not.toContain('55120');
  expect([...noticesOf(await back(box), 'conflict'), ...noticesOf(await back(box), 'conflict')]).toHaveLength(2);
});

test.each([
  [{ args: ['two'] }, true],
  [{ enabled: false }, true],
  [{ tools: { deny: ['drop'] } }, true],
  [{ clients: [] }, true],
  [{ why: 'harmless' }, false],
])("the assistant's undo of %j needs the user's yes: %s", async (entry, needsYes) => {
  const box = await applied();
  const before = inventoryOf(box);
  await save(box, entry);
  const changed = inventoryOf(box);
  const call = (answer) =>
    dispatch('mcp_apply', { action: 'undo', write: true }, { ...box.context, confirm: async () => answer });
  await call('unavailable');
  expect(inventoryOf(box)).toEqual(needsYes ? changed : before);
  if (needsYes) await call('yes');
  expect(inventoryOf(box)).toEqual(before);
});
