import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { onTestFinished } from 'vitest';
import { ensureToken } from '../../src/config/token.ts';
import { createGateway } from '../../src/gateway/gateway.ts';
import { sandbox } from '../support/sandbox.js';

export const testServer = { command: process.execPath, args: [fileURLToPath(new URL('server.js', import.meta.url))] };

export const rpc = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const call = (id, name, args = {}, _meta = undefined) => rpc(id, 'tools/call', { name, arguments: args, _meta });
export const handshake = (protocolVersion = '2025-11-25') =>
  rpc(0, 'initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } });

export const eventsOf = (response) =>
  response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).values();

/** Every message of a response, whether it came as JSON or as events. */
export async function messagesOf(pending) {
  const response = await pending;
  if (response.headers.get('content-type') === 'application/json') return [await response.json()].flat();
  const messages = [];
  for await (const { data } of eventsOf(response)) if (data) messages.push(JSON.parse(data));
  return messages;
}

/** What a tool of the test server said. */
export async function saidBy(pending) {
  return JSON.parse((await messagesOf(pending)).at(-1).result.content[0].text);
}

/** A gateway on a free port, with real relays behind it. */
export async function startGateway(config = { servers: { test: testServer } }, limits = {}, box = sandbox()) {
  box.configure(config);
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const gateway = createGateway(box.context, server.address().port, limits);
  server.on('request', (request, response) => gateway.take(request, response) || response.writeHead(404).end());
  onTestFinished(async () => {
    await gateway.close();
    server.closeAllConnections();
    server.close();
  });
  const authorization = `Bearer ${ensureToken(box.stateDir)}`;
  const url = (path) => new URL(`http://127.0.0.1:${server.address().port}/mcp/${path}`);

  const send = (body, { path = 'test', headers, ...init } = {}) =>
    fetch(url(path), {
      method: 'POST',
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      headers: {
        authorization,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        ...headers,
      },
      ...init,
    });

  async function session(version) {
    const id = (await send(handshake(version))).headers.get('mcp-session-id');
    const inSession = (body, init = {}) => send(body, { ...init, headers: { 'mcp-session-id': id, ...init.headers } });
    await inSession({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return inSession;
  }

  function stateless({ params = {}, ...request }, init = {}) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
      ...params._meta,
    };
    const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': request.method, 'mcp-name': params.name };
    return send({ ...request, params: { ...params, _meta } }, { ...init, headers: { ...headers, ...init.headers } });
  }

  return { box, url, authorization, send, session, stateless, close: gateway.close };
}
