import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bin, sandbox } from '../../support/sandbox.js';
import { event, failure, httpServer, result, sessionHandler, sessionServer } from '../support.js';

const said = (id, text) => result(id, { content: [{ type: 'text', text: `<${text}>` }] });
const refused = (id, code, text) => failure(id, code, `<${text}>`);
const note = (data) => ({ jsonrpc: '2.0', method: 'notifications/message', params: { level: 'info', data } });
const sessionsOf = (server) => server.sent('initialize').length;

/** Node's fetch keeps no cookies. The HTTP libraries of other clients, such as Python's, do. */
function fetchWithCookie() {
  let cookie;
  return async (url, init) => {
    const headers = new Headers(init?.headers);
    if (cookie) headers.set('cookie', cookie);
    const response = await fetch(url, { ...init, headers });
    cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? cookie;
    return response;
  };
}

function direct(url) {
  const Transport = url.endsWith('/sse') ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(url), { fetch: fetchWithCookie() });
}

function relayed(url) {
  const { env, cwd } = sandbox();
  return new StdioClientTransport({ command: process.execPath, args: [bin, 'run', 'far', '--url', url], env, cwd });
}

async function connect(transport) {
  const client = new Client({ name: 'test', version: '1' });
  const notes = [];
  client.fallbackNotificationHandler = async ({ params }) => params?.data && notes.push(params.data);
  onTestFinished(() => client.close());
  await client.connect(transport);
  /** What came of a call, with the server's own words where they got through. */
  const call = async (name = 'work', options = {}) => {
    const outcome = await client.callTool({ name }, undefined, { timeout: 20_000, ...options }).catch((error) => error);
    const text = outcome instanceof Error ? outcome.message : outcome.content[0].text;
    return `${outcome instanceof Error || outcome.isError ? 'failed' : 'ok'}: ${/<(.*?)>/.exec(text)?.[1]}`;
  };
  return { call, notes, close: () => client.close() };
}

/** Plays a case over both routes at once, each with its own server. The direct one shows that `expected` is right. */
async function compare(play, expected) {
  const seen = await Promise.all([direct, relayed].map((route) => play((url) => connect(route(url)))));
  expect({ direct: seen[0], relayed: seen[1] }).toEqual({ direct: expected, relayed: expected });
}

/** A server whose tool `work` replies as the case says, and whose tool `session` names the session. */
function toolServer(work, handlers) {
  const serve = (exchange) => {
    const { message, headers, reply } = exchange;
    return message.params.name === 'work' ? work(exchange) : reply(200, said(message.id, headers['mcp-session-id']));
  };
  return sessionServer({ 'tools/call': serve, ...handlers });
}

const runsOf = (server) => server.sent('tools/call').filter(({ message }) => message.params.name === 'work').length;

describe('a balancer that pins by cookie', () => {
  /** Sends a request without a cookie to the next machine, and changes the cookie with every reply. */
  async function balancer(machines) {
    let [turn, replies] = [0, 0];
    return httpServer((exchange) => {
      const pinned = /^route=(\d)/.exec(exchange.headers.cookie ?? '')?.[1] ?? turn++ % machines.length;
      const cookie = `route=${pinned}.${replies++}; Expires=Fri, 01 Jan 2100 00:00:00 GMT; Path=/`;
      exchange.response.setHeader('set-cookie', cookie);
      machines[pinned](exchange);
    });
  }
  const stranger = ({ reply }) => reply(404, failure(null, -32001, 'Session not found'));
  const threeCalls = async ({ call }) => [await call(), await call(), await call()];

  test('keeps a session on its machine', () =>
    compare(
      async (open) => {
        const home = sessionHandler({ 'tools/call': ({ message, reply }) => reply(200, said(message.id, 'home')) });
        const server = await balancer([home, stranger]);
        return [await threeCalls(await open(server.url)), sessionsOf(server)];
      },
      [Array(3).fill('ok: home'), 1],
    ));

  test("keeps an SSE server's messages with its stream", () =>
    compare(async (open) => {
      let events;
      const home = ({ verb, url, message, stream, reply }) => {
        if (verb === 'GET') events = stream();
        if (verb === 'GET') return events.write('event: endpoint\ndata: /messages\n\n');
        if (url === '/sse') return reply(405);
        reply(202);
        const greeting = { protocolVersion: '2024-11-05', capabilities: {}, serverInfo: { name: 's', version: '1' } };
        if (message.method === 'initialize') events.write(event(result(message.id, greeting)));
        else if (message.id !== undefined) events.write(event(said(message.id, 'home')));
      };
      return threeCalls(await open(`${(await balancer([home, stranger])).origin}/sse`));
    }, Array(3).fill('ok: home')));
});

