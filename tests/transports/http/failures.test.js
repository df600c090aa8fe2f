import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { freePort } from '../../support/free-port.js';
import {
  bridge,
  call,
  event,
  failure,
  greeted,
  HELLO,
  httpServer,
  result,
  STATELESS,
  sessionServer,
} from '../support.js';

const INITIALIZE = { id: 0, method: 'initialize', params: HELLO };
const refusing = (...reply) => sessionServer({ 'tools/call': (exchange) => exchange.reply(...reply) });

describe('a lost session', () => {
  test.each([
    [404, ''],
    [404, failure(null, -32001, 'Session not found')],
    [410, 'gone'],
    [400, failure(1, -32000, 'Bad Request: No valid session ID provided')],
    [400, failure(null, -32000, 'Bad Request: Server not initialized')],
    [400, 'Bad Request: No valid session ID provided'],
  ])('is known by HTTP %i with %j', async (status, body) => {
    const link = await greeted((await refusing(status, body)).url);
    link.send(call(1));
    expect(await link.ended()).toMatchObject({
      symptom: { httpStatus: status, sentSessionId: true },
      unprocessed: ['1'],
    });
    expect(link.send(call(2))).toBe(false);
  });

  test('leaves each racing request its own verdict', async () => {
    const server = await sessionServer({
      async 'tools/call'({ message: { id }, reply, response }) {
        await expect.poll(() => server.sent('tools/call')).toHaveLength(5);
        await delay(id * 100);
        if (id === 4) reply(200, result(id));
        else if (id === 5) response.socket.resetAndDestroy();
        else reply(404);
      },
    });
    const link = await greeted(server.url);
    link.send(...[1, 2, 3, 4, 5].map((id) => call(id)));
    await link.failure(5);
    expect(link.failed.filter(({ unprocessed }) => unprocessed).map(({ id }) => id)).toEqual(['1', '2', '3']);
    expect([link.received.at(-1).id, link.end]).toEqual(['4', undefined]);
  });

  test('is not ended under a call that its old machine is still working on', async () => {
    const server = await sessionServer({
      'tools/call': ({ message, stream, reply }) => (message.id === 1 ? stream() : reply(404)),
    });
    const link = await greeted(server.url);
    link.send(call(1));
    await expect.poll(() => server.sent('tools/call')).toHaveLength(1);
    link.send(call(2));
    expect((await link.failure(2)).unprocessed).toBe(true);
    server.sent('tools/call')[0].response.end(event(result(1)));
    await link.answer(1);
    link.send(call(3));
    expect((await link.ended()).unprocessed).toEqual(['3']);
  });

  test('is noticed by the GET stream', async () => {
    const server = await sessionServer({
      GET: ({ stream, reply }) => (server.sent('GET').length === 1 ? stream().end() : reply(404)),
      ping: ({ reply }) => reply(404),
    });
    expect((await (await greeted(server.url)).ended()).symptom.httpStatus).toBe(404);
  });

  test.each([
    ['Session not found', ['1'], []],
    ['Not found', [], ['1']],
  ])("that is told as %j under the call's id is confirmed by a ping", async (text, unprocessed, answered) => {
    const refuse = ({ message, reply }) => reply(404, failure(message.id, -32001, text));
    const link = await greeted((await sessionServer({ 'tools/call': refuse, ping: refuse })).url);
    link.send(call(1));
    expect((await link.ended()).unprocessed).toEqual(unprocessed);
    expect(link.received.slice(1).map(({ id }) => id)).toEqual(answered);
  });
});

