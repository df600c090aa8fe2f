// @module-tag linux
// Real uvx, bunx, pnpm dlx and npx, each beside a run without us. Their registries are on loopback.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RUNTIMES } from '../e2e/repair/runtimes.js';
import { cache, installOnce } from '../support/cache.js';
import { peer, strictServer } from '../support/peer.js';
import { startPythonIndex } from '../support/python-index.js';
import { npxUser } from './npx/support.js';

const SPECS = ['bun@1.5.0', 'pnpm@10.34.11', 'pnpm12@npm:pnpm@12.31.0'];
const modules = join(cache, 'runners/node_modules');
const BUN = join(modules, `@oven/bun-linux-${process.arch.replace('arm64', 'aarch64')}/bin/bun`);
const PROGRAMS = {
  bun: { bun: BUN, bunx: BUN },
  'pnpm 10': { pnpm: join(modules, 'pnpm/bin/pnpm.cjs') },
  'pnpm 12': { pnpm: join(modules, `@pnpm/exe.linux-${process.arch}/pnpm`) },
  uv: { uv: RUNTIMES.uv, uvx: RUNTIMES.uvx },
};

const pythonReporter = (version) => `import json, os, sys
def main():
    params = dict(version="${version}", argv=sys.argv, cwd=os.getcwd(), env=dict(os.environ), parent=os.getppid())
    print(json.dumps(dict(jsonrpc="2.0", method="started", params=params)), flush=True)
    sys.stdin.read()
`;

