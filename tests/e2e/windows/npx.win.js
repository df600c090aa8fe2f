import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { NODE_FOLDER, npxUser, PINNED, UNPINNED } from './npx-user.js';
import { bin, server } from './support.js';

test('a cached package starts as under npx, without npm', async (t) => {
  const box = await npxUser(t);
  box.publish('2.0.0');
  const args = ['two words', '', 'C:\\a b\\', 'x&y', '{"a":"b"}', '(é)'];
  const ours = await box.assertSame([...PINNED, ...args]);
  assert.deepEqual([ours.argv, ours.env.DEMO_VERSION, ours.ranNpm], [args, '1.0.0', false]);

  const plain = box.plain(['cmd', '/c', ...PINNED, 'C:\\a']);
  await plain;
  for (const words of [
    ['cmd', '/c', ...PINNED, 'C:\\a'],
    ['C:\\Windows\\System32\\CMD.EXE', '/d', '/s', '/C', 'npx.cmd -y demo@1.0.0 C:\\a'],
    ['cmd', '/c', join(NODE_FOLDER, 'npx.cmd'), '-y', 'demo@1.0.0', 'C:\\a'],
    [join(NODE_FOLDER, 'npx'), '-y', 'demo@1.0.0', 'C:\\a'],
    ['npm', 'exec', '-y', 'demo@1.0.0', 'C:\\a'],
  ]) {
    await t.test(words.join(' '), async () => assert.equal((await box.assertSame(words, {}, plain)).ranNpm, false));
  }

  await t.test('and lazily, unlike a local script', async () => {
    assert.equal(await box.startsLazily(['cmd', '/c', ...PINNED]), true);
    assert.equal(await box.startsLazily([process.execPath, ours.env.DEMO_SCRIPT]), true);
    assert.equal(await box.startsLazily(['node', box.write('local.mjs', box.read(ours.env.DEMO_SCRIPT))]), false);
  });

  await t.test('but not where cmd reads an argument', async () => {
    const read = await box.assertSame(['cmd', '/c', ...PINNED, '%WORD%'], { WORD: 'filled' });
    assert.deepEqual([read.argv, read.ranNpm], [['filled'], true]);
  });

  await t.test('nor behind a wrapper', async () => {
    box.write('project/npx.cmd', `@set WRAPPED=yes\r\n@"${join(NODE_FOLDER, 'npx.cmd')}" %*\r\n`);
    assert.equal((await box.relayed(PINNED)).env.WRAPPED, 'yes');
    rmSync(join(box.cwd, 'npx.cmd'));
  });

  // This changes the real user's registry, which only Wine throws away.
  await t.test("nor where cmd's AutoRun is set", { skip: !process.env.WINEPREFIX }, async (inner) => {
    const key = ['HKCU\\Software\\Microsoft\\Command Processor', '/v', 'AutoRun', '/f'];
    const reg = (...words) => assert.equal(spawnSync('C:\\Windows\\System32\\reg.exe', words).status, 0);
    reg('add', ...key, '/d', 'rem');
    inner.after(() => reg('delete', ...key));
    assert.equal((await box.relayed(['cmd', '/c', ...PINNED])).ranNpm, true);
    assert.equal((await box.relayed(['cmd', '/d', '/c', ...PINNED])).ranNpm, false);
  });
});

test("a global install, a global npm and a project's install are preferred as npx prefers them", async (t) => {
  const box = await npxUser(t);
  await box.npm('install', '--global', 'demo');
  box.publish('2.0.0');
  const env = { HOME: box.home };
  const global = await box.assertSame(UNPINNED, env);
  assert.deepEqual([global.env.DEMO_VERSION, global.ranNpm], ['1.0.0', false]);
  assert.equal(await box.startsLazily(['demo-server'], { Path: `${box.env.Path};${box.env.APPDATA}\\npm` }), true);

  // npx.cmd hands over to an npm in the global folder, and this one is of no release that we know.
  const otherNpm = box.write(
    'AppData/Roaming/npm/node_modules/npm/bin/npx-cli.js',
    `process.env.OTHER_NPM = 'ran'; import(${JSON.stringify(pathToFileURL(global.env.DEMO_SCRIPT))});`,
  );
  assert.equal((await box.assertSame(UNPINNED)).env.OTHER_NPM, 'ran');
  rmSync(otherNpm);

  // A shim that does more than start Node is run.
  box.publish(
    '3.0.0',
    {},
    { 'bin.js': box.read(global.env.DEMO_SCRIPT).replace('env node', 'env -S FROM_SHIM=1 node') },
  );
  await box.npm('install', 'demo');
  const own = await box.assertSame(['npx', 'demo-server', 'a b']);
  assert.deepEqual([own.env.DEMO_SCRIPT, own.ranNpm], [join(box.cwd, 'node_modules/demo/bin.js'), false]);
});

test('run by npx, a relay gives its server the environment from before npx', async (t) => {
  const box = await npxUser(t);
  const files = { 'bin.js': `#!/usr/bin/env node\nrequire(${JSON.stringify(bin)});` };
  box.registry.publish({ name: 'ours', version: '1.0.0', bin: { 'mcp-manager': 'bin.js' } }, files);
  const command = ['node', server];
  // cmd.exe would add the last two.
  const env = { npm_config_fund: 'false', ComSpec: process.env.ComSpec, PROMPT: '$P$G' };
  const relayed = await box.plain(['npx', '-y', '--package', 'ours', 'mcp-manager', 'run', 'x', '--', ...command], env);
  assert.deepEqual(relayed.env, (await box.plain(command, env)).env);
});
