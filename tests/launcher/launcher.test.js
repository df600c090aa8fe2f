// @module-tag posix
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { installLauncher, launcherPath, recordedPath, removeLauncher } from '../../src/launcher/launcher.ts';
import { sandbox } from '../support/sandbox.js';

const REPORT = 'console.log(JSON.stringify({ args: process.argv.slice(2), env: process.env, pid: process.pid }));';
const WORDS = ['', 'two words', `"'$HOME*`, '--', 'é\n'];

/** A machine with an awkward home, and an install whose program only reports how it was started. */
function setUp() {
  const box = sandbox();
  const machine = { ...box.context, stateDir: join(box.userHome, `it's a "hôme" $HOME \`x\``) };
  const executable = (path, text) => {
    const file = box.write(path, text);
    fs.chmodSync(file, 0o755);
    return file;
  };
  function install(version, node) {
    box.write('install/package.json', { version });
    box.write('install/mcp-manager.config.json', {});
    box.write('install/dist/mcp-manager.cjs', `${REPORT} process.stdin.resume();`);
    return installLauncher(machine, join(box.userHome, 'install'), node);
  }
  const start = (args, env = {}, input = { input: '' }) =>
    execa(launcherPath(machine), args, { env, extendEnv: false, reject: false, ...input });
  const runtimes = () => fs.readdirSync(join(machine.stateDir, 'runtime')).filter((name) => !name.includes('.'));
  return { box, machine, executable, install, start, runtimes };
}

test('the copy runs the real product, with SQLite, from outside the install', async () => {
  const { machine, start, runtimes } = setUp();
  await installLauncher(machine);
  expect((await start(['--version'], { PATH: '/nowhere' })).stdout).toMatch(/^\d+\.\d+\.\d+/);
  const query = "console.log(require('better-sqlite3')(':memory:').prepare('select 6 * 7 as n').get().n)";
  const cwd = join(machine.stateDir, 'runtime', runtimes()[0], 'dist');
  expect((await execa(process.execPath, ['-e', query], { cwd, extendEnv: false })).stdout).toBe('42');
});

test("a server's HOME and NODE_OPTIONS reach the server and not the relay", async () => {
  const { box, machine, start } = setUp();
  await installLauncher(machine);
  const [loads, seen] = ['loads', 'seen'].map((name) => box.write(name, ''));
  const preload = box.write('preload.cjs', `require('fs').appendFileSync('${loads}', process.argv[1] + '\\n');`);
  const server = box.write(
    'server.cjs',
    `require('fs').writeFileSync('${seen}', JSON.stringify(process.env)); process.stdin.resume();`,
  );
  const env = { HOME: box.cwd, NODE_OPTIONS: `-r ${preload}`, PATH: '/nowhere' };
  const relay = start(['run', 'a', '--eager', '--', process.execPath, server], env, {});
  onTestFinished(() => relay.kill());
  await expect.poll(() => fs.readFileSync(seen, 'utf8')).toContain('}');
  relay.stdin.end();
  await relay;
  const { PWD, SHLVL, _, ...passed } = JSON.parse(fs.readFileSync(seen, 'utf8'));
  expect(passed).toEqual(env);
  expect([fs.readFileSync(loads, 'utf8'), fs.readdirSync(box.cwd)]).toEqual([`${server}\n`, []]);
});

test('after the install is gone, it execs with the same words and environment, plus our two settings', async () => {
  const { box, machine, install, start } = setUp();
  machine.env = { PATH: '/opt/tools:relative:/cache/_npx/1/node_modules/.bin:/usr/bin' };
  await install('1');
  fs.rmSync(join(box.userHome, 'install'), { recursive: true });
  const env = { PATH: '/nowhere', node: 'theirs', folder: 'theirs', 'log.level': 'a b', 'X-Y': '' };
  const launched = start(['run', ...WORDS], env);
  const report = JSON.parse((await launched).stdout);
  expect(report).toMatchObject({ args: ['--home', machine.stateDir, 'run', ...WORDS], pid: launched.pid });
  const { PWD, SHLVL, _, ...passed } = report.env;
  expect(passed).toEqual({ ...env, MALLOC_ARENA_MAX: '01', MCP_MANAGER_FALLBACK_PATH: '/opt/tools:/usr/bin' });
});

