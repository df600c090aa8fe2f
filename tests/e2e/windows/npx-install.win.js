import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { NODE_FOLDER, npxUser, PINNED, UNPINNED } from './npx-user.js';
import { bin, eventually, root } from './support.js';

const tarballsFetched = ({ registry }) => registry.requests.filter((path) => path.endsWith('.tgz')).length;

test('an install outlives its relay, opens no console and starts no server', async (t) => {
  const box = await npxUser(t);
  // A console that the script shares with npm was not opened for it.
  const script = `const koffi = require(${JSON.stringify(join(root, 'node_modules/koffi'))});
    const count = koffi.load('kernel32.dll').func('uint32_t GetConsoleProcessList(void *, uint32_t)')(Buffer.alloc(64), 16);
    require('fs').appendFileSync(process.env.USERPROFILE + '/consoles', count > 2 ? 'shared ' : 'own ');`;
  box.publish('1.0.0', { scripts: { postinstall: 'node note.cjs' } }, { 'note.cjs': script });
  const { promise: released, resolve: release } = Promise.withResolvers();
  box.registry.gate = ({ url }) => url.endsWith('.tgz') && released;

  const impatient = box.open(['cmd', '/c', ...PINNED]);
  void impatient.greet();
  await eventually(() => tarballsFetched(box) === 1);
  impatient.child.kill();
  await impatient.exited;
  release();
  await eventually(() => existsSync(join(box.home, 'consoles')));
  await eventually(() => !readdirSync(join(box.stateDir, 'npx')).some((name) => name.endsWith('.installing')));
  assert.equal(box.starts(), 0);
  assert.equal((await box.assertSame(PINNED)).ranNpm, false);
  assert.deepEqual([tarballsFetched(box), box.read('consoles')], [1, 'shared ']);

  const npm = [join(NODE_FOLDER, 'node_modules/npm/bin/npm-cli.js'), 'install', 'demo'];
  const detached = spawn(process.execPath, npm, { cwd: box.cwd, env: box.env, detached: true, stdio: 'ignore' });
  await new Promise((resolve) => detached.on('exit', resolve));
  assert.equal(box.read('consoles'), 'shared own ');
});

test('an unpinned package is installed, kept for a day, updated, and started without its registry', async (t) => {
  const box = await npxUser(t);
  const version = async () => (await box.relayed(UNPINNED)).env.DEMO_VERSION;
  const notes = () => readdirSync(join(box.stateDir, 'npx')).map((name) => join(box.stateDir, 'npx', name));
  const aDayPasses = () => {
    const then = new Date(Date.now() - 25 * 3_600_000);
    for (const file of notes()) utimesSync(file, then, then);
  };
  assert.equal(await version(), '1.0.0');
  box.publish('2.0.0');
  assert.equal(await version(), '1.0.0');

  aDayPasses();
  // On a busy machine the check ends after the start, and the update then comes with the next.
  const stays = box.open(UNPINNED, {}, ['--eager']);
  await stays.greet();
  await eventually(() => !notes().some((file) => file.endsWith('.json') && box.read(file).includes('postponed')));
  await stays.close();
  assert.equal(await version(), '2.0.0');
  assert.equal((await box.plain(UNPINNED)).env.DEMO_VERSION, '2.0.0');

  aDayPasses();
  box.registry.close();
  assert.equal(await version(), '2.0.0');
});

test("inspect tries a package, which sees none of the user's variables, and leaves nothing behind", async (t) => {
  const box = await npxUser(t);
  const note = "require('fs').writeFileSync(process.env.USERPROFILE + '/seen', JSON.stringify(process.env))";
  box.publish('1.0.0', { scripts: { postinstall: 'node note.cjs' } }, { 'note.cjs': note });
  const env = { ...box.env, ANYTHING: 'private-value' };
  const inspect = spawn(process.execPath, [bin, 'inspect', 'demo', '--yes', '--json'], { cwd: box.cwd, env });
  const { ok, version, tools } = JSON.parse(Buffer.concat(await inspect.stdout.toArray()));
  assert.deepEqual([ok, version], [true, '1.0.0']);
  assert.doesNotMatch(box.read('seen'), /private-value/);
  assert.deepEqual(
    readdirSync(box.env.TEMP).filter((name) => name.startsWith('mcp-manager')),
    [],
  );

  const control = await box.plain(UNPINNED, env);
  assert.match(box.read('seen'), /private-value/);
  assert.equal(control.env.DEMO_VERSION, version);
  assert.ok(tools.some(({ name }) => name === 'state'));
});
