import { expect, test } from 'vitest';
import { isRunning } from '../services/support.js';
import { call, eventsOf, handshake, messagesOf, rpc, saidBy, startGateway, testServer } from './support.js';

const gone = async ({ pid, relay }) => !(await isRunning(pid)) && !(await isRunning(relay));
const who = (session) => saidBy(session(call('who', 'who')));

/** A clock whose timers of a minute or more fire only when told to. */
function manualClock() {
  const timers = new Set();
  let skippedMs = 0;
  const after = (delayMs, action) => {
    if (delayMs >= 60_000) timers.add(action);
    const timer = delayMs < 60_000 ? setTimeout(action, delayMs) : undefined;
    return () => timers.delete(action) || clearTimeout(timer);
  };
  const passIdleTime = () => {
    skippedMs += 30 * 60_000;
    for (const action of [...timers]) if (timers.delete(action)) action();
  };
  return { now: () => performance.now() + skippedMs, after, passIdleTime };
}

test('each session has a process of its own, which DELETE ends', async () => {
  const gateway = await startGateway();
  const [first, second] = [await gateway.session(), await gateway.session()];
  const [one, two] = [await who(first), await who(second)];
  expect(one.pid).not.toBe(two.pid);
  expect((await first(undefined, { method: 'DELETE' })).status).toBe(200);
  await expect.poll(() => gone(one)).toBe(true);
  expect((await first(rpc(1, 'ping'))).status).toBe(404);
  await gateway.close();
  expect(await gone(two)).toBe(true);
});

test('bytes pass unchanged, also from a body of several lines', async () => {
  const session = await (await startGateway()).session();
  const body =
    '{"x":1.0,\r\n"id":"é","jsonrpc":"2.0","method":"tools/call",\n"params":{"name":"echo","n":12345678901234567890}}';
  for (const accept of ['application/json', 'text/event-stream']) {
    expect(await (await session(body, { headers: { accept } })).text()).toContain(body.replace(/[\r\n]/g, ' '));
  }
});

test('a batch gets all its answers', async () => {
  const session = await (await startGateway()).session('2025-03-26');
  const answers = await messagesOf(session([rpc(1, 'ping'), rpc('1', 'tools/list')]));
  expect(new Set(answers.map(({ id }) => id))).toEqual(new Set([1, '1']));
});

test('a broken stream is resumed, and does not cancel its call', async () => {
  const session = await (await startGateway()).session();
  const events = eventsOf(await session(call(1, 'hold', { tag: 'kept' })));
  const { value: priming } = await events.next();
  await events.return();
  await saidBy(session(call(2, 'release')));
  const resumed = session(undefined, { method: 'GET', headers: { 'last-event-id': priming.id } });
  expect(await saidBy(resumed)).toBe('kept');
});