test('a call that ran and was answered with an error status runs once, and the session goes on', () => {
  const withOwnId = (status, code, text) => [
    text,
    ({ message, reply }) => reply(status, refused(message.id, code, text)),
  ];
  const replies = [
    ...[401, 403, 408, 429, 503].map((status) => withOwnId(status, -32000, `The other service said ${status}`)),
    withOwnId(404, -32002, 'No such customer'),
    withOwnId(410, -32000, 'The order is gone'),
    withOwnId(404, -32602, 'Debug session not found'),
    withOwnId(400, -32000, 'The language server is not initialized'),
    ['An id as a string', ({ message, reply }) => reply(429, refused(String(message.id), -32000, 'An id as a string'))],
    ["A framework's error", ({ reply }) => reply(404, { detail: "<A framework's error>" })],
    [
      'An event',
      ({ message, reply }) =>
        reply(429, event(refused(message.id, -32000, 'An event')), { 'content-type': 'text/event-stream' }),
    ],
    [
      'A large answer',
      ({ message, reply }) => reply(429, failure(message.id, -32000, `<A large answer>${' '.repeat(2e6)}`)),
    ],
  ];
  return compare(
    async (open) => {
      let current;
      const server = await toolServer((exchange) => current(exchange));
      const client = await open(server.url);
      const seen = [];
      for (const [, reply] of replies) {
        current = reply;
        const before = runsOf(server);
        seen.push([await client.call(), runsOf(server) - before]);
      }
      return [seen, await client.call('session')];
    },
    [replies.map(([text]) => [`failed: ${text}`, 1]), 'ok: s1'],
  );
});

describe('a session keeps its state', () => {
  test('through a moment without a network', () =>
    compare(
      async (open) => {
        const server = await toolServer(undefined, { GET: ({ stream }) => stream().write('retry: 300\n\n') });
        const client = await open(server.url);
        await client.call('session');
        await expect.poll(() => server.sent('GET')).toHaveLength(1);
        server.close();
        await delay(500);
        await once(server.server.listen(server.port, '127.0.0.1'), 'listening');
        return [await client.call('session'), server.sent('DELETE').length];
      },
      ['ok: s1', 0],
    ));

  test('when the server has forgotten the last event of its GET stream', () =>
    compare(async (open) => {
      const GET = ({ headers, stream, reply }) =>
        headers['last-event-id'] ? reply(404, 'Unknown event') : stream().end('id: 1\nretry: 50\ndata:\n\n');
      const server = await toolServer(undefined, { GET });
      const client = await open(server.url);
      await expect.poll(() => server.sent('GET').length).toBeGreaterThan(2);
      return client.call('session');
    }, 'ok: s1'));

  test('under the new id that a later reply gives it', () =>
    compare(async (open) => {
      const server = await toolServer(({ message, reply }) =>
        reply(200, said(message.id, ''), { 'mcp-session-id': 'next' }),
      );
      const client = await open(server.url);
      await client.call();
      return client.call('session');
    }, 'ok: next'));
});

describe('work that stops with its connection', () => {
  test('goes on after its answer, and after a cancellation that the server does not heed', () =>
    compare(
      async (open) => {
        const server = await toolServer(({ stream }) => stream());
        const client = await open(server.url);
        const started = client.call();
        await expect.poll(() => runsOf(server)).toBe(1);
        const [job] = server.sent('tools/call');
        job.response.write(event(said(job.message.id, 'started')));
        const controller = new AbortController();
        void client.call('work', { signal: controller.signal });
        await expect.poll(() => runsOf(server)).toBe(2);
        controller.abort();
        await expect.poll(() => server.sent('notifications/cancelled')).toHaveLength(1);
        await delay(1300);
        const closed = server.sent('tools/call').map(({ response }) => response.closed);
        job.response.end(event(note('finished')));
        await client.call('session');
        if (!closed[0]) await expect.poll(() => client.notes).toHaveLength(1);
        return [await started, closed, client.notes];
      },
      ['ok: started', [false, false], ['finished']],
    ));
});

test('a client that leaves during a call does not end the session under it', () =>
  compare(async (open) => {
    const server = await toolServer(({ stream }) => stream());
    const client = await open(server.url);
    void client.call();
    await expect.poll(() => runsOf(server)).toBe(1);
    await client.close();
    return server.sent('DELETE').length;
  }, 0));

describe('an answer arrives', () => {
  test('on the GET stream, after a 202', () =>
    compare(async (open) => {
      const accept = ({ message, reply }) => {
        reply(202);
        setTimeout(() => server.sent('GET')[0].response.write(event(said(message.id, 'later'))), 200);
      };
      const server = await toolServer(accept, { GET: ({ stream }) => stream() });
      const client = await open(server.url);
      await expect.poll(() => server.sent('GET')).toHaveLength(1);
      return client.call();
    }, 'ok: later'));

  test('after a heartbeat and an error that answer nothing', () =>
    compare(async (open) => {
      const server = await toolServer(({ message, stream }) =>
        stream().end(
          event({ id: message.id, type: 'heartbeat' }) +
            event(refused(null, -32603, 'A logger failed')) +
            event(said(message.id, 'done')),
        ),
      );
      return (await open(server.url)).call();
    }, 'ok: done'));

  test('with its id as a string', () =>
    compare(
      async (open) => {
        const server = await toolServer(({ message, reply }) => reply(200, said(String(message.id), 'done')));
        return [await (await open(server.url)).call(), runsOf(server)];
      },
      ['ok: done', 1],
    ));
});
