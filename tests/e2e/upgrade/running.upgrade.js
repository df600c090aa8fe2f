import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { HELLO, textOf } from '../../support/peer.js';
import { KEYS, releasedUser } from './released-user.js';

const dropsOf = async (user, name) =>
  (await user.json(['history', name, '--limit', '500'])).events.filter(({ exitCode }) => exitCode === 3);

test('old relays answer every call through the upgrade, and write the event log beside new ones', async () => {
  const user = await releasedUser();
  const old = await user.connect('notes');
  const { pid } = await old.state();
  let isUpgraded = false;
  const upgraded = user.upgrade().finally(() => {
    isUpgraded = true;
  });
  let calls = 1;
  for (; !isUpgraded; calls++) expect(textOf(await old.call('echo', { text: `${calls}` }))).toBe(`${calls}`);
  await upgraded;
  expect((await old.state()).pid).toBe(pid);

  const fresh = await user.connect('notes');
  for (const [age, client] of Object.entries({ old, fresh })) {
    await client.call('crash', { stderr: `Error: the ${age} one fell` });
    expect(textOf(await client.call('echo', { text: 'back' }))).toBe('back');
  }
  await expect
    .poll(async () => (await dropsOf(user, 'notes')).map(({ stderr }) => stderr.trim()))
    .toEqual(['Error: the old one fell', 'Error: the fresh one fell']);
  const { servers } = await user.json(['status', 'notes']);
  expect(servers).toMatchObject(Array(2).fill({ state: 'connected', supervised: true, restarts: 1 }));
  await Promise.all([old.close(), fresh.close()]);
  expect((await user.json(['status', 'notes'])).servers[0].calls).toBe(calls + 5);
  expect(old.stderr).not.toContain('mcp-manager');
});

test('the new commands see, diagnose and restart the server of an old relay', async () => {
  const user = await releasedUser();
  const old = await user.connect('notes');
  const { pid } = await old.state();
  await user.upgrade();
  expect((await user.json(['status', 'notes'])).servers).toMatchObject([{ state: 'connected', pid }]);
  // An old relay does not tell how its calls end, so it cannot be called healthy.
  expect(await user.json(['diagnose', 'notes'])).toMatchObject({ condition: 'unproven' });
  await user.run('restart', 'notes', '--force');
  expect((await old.state()).pid).not.toBe(pid);

  user.notes.set('broken', 'Error: API_KEY environment variable is required');
  await old.call('crash');
  await expect.poll(() => user.json(['diagnose', 'notes'])).toMatchObject({ cause: 'missing-env' });
});

test('an old relay keeps its limits and its server once the config has options that it does not know', async () => {
  const user = await releasedUser();
  const [notes, tracker] = [await user.connect('notes'), await user.connect('tracker')];
  await Promise.all([notes.state(), tracker.state()]);
  await user.upgrade();
  await user.run('edit', 'tracker', '--set', 'trace=true', '--set', 'share=true', '--yes');
  await user.run('add', 'later', '--entry', '{"envFile": "/keys.env"}', '--clients', '', '--', 'later');
  await user.run('edit', 'notes', '--hide', 'write', '--yes');
  await Promise.all([notes.call('crash'), tracker.call('crash')]);
  expect((await tracker.state()).env.API_TOKEN).toBe(KEYS.tracker);
  const listed = await notes.toolNames();
  expect(['echo', 'big', 'write'].filter((tool) => listed.includes(tool))).toEqual(['echo']);
});

test("a new dashboard takes the port over from an old manager, and the gateway's token still holds", async () => {
  const user = await releasedUser();
  const manager = await user.oldManager();
  const greet = () =>
    fetch(`http://127.0.0.1:${user.port}/mcp/tracker`, {
      method: 'POST',
      headers: {
        Authorization: `Bearer ${token}`,
        'Content-Type': 'application/json',
        Accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: HELLO }),
    }).then((response) => response.text());
  const token = user.read('.mcp-manager/token').trim();
  expect(await greet()).toContain('serverInfo');

  await user.upgrade();
  expect((await user.cli(['dashboard', '--no-open'])).stderr).toContain('before an upgrade');
  await manager.close();
  const dashboard = user.cli(['dashboard', '--no-open']);
  onTestFinished(() => dashboard.kill() && dashboard);
  expect(String(await once(dashboard.stdout, 'data'))).toContain(`127.0.0.1:${user.port}`);
  expect(await greet()).toContain('serverInfo');
});
