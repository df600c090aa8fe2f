// @module-tag posix
// What a relay does about a server that is really stuck or gone. tests/e2e/differential has those that only seem so.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isAlive, killAndAwaitRestart, strict, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const QUICK = { hangAfterMs: 1000 };

async function connected(health = QUICK, prepare = () => {}) {
  const box = sandbox({ health });
  const server = strict(box);
  prepare(server);
  const client = server.relay();
  await client.greet();
  const { pid } = await client.state();
  const row = async () => (await box.json(['status'])).servers[0];
  return { box, server, client, pid, row };
}

const noticeIn = ({ result }) => result.content[1]?.text;

test('a server frozen while idle is degraded, and replaced for a call that then runs once, on the new one', async () => {
  const { box, server, client, pid, row } = await connected();
  await client.call('freeze', { afterMs: 10 });
  await expect.poll(row).toMatchObject({ state: 'degraded', pid });
  const answer = await client.call('state');
  expect(JSON.parse(textOf(answer)).pid).not.toBe(pid);
  expect(noticeIn(answer)).toMatch(/stopped answering.*state is gone/);
  expect(isAlive(pid)).toBe(false);
  expect(server.received('tools/call').map(({ params }) => params.name)).toEqual(['state', 'freeze', 'state']);
  const { events } = await box.json(['history', 'strict']);
  expect(events.find(({ type }) => type === 'hang').diagnosis.cause).toBe('hang');
});

test('a server that the system has stopped is hung even with a call in hand', async () => {
  const { client, pid } = await connected();
  const call = client.call('wait');
  await client.call('echo');
  process.kill(pid, 'SIGSTOP');
  expect(textOf(await call)).toMatch(/stopped answering.*outcome unknown/s);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('a server that blocks in a call is replaced at the hang limit, and so is one that holds a cancelled call', async () => {
  const { server, client } = await connected({ hangAfterMs: 400, hangLimitMs: 1200 });
  expect(textOf(await client.call('block', { ms: 600_000 }))).toMatch(/Cause \(hang\)/);
  const { pid } = await client.state();
  client.send({ id: 'b', method: 'tools/call', params: { name: 'block', arguments: { ms: 600_000 } } });
  await expect.poll(() => server.received('tools/call').at(-1).id).toBe('b');
  client.send({ method: 'notifications/cancelled', params: { requestId: 'b' } });
  expect((await client.state()).pid).not.toBe(pid);
});

test('a server that died of ping has not crashed, and no relay sends it one again', async () => {
  const { box, server, client } = await connected({ checkAfterMs: 100 }, (each) => each.set('die-on-ping'));
  await expect.poll(() => server.received('tools/list').length).toBeGreaterThan(1);
  expect((await box.json(['history', 'strict'])).events.map(({ type }) => type)).not.toContain('drop');
  await client.close();
  const lists = server.received('tools/list').length;
  await server.relay().greet();
  await expect.poll(() => server.received('tools/list').length).toBeGreaterThan(lists);
  expect(server.received('ping')).toHaveLength(1);
});

test('state that was lost between calls is told once, and not again after a failed call has told it', async () => {
  const { box, client, pid } = await connected({});
  await killAndAwaitRestart(box, pid);
  expect(noticeIn(await client.call('echo'))).toMatch(/^\[mcp-manager\].*SIGKILL.*state is gone/);
  expect(noticeIn(await client.call('echo'))).toBeUndefined();
  await client.call('crash');
  expect(noticeIn(await client.call('echo'))).toBeUndefined();
});

test('a server that exits with 0 while unused is idle, and a call brings it back', async () => {
  const { client, row } = await connected({});
  await client.call('freeze', { afterMs: 50, exitCode: 0 });
  await expect.poll(row).toMatchObject({ state: 'idle', restarts: 0 });
  expect(noticeIn(await client.call('echo'))).toMatch(/exited while unused.*state is gone/);
});

test('waking from sleep is not a missed check', async () => {
  const { client, pid } = await connected({ hangAfterMs: 2000 });
  process.kill(pid, 'SIGSTOP');
  const state = client.state();
  await sleep(200);
  client.child.kill('SIGSTOP');
  await sleep(2500);
  client.child.kill('SIGCONT');
  await sleep(100);
  process.kill(pid, 'SIGCONT');
  expect((await state).pid).toBe(pid);
});

test('an unused server is stopped only on request, and a call brings it back', async () => {
  const { client, pid, row } = await connected({ idleStopMs: 300 });
  await expect.poll(row).toMatchObject({ state: 'idle', pid: null });
  expect(await client.state()).toMatchObject({ initialized: true, pid: expect.not.toBeOneOf([pid]) });
  expect((await row()).restarts).toBe(0);
});
