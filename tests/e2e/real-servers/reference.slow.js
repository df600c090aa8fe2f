import { join } from 'node:path';
import { Client as StatelessClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as StatelessTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { killAndAwaitRestart } from '../../support/peer.js';
import { bin, root, sandbox } from '../../support/sandbox.js';

const CAPABILITIES = { roots: {}, sampling: {}, elicitation: {} };
const SAMPLE = { role: 'assistant', model: 'mock', content: { type: 'text', text: 'a sampled reply' } };
const FORM = { action: 'accept', content: { name: 'a typed name' } };

const packaged = (name) => join(root, 'node_modules/@modelcontextprotocol', name, 'dist/index.js');
const textOf = ({ content }) => content.map(({ text }) => text).join('\n');

function launch(box, server, relayed, env) {
  const args = relayed ? [bin, 'run', 'real', '--', process.execPath, ...server] : server;
  return { command: process.execPath, args, env: { ...box.env, ...env }, cwd: box.cwd, stderr: 'ignore' };
}

async function connect(box, server, relayed, env) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: CAPABILITIES });
  client.faults = [];
  client.onerror = (error) => client.faults.push(error.message);
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${box.cwd}`, name: 'the root' }] }));
  client.setRequestHandler(CreateMessageRequestSchema, () => SAMPLE);
  client.setRequestHandler(ElicitRequestSchema, () => FORM);
  await client.connect(new StdioClientTransport(launch(box, server, relayed, env)));
  onTestFinished(() => client.close());
  return client;
}

async function killServer(box) {
  const [{ pid }] = (await box.json(['status'])).servers;
  await killAndAwaitRestart(box, pid, 'real');
}

test('server-everything works as it does direct, before and after kill -9', async () => {
  async function exercise(client) {
    const call = (name, args = {}, options = undefined) =>
      client.callTool({ name, arguments: args }, undefined, options);
    const progress = [];
    const long = await call(
      'trigger-long-running-operation',
      { duration: 0.9, steps: 3 },
      { onprogress: (step) => progress.push(step) },
    );
    const abort = new AbortController();
    const cancelled = call(
      'trigger-long-running-operation',
      { duration: 30, steps: 60 },
      { signal: abort.signal, onprogress: () => abort.abort('enough') },
    );
    return {
      long,
      // The SDK's client may take the result before the last step.
      progress: progress.slice(0, 2),
      cancelled: await cancelled.catch(String),
      tools: await client.listTools(),
      prompts: await client.listPrompts(),
      sampling: textOf(await call('trigger-sampling-request', { prompt: 'hello' })),
      elicitation: textOf(await call('trigger-elicitation-request')),
      roots: textOf(await call('get-roots-list')),
    };
  }
  const box = sandbox();
  const direct = await exercise(await connect(box, [packaged('server-everything')], false));
  expect(direct.progress).toHaveLength(2);
  expect(JSON.stringify(direct)).toMatch(/enough.*a sampled reply.*a typed name.*the root/s);

  const relayed = await connect(box, [packaged('server-everything')], true);
  expect(await exercise(relayed)).toEqual(direct);
  await killServer(box);
  expect(textOf(await relayed.callTool({ name: 'echo', arguments: { message: 'hi' } }))).toMatch(/hi.*state is gone/s);
  expect(await exercise(relayed)).toEqual(direct);
});

test("server-filesystem keeps to the client's roots after kill -9", async () => {
  const box = sandbox();
  const client = await connect(box, [packaged('server-filesystem')], true);
  const allowed = async () => textOf(await client.callTool({ name: 'list_allowed_directories', arguments: {} }));
  const path = join(box.cwd, 'note.txt');
  await expect.poll(allowed).toContain(box.cwd);
  await client.callTool({ name: 'write_file', arguments: { path, content: 'kept' } });
  await killServer(box);
  await expect.poll(allowed).toContain(box.cwd);
  expect(textOf(await client.callTool({ name: 'read_text_file', arguments: { path } }))).toBe('kept');
  expect(client.faults).toEqual([]);
});

test('server-memory has its graph after kill -9', async () => {
  const box = sandbox();
  const client = await connect(box, [packaged('server-memory')], true, {
    MEMORY_FILE_PATH: join(box.cwd, 'graph.jsonl'),
  });
  const entities = [{ name: 'relay', entityType: 'part', observations: ['survives'] }];
  await client.callTool({ name: 'create_entities', arguments: { entities } });
  await killServer(box);
  expect(
    JSON.parse((await client.callTool({ name: 'read_graph', arguments: {} })).content[0].text).entities,
  ).toMatchObject(entities);
  expect(client.faults).toEqual([]);
});

async function connectStateless(box, server, relayed, mode) {
  const client = new StatelessClient(
    { name: 'test', version: '1' },
    { capabilities: CAPABILITIES, versionNegotiation: { mode } },
  );
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///the-root' }] }));
  client.setRequestHandler('sampling/createMessage', () => SAMPLE);
  client.setRequestHandler('elicitation/create', () => FORM);
  await client.connect(new StatelessTransport(launch(box, server, relayed)));
  onTestFinished(() => client.close());
  return client;
}

const stateless = [join(root, 'tests/fixtures/stateless-server.js')];

test.each([{ pin: '2026-07-28' }, 'auto'])(
  'a stateless server works as it does direct, before and after kill -9 (%j)',
  async (mode) => {
    async function exercise(client) {
      const progress = [];
      await client.callTool(
        { name: 'count', arguments: { wait: false } },
        { onprogress: (step) => progress.push(step.progress) },
      );
      const abort = new AbortController();
      const options = { signal: abort.signal, onprogress: (step) => step.progress === 2 && abort.abort('enough') };
      await client.callTool({ name: 'count', arguments: { wait: true } }, options).catch(() => {});
      await expect.poll(async () => textOf(await client.callTool({ name: 'cancelled' }))).toBe('1');
      return {
        progress,
        tools: (await client.listTools()).tools,
        interview: textOf(await client.callTool({ name: 'interview' })),
      };
    }
    const box = sandbox();
    const direct = await exercise(await connectStateless(box, stateless, false, mode));
    expect(direct.interview).toMatch(/^(?=.*the-root)(?=.*a sampled reply)(?=.*a typed name)/s);

    const relayed = await connectStateless(box, stateless, true, mode);
    expect(await exercise(relayed)).toEqual(direct);
    await killAndAwaitRestart(box, Number(textOf(await relayed.callTool({ name: 'pid' }))), 'real');
    expect(await exercise(relayed)).toEqual(direct);
    expect(relayed.getNegotiatedProtocolVersion()).toBe('2026-07-28');
  },
);

test('a listen outlives crashes and restarts, and carries the changes that they bring', async () => {
  const box = sandbox();
  const client = await connectStateless(box, stateless, true, { pin: '2026-07-28' });
  let changes = 0;
  client.setNotificationHandler('notifications/tools/list_changed', () => changes++);
  await client.listen({ toolsListChanged: true });
  await client.listTools();
  expect(textOf(await client.callTool({ name: 'crash' }))).toContain('exit code 5');
  await client.callTool({ name: 'grow' });
  await expect.poll(() => changes).toBe(1);
  await client.listTools();

  await box.cli(['restart', 'real', '--force']);
  await expect.poll(() => changes).toBe(2);
  await client.callTool({ name: 'grow' });
  await expect.poll(() => changes).toBe(3);
});

test('a stateless server that has broken since it was last seen keeps a pinned client connected', async () => {
  const box = sandbox();
  const script = box.write('server.mjs', `import ${JSON.stringify(stateless[0])};`);
  await (await connectStateless(box, [script], true, { pin: '2026-07-28' })).close();
  box.write('server.mjs', "import 'left-pad';");
  const client = await connectStateless(box, [script], true, { pin: '2026-07-28' });
  expect(client.getInstructions()).toContain('left-pad');
  expect((await client.listTools()).tools).toEqual([]);
  box.write('server.mjs', `import ${JSON.stringify(stateless[0])};`);
  expect(textOf(await client.callTool({ name: 'pid' }))).toMatch(/^\d+$/);
});
