import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { textOf } from '../support/peer.js';
import { root } from '../support/sandbox.js';
import { ABLE, sharing, WAIT } from './support.js';

const paramsOf = (client, method) => client.heard(`notifications/${method}`).map(({ params }) => params);
const pair = async (...setUp) => {
  const shared = sharing(...setUp);
  return [await shared.open('a'), await shared.open('b'), shared];
};

test('equal ids and progress tokens are kept apart, and a cancellation reaches only its own call', async () => {
  const [a, b] = await pair();
  const slow = (client, text, ms) =>
    client.request('tools/call', { name: 'slow', arguments: { text, ms }, _meta: { progressToken: 'p' } }, 77);
  void slow(a, 'of a', 600_000);
  const ofB = slow(b, 'of b', 1500);
  await expect
    .poll(() => paramsOf(a, 'progress'), WAIT)
    .toEqual([{ progressToken: 'p', progress: 1, message: 'of a' }]);
  a.send({ method: 'notifications/cancelled', params: { requestId: 77, reason: 'enough' } });
  expect(textOf(await ofB)).toBe('"of b"');
  expect(paramsOf(b, 'progress')).toEqual([{ progressToken: 'p', progress: 1, message: 'of b' }]);
  expect(await b.got('notifications/cancelled')).toMatchObject([{ params: { reason: 'enough' } }]);
});

test('a server that asks gets a process for each client, and no request is lost', async () => {
  const [a, b, { open }] = await pair();
  const pid = await a.pid();
  expect(await a.use('ask')).toEqual({ from: 'a' });
  const first = await b.call('ask', { method: 'elicitation/create' });
  expect(first.result.content).toEqual([{ type: 'text', text: '{"from":"b"}' }]);
  const c = await open('c');
  expect(await Promise.all([a, b, c].map((one) => one.use('ask')))).toEqual(['a', 'b', 'c'].map((from) => ({ from })));
  const pids = await Promise.all([a, b, c].map((one) => one.pid()));
  expect([pids[0], new Set(pids).size]).toEqual([pid, 3]);
});

test("a request from the background that comes at the start of another client's long call does not reach it", async () => {
  const [a, b] = await pair();
  await b.use('slow', { ms: 0 });
  await a.use('askLater', { text: 'of a', afterMs: 700 });
  await b.call('slow', { ms: 6500 });
  expect(b.lines.join()).not.toContain('of a');
});

test("a request from the background does not reach another client's call of a tool that asks", async () => {
  const [a, b] = await pair();
  await b.use('ask');
  await a.use('askLater', { text: 'of a', afterMs: 1000 });
  expect(await b.use('ask', { afterMs: 2000 })).toEqual({ from: 'b' });
  expect(b.lines.join()).not.toContain('of a');
  await expect.poll(() => a.got('answer'), WAIT).toMatchObject([{ params: { from: 'a' } }]);
});

test('the first request of a process with several callers is refused, and none after it, also in later windows', async () => {
  const [a, b, { open, hostSockets }] = await pair();
  expect(await b.pid()).toBe(await a.pid());
  expect(await b.use('ask')).toMatchObject({ message: expect.stringContaining('Try the call again') });
  const [answer, notice] = (await b.call('ask')).result.content;
  expect([answer.text, notice.text]).toEqual(['{"from":"b"}', expect.stringContaining('requests of its own')]);
  expect(await a.use('ask')).toEqual({ from: 'a' });

  await Promise.all([a.close(), b.close()]);
  await expect.poll(hostSockets, WAIT).toEqual([]);
  const [c, d] = [await open('c'), await open('d')];
  expect(await d.pid()).not.toBe(await c.pid());
  expect(await d.use('ask')).toEqual({ from: 'd' });

  // Clients that cannot be asked go on sharing.
  await Promise.all([c.close(), d.close()]);
  await expect.poll(hostSockets, WAIT).toEqual([]);
  const [e, f] = [await open('e', { capabilities: {} }), await open('f', { capabilities: {} })];
  expect(await f.pid()).toBe(await e.pid());
});

test('a request from the background never goes to the successor of the only client that has called', async () => {
  const [a, b] = await pair();
  await a.use('askLater', { text: 'of a', afterMs: 1500 });
  a.child.kill('SIGKILL');
  await sleep(2500);
  expect(await b.use('ask')).toEqual({ from: 'b' });
  expect(b.lines.join()).not.toContain('of a');
});

test("a cancelled call's request never reaches another client", async () => {
  const [a, b] = await pair();
  const beside = b.use('slow', { ms: 3000, text: 'done' }, { progressToken: 1 });
  await expect.poll(() => paramsOf(b, 'progress'), WAIT).toHaveLength(1);
  void a.request('tools/call', { name: 'ask', arguments: { afterMs: 1000 } }, 'mine');
  await a.use('echo');
  a.send({ method: 'notifications/cancelled', params: { requestId: 'mine' } });
  expect(await beside).toBe('done');
  expect(b.heard('sampling/createMessage')).toEqual([]);
});

