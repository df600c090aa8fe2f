import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { MIB } from '../../../src/core/limits.ts';
import { LIMIT_EXCEEDED } from '../../../src/protocol/message.ts';
import { freePort } from '../../support/free-port.js';
import { bridge, call, event, everything, greeted, HELLO, result, sessionServer } from '../support.js';

const note = (data) => ({ jsonrpc: '2.0', method: 'notifications/message', params: { data } });
const notes = (link) => link.received.filter(({ kind }) => kind === 'notification').map((m) => m.body.params.data);

test.each([
  ['streamableHttp', 'http'],
  ['sse', 'sse'],
  ['sse', 'http'],
])('the reference server in %s mode answers over transport %s', async (mode, transport) => {
  const { url } = await everything(mode, await freePort());
  const link = await greeted(url, { transport });
  const answer = await link.ask(call(1, 'echo', { arguments: { message: 'héllo' } }));
  expect(answer.result.content[0].text).toBe('Echo: héllo');
});

describe('bytes', () => {
  const odd =
    '{"extra":1.0, "id":12345678901234567890,"jsonrpc":"2.0","result":{"n":9007199254740993,"s":"à…\\u00e9"}}';
  const spread = odd.replace(', ', ',\n');

  test.each([
    ['JSON', 'application/json', odd],
    ['JSON on several lines, with a byte order mark', 'application/json; charset=utf-8', `\ufeff${spread}\r\n`],
    ['an event', 'text/event-stream', `: hello\n\nevent: message\ndata: ${odd}\n\n`],
    ['an event on several lines', 'text/event-stream', `data: ${spread.replace('\n', '\r\ndata:')}\r\n\r\n`],
    ['an event with CR line ends', 'text/event-stream', `\ufeffdata: ${odd}\r\r`],
  ])('pass unchanged in %s, however they are cut', async (_form, type, content) => {
    const server = await sessionServer({
      async 'odd/method'({ response }) {
        response.writeHead(200, { 'content-type': type });
        for (const byte of Buffer.from(content)) await new Promise((sent) => response.write(Buffer.of(byte), sent));
        response.end();
      },
    });
    const link = await greeted(server.url);
    const line = '{"method":"odd/method", "x":null,"id":12345678901234567890,"jsonrpc":"2.0"}';
    link.send(line);
    await expect.poll(() => link.received[1]?.bytes.toString()).toBe(`${odd}\n`);
    expect(server.sent('odd/method')[0].body).toBe(line);
  });

  test('a batch stays one POST and one answer', async () => {
    const server = await sessionServer({ POST: ({ reply }) => reply(200, [result(1), result(2)]) });
    const link = await greeted(server.url);
    const line = JSON.stringify([1, 2].map((id) => ({ jsonrpc: '2.0', ...call(id) })));
    link.send(line);
    expect((await link.answer(2)).batch.size).toBe(2);
    expect(server.seen.at(-1).body).toBe(line);
  });
});

test('the session id and the agreed version go with all that follows, up to the DELETE', async () => {
  const server = await sessionServer();
  const link = await greeted(`${server.url}?key=1`, { headers: { 'X-Key': 'k\n', 'Mcp-Session-Id': 'mine' } });
  await link.ask(call(1));
  await link.upstream.stop('graceful');
  const [first, ...later] = server.seen;
  expect(first.headers).not.toHaveProperty('mcp-session-id');
  expect(later.map(({ verb }) => verb).sort()).toEqual(['DELETE', 'GET', 'POST', 'POST']);
  for (const { url, headers } of later) {
    expect(url).toBe('/mcp?key=1');
    expect(headers).toMatchObject({ 'mcp-session-id': 's1', 'mcp-protocol-version': '2025-06-18', 'x-key': 'k' });
  }
});

test('no request overtakes the handshake', async () => {
  let ready = false;
  const server = await sessionServer({
    async 'notifications/initialized'({ reply }) {
      await delay(200);
      ready = true;
      reply(202);
    },
    'tools/call': ({ message, reply }) => reply(200, result(message.id, { ready })),
  });
  const link = await bridge(server.url);
  link.send({ id: 0, method: 'initialize', params: HELLO }, { method: 'notifications/initialized' }, call(1));
  expect((await link.answer(1)).body.result).toEqual({ ready: true });
});

test("the GET stream brings the server's own messages, and is taken up where it broke", async () => {
  const server = await sessionServer({
    GET({ headers, stream }) {
      if (headers['last-event-id'] === 'a') stream().write(event(note('second'), 'b'));
      else stream().end(event(note('first'), 'a'));
    },
  });
  const link = await greeted(server.url);
  await expect.poll(() => notes(link)).toEqual(['first', 'second']);
  expect(link.end).toBeUndefined();
});