test('a cancellation reaches the server and ends the response', async () => {
  const session = await (await startGateway()).session();
  const held = await session(call(1, 'hold', { tag: 'a' }, { progressToken: 't' }));
  expect((await session(call(1, 'who'))).status).toBe(400);
  await session({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
  expect((await messagesOf(held)).map(({ method }) => method)).toEqual(['notifications/progress']);
  expect((await who(session)).cancelled).toEqual(['a']);
});

test('what is said while no stream is open waits for one', async () => {
  const session = await (await startGateway()).session();
  await session(call(1, 'log'), { headers: { accept: 'application/json' } });
  const { value } = await eventsOf(await session(undefined, { method: 'GET' })).next();
  expect(JSON.parse(value.data).params.data).toBe('a line');
});

test('a flood larger than the buffer arrives whole', async () => {
  const session = await (await startGateway()).session();
  const response = await session(call(1, 'flood', {}, { progressToken: 1 }));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  expect(await messagesOf(response)).toHaveLength(401);
});

test('an idle session expires and leaves no process; one with a stream open stays', async () => {
  const clock = manualClock();
  const gateway = await startGateway(undefined, { clock });
  const [idle, listening] = [await gateway.session(), await gateway.session()];
  const stream = await listening(undefined, { method: 'GET' });
  const processes = await who(idle);
  clock.passIdleTime();
  await expect.poll(() => gone(processes)).toBe(true);
  expect([(await idle(rpc(1, 'ping'))).status, (await listening(rpc(1, 'ping'))).status]).toEqual([404, 200]);
  await stream.body.cancel();
});

test('at the limit an unused session gives way, and one in use does not', async () => {
  const gateway = await startGateway(undefined, { maxChannels: 1 });
  const first = await gateway.session();
  const second = await gateway.session();
  expect((await first(rpc(1, 'ping'))).status).toBe(404);
  const stream = await second(undefined, { method: 'GET' });
  expect((await gateway.send(handshake())).status).toBe(503);
  await stream.body.cancel();
  await expect.poll(async () => (await gateway.send(handshake())).status).toBe(200);
});

test('a killed server is restarted within the session; a killed relay fails the open call', {
  tags: 'posix',
}, async () => {
  const session = await (await startGateway()).session();
  const before = await who(session);
  process.kill(before.pid, 'SIGKILL');
  await expect.poll(async () => (await who(session)).pid).not.toBe(before.pid);
  const after = await who(session);
  const held = await session(call(1, 'hold', {}, { progressToken: 1 }));
  const asTask = { name: 'hold', arguments: {}, task: {}, _meta: { progressToken: 2 } };
  const task = await session(rpc(2, 'tools/call', asTask));
  process.kill(after.relay, 'SIGKILL');
  expect((await messagesOf(task)).at(-1).error.message).toContain('SIGKILL');
  const { result } = (await messagesOf(held)).at(-1);
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/SIGKILL.*unknown/) }] });
  await expect.poll(() => gone(after)).toBe(true);
});

test('a refused handshake makes no session', async () => {
  const response = await (await startGateway()).send(handshake('none'));
  expect(response.headers.has('mcp-session-id')).toBe(false);
  expect((await response.json()).error.message).toContain('No such version');
});

test('serves only what is enabled and meant for the caller, as the config is now', async () => {
  const servers = {
    test: testServer,
    'a b/c': testServer,
    off: { ...testServer, enabled: false },
    zeds: { ...testServer, clients: ['zed'] },
    adopted: { lazy: true },
  };
  const gateway = await startGateway({ servers });
  const statusOf = async (path) => (await gateway.send(handshake(), { path })).status;
  for (const path of ['off', 'zeds', 'zeds?client=cursor', 'adopted', 'toString'])
    expect(await statusOf(path)).toBe(404);
  for (const path of ['zeds?client=zed', 'a%20b%2Fc', 'test/']) expect(await statusOf(path)).toBe(200);
  expect(await statusOf('test?client=--url')).toBe(400);

  const session = await gateway.session();
  const processes = await who(session);
  expect((await session(rpc(1, 'ping'), { path: 'test?client=zed' })).status).toBe(404);
  gateway.box.write('.mcp-manager/mcp-manager.config.json', '{ half an edit');
  expect((await session(rpc(1, 'ping'))).status).toBe(200);
  gateway.box.configure({ servers: { test: servers.off } });
  expect((await session(rpc(1, 'ping'))).status).toBe(404);
  await expect.poll(() => gone(processes)).toBe(true);
});

test.each([
  ['no token', handshake(), { headers: { authorization: '' } }, 401],
  ['no session', rpc(1, 'ping'), {}, 400],
  ['an unknown session', rpc(1, 'ping'), { headers: { 'mcp-session-id': 'x' } }, 404],
  ['GET without a session', undefined, { method: 'GET' }, 405],
  ['a form', handshake(), { headers: { 'content-type': 'text/plain' } }, 415],
  ['a browser', handshake(), { headers: { accept: 'text/html' } }, 406],
  ['broken JSON', '{"jsonrpc":', {}, 400],
  ['a line break in a string', '{"jsonrpc":"2.0","id":1,"method":"initialize","x":"\n"}', {}, 400],
  ['an empty batch', [], {}, 400],
])('refuses %s', async (_what, body, init, status) => {
  expect((await (await startGateway()).send(body, init)).status).toBe(status);
});
