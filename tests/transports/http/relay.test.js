import { describe, expect, test } from 'vitest';
import { freePort } from '../../support/free-port.js';
import { peer, textOf } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { logIn, protectedServer } from '../oauth/issuer.js';
import { call, event, everything, result, sessionServer } from '../support.js';

async function connected(box, ...args) {
  const client = peer(box, ['run', 'far', ...args]);
  await client.greet();
  await client.toolNames();
  return client;
}

const echo = async (client, message) => textOf(await client.call('echo', { message }));

describe.each(['streamableHttp', 'sse'])('the reference server in %s mode', (mode) => {
  test('is killed and restarted under a live client, and the next call succeeds', async () => {
    const port = await freePort();
    let server = await everything(mode, port);
    const client = await connected(sandbox(), '--url', server.url);
    expect(await echo(client, 'first')).toBe('Echo: first');
    for (const message of ['second', 'third']) {
      await server.kill();
      server = await everything(mode, port);
      expect(await echo(client, message)).toBe(`Echo: ${message}`);
    }
  });

  test('is killed during a call, which is answered, and a call made while it is down waits for it', async () => {
    const port = await freePort();
    const server = await everything(mode, port);
    const box = sandbox();
    const client = await connected(box, '--url', server.url);
    const reading = client.call('trigger-long-running-operation', { duration: 2, steps: 20 }, { progressToken: 1 });
    await expect.poll(() => client.heard('notifications/progress')).not.toEqual([]);
    await server.kill();
    await expect.poll(async () => (await box.json(['status'])).servers[0].state).not.toBe('connected');
    const next = echo(client, 'next');
    await everything(mode, port);
    expect(await next).toBe('Echo: next');
    expect(textOf(await reading)).toContain('completed');
  });
});

test('a server that died while it waited for the client is not called connected', async () => {
  const question = { jsonrpc: '2.0', id: 'asked', method: 'elicitation/create', params: { message: 'Sure?' } };
  // With an event id and a long wait, the call stays open for its stream to be resumed.
  const server = await sessionServer({
    'tools/call': ({ stream }) => stream().write(`retry: 60000\n${event(question, 'first')}`),
  });
  const box = sandbox();
  const client = await connected(box, '--url', server.url);
  client.send(call('held'));
  await expect.poll(() => client.heard('elicitation/create')).not.toEqual([]);
  server.close();
  await expect.poll(async () => (await box.json(['status'])).servers[0].state).toBe('degraded');
  client.send({ method: 'notifications/cancelled', params: { requestId: 'held' } });
});

test('a lost session is begun again once for all the calls that ran into it, and each runs once', async () => {
  const runs = [];
  const server = await sessionServer({
    'tools/call'({ headers, message, reply }) {
      if (headers['mcp-session-id'] === 's1') return setTimeout(reply, message.id * 20, 404);
      runs.push(message.id);
      reply(200, result(message.id, { content: [] }));
    },
  });
  const client = await connected(sandbox(), '--url', server.url);
  const ids = Array.from({ length: 10 }, (_, index) => index + 1);
  const answers = await Promise.all(ids.map((id) => client.request('tools/call', { name: 'work' }, id)));
  const texts = answers.flatMap(({ result }) => result.content.map(({ text }) => text));
  expect(texts).toEqual([expect.stringContaining('in-memory state is gone')]);
  expect(runs.sort((a, b) => a - b)).toEqual(ids);
  expect(server.sent('initialize')).toHaveLength(2);
});

test('a 429 is waited out for as long as it asks', async () => {
  const times = [];
  const server = await sessionServer({
    'tools/call': ({ message, reply }) =>
      times.push(performance.now()) === 1 ? reply(429, '', { 'retry-after': '1' }) : reply(200, result(message.id)),
  });
  const client = await connected(sandbox(), '--url', server.url);
  expect((await client.call('work')).result).toEqual({});
  expect(times[1] - times[0]).toBeGreaterThan(990);
});

test.each([
  ['a 502', ({ reply }) => reply(502, 'Bad Gateway')],
  ['a reset', ({ response }) => response.socket.resetAndDestroy()],
])('a call that meets %s is explained and not sent again', async (_what, act) => {
  const server = await sessionServer({ 'tools/call': act });
  const client = await connected(sandbox(), '--url', server.url);
  expect(textOf(await client.call('work'))).toMatch(/outcome unknown.*unreachable/s);
  expect(server.sent('tools/call')).toHaveLength(1);
});

test.each([413, 431])('a call refused with %i is told that it did not run, and is not sent again', async (status) => {
  const server = await sessionServer({ 'tools/call': ({ reply }) => reply(status, '<html>Too large</html>') });
  const client = await connected(sandbox(), '--url', server.url);
  const answer = await client.call('work');
  expect([answer.result.isError, textOf(answer)]).toEqual([true, expect.stringMatching(/did not run.*too large/)]);
  expect(server.sent('tools/call')).toHaveLength(1);
});

test('a call that finds no route while its server is redeployed runs once it is back', async () => {
  const server = await sessionServer({
    'tools/call': ({ message, reply }) =>
      server.sent('tools/call').length === 1 ? reply(405) : reply(200, result(message.id)),
  });
  const client = await connected(sandbox(), '--url', server.url);
  expect((await client.call('work')).result).toEqual({});
});

test('a header comes from a secret, stays out of a failure that echoes it, and the session is ended', async () => {
  const server = await sessionServer({ 'tools/call': ({ headers, reply }) => reply(403, `no: ${headers['x-key']}`) });
  const box = sandbox({ servers: { far: { url: server.url, headers: { 'X-Key': '${secret:KEY}' } } } });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { KEY: 'plum-orchard-4711' } });
  const client = await connected(box);
  expect(textOf(await client.call('work'))).toContain('no: [redacted]');
  await client.close();
  expect(server.sent('DELETE').map(({ headers }) => headers['x-key'])).toEqual(['plum-orchard-4711']);
});

test('a 401 says to run login, after which the same client is told of the tools', async () => {
  const site = await protectedServer({
    handlers: { 'tools/list': ({ message, reply }) => reply(200, result(message.id, { tools: [{ name: 'work' }] })) },
  });
  const box = sandbox();
  const client = await connected(box, '--url', site.url);
  expect(textOf(await client.call('work'))).toContain('mcp-manager login far');
  expect(site.issuer.seen).toEqual([]);
  await logIn(box, ['far']);
  await expect.poll(() => client.heard('notifications/tools/list_changed')).not.toEqual([]);
  expect((await client.call('work')).result.content).toEqual([]);
});

test('ten relays that need a new token at once spend the rotating refresh token once', async () => {
  const site = await protectedServer();
  const box = sandbox({ servers: { far: { url: site.url } } });
  await logIn(box, ['far']);
  const clients = await Promise.all(Array.from({ length: 10 }, () => connected(box)));
  for (const round of [1, 2, 3]) {
    site.access = 'expired';
    const answers = await Promise.all(clients.map((client) => client.call('work')));
    expect(answers.map((answer) => answer.result.content)).toEqual(clients.map(() => []));
    expect([site.refreshes, site.reuses]).toEqual([round, 0]);
  }
  expect(site.server.sent('initialize')).toHaveLength(10);
}, 120_000);
