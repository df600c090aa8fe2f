import { join } from 'node:path';
import { Client as ClientV2, StreamableHTTPClientTransport as TransportV2 } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/core/clock.ts';
import { root } from '../support/sandbox.js';
import { call, startGateway, testServer } from './support.js';

const node = (script) => ({ command: process.execPath, args: [join(root, script)] });
const servers = {
  everything: node('node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
  both: node('tests/e2e/conformance/fixture/server.js'),
  legacy: { ...testServer, args: [...testServer.args, '--legacy'] },
  silent: { ...testServer, args: [...testServer.args, '--legacy', '--silent'] },
};
const info = { name: 'test', version: '1' };

async function connect(client, Transport, { url, authorization }, name) {
  await client.connect(new Transport(url(name), { requestInit: { headers: { authorization } } }));
  onTestFinished(() => client.close());
  return client;
}

test('server-everything sees each caller with its own roots and sampling', async () => {
  const gateway = await startGateway({ servers });
  const callers = ['first', 'second'].map(async (name) => {
    const client = new Client(info, { capabilities: { roots: {}, sampling: {} } });
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file:///${name}` }] }));
    const content = { type: 'text', text: `sampled by ${name}` };
    client.setRequestHandler(CreateMessageRequestSchema, () => ({ role: 'assistant', model: 'none', content }));
    await connect(client, StreamableHTTPClientTransport, gateway, 'everything');
    const textOf = async (tool, args) => (await client.callTool({ name: tool, arguments: args })).content[0].text;
    expect(client.getInstructions()).toContain('Everything');
    await expect.poll(() => textOf('get-roots-list', {})).toContain(`file:///${name}`);
    expect(await textOf('trigger-sampling-request', { prompt: 'hi' })).toContain(content.text);
  });
  await Promise.all(callers);
});

test.each([
  ['everything', '2025-11-25'],
  ['both', '2026-07-28'],
])('a client that negotiates reaches %s in %s', async (name, version) => {
  const client = new ClientV2(info, { versionNegotiation: { mode: 'auto' } });
  await connect(client, TransportV2, await startGateway({ servers }), name);
  expect(client.getNegotiatedProtocolVersion()).toBe(version);
  expect((await client.listTools()).tools.length).toBeGreaterThan(5);
});

test('a stateless call never runs on a server that needs a handshake', async () => {
  const response = await (await startGateway({ servers })).stateless(call(1, 'who'), { path: 'legacy' });
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toContain('begin with initialize');
});

test('a client that negotiates reaches a server that ignores server/discover', async () => {
  const after = (delayMs, action) => systemClock.after(delayMs > 19_000 && delayMs <= 20_000 ? 500 : delayMs, action);
  const gateway = await startGateway({ servers }, { clock: { ...systemClock, after } });
  const client = new ClientV2(info, { versionNegotiation: { mode: 'auto' } });
  await connect(client, TransportV2, gateway, 'silent');
  expect(client.getNegotiatedProtocolVersion()).toBe('2025-11-25');
});
