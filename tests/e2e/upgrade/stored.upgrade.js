import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { textOf } from '../../support/peer.js';
import { CLIENT_FILES, CONFIG, KEYS, releasedUser } from './released-user.js';

const ENTITY = { name: 'kept', entityType: 'note', observations: [] };

test('the config keeps its servers, comments and choices, and loses only the old defaults', async () => {
  const user = await releasedUser();
  const before = parse(user.read(CONFIG));
  await user.upgrade();
  const after = parse(user.read(CONFIG));
  expect(after.servers).toEqual(before.servers);
  expect([after.dashboardPort, after.restart.maxFailures]).toEqual([user.port, 5]);
  expect([before.health.checkAfterMs, after.health?.checkAfterMs]).toEqual([4000, undefined]);
  expect(user.read(CONFIG)).toContain('// my port');
  expect((await user.json(['status'])).problems).toEqual([]);
});

test('adopted and applied entries stay as they are, and start the new relay with their secrets and logins', async () => {
  const user = await releasedUser();
  const memory = await user.connect('memory');
  await memory.call('create_entities', { entities: [ENTITY] });
  await memory.close();
  const entries = CLIENT_FILES.map(user.read);

  expect(await user.upgrade()).toContain('Clients now start this version');
  expect(await user.run('apply', '--write')).not.toContain('Clients now start');
  expect(CLIENT_FILES.map(user.read)).toEqual(entries);
  expect(textOf(await (await user.connect('memory')).call('read_graph'))).toContain('kept');
  expect((await (await user.connect('tracker')).state()).env.API_TOKEN).toBe(KEYS.tracker);
  expect(await (await user.connect('far')).call('any')).toHaveProperty('result');
  // Only the new relay records each call.
  await expect.poll(async () => (await user.json(['logs', 'tracker', '--calls'])).lines).toHaveLength(1);
});

test('the event log keeps every event and count', async () => {
  const user = await releasedUser();
  const client = await user.connect('notes');
  await client.call('echo');
  await client.call('crash', { stderr: 'Error: out of ink' });
  await client.call('echo');
  await client.close();
  const { events } = await user.old.json(['history', 'notes']);
  const [{ calls }] = (await user.old.json(['status', 'notes'])).servers;
  expect([calls, events.some(({ stderr }) => stderr?.includes('out of ink'))]).toEqual([3, true]);

  await user.upgrade();
  const essence = ({ time, type, exitCode, signal, stderr }) => ({ time, type, exitCode, signal, stderr });
  expect((await user.json(['history', 'notes'])).events.map(essence)).toEqual(events.map(essence));
  expect((await user.json(['status', 'notes'])).servers[0].calls).toBe(calls);
  expect(await user.run('logs', 'notes', '--grep', 'ink')).toContain('out of ink');
});

test('pins and hidden tools still hold', async () => {
  const user = await releasedUser();
  const first = await user.connect('notes');
  const pinned = await first.toolNames();
  await first.close();
  expect(pinned).not.toContain('big');

  await user.upgrade();
  user.notes.set('tools', [{ name: 'extra', description: 'New.', inputSchema: { type: 'object' } }]);
  const second = await user.connect('notes');
  await second.call('echo');
  expect(await second.toolNames()).toEqual(pinned);
  await expect.poll(async () => (await user.cli(['pin', 'notes', '--show'])).stdout).toContain('extra');
  await user.run('pin', 'notes');
  await expect.poll(second.toolNames).toEqual([...pinned, 'extra']);
});

test('the trash gives a server back with its secret', async () => {
  const user = await releasedUser();
  await user.upgrade();
  await user.run('restore', 'retired');
  await user.run('apply', '--write');
  expect((await (await user.connect('retired')).state()).env.API_TOKEN).toBe(KEYS.retired);
});

test('undo takes back the changes that 0.1.0 made, byte for byte', async () => {
  const user = await releasedUser();
  await user.upgrade();
  expect(await user.run('undo')).toContain('apply');
  expect(await user.run('undo')).toContain('adopt');
  expect(CLIENT_FILES.map(user.read)).toEqual(user.originals);
});

test('the ledger still tells our entries from a hand edit', async () => {
  const user = await releasedUser();
  await user.upgrade();
  user.write(CLIENT_FILES[0], user.read(CLIENT_FILES[0]).replace(/"run",(\s*)"far"/, '"run",$1"far", "--eager"'));
  const { notices } = await user.json(['apply']);
  expect(notices.filter(({ kind }) => kind === 'conflict')).toMatchObject([{ name: 'far', client: 'cursor' }]);
  await user.run('remove', 'tracker');
  for (const file of CLIENT_FILES) expect(user.read(file)).not.toContain('tracker');
});

test('uninstall, with no upgrade step before it, leaves servers that work without the state folder', async () => {
  const user = await releasedUser();
  await user.run('remove', 'far');
  await user.run('uninstall', '--yes');
  rmSync(join(user.stateDir), { recursive: true });
  expect((await (await user.connect('tracker')).state()).env.API_TOKEN).toBe(KEYS.tracker);
  expect(await (await user.connect('memory')).toolNames()).toContain('read_graph');
});
