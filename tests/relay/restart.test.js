import { expect, test } from 'vitest';
import { HELLO, killAndAwaitRestart, strict, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

async function connected(config) {
  const box = sandbox(config);
  const server = strict(box);
  const client = server.relay();
  await client.greet();
  return { box, server, client };
}

test('a crash explains itself in the failed call, which is not run again', async () => {
  const { server, client } = await connected();
  const failed = await client.call('crash', { stderr: 'TypeError: page is undefined', code: 7 });
  expect(failed.result.isError).toBe(true);
  expect(textOf(failed)).toMatch(/exit code 7.*outcome unknown.*Cause \(crash\).*Fix: .*state is gone.*untrusted/s);
  expect(textOf(failed)).toContain('> TypeError: page is undefined');
  expect(textOf(failed).match(/untrusted/g)).toHaveLength(1);
  expect(textOf(await client.call('echo', { text: 'back' }))).toBe('back');
  expect(server.received('tools/call').map(({ params }) => params.name)).toEqual(['crash', 'echo']);
});

test('a call made as a task fails with an error, as its only result would be the task', async () => {
  const { client } = await connected();
  const failed = await client.request('tools/call', { name: 'crash', task: { ttl: 60_000 } });
  expect(failed).not.toHaveProperty('result');
  expect(failed.error).toMatchObject({ code: -31000, message: expect.stringContaining('outcome unknown') });
});

test('the handshake, log level and live subscriptions are replayed out of sight', async () => {
  const { box, client } = await connected();
  await client.request('logging/setLevel', { level: 'warning' });
  await client.request('resources/subscribe', { uri: 'a://kept' });
  await client.request('resources/subscribe', { uri: 'a://left' });
  await client.request('resources/unsubscribe', { uri: 'a://left' });
  const { pid } = await client.state();
  const heardBefore = client.messages.length;
  await killAndAwaitRestart(box, pid);

  const state = await client.state();
  expect(state).toMatchObject({ hello: HELLO, initialized: true, level: 'warning', subscriptions: ['a://kept'] });
  expect(state.pid).not.toBe(pid);
  expect(client.messages.slice(heardBefore, -1)).toEqual([
    { jsonrpc: '2.0', method: 'notifications/resources/updated', params: { uri: 'a://kept' } },
  ]);
});

test('a read-only call goes again once, and its progress never goes back', async () => {
  const { server, client } = await connected();
  await client.toolNames();
  server.set('deaths', 1);
  expect(textOf(await client.call('read', {}, { progressToken: 0 }))).toBe('read');
  expect(client.heard('notifications/progress').map(({ params }) => params.progress)).toEqual([1, 2, 3]);

  server.set('deaths', 10);
  expect(textOf(await client.call('read'))).toContain('sent once more');
  expect(server.received('tools/call')).toHaveLength(4);
});

test('a tool is not taken for read-only until the server has said so', async () => {
  const { server, client } = await connected();
  server.set('deaths', 1);
  expect(textOf(await client.call('read'))).toContain('outcome unknown');
});

test('the client hears of a changed tool list, on any page, and of no unchanged one', async () => {
  const { box, server, client } = await connected();
  server.set('page-size', 4);
  for (let cursor, first = true; first || cursor; first = false) {
    cursor = (await client.request('tools/list', { cursor })).result.nextCursor;
  }
  await killAndAwaitRestart(box, (await client.state()).pid);
  const { pid } = await client.state();
  expect(client.heard('notifications/tools/list_changed')).toEqual([]);

  server.set('tools', [{ name: 'new', inputSchema: { type: 'object' } }]);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
});

test("a dead server's request is withdrawn, and the next server's ids do not repeat it", {
  tags: 'posix',
}, async () => {
  const { client } = await connected();
  const { pid } = await client.state();
  const first = client.call('ask');
  await expect.poll(() => client.heard('roots/list')).toMatchObject([{ id: 0 }]);
  process.kill(pid, 'SIGKILL');
  expect(textOf(await first)).toContain('SIGKILL');
  expect(client.heard('notifications/cancelled')).toMatchObject([{ params: { requestId: 0 } }]);

  const second = client.call('ask');
  await expect.poll(() => client.heard('roots/list')).toHaveLength(2);
  client.send({ id: 0, result: { roots: ['late'] } });
  client.send({ id: client.heard('roots/list')[1].id, result: { roots: ['fresh'] } });
  expect(textOf(await second)).toBe('{"roots":["fresh"]}');
});

test('a cancelled request is neither answered nor sent again', async () => {
  const { box, server, client } = await connected();
  const { pid } = await client.state();
  client.send({ id: 'c', method: 'tools/call', params: { name: 'wait' } });
  client.send({ method: 'notifications/cancelled', params: { requestId: 'c' } });
  await expect.poll(() => server.received('notifications/cancelled')).toHaveLength(1);
  await killAndAwaitRestart(box, pid);
  await client.call('echo');
  expect(client.messages.filter(({ id }) => id === 'c')).toEqual([]);
  expect(server.received().filter(({ id }) => id === 'c')).toHaveLength(1);
});

test('calls wait through a backoff, but not past their limit', async () => {
  const { client } = await connected({ restart: { delaysMs: [300, 60_000] } });
  await client.call('crash');
  expect(textOf(await client.call('echo', { text: 'waited' }))).toBe('waited');
  await client.call('crash');
  expect(textOf(await client.call('echo'))).toMatch(/did not run.*restarted in \d+ s/s);
  expect((await client.request('ping')).result).toEqual({});
});

test('after its budget a server is failed, and a later call tries again', async () => {
  const { box, server, client } = await connected({ restart: { maxFailures: 3, initialDelayMs: 10 } });
  const tools = await client.toolNames();
  server.set('broken', 'Error: something odd');
  await client.call('crash');
  await expect.poll(async () => (await box.json(['status'])).servers).toMatchObject([{ state: 'failed', restarts: 2 }]);
  expect(await client.toolNames()).toEqual(tools);
  expect(textOf(await client.call('echo'))).toContain('something odd');
  server.unset('broken');
  expect(textOf(await client.call('echo', { text: 'mended' }))).toBe('mended');
});