describe('an HTTP error', () => {
  test.each([
    [404, failure(1, -32601, 'Method not found')],
    [400, failure(1, -32602, 'sessionId is required')],
    [500, failure(1, -32603, 'The browser session crashed')],
    [500, failure(null, -32603, 'Internal error')],
    [413, failure('server-error', -32600, 'Too large')],
  ])('%i that carries %j is the answer', async (status, body) => {
    const link = await greeted((await refusing(status, body)).url);
    expect(await link.ask(call(1))).toEqual({ ...body, id: 1 });
    expect([link.failed, link.end]).toEqual([[], undefined]);
  });

  test.each([
    ...[301, 307, 308, 401, 403, 405, 406, 408, 411, 414, 415, 417, 421, 425, 426, 429, 505, 511].map((status) => [
      status,
      true,
    ]),
    ...[200, 202, 302, 303, 400, 402, 409, 412, 422, 424, 500, 501, 502, 503, 504, 507].map((status) => [
      status,
      false,
    ]),
  ])('%i fails one request (unprocessed: %s) and keeps the session', async (status, unprocessed) => {
    const link = await greeted((await refusing(status, '<html>no</html>')).url);
    link.send(call(1));
    expect(await link.failure(1)).toMatchObject({
      symptom: { httpStatus: status, httpBody: '<html>no</html>' },
      unprocessed,
    });
    expect(await link.ask({ id: 2, method: 'ping' })).toHaveProperty('result');
  });

  test.each([404, 410])('%i without a session leaves the request unprocessed', async (status) => {
    const link = await bridge((await refusing(status, 'no route')).url);
    link.send(call(1, 'work', { _meta: STATELESS }));
    expect((await link.failure(1)).unprocessed).toBe(true);
  });

  test.each([
    [{}, false],
    [{ 'server/discover': ({ reply }) => reply(404, { message: 'Not found' }) }, true],
  ])(
    '404 in JSON without a session is a missing route only if any request gets it (%#)',
    async (handlers, unprocessed) => {
      const server = await sessionServer({
        'tools/call': ({ reply }) => reply(404, { message: 'Not found' }),
        ...handlers,
      });
      const link = await bridge(server.url);
      link.send(call(1, 'work', { _meta: STATELESS }));
      expect((await link.failure(1)).unprocessed).toBe(unprocessed);
    },
  );

  test('whose JSON breaks off may have been the answer', async () => {
    const server = await sessionServer({
      'tools/call': ({ response }) =>
        response.writeHead(429, { 'content-type': 'application/json' }).write('{', () => response.destroy()),
    });
    const link = await greeted(server.url);
    link.send(call(1));
    expect((await link.failure(1)).unprocessed).toBe(false);
  });

  test.each([413, 429])('%i that answers a part of a batch does not vouch for the rest', async (status) => {
    const server = await sessionServer({ POST: ({ reply }) => reply(status, [result(1)]) });
    const link = await greeted(server.url);
    link.send(JSON.stringify([1, 2].map((id) => ({ jsonrpc: '2.0', ...call(id) }))));
    expect((await link.failure(2)).unprocessed).toBe(false);
  });

  test('on the notification that ends the handshake keeps the session', async () => {
    const link = await greeted((await sessionServer({ 'notifications/initialized': ({ reply }) => reply(406) })).url);
    expect(await link.ask(call(1))).toHaveProperty('result');
  });

  test.each([
    [{ 'retry-after': '7' }, 7000],
    [{ 'retry-after': 'Sat, 01 Jan 2000 00:01:00 GMT', date: 'Sat, 01 Jan 2000 00:00:00 GMT' }, 60_000],
    [{ 'retry-after': 'soon' }, undefined],
  ])('with %j asks for a wait of %s ms', async (headers, waitMs) => {
    const link = await greeted((await refusing(429, failure(null, -32000, 'Slow down'), headers)).url);
    link.send(call(1));
    expect((await link.failure(1)).symptom.retryAfterMs).toBe(waitMs);
  });

  test('on initialize ends the session with the status of the POST, not of the fallback', async () => {
    const link = await bridge((await httpServer(({ verb, reply }) => reply(verb === 'POST' ? 404 : 500))).url);
    link.send(INITIALIZE);
    expect((await link.ended()).symptom).toMatchObject({ httpStatus: 404, sentSessionId: false });
  });
});

describe('server/discover', () => {
  const DISCOVER = { id: 'd', method: 'server/discover', params: { _meta: STATELESS } };

  test.each([
    [400, failure(null, -32000, 'Bad Request: No valid session ID provided'), -32601],
    [400, failure('server-error', -32600, 'Missing session ID'), -32601],
    [404, 'Cannot POST /sse', -32601],
    [405, '', -32601],
    [422, 'Unexpected message', -32601],
    [500, '<html>Unknown method</html>', -32601],
    [202, '', -32601],
    [400, failure('d', -32022, 'Unsupported protocol version'), -32022],
  ])('refused with %i and %j is answered %i, and a handshake can follow', async (status, body, code) => {
    const server = await sessionServer({ 'server/discover': ({ reply }) => reply(status, body) });
    const link = await bridge(server.url);
    expect((await link.ask(DISCOVER)).error.code).toBe(code);
    await link.greet();
    await link.ask(call(1));
    expect(server.sent('notifications/initialized')[0].headers['mcp-protocol-version']).toBe('2025-06-18');
  });

  test.each([401, 503])('refused with %i says nothing of the era', async (status) => {
    const link = await bridge((await httpServer(({ reply }) => reply(status))).url);
    link.send(DISCOVER);
    expect((await link.ended()).symptom.httpStatus).toBe(status);
    expect(link.received).toEqual([]);
  });
});

