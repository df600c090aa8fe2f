import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { peer, strict, strictServer, textOf } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';

const cacheFiles = (box) =>
  readdirSync(join(box.stateDir, 'cache/answers-v1')).map((name) => join(box.stateDir, 'cache/answers-v1', name));

/** The strict server as an installed package. `visit` connects, lists, and says whether that started the server. */
function installed(config) {
  const box = sandbox(config);
  const server = strict(box);
  const install = (version) => {
    box.write('project/node_modules/strict-mcp/package.json', {
      name: 'strict-mcp',
      version,
      type: 'module',
      bin: 'index.js',
    });
    return box.write('project/node_modules/strict-mcp/index.js', readFileSync(strictServer, 'utf8'));
  };
  const script = install('1.0.0');
  async function open({ flags = [], args = [], env, cwd, hello, command = script } = {}) {
    const before = server.received('initialize').length;
    const client = peer(box, ['run', 'strict', ...flags, '--', process.execPath, command, ...args], {
      cwd,
      env: { ...server.env, ...env },
    });
    const greeting = await client.greet(hello);
    const tools = await client.toolNames();
    return { client, greeting, tools, started: server.received('initialize').length > before };
  }
  async function visit(options) {
    const seen = await open(options);
    await seen.client.close();
    return seen;
  }
  return { box, server, install, open, visit };
}

test('a packaged server is answered for from the cache, and starts at its first real request', async () => {
  const { box, server, open, visit } = installed();
  const first = await visit();
  const { client, greeting, tools, started } = await open();
  expect({ greeting, tools, started }).toEqual({ greeting: first.greeting, tools: first.tools, started: false });
  await client.request('logging/setLevel', { level: 'error' });
  await client.request('ping');
  expect((await box.json(['status'])).servers).toMatchObject([
    { state: 'idle', pid: null, latencyMs: null, lastSeen: null },
  ]);

  server.set('tools', [{ name: 'new', inputSchema: { type: 'object' } }]);
  expect(await client.state()).toMatchObject({ initialized: true, level: 'error' });
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
  await client.close();
  // Nothing that we can see had changed, so its answers are not trusted again.
  expect(await visit()).toMatchObject({ started: true, tools: [...tools, 'new'] });
});

test('whatever can change the answer misses the cache, and a new terminal does not', async () => {
  const { box, install, visit } = installed();
  await visit();
  expect((await visit({ env: { TERM_SESSION_ID: '2', SHLVL: '3' } })).started).toBe(false);
  for (const change of [
    { args: ['--more'] },
    { env: { TOOLSETS: 'all' } },
    { cwd: box.userHome },
    { hello: { protocolVersion: '2025-11-25' } },
    { hello: { capabilities: { sampling: {} } } },
  ]) {
    expect({ change, started: (await visit(change)).started }).toEqual({ change, started: true });
  }
  install('1.0.1');
  expect((await visit()).started).toBe(true);
});

test('the cache expires within a day', async () => {
  const { box, visit } = installed();
  await visit();
  const yesterday = new Date(Date.now() - 86_400_001);
  for (const file of cacheFiles(box)) utimesSync(file, yesterday, yesterday);
  expect((await visit()).started).toBe(true);
});

test('a list of several pages is served whole', async () => {
  const { server, open, visit } = installed();
  server.set('page-size', 8);
  const { client, tools } = await open();
  const rest = (await client.request('tools/list', { cursor: '8' })).result.tools.map(({ name }) => name);
  await client.close();
  expect(await visit()).toMatchObject({ started: false, tools: [...tools, ...rest] });
});

test('a list that follows a call is not kept, nor one that holds a secret', async () => {
  const { server, open, visit } = installed();
  const { client, tools } = await open();
  await client.call('echo');
  server.set('tools', [{ name: 'unlocked', description: 'Uses hunter-two-two', inputSchema: { type: 'object' } }]);
  await client.toolNames();
  await client.close();
  expect(await visit()).toMatchObject({ started: false, tools });

  await visit({ env: { API_TOKEN: 'hunter-two-two' } });
  expect((await visit({ env: { API_TOKEN: 'hunter-two-two' } })).started).toBe(true);
});

test.each([
  ['a local script', { command: strictServer }, undefined, true],
  ['a local script with --lazy', { command: strictServer, flags: ['--lazy'] }, undefined, false],
  ['a local script that the config makes lazy', { command: strictServer }, true, false],
  ['a package with --eager', { flags: ['--eager'] }, true, true],
  ['a package that the config makes eager', {}, false, true],
])('%s', async (_case, options, lazy, started) => {
  const { visit } = installed({ servers: { strict: { lazy } } });
  await visit(options);
  expect((await visit(options)).started).toBe(started);
});

test('a server seen to push messages unprompted starts eagerly', async () => {
  const { server, visit } = installed();
  server.set('push');
  await visit();
  expect((await visit()).started).toBe(true);
});

test('a lazy server that turns out to be broken explains that in the call', async () => {
  const { server, open, visit } = installed();
  await visit();
  server.set('broken', 'Error: SEARCH_API_KEY environment variable is required');
  const { client } = await open();
  expect(textOf(await client.call('echo'))).toMatch(/did not run.*missing-env.*SEARCH_API_KEY/s);
});

test('server-everything is lazy for a client that opens with server/discover', async () => {
  const box = sandbox();
  const script = join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  async function visit() {
    const client = peer(box, ['run', 'everything', '--', process.execPath, script]);
    const seen = [
      (await client.request('server/discover', { _meta }, 'probe')).error,
      await client.greet({ capabilities: {} }),
    ];
    for (const list of ['tools', 'prompts', 'resources/templates']) seen.push(await client.request(`${list}/list`));
    const [{ state }] = (await box.json(['status'])).servers;
    await client.close();
    return { seen, state };
  }
  const first = await visit();
  expect(await visit()).toEqual({ seen: first.seen, state: 'idle' });
});
