// @module-tag posix
import { chmodSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planLaunch } from '../../../src/packages/npx/plan.ts';
import { npxUser, REPORTER } from './support.js';

/** These differ from one release of npm to the next, or are the shell's own. */
const INCIDENTAL = /^(?:npm_lifecycle_script|npm_config_(?:allow_scripts|global_ignore_file)|_|SHLVL)$/;

function comparable({ version, argv, cwd, env }) {
  return {
    version,
    argv,
    cwd,
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !INCIDENTAL.test(name))),
  };
}

async function expectSameAsNpx(user, words, env) {
  const plain = await user.plain(words, env);
  user.registry.requests.length = 0;
  const ours = await user.start(words, env);
  expect(ours.direct).toBe(true);
  expect(comparable(ours)).toEqual(comparable(plain));
  return ours;
}

describe('a direct start equals what npx starts', () => {
  test('a pinned version that plain npx installed, with awkward arguments and without asking the registry', async () => {
    const user = await npxUser();
    user.publish('2.0.0');
    const args = ['--', '-y', 'two words', '', "it's", '$HOME', '*', '--package=x', 'é\n'];
    const ours = await expectSameAsNpx(user, ['npx', '-y', 'demo@1.0.0', ...args]);
    expect(ours.version).toBe('1.0.0');
    expect(ours.argv.slice(2)).toEqual(args);
    expect(user.registry.requests).toEqual([]);
  });

  test.each(
    [
      ['npx', 'demo'],
      ['npx', '--yes', '--quiet', 'demo@latest', 'x'],
      ['npx', '-y', 'demo@^1'],
      ['npx', '-y', '-p', 'demo@1.0.0', 'demo-server', '--flag'],
      ['npm', 'exec', '--yes', 'demo@1.0.0', 'a', '--', '--flag'],
    ].map((words) => words.join(' ')),
  )('%s', async (line) => {
    await expectSameAsNpx(await npxUser(), line.split(' '));
  });

  test('a scoped package with several bins runs the one that has its name', async () => {
    const user = await npxUser();
    user.publish('1.0.0', { name: '@acme/tool', bin: { other: 'other.js', tool: 'bin.js' } }, { 'other.js': REPORTER });
    const { argv } = await expectSameAsNpx(user, ['npx', '-y', '@acme/tool@1.0.0']);
    expect(argv[1]).toMatch(/\/\.bin\/tool$/);
  });

  test('settings from files as users save them, from variables, and from the project', async () => {
    const user = await npxUser();
    const lines = [
      '; a comment',
      'cache = ${HOME}/my cache ',
      'node-options="--no-warnings"',
      String.raw`init-author-name=C:\one\\two\ `,
      String.raw`message="C:\\quoted"`,
      '//host/:_authToken=abc',
    ];
    user.write('.npmrc', `\uFEFF${user.npmrc}${lines.join('\n')}`.replaceAll('\n', '\r\n'));
    user.write('project/.npmrc', 'save-exact=true # why\n\tfund=false\n');
    user.write('project/package.json', { name: 'p', version: '1.0.0', config: { a: [1, null] }, bin: './cli.js' });
    const { env } = await expectSameAsNpx(user, ['npx', '-y', 'demo@1.0.0'], { NPM_CONFIG_LOGLEVEL: 'error' });
    expect(env.NODE_OPTIONS).toBe('--no-warnings');
    expect(env.PATH).toContain('/my cache/_npx/');
    expect(JSON.stringify(env)).not.toContain('authtoken');
  });

  test("a project's own install wins over the cache, unless another version is pinned", async () => {
    const user = await npxUser();
    user.publish('2.0.0');
    await user.start(['npx', '-y', 'demo']);
    await user.run(['npm', 'install', 'demo@1.0.0']);
    expect((await expectSameAsNpx(user, ['npx', '-y', 'demo'])).version).toBe('1.0.0');
    expect((await expectSameAsNpx(user, ['npx', 'demo-server'])).version).toBe('1.0.0');
    expect((await expectSameAsNpx(user, ['npx', '-y', 'demo@2.0.0'])).version).toBe('2.0.0');
    expect(await user.start(['npx', '-y', 'demo@latest'])).toMatchObject({ version: '2.0.0', direct: false });
  });

  test('a global install wins over the cache', async () => {
    const user = await npxUser();
    await user.run(['npm', 'install', '--global', 'demo']);
    user.publish('2.0.0');
    expect((await expectSameAsNpx(user, ['npx', '-y', 'demo'])).version).toBe('1.0.0');
    expect(user.identify(['npx', '-y', 'demo'])).toMatchObject({ name: 'demo', version: '1.0.0' });
  });
});

describe('what we do not understand is left to npx', () => {
  const kindOf = (user, words, env) => planLaunch(user.launch(words, env), user.stateDir).kind;

  test('command lines', async () => {
    const user = await npxUser();
    expect(kindOf(user, ['npx', '-y', 'demo'])).toBe('due');
    const specs = ['./demo', 'github:a/b', 'a/b', 'demo.tgz', 'x@npm:demo', 'demo@file:x', 'project'];
    const options = [['--no'], ['-c', 'demo'], ['--node-options=x'], ['-p', 'a', '-p', 'b'], ['--prefer-online']];
    for (const words of [
      ...specs.map((spec) => ['npx', '-y', spec]),
      ...options.map((option) => ['npx', ...option, 'demo']),
      ['npx'],
      ['npx', '--package'],
      ['npm', 'exec', 'demo', '--flag'],
      ['npm', 'run', 'demo'],
    ]) {
      expect(kindOf(user, words), words.join(' ')).toBe('unchanged');
    }
  });

  test.each([
    'script-shell=/bin/bash',
    'yes=false',
    'omit=dev',
    '[section]',
    'ca[]=x',
    'cache=a\\;b',
    'cache=a\\${HOME}',
  ])('an npmrc with %s', async (line) => {
    const user = await npxUser();
    user.write('project/.npmrc', line);
    expect(kindOf(user, ['npx', 'demo'])).toBe('unchanged');
  });

  test('a workspace that npm must judge, and a cmd.exe that WSL starts', async () => {
    const user = await npxUser();
    expect(kindOf(user, ['cmd.exe', '/c', 'npx', 'demo'])).toBe('unchanged');
    for (const workspaces of [['*', '!project'], ['{project,b}'], ['PROJECT'], ['project/**'], 'project']) {
      user.write('package.json', { workspaces });
      expect(kindOf(user, ['npx', 'demo']), JSON.stringify(workspaces)).toBe('unchanged');
    }
    user.write('package.json', { workspaces: ['project'] });
    user.write('project/node_modules/.bin/demo', '');
    expect(kindOf(user, ['npx', 'demo'])).toBe('unchanged');
  });

  test('a wrapper named npx gets its arguments as they were', async () => {
    const user = await npxUser();
    await user.plain(['npx', '-y', 'demo@1.0.0']);
    user.write('shims/package.json', { version: 'wrapper' });
    const wrapper = user.write('shims/npx', REPORTER);
    chmodSync(wrapper, 0o755);
    const report = await user.start(['npx', '-y', 'demo@1.0.0'], {
      PATH: dirname(wrapper) + delimiter + user.env.PATH,
    });
    expect(report).toMatchObject({ version: 'wrapper', argv: [expect.any(String), wrapper, '-y', 'demo@1.0.0'] });
  });
});
