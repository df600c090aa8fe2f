import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { copyFileSync, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { bin, eventually, FIXTURE, greeted, isAlive, root, server, textOf, user } from './support.js';

const GRACE_MS = 3000;
const config = { health: { stopGraceMs: GRACE_MS } };
const LET_GO = { detached: true, stdio: 'ignore' };

/** Has the server start one of each kind of program, and returns their pids and its own. */
async function family(t, box, client) {
  const browser = join(box.home, 'msedge.exe');
  if (!existsSync(browser)) copyFileSync(process.execPath, browser);
  const kinds = {
    child: {},
    orphan: { orphan: true, options: { detached: true, stdio: 'inherit' } },
    automation: { command: browser, args: ['--remote-debugging-port=0'], orphan: true, options: LET_GO },
    browser: {
      command: browser,
      args: ['http://localhost/login'],
      orphan: true,
      options: { ...LET_GO, stdio: 'inherit' },
    },
    daemon: { options: LET_GO },
  };
  const pids = { server: Number(textOf(await client.call('linger', { ms: 100_000 }))) };
  for (const [kind, how] of Object.entries(kinds)) pids[kind] = Number(textOf(await client.call('start', how)));
  const living = () => Object.keys(pids).filter((kind) => isAlive(pids[kind]));
  assert.deepEqual(living(), Object.keys(pids));
  t.after(() => living().map((kind) => process.kill(pids[kind])));
  return living;
}

async function settlesOn(living, expected) {
  await eventually(() => living().length <= expected.length);
  await sleep(1000);
  assert.deepEqual(living(), expected);
}

test('without a relay, a killed server leaves its orphans', async (t) => {
  const box = user(t);
  const client = await greeted(box.connect(FIXTURE));
  const living = await family(t, box, client);
  client.child.kill();
  await settlesOn(living, ['orphan', 'automation', 'browser', 'daemon']);
});

for (const [how, end] of Object.entries({
  'the client closes': (client) => client.child.stdin.end(),
  'the relay is killed': (client) => client.child.kill(),
  'the server crashes': (client) => client.call('crash'),
})) {
  test(`when ${how}, only what the server let go lives on, and a stranger is not touched`, async (t) => {
    const box = user(t, { config });
    const stranger = await greeted(box.connect(FIXTURE));
    const client = await greeted(box.relay('fixture', FIXTURE));
    const living = await family(t, box, client);
    await end(client);
    await settlesOn(living, ['browser', 'daemon']);
    assert.equal((await stranger.state()).pid, stranger.child.pid);
  });
}

test('with stopDetached, nothing lives on', async (t) => {
  const box = user(t, { config: { ...config, servers: { fixture: { stopDetached: true } } } });
  const client = await greeted(box.relay('fixture', FIXTURE));
  const living = await family(t, box, client);
  client.child.kill();
  await settlesOn(living, []);
});

test('when the client itself is killed, a server behind cmd.exe gets the time to save, as without a relay', async (t) => {
  const box = user(t, { config });
  const entry = ['cmd', '/c', 'node', server];
  for (const [name, argv] of Object.entries({
    direct: entry,
    relayed: [process.execPath, bin, 'run', 'x', '--', ...entry],
  })) {
    // A Node client ends its own children with it, at once.
    const script = `const [command, ...args] = process.argv.slice(1), child = require('child_process').spawn(command, args);
      process.stdin.pipe(child.stdin), child.stdout.pipe(process.stdout);`;
    const client = await greeted(box.connect({ command: process.execPath, args: ['-e', script, ...argv] }));
    const file = join(box.home, name);
    const pid = Number(textOf(await client.call('linger', { ms: GRACE_MS / 2, file })));
    client.child.kill();
    await eventually(() => !isAlive(pid));
    assert.ok(existsSync(file), name);
  }
});

test('no watchdog stays behind', async (t) => {
  const box = user(t, { config });
  const client = await greeted(box.relay('fixture', FIXTURE));
  const { ppid: first } = await client.state();
  assert.notEqual(first, client.child.pid);
  await client.call('crash');
  const { ppid: second } = await client.state();
  await client.close();
  await eventually(() => !isAlive(first) && !isAlive(second));
});

test('without koffi, a server is still restarted, and ended with its children after a kill', async (t) => {
  const box = user(t, { config });
  const install = join(box.home, 'install');
  for (const path of ['dist', 'package.json']) cpSync(join(root, path), join(install, path), { recursive: true });
  const args = [join(install, 'dist/mcp-manager.cjs'), 'run', 'fixture', '--', 'cmd', '/c', 'node', server];
  const client = await greeted(box.connect({ command: process.execPath, args }, spawn));
  await client.call('crash');
  const pid = Number(textOf(await client.call('linger', { ms: 100_000 })));
  client.child.kill();
  await eventually(() => !isAlive(pid));
});