test.each([404, 405, 400])(
  'a server that answers GET with %i has no stream, and is not asked again',
  async (status) => {
    const server = await sessionServer({ GET: ({ reply }) => reply(status, 'no session stream here') });
    const link = await greeted(server.url);
    await link.ask(call(1));
    await delay(400);
    expect([server.sent('GET').length, link.end]).toEqual([1, undefined]);
  },
);

test('a server that fails on every GET is asked three times', async () => {
  const server = await sessionServer({ GET: ({ reply }) => reply(500), 'tools/call': ({ reply }) => reply(202) });
  const link = await greeted(server.url);
  // An accepted call waits for as long as there may be a stream to answer it on.
  link.send(call(1));
  await link.failure(1);
  expect(server.sent('GET')).toHaveLength(3);
});

test('a GET stream that is refused for its login waits until a request is let in', async () => {
  const replies = [
    ({ stream }) => stream().end(),
    ({ reply }) => reply(401),
    ({ stream }) => stream().write(event(note('back'))),
  ];
  const server = await sessionServer({ GET: (exchange) => replies.shift()(exchange) });
  const link = await greeted(server.url);
  await expect.poll(() => server.sent('GET')).toHaveLength(2);
  await delay(500);
  expect(server.sent('GET')).toHaveLength(2);
  await link.ask(call(1));
  await expect.poll(() => notes(link)).toEqual(['back']);
});

test('a broken answer is resumed by GET after the time that the server names, and never posted again', async () => {
  const times = [];
  const server = await sessionServer({
    'tools/call'({ stream }) {
      times.push(performance.now());
      stream().end('id: p1\nretry: 400\ndata: \n\n');
    },
    GET({ headers, stream, reply }) {
      if (headers['last-event-id'] !== 'p1') return reply(405);
      times.push(performance.now());
      stream().write(event(result(1, { done: true }), 'p2'));
    },
  });
  const link = await greeted(server.url);
  expect((await link.ask(call(1))).result).toEqual({ done: true });
  expect(times).toHaveLength(2);
  expect(times[1] - times[0]).toBeGreaterThan(390);
});

test('cancelled calls are announced and free their places, and only the last 256 keep their connections', async () => {
  const server = await sessionServer({ 'tools/call': ({ stream }) => stream() });
  const link = await greeted(server.url);
  for (let id = 1; id <= 257; id++) {
    link.send(call(id));
    await expect.poll(() => server.sent('tools/call').length, { interval: 1 }).toBe(id);
    link.send({ method: 'notifications/cancelled', params: { requestId: id } });
  }
  await expect.poll(() => server.sent('notifications/cancelled')).toHaveLength(257);
  const closed = () => server.sent('tools/call').filter(({ response }) => response.closed);
  await expect.poll(() => closed().map(({ message }) => message.id)).toEqual([1]);
  expect(link.failed).toEqual([]);
});

test('calls past the connection limit wait, while pings and cancellations pass them', async () => {
  const server = await sessionServer({ 'tools/call': () => {} });
  const link = await greeted(server.url);
  link.send(...Array.from({ length: 257 }, (_, index) => call(index + 1)));
  link.send(call(258, 'large', { text: 'x'.repeat(17 * MIB) }));
  await expect.poll(() => server.sent('tools/call').length).toBe(256);
  link.send({ method: 'notifications/cancelled', params: { requestId: 257 } });
  await link.ask({ id: 'p', method: 'ping' });
  expect(link.upstream.congested).toBe(true);

  server.sent('tools/call')[0].reply(200, result(server.sent('tools/call')[0].message.id));
  await expect.poll(() => server.sent('tools/call')[256]?.message.id).toBe(258);
  expect([link.upstream.congested, link.drains]).toEqual([false, 1]);
});

test('a paused upstream stops reading, so the server has to wait', async () => {
  let written = 0;
  const server = await sessionServer({
    async GET({ stream }) {
      const response = stream();
      for (; written < 60; written++) if (!response.write(event(note('x'.repeat(MIB))))) await once(response, 'drain');
    },
  });
  const link = await greeted(server.url);
  link.upstream.pause();
  await expect.poll(() => server.sent('GET')).toHaveLength(1);
  await delay(500);
  expect(written).toBeLessThan(30);
  link.upstream.resume();
  await expect.poll(() => notes(link).length).toBe(60);
});

test.each([
  ['application/json', '', ''],
  ['text/event-stream', 'data: ', '\n\n'],
])('an answer over 128 MiB in %s is refused, and the session goes on', async (type, before, after) => {
  const server = await sessionServer({
    'tools/call'({ response }) {
      response.writeHead(200, { 'content-type': type }).write(`${before}{"jsonrpc":"2.0","result":"`);
      response.write(Buffer.alloc(129 * MIB, 'x'));
      response.end(`","id":1}${after}`);
    },
  });
  const link = await greeted(server.url);
  expect((await link.ask(call(1))).error.code).toBe(LIMIT_EXCEEDED);
  expect(await link.ask({ id: 2, method: 'ping' })).toHaveProperty('result');
});
