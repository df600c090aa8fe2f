import { expect, test } from 'vitest';
import { apply } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { editInventory } from '../../src/sync/edit-inventory.ts';
import { dispatch } from '../../tools/server/dispatch.ts';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CURSOR, changesOf, inventoryOf, noticesOf, WRITE } from './support.js';

const TOKEN = 'made-up-value-81734';

function disagreeing() {
  const box = sandbox();
  box.write(CLAUDE, { mcpServers: { db: { command: 'db', args: ['old'], env: { API_TOKEN: TOKEN } } } });
  box.write(CURSOR, { mcpServers: { db: { command: 'db', args: ['new'] } } });
  return { box, run: (request) => importServers(box.context, { ...WRITE, ...request }, 'user') };
}

test('a preview lists the copies without their secrets, and the chosen one goes to both clients', async () => {
  const { box, run } = disagreeing();
  const preview = await run({ write: false });
  expect(preview.disagreements).toMatchObject([
    { copies: [{ choice: 'claude-code' }, { choice: 'cursor', runs: 'db new' }] },
  ]);
  expect(JSON.stringify(preview)).not.toContain(TOKEN);
  await run({ prefer: 'cursor' });
  expect(inventoryOf(box).db).toEqual({ command: 'db', args: ['new'], clients: ['cursor', 'claude-code'] });
  expect((await run()).disagreements).toEqual([]);
  expect(changesOf(await apply(box.context, {}))).toEqual(['update db claude-code', 'update db cursor']);
});

test('an imported name stays until a copy is chosen, keeps its options then, and undo brings it back', async () => {
  const { box, run } = disagreeing();
  await run();
  await editInventory(box.stateDir, (config) => config.set(['servers', 'db', 'tools'], { deny: ['drop'] }));
  const first = inventoryOf(box);
  expect(noticesOf(await run(), 'skipped')).toEqual([expect.stringMatching(/^db cursor: .*--prefer cursor/)]);
  expect((await run({ prefer: 'claude-code' })).files).toEqual([]);
  expect((await run({ names: ['db'], prefer: 'codex' })).ok).toBe(false);
  await run({ prefer: 'cursor' });
  expect(inventoryOf(box).db).toEqual({
    command: 'db',
    args: ['new'],
    clients: ['claude-code', 'cursor'],
    tools: { deny: ['drop'] },
  });
  await undo(box.context, WRITE);
  expect(inventoryOf(box)).toEqual(first);
});

test("two of one client's copies are told apart by scope", async () => {
  const box = sandbox();
  const servers = (word) => ({ mcpServers: { db: { command: word } } });
  box.write(CLAUDE, { ...servers('mine'), projects: { [box.cwd]: servers('here') } });
  const [{ copies }] = (await importServers(box.context, {})).disagreements;
  expect(copies.map(({ choice }) => choice)).toEqual(['claude-code', 'claude-code:local']);
  await importServers(box.context, { ...WRITE, prefer: 'claude-code:local' }, 'user');
  expect(inventoryOf(box).db).toMatchObject({ command: 'here', projects: [box.cwd] });
});

test("the assistant's choice needs the user's yes", async () => {
  const { box, run } = disagreeing();
  await run();
  const input = { action: 'import', prefer: 'cursor', write: true };
  const call = (answer) => dispatch('mcp_apply', input, { ...box.context, confirm: async () => answer });
  expect((await call('unavailable')).content[0].text).toContain('import db --prefer cursor --write');
  expect([(await call('no')).isError, inventoryOf(box).db.args]).toEqual([true, ['old']]);
  await call('yes');
  expect(inventoryOf(box).db.args).toEqual(['new']);
});
