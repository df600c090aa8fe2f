// @module-tag linux
import { spawn } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { isParked, untilParked } from '../../support/parked.js';
import { isAlive, peer, rawClient, strict, strictServer, textOf } from '../../support/peer.js';
import { bin, root, sandbox } from '../../support/sandbox.js';

const health = { parkAfterMs: 150 };
const RUN = ['run', 'strict', '--lazy', '--', process.execPath, strictServer];

const CLOSE_ON_EXEC = 0o2000000;
const inheritedBy = (pid) =>
  readdirSync(`/proc/${pid}/fdinfo`).filter((descriptor) => {
    const [, flags] = /flags:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, 'utf8'));
    return !(Number.parseInt(flags, 8) & CLOSE_ON_EXEC);
  });

/** A relay that has given the greeting and the tools from its cache, and has parked. */
async function parked({ config = {}, env = {}, argv = () => [process.execPath, bin, ...RUN] } = {}) {
  const box = sandbox({ health, ...config });
  const server = strict(box);
  const [command, ...args] = await argv(box);
  const open = async () => {
    const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...server.env, ...env } }));
    onTestFinished(client.close);
    await client.greet();
    return { client, tools: await client.toolNames() };
  };
  const first = await open();
  const control = await first.client.state();
  const inherited = inheritedBy(control.pid);
  await first.client.close();
  const { client, tools } = await open();
  const { pid } = client.child;
  await untilParked(pid);
  return { box, server, client, tools, pid, control, inherited };
}

function adoptedAndParked() {
  const env = { MODE: 'old' };
  const argv = async (box) => {
    const file = box.write('.cursor/mcp.json', {
      mcpServers: { strict: { command: process.execPath, args: [strictServer], env } },
    });
    await box.cli(['adopt', '--write']);
    const { command, args } = JSON.parse(readFileSync(file, 'utf8')).mcpServers.strict;
    return [command, ...args];
  };
  return parked({ argv, env, config: { servers: { strict: { lazy: true } } } });
}

const changes = (client) => client.heard('notifications/tools/list_changed').length;

test('the server that a parked relay starts gets what it would have got at once', async () => {
  const env = {
    'log.level': 'a=b\nc',
    EMPTY: '',
    MALLOC_ARENA_MAX: '4',
    PERL5OPT: '-Mnothing',
    LC_ALL: 'xx_XX',
    _: 'x',
    UNICODE: 'é✓',
  };
  const { client, tools, pid, control, inherited } = await parked({ env });
  await client.request('logging/setLevel', { level: 'error' });
  await untilParked(pid);
  expect(await client.toolNames()).toEqual(tools);
  await untilParked(pid);

  const state = await client.state();
  expect(state).toEqual({ ...control, pid: state.pid, level: 'error' });
  expect(inheritedBy(state.pid)).toEqual(inherited);
  expect({ stderr: client.stderr, changes: changes(client) }).toEqual({ stderr: '', changes: 0 });
  await sleep(600);
  expect(isParked(pid)).toBe(false);
});

test('reading commands see a parked relay without waking it, and a restart starts its server', async () => {
  const { box, pid, server } = await parked();
  const runs = () => readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[9];
  const pageFaults = Number(runs());
  expect((await box.json(['status'])).servers).toMatchObject([{ name: 'strict', state: 'idle', pid: null }]);
  // Node's start alone takes thousands.
  expect(Number(runs()) - pageFaults).toBeLessThan(200);

  expect((await box.cli(['restart', 'strict', '--force'])).exitCode).toBe(0);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'connected' }]);
  expect(server.received('initialize')).toHaveLength(2);
});

test('an asker that says nothing holds up neither the client nor other askers', async () => {
  const { box, client, tools } = await parked();
  const [socket] = readdirSync(join(box.stateDir, 'run'));
  const silent = connect(join(box.stateDir, 'run', socket)).on('error', () => {});
  onTestFinished(() => silent.destroy());
  expect((await box.json(['status'])).servers).toHaveLength(1);
  expect(await client.toolNames()).toEqual(tools);
  silent.write('{"operation":"status","input":{}}\n');
  expect(JSON.parse(Buffer.concat(await silent.toArray()))).toMatchObject({ output: { state: 'idle' } });
});