test('subscriptions are counted', async () => {
  const [a, b] = await pair();
  const update = (uri) => a.use('notify', { method: 'notifications/resources/updated', params: { uri } });
  for (const client of [a, b]) await client.request('resources/subscribe', { uri: 'test://both' });
  await b.request('resources/subscribe', { uri: 'test://b' });
  await a.request('resources/unsubscribe', { uri: 'test://both' });
  for (const uri of ['test://both', 'test://b/part', 'test://bb']) await update(uri);
  expect(await b.got('resources/unsubscribe')).toEqual([]);
  expect(paramsOf(b, 'resources/updated')).toEqual([{ uri: 'test://both' }, { uri: 'test://b/part' }]);
  expect(paramsOf(a, 'resources/updated')).toEqual([]);

  await b.close();
  await expect.poll(() => a.got('resources/unsubscribe'), WAIT).toHaveLength(2);
});

test("another client's log level does not change what the caller hears", async () => {
  const [a, b] = await pair();
  await a.request('logging/setLevel', { level: 'error' });
  await b.request('logging/setLevel', { level: 'debug' });
  for (const level of ['debug', 'alert']) await a.use('notify', { method: 'notifications/message', params: { level } });
  expect(paramsOf(a, 'message')).toEqual([{ level: 'alert' }]);
  await b.close();
  await expect.poll(async () => (await a.got('logging/setLevel')).at(-1).params, WAIT).toEqual({ level: 'error' });
});

test("a task is its own client's", async () => {
  const [a, b] = await pair();
  const { task } = (await a.request('tools/call', { name: 'echo', task: {} })).result;
  expect((await a.request('tasks/list')).result.tasks).toEqual([task]);
  expect((await b.request('tasks/list')).result.tasks).toEqual([]);
  expect(await b.request('tasks/cancel', task)).toMatchObject({ error: { code: -32602 } });
  await b.use('notify', { method: 'notifications/tasks/status', params: task });
  await expect.poll(() => paramsOf(a, 'tasks/status'), WAIT).toEqual([task]);
  expect(paramsOf(b, 'tasks/status')).toEqual([]);
});

test('a server that asks for roots is shared only among clients with the same ones', async () => {
  const { open } = sharing({ env: { WANTS_ROOTS: '1' } });
  const [here, there] = [[{ uri: 'file:///here' }], [{ uri: 'file:///there' }]];
  const a = await open('a', { roots: here });
  await expect.poll(async () => (await a.use('state')).roots, WAIT).toEqual(here);
  const [b, c] = [await open('b', { roots: here }), await open('c', { roots: there })];
  expect(await b.pid()).toBe(await a.pid());
  const first = await c.call('state');
  expect(first.result.content).toHaveLength(1);
  expect(JSON.parse(textOf(first)).pid).not.toBe(await a.pid());
  await expect.poll(async () => (await c.use('state')).roots, WAIT).toEqual(there);

  b.roots = there;
  b.send({ method: 'notifications/roots/list_changed' });
  const moved = await b.call('state');
  expect(JSON.parse(textOf(moved))).toMatchObject({ pid: await c.pid(), roots: there });
  expect(moved.result.content[1].text).toContain('other roots');
  expect((await a.use('state')).roots).toEqual(here);
});

test('a client loses no capability by sharing, and keeps its revision', async () => {
  const { open } = sharing();
  await open('a', { capabilities: { elicitation: {} }, hello: { protocolVersion: '2025-11-25' } });
  const fewer = await open('b', { capabilities: {}, hello: { protocolVersion: '2025-03-26' } });
  const more = await open('c', { capabilities: ABLE });
  expect(fewer.greeting.protocolVersion).toBe('2025-03-26');
  expect(await fewer.use('ask', { method: 'elicitation/create' })).toMatchObject({ code: -32601 });
  expect(await fewer.got('initialize')).toMatchObject([{ params: { capabilities: { elicitation: {} } } }]);
  expect(await more.got('initialize')).toMatchObject([{ params: { capabilities: ABLE } }]);
});

test('a client that probes for the newer era and falls back joins the same process', async () => {
  const { open } = sharing();
  const a = await open('a');
  const b = await open('b', { greets: false });
  expect(await b.request('server/discover', { _meta: META })).toMatchObject({ error: { code: -32601 } });
  await b.greet({ capabilities: ABLE });
  expect(await b.pid()).toBe(await a.pid());
});

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

test('stateless clients share a process, with their own listens, and one of the other era gets another', async () => {
  const { open } = sharing({ args: [join(root, 'tests/fixtures/stateless-server.js')] });
  const [a, b] = await Promise.all([open('a', { greets: false }), open('b', { greets: false })]);
  const pidOf = async (client, meta) => textOf(await client.call('pid', {}, meta));
  for (const [client, id] of [
    [a, 'of a'],
    [b, 'of b'],
  ]) {
    await client.request('server/discover', { _meta: META });
    void client.request('subscriptions/listen', { notifications: { toolsListChanged: true }, _meta: META }, id);
  }
  expect(await pidOf(b, META)).toBe(await pidOf(a, META));
  await Promise.all([a, b].map((client) => client.call('count', { wait: false }, { ...META, progressToken: 5 })));
  await a.call('grow', {}, META);
  for (const [client, id] of [
    [a, 'of a'],
    [b, 'of b'],
  ]) {
    const expected = [{ _meta: { 'io.modelcontextprotocol/subscriptionId': id } }];
    await expect.poll(() => paramsOf(client, 'tools/list_changed'), WAIT).toMatchObject(expected);
    expect(paramsOf(client, 'progress')).toMatchObject([{ progressToken: 5 }, { progressToken: 5 }]);
  }
  expect(await pidOf(await open('c'))).not.toBe(await pidOf(a, META));
});
