// @module-tag posix
import { expect, test } from 'vitest';
import { unmasked } from '../../src/inventory/masks.ts';
import { editServer } from '../../src/operations/inventory/edit-server.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { withLineSplit } from '../../src/operations/inventory/whole-line.ts';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, dataOf, inventoryOf } from '../sync/support.js';

test('a whole command line is taken apart, and a path with spaces is not', () => {
  const box = sandbox();
  const real = box.write('My Tools/my server', '');
  const split = (command, more) => withLineSplit(box.context, { command, ...more });
  expect(split('npx -y pkg "a b" ""')).toEqual({ command: 'npx', args: ['-y', 'pkg', 'a b', ''] });
  expect(split('not-installed pkg', { args: ['x'] })).toEqual({ command: 'not-installed', args: ['pkg', 'x'] });
  expect(split(`${real} serve`)).toEqual({ command: real, args: ['serve'] });
  expect(split(`"${real}"`)).toEqual({ command: real });
  expect(split('/not/here/python -m server')).toEqual({ command: '/not/here/python', args: ['-m', 'server'] });
  expect(split('cd /srv && A=1 node dist/a.js', { env: { B: '2' } })).toEqual({
    command: 'node',
    args: ['dist/a.js'],
    env: { A: '1', B: '2' },
    cwd: '/srv',
  });
  const paths = [
    real,
    '/opt/Not Here/server',
    'Not Here/server',
    '${env:HOME}/Not Here/a',
    'C:\\Program Files (x86)\\a.exe',
  ];
  for (const command of paths) expect(split(command)).toEqual({ command });
  expect(() => split('node a.js | tee log')).toThrow('needs a shell');
  expect(() => split('/opt/Not Here/server --stdio')).toThrow('more than a program');
});

test("that holds for a new server and for a client's entry, which keeps odd arguments", async () => {
  const box = sandbox();
  const context = { ...box.context, confirm: async () => 'yes' };
  await saveServer(context, { name: 'new', entry: { command: 'npx -y pkg' }, existing: 'refuse' });
  expect(inventoryOf(box).new).toEqual({ command: 'npx', args: ['-y', 'pkg'] });
  box.write(CURSOR, { mcpServers: { db: { command: 'old', args: ['old'] } } });
  const args = ['', ' a ', 'b\nc'];
  await editServer(context, { name: 'db', entry: { command: 'uvx pkg', args } }, 'user');
  expect(dataOf(box, CURSOR).mcpServers.db).toEqual({ command: 'uvx', args: ['pkg', ...args] });
});

test('masks after a repeated flag keep their values when an argument is added, and are not guessed', () => {
  const stored = ['--key', 'first', '--key', 'second'];
  expect(unmasked(['-v', '--key', '[redacted]', '--key', '[redacted]'], stored)).toEqual(['-v', ...stored]);
  expect(() => unmasked(['--key', '[redacted]'], stored)).toThrow('matches no stored value');
});