test('a refresh from a bare PATH keeps the recorded one, and writes nothing', async () => {
  const { machine, install } = setUp();
  machine.env = { PATH: '/opt/tools:/usr/bin' };
  await install('1');
  const { ino } = fs.statSync(launcherPath(machine));
  machine.env = { PATH: '/usr/bin' };
  await install('1');
  expect([recordedPath(machine), fs.statSync(launcherPath(machine)).ino]).toEqual(['/opt/tools:/usr/bin', ino]);
});

test('when the recorded Node is gone, it passes over an old one and prefers the same major version', async () => {
  const { box, executable, install, start } = setUp();
  const pretending = (version) => {
    const preload = box.write(
      `${version}.cjs`,
      `Object.defineProperty(process.versions, 'node', { value: '${version}' });`,
    );
    const script = `#!/bin/sh\nCHOSEN=${version} exec '${process.execPath}' -r '${preload}' "$@"\n`;
    return dirname(executable(`node ${version}/node`, script));
  };
  await install('1', '/gone/node');
  const same = `${Number.parseInt(process.versions.node, 10)}.19.0`;
  const { stdout } = await start(['run'], { PATH: ['18.20.0', '20.18.9', '99.0.0', same].map(pretending).join(':') });
  expect(JSON.parse(stdout).env.CHOSEN).toBe(same);
});

test('without the runtime, it runs the words after -- directly, on the recorded PATH if need be', async () => {
  const { box, machine, executable, install, start } = setUp();
  const script = box.write('report.cjs', REPORT);
  machine.env = {
    PATH: dirname(executable('tools/server', `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`)),
  };
  await install('1');
  fs.rmSync(join(machine.stateDir, 'runtime'), { recursive: true });
  const run = (...command) => start(['run', 'a', '--client', 'x', '--', ...command], { PATH: '/nowhere' });

  const found = await run('server', ...WORDS);
  expect(JSON.parse(found.stdout).args).toEqual(WORDS);
  expect(found.stderr).toContain('unsupervised');
  const { env } = JSON.parse((await run(process.execPath, script)).stdout);
  expect([env.PATH, env.MCP_MANAGER_FALLBACK_PATH]).toEqual(['/nowhere', undefined]);
  expect(await start(['run', 'a'])).toMatchObject({ exitCode: 127, stderr: expect.stringContaining('is missing') });
});

test('an upgrade keeps the copy that a relay runs from, and prunes it afterwards', async () => {
  const { machine, install, start, runtimes } = setUp();
  await install('1');
  const [first] = runtimes();
  const relay = start(['run'], {}, {});
  onTestFinished(() => relay.kill());
  await once(relay.stdout, 'data');
  for (const version of ['2', '3', '4']) await install(version);
  expect(runtimes()).toHaveLength(3);
  await removeLauncher(machine);
  expect([runtimes(), fs.existsSync(launcherPath(machine))]).toEqual([[first], false]);
  relay.stdin.end();
  await relay;
  await removeLauncher(machine);
  expect(fs.readdirSync(machine.stateDir)).toEqual([]);
});

test('the script also runs under a plain POSIX shell', async () => {
  const { machine, install } = setUp();
  await install('1', '/gone/node');
  const options = { env: { PATH: dirname(process.execPath) }, extendEnv: false, input: '' };
  const { stdout } = await execa('/bin/sh', [launcherPath(machine), 'run', ...WORDS], options);
  expect(JSON.parse(stdout).args).toEqual(['--home', machine.stateDir, 'run', ...WORDS]);
});

test("the install's code cache makes no new copy", async () => {
  const { box, install, runtimes } = setUp();
  await install('1');
  box.write('install/dist/relay.cjs.node20-x64.cache', 'code');
  await install('1');
  expect(runtimes()).toHaveLength(1);
});

test('a damaged copy is repaired', async () => {
  const { machine, install, start, runtimes } = setUp();
  await install('1');
  fs.writeFileSync(join(machine.stateDir, 'runtime', runtimes()[0], 'dist/mcp-manager.cjs'), '');
  await install('1');
  expect(JSON.parse((await start(['run'])).stdout).args.at(-1)).toBe('run');
});