test('no byte is lost, whenever it comes and however it is cut', async () => {
  const { client, tools, pid } = await parked({ config: { health: { parkAfterMs: 20 } } });
  const steps = fc.array(fc.record({ cut: fc.nat(45), waitMs: fc.nat(160), restMs: fc.nat(60) }), {
    minLength: 40,
    maxLength: 40,
  });
  const [plan] = fc.sample(steps, { seed: 7, numRuns: 1 });
  for (const [index, { cut, waitMs, restMs }] of plan.entries()) {
    const line = `${JSON.stringify({ jsonrpc: '2.0', id: `é${index}`, method: 'tools/list' })}\n`;
    await (index % 4 === 0 ? untilParked(pid) : sleep(waitMs));
    client.child.stdin.write(Buffer.from(line).subarray(0, cut));
    await sleep(restMs);
    client.child.stdin.write(Buffer.from(line).subarray(cut));
  }
  await client.toolNames();
  const answers = client.messages.filter(({ id }) => typeof id === 'string');
  expect(answers.map(({ id, result }) => [id, result.tools.length])).toEqual(
    plan.map((_, at) => [`é${at}`, tools.length]),
  );
  await untilParked(pid);
  const text = 'x'.repeat(3_000_000);
  expect(textOf(await client.call('echo', { text }))).toBe(text);
});

test('a limit that is set or lifted while it is parked holds, and the client is told', async () => {
  const { box, client, tools, pid } = await parked();
  box.configure({ health, servers: { strict: { tools: { deny: ['echo'] } } } });
  expect(textOf(await client.call('echo'))).toMatch(/hides the tool "echo"/);
  await expect.poll(() => changes(client)).toBe(1);

  await untilParked(pid);
  box.configure({ health });
  await expect.poll(() => changes(client)).toBe(2);
  expect(await client.toolNames()).toEqual(tools);

  await untilParked(pid);
  box.configure({ health, servers: { strict: { enabled: false } } });
  await expect.poll(() => changes(client)).toBe(3);
  await untilParked(pid);
  expect(await client.toolNames()).toEqual([]);
});

test('it still follows an edit to its entry that was made in place while it was parked', async () => {
  const { box, client } = await adoptedAndParked();
  const file = join(box.userHome, '.cursor/mcp.json');
  box.write(file, readFileSync(file, 'utf8').replace('"old"', '"new"'));
  expect((await client.state()).env.MODE).toBe('old');
  await box.cli(['restart', 'strict', '--force']);
  expect((await client.state()).env.MODE).toBe('new');
});

test('a tool that has changed since the cached list is not called after a wake either', async () => {
  const { server, client, pid } = await parked();
  server.set('tools', [{ name: 'echo', description: 'Now in production', inputSchema: { type: 'object' } }]);
  await untilParked(pid);
  expect(textOf(await client.call('echo'))).toMatch(/did not run, as the tool has changed/);
});

test('it parks again once an unused server has stopped, and keeps its history', async () => {
  const { box, client, pid } = await parked({ config: { health: { ...health, idleStopMs: 1500 } } });
  await client.request('logging/setLevel', { level: 'error' });
  await client.call('crash');
  const before = await client.state();
  await untilParked(pid);
  expect(isAlive(before.pid)).toBe(false);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'idle', restarts: 1 }]);
  expect(await client.state()).toMatchObject({ initialized: true, level: 'error' });
  expect((await box.json(['logs', 'strict', '--calls'])).lines.map(({ tool }) => tool)).toContain('crash');
});

