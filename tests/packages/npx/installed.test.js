import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { installedPackage } from '../../../src/packages/npx/installed.ts';
import { sandbox } from '../../support/sandbox.js';

function project() {
  const box = sandbox();
  return {
    ...box,
    install(folder, manifest = {}) {
      box.write(`project/${folder}/package.json`, { name: 'demo', version: '1.2.3', ...manifest });
      box.write(`project/${folder}/dist/package.json`, { type: 'module' });
      const script = box.write(`project/${folder}/dist/bin.js`, '');
      chmodSync(script, 0o755);
      return script;
    },
    link(target, path) {
      mkdirSync(dirname(join(box.cwd, path)), { recursive: true });
      symlinkSync(target, join(box.cwd, path));
    },
    identify: (command, ...args) =>
      installedPackage(
        { transport: 'stdio', command, args, cwd: box.cwd, env: { PATH: join(box.cwd, 'bin') } },
        box.stateDir,
      ),
  };
}

test('a published package is known by its script, its bin or its name on PATH', { tags: 'posix' }, () => {
  const { install, link, identify } = project();
  const script = install('node_modules/other/node_modules/@acme/demo', { name: '@acme/demo' });
  link(script, 'bin/demo');
  for (const words of [
    ['node', script, '.'],
    ['node', dirname(dirname(script))],
    ['/opt/node', 'bin/demo'],
    ['./bin/demo'],
    ['demo', '--port', '1'],
  ]) {
    expect(identify(...words), words.join(' ')).toMatchObject({ name: '@acme/demo', version: '1.2.3' });
  }
});

test('code that can change under one version is not', () => {
  const { install, link, write, identify, cwd } = project();
  install('work');
  link(join(cwd, 'work'), 'node_modules/linked');
  write('project/node_modules/.package-lock.json', { packages: { 'node_modules/packed': { resolved: 'file:a.tgz' } } });
  const scripts = [
    'work/dist/bin.js',
    'node_modules/linked/dist/bin.js',
    'node_modules/absent/bin.js',
    install('node_modules/packed'),
    install('node_modules/private', { private: true }),
    install('node_modules/.pnpm/demo@file+..+demo/node_modules/demo'),
    install('node_modules/mcp-remote', { name: 'mcp-remote' }),
  ];
  for (const script of scripts) expect(identify('node', script), script).toBeNull();
});

test('nor is a package that is given a file, which may define its tools', () => {
  const { install, write, identify } = project();
  const script = install('node_modules/demo');
  write('project/openapi.json', {});
  expect(identify('node', script, 'openapi.json')).toBeNull();
  expect(identify('node', script, '--spec=openapi.json')).toBeNull();
  expect(identify('node', '--import', './hook.js', script)).toBeNull();
  expect(identify('node', script, 'x'.repeat(5000))).not.toBeNull();
});

test.each([
  ['mcp-server-git==1.2.3 --repository .', true],
  ['mcp-server-git@1.2.3', true],
  ['--from mcp-server-git[all]==1.2.3 serve', true],
  ['mcp-server-git', false],
  ['mcp-server-git@latest', false],
  ['mcp-server-git==1.*', false],
  ['--with plugin mcp-server-git==1.2.3', false],
  ['--from mcp-server-git==1.2.3 --with plugin serve', false],
])('uvx %s is known: %s', (args, isKnown) => {
  expect(project().identify('uvx', ...args.split(' '))).toEqual(
    isKnown ? { name: 'mcp-server-git', version: '1.2.3' } : null,
  );
});
