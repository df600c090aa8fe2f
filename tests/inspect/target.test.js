import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { inspectCommand, parseTarget } from '../../src/inspect/target.ts';
import { targetOfCommand } from '../../src/packages/runners.ts';

const read = (text, args = []) => parseTarget(text, args, { cwd: '/here' });

test.each([
  ['@a/b@^1.2', ['x y'], { kind: 'npm', name: '@a/b', spec: '@a/b@^1.2', args: ['x y'] }],
  ['npx -y b@next "/my dir"', [], { kind: 'npm', name: 'b', args: ['/my dir'] }],
  ['npx', ['--package=b', 'serve', '-v'], { name: 'b', program: 'serve', args: ['-v'] }],
  ['uvx', ['b', '--zone', 'UTC'], { kind: 'uvx', name: 'b', args: ['--zone', 'UTC'] }],
  ['uvx --from b[cli]==1.0 serve', [], { kind: 'uvx', spec: 'b[cli]==1.0', program: 'serve' }],
  ['pypi:b@1.0', [], { kind: 'uvx', name: 'b' }],
  ['b-1.0.tgz', [], { kind: 'npm', spec: '/here/b-1.0.tgz', local: true }],
  ['uvx:./b.tar.gz', [], { kind: 'uvx', spec: '/here/b.tar.gz', local: true }],
  ['https://a.example/mcp', [], { kind: 'url' }],
])('%s %j is understood, and so is the command shown for it', { tags: 'posix' }, (text, args, expected) => {
  const target = read(text, args);
  expect(target).toMatchObject(expected);
  const [first, ...rest] = parse(inspectCommand(target)).slice(2);
  const again = first === '--' ? read(rest[0], rest.slice(1)) : read(first, rest.slice(1));
  expect(again).toEqual(target);
});

test.each([
  '',
  '--registry=x',
  'a b',
  'a@npm:b',
  'a@github:o/r',
  'a@file:..',
  'uvx:-e',
  'npx --registry x a',
  'npx a; rm',
  'npx',
  'http://',
  'https://github.com/o/r',
])('%j is refused', (text) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ exitCode: 2 }));
});

test.each([
  [['cmd', '/c', 'npx', '-y', 'a'], 'a'],
  [['C:\\node\\npx.cmd', '--registry', 'x', 'a'], 'a'],
  [['/bin/uvx', '--python', '3.12', '--with', 'extra', 'a'], 'a'],
  [['pnpm', 'dlx', 'a@1'], 'a'],
  [['uv', 'run', 'a'], undefined],
  [['node', 'a'], undefined],
])('the entry %j runs the package %s', (command, name) => {
  expect(targetOfCommand(command, 'lenient')?.name).toBe(name);
});