describe('a network fault', () => {
  test('before anything was written leaves every request unprocessed', async () => {
    const link = await bridge(`http://127.0.0.1:${await freePort()}/mcp`);
    link.send(call(1), call(2));
    expect(await link.ended()).toMatchObject({
      symptom: { connectError: { code: 'ECONNREFUSED' } },
      unprocessed: ['1', '2'],
    });
  });

  test.each([
    ['a reset', ({ response }) => response.socket.resetAndDestroy()],
    ['a stream that ends', ({ stream }) => stream().end()],
    ['a body cut short', ({ response }) => response.write('{"jsonrpc":', () => response.destroy())],
    ['a stream that cannot be resumed', ({ stream }) => stream().end('id: 1\ndata:\n\n')],
  ])('after the request was written, such as %s, leaves its outcome unknown', async (_what, act) => {
    const server = await sessionServer({ 'tools/call': act });
    const link = await greeted(server.url);
    link.send(call(1));
    expect(await link.failure(1)).toMatchObject({ symptom: { connectError: {} }, unprocessed: false });
    expect(server.sent('tools/call')).toHaveLength(1);
  });

  test('leaves a session standing, and the call unprocessed', async () => {
    const server = await sessionServer();
    const link = await greeted(server.url);
    await link.ask(call(1));
    server.close();
    await delay(100);
    link.send(call(2));
    expect([(await link.failure(2)).unprocessed, link.end]).toEqual([true, undefined]);
  });

  test('does not cut off a call that a draining server is still working on', async () => {
    const server = await sessionServer({ 'tools/call': ({ stream }) => stream() });
    const link = await greeted(server.url);
    link.send(call(1));
    await expect.poll(() => server.sent('tools/call')).toHaveLength(1);
    server.server.close();
    await delay(100);
    link.send(call(2));
    await link.failure(2);
    server.sent('tools/call')[0].response.end(event(result(1)));
    await link.answer(1);
    expect(link.end).toBeUndefined();
  });
});

test('an error without an id is the answer once its stream has ended', async () => {
  const server = await sessionServer({
    'tools/call': ({ stream }) => stream().end(event(failure(null, -32603, 'Broken'))),
  });
  expect(await (await greeted(server.url)).ask(call(1))).toEqual(failure(1, -32603, 'Broken'));
});

test.each([200, 429])('an answer that only some clients accept passes as it came, with HTTP %i', async (status) => {
  const body = '{"id":1,"result":{"x":NaN}}';
  const link = await greeted((await refusing(status, body)).url);
  link.send(call(1));
  expect([(await link.answer(1)).bytes.toString(), link.failed]).toEqual([`${body}\n`, []]);
});

test('an answer whose large id the server rounded settles its request', async () => {
  const server = await sessionServer();
  const link = await greeted(server.url);
  link.send('{"jsonrpc":"2.0","id":12345678901234567891,"method":"ping"}');
  await link.answer(12345678901234567000);
  await link.ask(call(2));
  expect(link.failed).toEqual([]);
});

describe('legacy SSE', () => {
  async function sseServer(endpoint, onPost) {
    let events;
    return httpServer((exchange) => {
      if (exchange.verb === 'POST') return onPost(exchange, events);
      events = exchange.stream();
      events.write(`event: endpoint\ndata: ${endpoint}\n\n`);
    });
  }

  test('dies with its stream, and an accepted request may have run', async () => {
    const server = await sseServer('/messages?s=1', ({ message, reply }, events) => {
      if (message.id === 2) return reply(404);
      reply(202);
      events.end();
    });
    const link = await bridge(server.url, { transport: 'sse' });
    link.send(call(1));
    expect((await link.ended()).unprocessed).toEqual([]);
    expect(server.sent('POST')[0].url).toBe('/messages?s=1');

    const next = await bridge(server.url, { transport: 'sse' });
    next.send(call(2));
    expect((await next.ended()).unprocessed).toEqual(['2']);
  });

  test('is found where the server takes any POST to its URL for the opening GET', async () => {
    let events;
    const server = await httpServer(({ url, message, stream, reply }) => {
      if (url === '/messages') reply(202);
      else events = stream();
      events.write(url === '/messages' ? event(result(message.id)) : 'event: endpoint\ndata: /messages\n\n');
    });
    const link = await bridge(server.url);
    expect((await link.ask({ id: 1, method: 'server/discover', params: { _meta: STATELESS } })).error.code).toBe(
      -32601,
    );
    expect(await link.ask(INITIALIZE)).toEqual(result(0));
  });

  test('behind a login is reported as that, and not as the refused POST', async () => {
    const link = await bridge((await httpServer(({ verb, reply }) => reply(verb === 'POST' ? 405 : 401))).url);
    link.send(INITIALIZE);
    expect((await link.ended()).symptom.httpStatus).toBe(401);
  });

  test('answers for a garbled answer, which no closing stream would', async () => {
    const server = await sseServer('/messages', ({ reply }, events) => {
      reply(202);
      events.write('data: {"jsonrpc":"2.0","id":1,"result":{"x":undefined}}\n\n');
    });
    const link = await bridge(server.url, { transport: 'sse' });
    expect((await link.ask(call(1))).error.message).toContain('not valid JSON-RPC');
  });

  test('never posts to an endpoint on another origin', async () => {
    const other = await sessionServer();
    const link = await bridge((await sseServer(other.url)).url, { transport: 'sse', headers: { 'X-Key': 'k' } });
    link.send(INITIALIZE);
    expect((await link.ended()).symptom.httpBody).toContain('another origin');
    expect(other.seen).toEqual([]);
  });
});
