// Real servers and a real client, each direct and relayed, under the default limits.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'smol-toml';
import { test } from 'vitest';
import { textOf } from '../../support/peer.js';
import { bin } from '../../support/sandbox.js';
import { expectSame, HABITS_SERVER } from '../differential/compare.js';
import { program, python } from './programs.js';

const BLOCKING_SERVER = [python, fileURLToPath(new URL('blocking-server.py', import.meta.url))];

/** Runs `use` with the address of an HTTP server on loopback. */
async function withServer(handler, use) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    return await use(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

test.concurrent('the Python SDK: a blocking tool that the user cancels writes all its rows', ({ expect }) =>
  expectSame(expect, {
    async scenario(world) {
      const client = await world.open({}, { command: BLOCKING_SERVER });
      client.send({ id: 'w', method: 'tools/call', params: { name: 'write_rows', arguments: {} } });
      await world.until(() => world.lines('rows').length >= 2);
      client.send({ method: 'notifications/cancelled', params: { requestId: 'w' } });
      await world.look();
      const sum = textOf(await client.call('add', { a: 2, b: 3 }));
      return { sum, rows: world.lines('rows').length, starts: world.lines('starts').length };
    },
    expected: { sum: '5', rows: 25, starts: 1 },
  }));

test.concurrent('mcp-remote: a distant host gets one request a call, and none while idle', ({ expect }) =>
  expectSame(expect, {
    scenario(world) {
      const methods = [];
      const host = async (request, response) => {
        if (request.method !== 'POST') return response.writeHead(request.url === '/mcp' ? 405 : 404).end();
        const { id, method, params } = await json(request);
        methods.push(method);
        await sleep(150);
        if (id === undefined) return response.writeHead(202).end();
        const greeting = {
          protocolVersion: params?.protocolVersion,
          capabilities: { tools: { listChanged: true } },
          serverInfo: { name: 'far', version: '1' },
        };
        const result =
          { initialize: greeting, 'tools/list': { tools: [] }, 'tools/call': { content: [] } }[method] ?? {};
        return response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
      };
      return withServer(host, async (url) => {
        const client = await world.open({}, { command: [program('mcp-remote'), `${url}/mcp`] });
        methods.length = 0;
        for (let calls = 0; calls < 3; calls++) await sleep(1000).then(() => client.call('any'));
        // Longer than a local server goes unchecked.
        await sleep(65_000);
        return { methods, lines: client.lines };
      });
    },
    expected: { methods: ['tools/call', 'tools/call', 'tools/call'] },
  }));

/** A model that calls the tool `count` if it is offered one, and keeps what it is shown of the result. */
function scriptedModel(seen) {
  return async (request, response) => {
    const { tools = [], input = [] } = await json(request).catch(() => ({}));
    const offered = tools.flatMap(
      (tool) => tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? { name: tool.name },
    );
    const count = offered.find(({ name }) => name?.endsWith('count'));
    const output = input.find(({ type }) => type === 'function_call_output')?.output;
    seen.wasAsked = true;
    if (output !== undefined) seen.result = JSON.stringify(output).replace(/Wall time: [\d.]+ seconds/, '');
    const item =
      count && output === undefined
        ? { type: 'function_call', call_id: 'call', arguments: '{}', ...count }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
    const events = [
      { type: 'response.created', response: { id: 'response' } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: 'response' } },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  };
}

/** One `codex exec` with one server, which is adopted first in the relayed world. */
function runCodex(world, habits, settings) {
  const seen = { wasAsked: false };
  return withServer(scriptedModel(seen), async (url) => {
    const [command, ...args] = HABITS_SERVER;
    const subject = {
      command,
      args,
      env: { WORLD: world.folder, HABITS: JSON.stringify(habits) },
      default_tools_approval_mode: 'approve',
      ...settings,
    };
    const scripted = { name: 'scripted', base_url: url, wire_api: 'responses' };
    const config = {
      model: 'scripted',
      model_provider: 'scripted',
      model_providers: { scripted },
      mcp_servers: { subject },
    };
    mkdirSync(join(world.folder, '.codex'));
    writeFileSync(join(world.folder, '.codex/config.toml'), stringify(config));
    const options = { cwd: world.folder, env: world.env, extendEnv: false, stdin: 'ignore' };
    if (world.isRelayed) await execa(process.execPath, [bin, 'adopt', '--write'], options);
    const { exitCode } = await execa(program('codex'), ['exec', '--skip-git-repo-check', 'Count.'], {
      ...options,
      reject: false,
    });
    return {
      exitCode,
      ...seen,
      starts: world.lines('starts').length,
      greetings: world.lines('received').filter((method) => method === 'initialize').length,
    };
  });
}

test.concurrent.for([
  [12_000, { required: true }],
  [35_000, { required: true, startup_timeout_sec: 60 }],
])(
  'Codex: a strict server that starts in %i ms is greeted, and its tool is called (%j)',
  ([startMs, settings], { expect }) =>
    expectSame(expect, {
      scenario: (world) => runCodex(world, { startMs }, settings),
      expected: { exitCode: 0, starts: 1, greetings: 1, result: expect.stringContaining('1') },
    }),
);

test.concurrent('Codex: a required server that is broken fails the run', ({ expect }) =>
  expectSame(expect, {
    async scenario(world) {
      const refusal = "Error: Cannot find module 'gone'";
      const { exitCode, wasAsked } = await runCodex(world, { refusal }, { required: true });
      return { exitCode, wasAsked };
    },
    expected: { exitCode: 1, wasAsked: false },
  }));