test('a listen of the stateless era is kept, and reaches the server once that starts', async () => {
  const box = sandbox({ health });
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name: 'test-client', version: '1' },
  };
  const open = async () => {
    const client = peer(box, [
      'run',
      'new',
      '--lazy',
      '--',
      process.execPath,
      join(root, 'tests/fixtures/stateless-server.js'),
    ]);
    await client.request('server/discover', { _meta });
    await client.request('tools/list', { _meta });
    return client;
  };
  await (await open()).close();
  const client = await open();
  void client.request('subscriptions/listen', { notifications: { toolsListChanged: true }, _meta }, 'listen');
  await untilParked(client.child.pid);
  await client.call('grow', {}, _meta);
  await expect.poll(() => changes(client)).toBe(1);
  const told = client.messages.filter(({ method }) => method !== undefined);
  expect(told.map(({ method, params }) => [method, params._meta['io.modelcontextprotocol/subscriptionId']])).toEqual([
    ['notifications/subscriptions/acknowledged', 'listen'],
    ['notifications/tools/list_changed', 'listen'],
  ]);
});

test('a client that keeps pinging keeps it awake', async () => {
  const { client, pid } = await parked();
  await client.request('ping');
  for (let ping = 0; ping < 4; ping++) {
    await sleep(800);
    expect(isParked(pid)).toBe(false);
    await client.request('ping');
  }
  await untilParked(pid);
});

test.each([
  ['closes its input', (child) => child.stdin.end()],
  ...['SIGTERM', 'SIGINT', 'SIGHUP'].map((signal) => [`sends ${signal}`, (child) => child.kill(signal)]),
])('it ends, and leaves nothing, when its client %s', async (_, leave) => {
  const { box, client, server } = await parked();
  leave(client.child);
  expect(await client.exited).toBe(0);
  expect(readdirSync(join(box.stateDir, 'run'))).toEqual([]);
  expect(server.received('initialize')).toHaveLength(1);
});

test('the connection outlives the removal of mcp-manager, of its state folder and of its Node', async () => {
  const argv = (box) => {
    const install = join(box.userHome, 'install');
    mkdirSync(install);
    cpSync(join(root, 'dist'), join(install, 'dist'), { recursive: true, filter: (file) => !file.includes('.cache') });
    symlinkSync(join(root, 'node_modules'), join(install, 'node_modules'));
    // Some builds of Node load their libraries from beside their folder.
    symlinkSync(join(process.execPath, '../../lib'), join(install, 'lib'));
    mkdirSync(join(install, 'bin'));
    copyFileSync(process.execPath, join(install, 'bin/node'));
    return [join(install, 'bin/node'), join(install, 'dist/mcp-manager.cjs'), ...RUN];
  };
  const { box, client, control } = await parked({ argv });
  for (const folder of [join(box.userHome, 'install'), box.stateDir]) rmSync(folder, { recursive: true });
  const state = await client.state();
  expect(state).toEqual({ ...control, pid: state.pid });
});

test('a relay that the launcher started outlives `uninstall`', async () => {
  const { box, client, control } = await adoptedAndParked();
  expect((await box.json(['status'])).servers).toMatchObject([{ client: 'cursor', state: 'idle', supervised: true }]);
  expect(control.env).not.toHaveProperty('MALLOC_ARENA_MAX');
  expect((await box.cli(['uninstall', '--write'])).exitCode).toBe(0);
  const state = await client.state();
  expect(state).toEqual({ ...control, pid: state.pid });
});

test.each([
  ['disabled, though it has `watch`', { enabled: false, watch: true }],
  ['outside its projects', { projects: ['/elsewhere'] }],
])('a relay that is %s parks, and offers its tools once it may', async (_, entry) => {
  const box = sandbox({ health, servers: { strict: entry } });
  const client = peer(box, RUN, { env: strict(box).env });
  await client.greet();
  expect(await client.toolNames()).toEqual([]);
  await untilParked(client.child.pid);
  box.configure({ health });
  expect(await client.toolNames()).toContain('echo');
});

test('with `parkAfterMs` 0 it stays awake', async () => {
  const { box, client, pid } = await parked();
  box.configure({ health: { parkAfterMs: 0 } });
  await client.toolNames();
  await sleep(2500);
  expect(isParked(pid)).toBe(false);
});
