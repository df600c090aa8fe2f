import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import crossSpawn from 'cross-spawn';
import oldCrossSpawn from 'old-cross-spawn';
import { bin, eventually, FIXTURE, greeted, root, server, user } from './support.js';

const CURSOR = '.cursor/mcp.json';
const HARD = [
  'a b',
  'x&y',
  '%OS%',
  '{"a": "b c"}',
  '^',
  '(x)',
  'a|b',
  '<>',
  '!x!',
  'end\\',
  'a b\\',
  '"',
  '',
  'é漢',
  '--',
];
/** Those that come through `cmd /C` without us. */
const FOR_CMD = ['a b', 'a & b', 'é漢', '--'];

const WAYS = {
  'no shell': [spawn, HARD],
  'cross-spawn 7': [crossSpawn, HARD],
  'cross-spawn 5': [oldCrossSpawn, HARD],
  'cmd /C': [(command, args, options) => spawn(process.env.ComSpec, ['/C', command, ...args], options), FOR_CMD],
};

const entriesOf = (box) => JSON.parse(box.read(CURSOR)).mcpServers;
const runtimesOf = (box) => fs.readdirSync(join(box.stateDir, 'runtime')).filter((name) => /^\w{16}$/.test(name));

function change(box, args, options) {
  const { status, stdout, stderr } = box.cli([...args, '--write'], options);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

function adopted(t, servers = { fixture: FIXTURE }) {
  const box = user(t);
  box.write(CURSOR, { mcpServers: servers });
  change(box, ['adopt']);
  return box;
}

/** Another install of the product, with a Node of its own. */
function otherInstall(box, version) {
  const folder = join(box.home, `install-${version}`);
  for (const path of [
    'dist',
    'package.json',
    'mcp-manager.config.json',
    'node_modules/koffi',
    'node_modules/@koromix',
  ]) {
    fs.cpSync(join(root, path), join(folder, path), { recursive: true });
  }
  fs.writeFileSync(join(folder, 'dist/version.txt'), String(version));
  fs.copyFileSync(process.execPath, join(folder, 'node.exe'));
  fs.utimesSync(join(folder, 'node.exe'), 1e9 + 100 * version, 1e9 + 100 * version);
  return { folder, program: [join(folder, 'node.exe'), join(folder, 'dist/mcp-manager.cjs')] };
}

async function survivesCrash(client) {
  const { pid } = await client.state();
  await client.call('crash');
  assert.notEqual((await client.state()).pid, pid);
}

for (const name of ['Ann Lee', "Zoë O'Neil (R & D)", 'plain']) {
  test(`adopt and release in the folder of ${name}, under each way of spawning`, async (t) => {
    const box = user(t, { name });
    const ways = Object.entries(WAYS).map(([way, [start, args]], index) => ({ way, start, args, name: `s${index}` }));
    const before = Object.fromEntries(ways.map((it) => [it.name, { command: 'node', args: [server, ...it.args] }]));
    const original = box.read(box.write(CURSOR, { mcpServers: before }));
    change(box, ['adopt']);
    for (const { way, start, args, name: entry } of ways) {
      await t.test(way, async () => {
        assert.match(entriesOf(box)[entry].command, /\.exe$/);
        const [direct, relayed] = [before, entriesOf(box)].map((entries) => box.connect(entries[entry], start));
        const [expected, got] = await Promise.all([direct, relayed].map(async (it) => (await greeted(it)).state()));
        assert.deepEqual(expected.argv, args);
        assert.deepEqual({ ...got, pid: 0, ppid: 0 }, { ...expected, pid: 0, ppid: 0 });
        assert.ok(relayed.stderr === '', relayed.stderr);
        await Promise.all([direct.close(), relayed.close()]);
      });
    }
    change(box, ['release']);
    assert.equal(box.read(CURSOR), original);
  });
}

test("the SDK's client loses a server that crashes, and keeps an adopted one", async (t) => {
  const box = adopted(t);
  const outcomes = [];
  for (const entry of [FIXTURE, entriesOf(box).fixture]) {
    const client = new Client({ name: 'sdk', version: '1' });
    await client.connect(new StdioClientTransport({ ...entry, env: box.env, cwd: box.cwd, stderr: 'ignore' }));
    await client.callTool({ name: 'crash' }).catch(() => {});
    outcomes.push(await client.callTool({ name: 'state' }).then(Boolean, () => false));
    await client.close();
  }
  assert.deepEqual(outcomes, [false, true]);
});

test('upgrades and a deleted Node leave a live relay working, and its runtime goes after it', async (t) => {
  const box = adopted(t);
  const [entry, [first]] = [entriesOf(box).fixture, runtimesOf(box)];
  const live = await greeted(box.connect(entry));
  for (const version of [1, 2]) {
    const { folder, program } = otherInstall(box, version);
    change(box, ['adopt'], { program });
    fs.rmSync(folder, { recursive: true, maxRetries: 10 });
  }
  assert.deepEqual(entriesOf(box).fixture, entry);
  assert.ok(runtimesOf(box).includes(first));
  await survivesCrash(live);
  await live.close();

  const fresh = await greeted(box.connect(entry));
  await survivesCrash(fresh);
  await fresh.close();
  change(box, ['adopt'], { program: otherInstall(box, 3).program });
  assert.ok(!runtimesOf(box).includes(first));
  assert.equal(fs.readdirSync(join(box.stateDir, 'bin')).length, 3);
});

test('without its runtime, an entry runs the server unsupervised, until adopt puts it back', async (t) => {
  const box = user(t);
  const shim = box.write('shim.cmd', `@node "${server}" %*\r\n`);
  box.write(CURSOR, {
    mcpServers: { exe: { command: 'node', args: [server, ...HARD] }, cmd: { command: shim, args: ['a b'] } },
  });
  change(box, ['adopt']);
  fs.rmSync(join(box.stateDir, 'runtime'), { recursive: true });
  for (const [name, args] of Object.entries({ exe: HARD, cmd: ['a b'] })) {
    const client = await greeted(box.connect(entriesOf(box)[name]));
    assert.deepEqual((await client.state()).argv, args);
    assert.match(client.stderr, /runs unsupervised/);
    void client.call('crash');
    assert.equal(await client.exited, 3);
  }
  change(box, ['adopt']);
  await survivesCrash(await greeted(box.connect(entriesOf(box).exe)));
});

test("the first release's entries get the .exe, and its running batch file runs no fragment", async (t) => {
  const box = user(t, { name: 'ann', config: { servers: { kept: FIXTURE } } });
  const facts = { PATH: process.env.PATH, MAIN: bin, NODE: process.execPath, STATE: box.stateDir };
  const template = fs.readFileSync(join(root, 'tests/samples/first-release-launcher.txt'), 'utf8');
  const released = template.replace(/@(\w+)@/g, (_, fact) => facts[fact]).replace(/\r?\n/g, '\r\n');
  const command = box.write('.mcp-manager/bin/mcp-manager.cmd', released);
  const old = {
    fixture: { command, args: ['run', 'fixture', '--client', 'cursor', '--eager', '--', 'node', server] },
    manager: { command, args: ['serve', '--client', 'cursor'] },
  };
  box.write(CURSOR, { mcpServers: old });
  assert.throws(() => spawn(command), { code: 'EINVAL' });
  assert.match(box.cli(['doctor']).stdout, /starts a \.cmd file/);

  const live = await greeted(box.connect(old.fixture, crossSpawn));
  change(box, ['adopt']);
  assert.ok(box.read(command).length < released.indexOf('%*\r\nexit /b'));
  await survivesCrash(live);
  const heard = live.stderr;
  assert.equal(await live.close(), 0);
  assert.equal(live.stderr, heard);

  const { fixture, manager } = entriesOf(box);
  assert.deepEqual([fixture.args.slice(1), manager.args.slice(1)], [old.fixture.args, old.manager.args]);
  await survivesCrash(await greeted(box.connect(fixture)));
  assert.ok((await (await greeted(box.connect(manager))).toolNames()).includes('mcp_status'));
  // As in a file that was not found, and so not changed.
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(box.write('hello.cjs', 'console.error("loaded")'))}` };
  const unchanged = await greeted(box.connect({ ...old.fixture, env }, crossSpawn));
  assert.equal((await unchanged.state()).env.NODE_OPTIONS, env.NODE_OPTIONS);
  assert.equal(await eventually(() => unchanged.stderr.trim()), 'loaded');

  change(box, ['undo']);
  assert.deepEqual(entriesOf(box), old);
});

test('an entry whose NODE_OPTIONS would run code in the relay is left alone, with the reason', (t) => {
  const servers = {
    traced: { ...FIXTURE, env: { NODE_OPTIONS: '--inspect=9229' } },
    large: { ...FIXTURE, env: { NODE_OPTIONS: '--max-old-space-size=4096' } },
  };
  const box = user(t);
  box.write(CURSOR, { mcpServers: servers });
  assert.match(change(box, ['adopt']), /--inspect in its NODE_OPTIONS/);
  assert.deepEqual(entriesOf(box).traced, servers.traced);
  assert.match(entriesOf(box).large.command, /\.exe$/);
});

test('uninstall gives the entries back under a live relay, which goes on working', async (t) => {
  const box = adopted(t);
  const live = await greeted(box.connect(entriesOf(box).fixture));
  const typed = box.cli(['/C', entriesOf(box).fixture.command.replace('-node.exe', '.cmd'), 'status'], {
    program: [process.env.ComSpec],
  });
  assert.match(typed.stdout, /fixture +cursor +connected/);
  change(box, ['uninstall']);
  assert.deepEqual(entriesOf(box), { fixture: FIXTURE });
  assert.equal(fs.existsSync(join(box.stateDir, 'bin/mcp-manager-node.exe')), false);
  await survivesCrash(live);
});
