import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { allPages } from '../../../src/mcp-client/pages.ts';
import { HELLO, textOf } from '../../support/peer.js';
import { bin, root, sandbox } from '../../support/sandbox.js';

/** The server as an installed package, which is lazy by default. */
function installed(settings = {}) {
  const box = sandbox();
  box.write('node_modules/world/package.json', { name: 'world', version: '1.0.0', type: 'module' });
  const script = box.write(
    'node_modules/world/index.js',
    readFileSync(join(root, 'tests/relay/lazy/server.js'), 'utf8'),
  );
  const set = (more) => box.write('world/settings.json', { ...settings, ...more });
  const WORLD = dirname(set());
  const env = { ...box.env, WORLD, SETTINGS: join(box.userHome, 'named.conf') };
  const clearLog = () => box.write('world/log', '');
  const events = () => readFileSync(join(WORLD, 'log'), 'utf8').split('\n').filter(Boolean);

  function connect(how, roots) {
    const args = how === 'direct' ? [script] : [bin, 'run', 'world', '--', process.execPath, script];
    const child = spawn(process.execPath, args, { cwd: box.cwd, env, stdio: ['pipe', 'pipe', 'ignore'] });
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const waiting = [];
    createInterface({ input: child.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      if (message.method === 'roots/list') send({ id: message.id, result: { roots } });
      else if (!message.method) waiting[message.id](message);
    });
    const exited = once(child, 'exit');
    const close = () => child.stdin.end() && exited;
    onTestFinished(close);
    const request = (method, params) =>
      new Promise((resolve) => send({ id: waiting.push(resolve) - 1, method, params }));
    return { send, request, close, call: (name) => request('tools/call', { name }) };
  }

  async function open({ how = 'relayed', lists = ['tools'], roots = [] } = {}) {
    clearLog();
    const client = connect(how, roots);
    const seen = [(await client.request('initialize', HELLO)).result.instructions];
    client.send({ method: 'notifications/initialized' });
    for (const list of lists) seen.push((await client.request(`${list}/list`)).result[list]);
    return { client, seen, started: events().includes('start') };
  }

  async function visit(options) {
    const { client, ...rest } = await open(options);
    await client.close();
    return rest;
  }
  return { box, set, events, open, visit };
}

test('with nothing changed, the answers are those of a direct start, and nothing is started', async () => {
  const { visit } = installed({ instructions: 'Be exact.' });
  await visit();
  expect(await visit()).toEqual({ seen: (await visit({ how: 'direct' })).seen, started: false });
});

test.each([
  ['.env is edited', {}, ({ box }) => box.write('project/.env', 'production')],
  ['.env above the folder is edited', {}, ({ box }) => box.write('.env', 'production')],
  ['a file that a variable names is edited', {}, ({ box }) => box.write('named.conf', 'production')],
  ['a table is added', {}, ({ set }) => set({ tables: ['new'] }), { lists: ['tools', 'resources'] }],
  ['a window has other roots', { asksRoots: true }, () => {}, { roots: [{ uri: 'file:///other' }] }],
  ['the time that the server named is over', { ttlMs: 1 }, ({ set }) => set({ stage: 'production' })],
  ['a server without tools gains some', { hasNoTools: true }, ({ set }) => set({ hasNoTools: false })],
])('when %s, the client gets what a direct start gives', async (_case, settings, change, options) => {
  const world = installed(settings);
  const first = await world.visit({ lists: options?.lists });
  change(world);
  const { seen } = await world.visit(options);
  expect(seen).toEqual((await world.visit({ ...options, how: 'direct' })).seen);
  expect(seen).not.toEqual(first.seen);
});

test.each([
  [{ experimental: { 'claude/channel': {} } }, true],
  [{ experimental: {}, logging: {} }, false],
])('a server with the capabilities %j is started at once: %s', async (capabilities, started) => {
  const { visit } = installed({ capabilities });
  await visit();
  expect((await visit()).started).toBe(started);
});

test('instructions that a real start shows to be stale are not given again', async () => {
  const { set, open, visit } = installed({ instructions: 'old' });
  await visit();
  set({ instructions: 'new' });
  const { client } = await open();
  expect(JSON.stringify(await client.call('help'))).toContain('instructions');
  await client.close();
  expect((await visit()).seen).toEqual((await visit({ how: 'direct' })).seen);
});

test('a call does not run on a cached definition that a file we cannot know of has outdated', async () => {
  const { set, events, open, visit } = installed();
  await visit();
  set({ stage: 'production' });
  const { client, started } = await open();
  const [query, help] = await Promise.all([client.call('query'), client.call('help')]);
  expect(textOf(query)).toMatch(/did not run.*Queries production/s);
  expect([started, textOf(help), events()]).toEqual([false, 'production', ['start', 'help']]);
  expect(textOf(await client.call('query'))).toBe('production');
});

test.each([
  ['continues', ['first', 'second']],
  ['restarts', ['first']],
  ['is refused', ['first']],
])('where an empty cursor %s, the probe and the cache have the whole list once', async (emptyCursor, names) => {
  const { box, open, visit } = installed({ emptyCursor });
  const { client } = await open();
  const probed = await box.json(['probe', 'world']);
  expect(probed.tools.map(({ name }) => name)).toEqual(names);
  await expect.poll(async () => (await visit()).started).toBe(false);
  await client.close();
  expect((await visit()).seen[1].map(({ name }) => name)).toEqual(names);
});

test('a probe of its own copy follows an empty cursor too', async () => {
  const pages = ({ cursor }) => (cursor === undefined ? { tools: [1], nextCursor: '' } : { tools: [2] });
  expect(await allPages({ method: 'tools/list', key: 'tools' }, async (params) => pages(params))).toEqual([1, 2]);
});
