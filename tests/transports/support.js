import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { tryParseJson } from '../../src/core/json.ts';
import { parseLine } from '../../src/protocol/message.ts';
import { connectRemote } from '../../src/transports/remote.ts';
import { root, sandbox } from '../support/sandbox.js';

export const HELLO = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'test', version: '1' },
};
export const INITIALIZED = { method: 'notifications/initialized' };
export const STATELESS = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

export const call = (id, name = 'work', more = {}) => ({ id, method: 'tools/call', params: { name, ...more } });
export const result = (id, value = {}) => ({ jsonrpc: '2.0', id, result: value });
export const failure = (id, code, message) => ({ jsonrpc: '2.0', id, error: { code, message } });
export const event = (data, id) => `${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

/** Listens on a free loopback port until the test ends. */
export async function listening(server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { port: server.address().port, close };
}

/** A server whose every reply the test writes. `seen` holds its requests. */
export async function httpServer(handle, server = createServer()) {
  const seen = [];
  server.on('request', async (request, response) => {
    const body = await text(request).catch(() => '');
    const { method: verb, url, headers } = request;
    const exchange = {
      verb,
      url,
      headers,
      body,
      message: tryParseJson(body) ?? {},
      response,
      reply(status, content = '', more = {}) {
        const type = typeof content === 'string' ? 'text/plain' : 'application/json';
        response.writeHead(status, { 'content-type': type, ...more });
        response.end(typeof content === 'string' ? content : JSON.stringify(content));
      },
      stream(more = {}) {
        response.writeHead(200, { 'content-type': 'text/event-stream', ...more }).flushHeaders();
        return response;
      },
    };
    seen.push(exchange);
    handle(exchange);
  });
  const { port, close } = await listening(server);
  const origin = `http://127.0.0.1:${port}`;
  const sent = (what) => seen.filter(({ verb, message }) => verb === what || message.method === what);
  return { origin, url: `${origin}/mcp`, port, seen, sent, close, server };
}

/** Answers as a plain server with sessions does. `handlers` replace its replies, by JSON-RPC method or HTTP verb. */
export function sessionHandler(handlers = {}) {
  let sessions = 0;
  return (exchange) => {
    const { verb, message, reply } = exchange;
    const handler = handlers[message.method ?? verb];
    if (handler) return handler(exchange);
    if (verb !== 'POST') return reply(405);
    if (message.method === undefined || message.id === undefined) return reply(202);
    if (message.method !== 'initialize') return reply(200, result(message.id, { tools: [], content: [] }));
    const greeting = { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: HELLO.clientInfo };
    return reply(200, result(message.id, greeting), { 'mcp-session-id': `s${++sessions}` });
  };
}

export const sessionServer = (handlers) => httpServer(sessionHandler(handlers));

/** An upstream in this process, with a record of all that it reports. */
export async function bridge(url, { transport = 'http', headers = {}, env = {}, stateDir, onSecret } = {}) {
  const link = { received: [], failed: [], strays: [], drains: 0, end: undefined };
  const connect = connectRemote(
    { transport, url, headers },
    { name: 'far', stateDir: stateDir ?? sandbox().stateDir, env, onSecret },
  );
  const upstream = await connect({
    messages: (messages) => link.received.push(...messages),
    stray: (line) => link.strays.push(line),
    stderr: () => {},
    drained: () => link.drains++,
    requestFailed: (id, symptom, unprocessed) => link.failed.push({ id, symptom, unprocessed }),
    ended: (symptom, unprocessed) => Object.assign(link, { end: { symptom, unprocessed } }),
  });
  onTestFinished(() => upstream.stop('urgent'));
  const toLine = (sent) => (typeof sent === 'string' ? sent : JSON.stringify({ jsonrpc: '2.0', ...sent }));
  const eventually = async (find) => {
    await expect.poll(find, { interval: 10 }).toBeDefined();
    return find();
  };
  return Object.assign(link, {
    upstream,
    send: (...all) => upstream.send(all.flatMap((sent) => parseLine(Buffer.from(`${toLine(sent)}\n`)))),
    answer: (id) => eventually(() => link.received.find(({ kind, body }) => kind === 'response' && body.id === id)),
    failure: (id) => eventually(() => link.failed.find((failed) => failed.id === String(id))),
    ended: () => eventually(() => link.end),
    async ask(request) {
      link.send(request);
      return (await link.answer(request.id)).body;
    },
    async greet() {
      await link.ask({ id: 0, method: 'initialize', params: HELLO });
      link.send(INITIALIZED);
      return link;
    },
  });
}

export const greeted = async (url, options) => (await bridge(url, options)).greet();

/** The reference server in one of its HTTP modes. */
export async function everything(mode, port) {
  const script = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const child = execa(process.execPath, [script, mode], { env: { PORT: String(port) }, reject: false });
  const kill = async () => {
    child.kill('SIGKILL');
    await child;
  };
  onTestFinished(kill);
  await new Promise((resolve) => child.stderr.on('data', (chunk) => /port \d+/.test(chunk) && resolve()));
  return { url: `http://127.0.0.1:${port}/${mode === 'sse' ? 'sse' : 'mcp'}`, kill };
}