beforeAll(async () => {
  const prefix = dirname(modules);
  await installOnce(prefix, SPECS, () => {
    mkdirSync(prefix, { recursive: true });
    return execa('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...SPECS]);
  });
}, 300_000);

async function runnerUser(runner) {
  const user = await npxUser();
  const bin = join(user.userHome, 'bin');
  mkdirSync(bin);
  for (const [name, file] of Object.entries(PROGRAMS[runner])) symlinkSync(file, join(bin, name));
  const index = await startPythonIndex();
  onTestFinished(index.close);
  const PATH = [bin, dirname(RUNTIMES.python3), user.env.PATH].join(delimiter);
  Object.assign(user.env, { PATH, TMPDIR: user.userHome, UV_DEFAULT_INDEX: index.url, UV_PYTHON_DOWNLOADS: 'never' });
  const release = (version) => {
    user.publish(version);
    index.publish('demo', version, { 'demo.py': pythonReporter(version) }, { script: 'demo = demo:main' });
  };
  release('1.0.0');
  const folder = join(user.stateDir, 'runners');
  const records = () => readdirSync(folder).map((name) => join(folder, name));
  const yesterday = new Date(Date.now() - 25 * 3_600_000);
  return {
    ...user,
    release,
    records,
    takeRequests: () => [user.registry, index].flatMap(({ requests }) => requests.splice(0)),
    waitADay: () => records().map((file) => utimesSync(file, yesterday, yesterday)),
  };
}

function comparable({ version, argv, cwd, env: { _, SHLVL, PWD, npm_lifecycle_script, ...env } }) {
  const { npm_config_allow_scripts, npm_config_global_ignore_file, ...rest } = env;
  return { version, argv, cwd, env: rest };
}

const hasUv = existsSync(RUNTIMES.uvx);
const COMMANDS = [
  ['bun', 'bunx demo@latest'],
  ['bun', 'bun x demo'],
  ['pnpm 10', 'pnpm dlx demo'],
  ['pnpm 12', 'pnpm dlx demo@1.0.0'],
  ...(hasUv ? ['uvx demo', 'uv tool run --from demo==1.0.0 demo'].map((line) => ['uv', line]) : []),
];

test.each(COMMANDS)('%s: the second start of `%s` is direct, and equals the plain one', async (runner, line) => {
  const user = await runnerUser(runner);
  const words = [...line.split(' '), '--flag', 'two words', '', '$HOME'];
  expect(user.identify(words)).toBeNull();
  expect((await user.start(words)).direct).toBe(false);
  expect(user.identify(words)).toMatchObject({ name: 'demo', version: '1.0.0' });
  user.takeRequests();
  const ours = await user.start(words);
  expect([ours.direct, user.takeRequests()]).toEqual([true, []]);
  expect(comparable(ours)).toEqual(comparable(await user.plain(words)));
  expect(user.identify(words)).not.toBeNull();
});

test.each(COMMANDS.filter(([, line]) => /^(?:bunx|pnpm dlx demo$|uvx)/.test(line)))(
  '%s: a release comes after a day, or as soon as a plain `%s` has fetched it',
  async (runner, line) => {
    const user = await runnerUser(runner);
    const words = line.split(' ');
    await user.start(words);
    user.release('1.1.0');
    expect((await user.start(words)).version).toBe('1.0.0');
    user.waitADay();
    expect(user.identify(words)).toBeNull();
    expect((await user.start(words)).version).toBe('1.1.0');
    user.release('1.2.0');
    await user.plain(words);
    expect(user.identify(words)).toBeNull();
    expect((await user.start(words)).version).toBe('1.2.0');
  },
);

test("bunx is asked again once the project has its own copy, or the registry's setting changes", async () => {
  const user = await runnerUser('bun');
  const words = ['bunx', 'demo'];
  for (const file of ['project/node_modules/.bin/other', 'project/.npmrc']) {
    await user.start(words);
    expect(user.identify(words)).not.toBeNull();
    user.write(file, '');
    expect(user.identify(words), file).toBeNull();
  }
});

test('where the system does not show how it was started, the runner is given the version', async () => {
  const user = await runnerUser('pnpm 10');
  const words = ['pnpm', 'dlx', 'demo'];
  await user.start(words);
  for (const file of user.records()) user.write(file, { ...JSON.parse(readFileSync(file, 'utf8')), direct: null });
  user.release('1.1.0');
  expect(await user.start(words)).toMatchObject({ version: '1.0.0', direct: false });
});

describe.skipIf(!hasUv)('uvx', () => {
  test('its cache stays locked under a server that was started directly', async () => {
    const user = await runnerUser('uv');
    await user.start(['uvx', 'demo']);
    expect((await (await user.connect(['uvx', 'demo'])).started).direct).toBe(true);
    await expect(user.run(['uv', 'cache', 'clean'], { UV_LOCK_TIMEOUT: '1' })).rejects.toThrow(/in.use|lock/i);
  });

  test('an install that is damaged, removed or overruled goes back to uv, as does an option such as --refresh', async () => {
    const user = await runnerUser('uv');
    const words = ['uvx', 'demo'];
    const { argv } = await user.start(words);
    const lib = join(argv[0], '../../lib');
    rmSync(join(lib, readdirSync(lib)[0], 'site-packages/demo.py'));
    expect((await user.start(words)).ended).toBeDefined();
    expect(user.identify(words)).toBeNull();
    for (const change of ['uv cache clean', 'uv tool install demo']) {
      await user.run(change.split(' '));
      expect(user.identify(words), change).toBeNull();
      expect(await user.start(words)).toMatchObject({ version: '1.0.0', direct: false });
      expect(user.identify(words), change).not.toBeNull();
    }
    await user.start(['uvx', '--refresh', 'demo']);
    expect(user.identify(['uvx', '--refresh', 'demo'])).toBeNull();
  });
});

test('a relay answers for a bunx server at its second launch, and starts it at the first call', async () => {
  const user = await runnerUser('bun');
  const code = `#!/usr/bin/env node\n${readFileSync(strictServer, 'utf8').replace(/^#!.*/, '')}`;
  user.publish('2.0.0', { type: 'module' }, { 'bin.js': code });
  const states = [];
  for (const launch of [1, 2]) {
    const client = peer(user, ['run', 'demo', '--', 'bunx', 'demo']);
    await client.greet();
    expect(await client.toolNames(), `launch ${launch}`).toContain('echo');
    await expect.poll(async () => (await user.json(['status'])).servers).toHaveLength(1);
    states.push((await user.json(['status'])).servers[0].state);
    expect(await client.state()).toMatchObject({ initialized: true });
    await client.close();
  }
  expect(states).toEqual(['connected', 'idle']);
});

test.each([
  ['a workspace', ['apps/*', './project/']],
  ['a workspace, as Yarn lists them', { packages: ['*'] }],
  ['a project that is none of the workspaces', ['packages/**']],
])('npx in %s starts directly, and equals the plain one', async (_case, workspaces) => {
  const user = await npxUser();
  user.write('package.json', { name: 'root', version: '9.0.0', workspaces });
  user.write('project/.npmrc', 'tag-version-prefix=inner');
  const words = ['npx', '-y', 'demo@1.0.0'];
  for (const place of ['the cache', 'the root']) {
    const [plain, ours] = [await user.plain(words), await user.start(words)];
    expect(ours.direct, place).toBe(true);
    expect(comparable(ours), place).toEqual(comparable(plain));
    await user.run(['npm', 'install', '--prefix', user.userHome, 'demo@1.0.0']);
  }
});
