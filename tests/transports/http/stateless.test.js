import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { bridge, call, httpServer, result, STATELESS } from '../support.js';

const marked = (header, type = 'string') => ({ type, 'x-mcp-header': header });
const schema = (properties) => ({ type: 'object', properties });
const list = (id) => ({ id, method: 'tools/list', params: { _meta: STATELESS } });
const statelessCall = (id, name, values) => call(id, name, { arguments: values, _meta: STATELESS });

/** The SDK's own server, which checks every header against the body. */
async function sdkServer() {
  const runs = [];
  const inputSchema = fromJsonSchema(schema({ region: marked('Region'), deep: schema({ n: marked('N', 'integer') }) }));
  const create = () => {
    const server = new McpServer({ name: 'modern', version: '1' });
    server.registerTool('where', { inputSchema }, (values) => {
      runs.push(values);
      return { content: [] };
    });
    return server;
  };
  const { fetch } = createMcpHandler(create, { legacy: 'reject' });
  const server = serve({ fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false });
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, runs };
}

test.each(['eu', '', ' padded ', 'Zürich', 'a\r\nX-Evil: 1', '=?base64?YQ==?='])(
  "the SDK's server accepts the headers for the argument %j",
  async (region) => {
    const { url, runs } = await sdkServer();
    const link = await bridge(url);
    await link.ask(list(1));
    expect(await link.ask(statelessCall(2, 'where', { region, deep: { n: 4 } }))).toHaveProperty('result');
    expect(runs).toEqual([{ region, deep: { n: 4 } }]);
  },
);

test('a call without a listing before it runs once, after a listing that the client does not see', async () => {
  const { url, runs } = await sdkServer();
  const link = await bridge(url);
  expect(await link.ask(statelessCall(1, 'where', { region: 'eu' }))).toHaveProperty('result');
  expect([runs.length, link.received.length]).toEqual([1, 1]);
});

test("an unknown method and a handshake get the server's own errors", async () => {
  const link = await bridge((await sdkServer()).url);
  expect((await link.ask({ id: 1, method: 'no/such', params: { _meta: STATELESS } })).error.code).toBe(-32601);
  await link.greet();
  expect((await link.answer(0)).body.error.code).toBe(-32022);
});

test.each([
  ['resources/read', { uri: 'file:///a b' }, 'file:///a b'],
  ['prompts/get', { name: 'é' }, '=?base64?w6k=?='],
  ['tasks/get', { taskId: 't1' }, 't1'],
  ['tools/list', { name: 'unrelated' }, undefined],
])('%s with %j is named %j', async (method, params, name) => {
  const server = await httpServer(({ reply }) => reply(200, result(1), { 'mcp-session-id': 'ignored' }));
  const link = await bridge(server.url);
  await link.ask({ id: 1, method, params: { ...params, _meta: STATELESS } });
  await link.upstream.stop('graceful');
  expect(server.seen).toHaveLength(1);
  expect(server.seen[0].headers).toMatchObject({ 'mcp-method': method, 'mcp-protocol-version': '2026-07-28' });
  expect(server.seen[0].headers['mcp-name']).toBe(name);
});

test('tools with invalid marks are left out, and the others keep their bytes', async () => {
  const bad = [
    schema({ a: marked('two words') }),
    schema({ a: marked('A'), b: marked('a') }),
    schema({ a: marked('A', 'object') }),
    schema({ a: { type: 'array', items: schema({ b: marked('B') }) } }),
  ].map((inputSchema, index) => JSON.stringify({ name: `bad${index}`, inputSchema }));
  const good = '{"name":"good","inputSchema":{"properties":{"x-mcp-header":{"maximum":9007199254740993}}}}';
  const answer = (tools) => `{"jsonrpc":"2.0","id":1,"result":{"tools":[${tools}],"ttlMs":0}}`;
  const link = await bridge((await httpServer(({ reply }) => reply(200, answer([...bad, good])))).url);
  link.send(list(1));
  expect((await link.answer(1)).bytes.toString()).toBe(`${answer([good])}\n`);
  expect(link.strays).toHaveLength(4);
});

test('a cancellation closes the stream and is not posted', async () => {
  const server = await httpServer(({ message, stream, reply }) =>
    message.id === 1 ? stream() : reply(200, result(2)),
  );
  const link = await bridge(server.url);
  link.send(statelessCall(1, 'slow', {}));
  await expect.poll(() => server.seen).toHaveLength(1);
  const cancel = { method: 'notifications/cancelled', params: { requestId: 1 } };
  link.send(cancel, cancel);
  await once(server.seen[0].response, 'close');
  await link.ask(list(2));
  expect([server.seen.length, link.failed]).toEqual([2, []]);
});
