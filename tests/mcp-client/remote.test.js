import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { probeServer } from '../../src/operations/diagnosis/probe.ts';
import { inspectPackage } from '../../src/operations/packages/inspect.ts';
import { freePort } from '../support/free-port.js';
import { sandbox } from '../support/sandbox.js';
import { everything, httpServer, sessionServer } from '../transports/support.js';

const probe = (entry, limits) => probeServer(sandbox({ servers: { s: entry } }).context, { name: 's' }, limits);

test.each([
  ['streamableHttp', 'http'],
  ['sse', 'sse'],
])('the reference server is probed over %s', async (mode, transport) => {
  const { url } = await everything(mode, await freePort());
  const result = await sandbox({ servers: { s: { url, transport } } }).json(['probe', 's']);
  expect(result).toMatchObject({ ok: true, protocolVersion: '2025-11-25', memoryBytes: null });
  expect(result.tools.map(({ name }) => name)).toContain('echo');
});

test('inspect finds the transport of a URL by itself', async () => {
  const { url } = await everything('sse', await freePort());
  const result = await inspectPackage({ ...sandbox().context, confirm: async () => 'yes' }, { package: url });
  expect(result).toMatchObject({ ok: true, kind: 'url', package: url });
});

test('a server without a handshake is probed over HTTP', async () => {
  const create = () => {
    const server = new McpServer({ name: 'stateless', version: '2.0.0' });
    server.registerTool('hello', {}, () => ({ content: [] }));
    return server;
  };
  const handler = createMcpHandler(create, { legacy: 'reject' });
  const { url } = await httpServer(async ({ verb, headers, body, response }) => {
    const answer = await handler.fetch(new Request(url, { method: verb, headers, body: body || undefined }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  expect(await probe({ url })).toMatchObject({ ok: true, protocolVersion: '2026-07-28', tools: [{ name: 'hello' }] });
});

test('the session is ended afterwards', async () => {
  const server = await sessionServer();
  expect((await probe({ url: server.url })).ok).toBe(true);
  expect(server.sent('DELETE')).toHaveLength(1);
});

test.each([
  ['auth-required', ({ reply, headers }) => reply(401, `bad ${headers['x-api-key']}`)],
  ['protocol-error', ({ reply }) => reply(404, 'Not Found')],
  ['hang', () => {}],
])('a failure is diagnosed as %s, without the key', async (cause, handle) => {
  const { url } = await httpServer(handle);
  const result = await probe({ url, headers: { 'X-Api-Key': 'hunter2-hunter2' } }, { timeoutMs: 4000 });
  expect(result.diagnosis.cause).toBe(cause);
  expect(JSON.stringify(result)).not.toContain('hunter2');
});

test('a closed port is unreachable', async () => {
  expect((await probe({ url: `http://127.0.0.1:${await freePort()}/mcp` })).diagnosis.cause).toBe('unreachable');
});
