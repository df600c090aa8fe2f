// @module-tag posix
import { expect, test } from 'vitest';
import { unmasked } from '../../src/inventory/masks.ts';
import { fillTemplate } from '../../src/inventory/template.ts';
import { findServer } from '../../src/operations/install/source.ts';
import { editServer } from '../../src/operations/inventory/edit-server.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { withLineSplit } from '../../src/operations/whole-line.ts';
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

test('a pasted line is split too, and one that needs a shell is refused alone', async () => {
  const box = sandbox();
  const context = { ...box.context, confirm: async () => 'yes' };
  const mcpServers = {
    db: { command: 'LEVEL=2 db-server --stdio', args: ['-v'] },
    piped: { command: 'db-server | tee log' },
    sample: { command: '<the server program>' },
  };
  const document = JSON.stringify({ mcpServers });
  const db = { command: 'db-server', args: ['--stdio', '-v'], env: { LEVEL: '2' } };
  const { template } = await findServer(context, { source: document, name: 'db' });
  expect(fillTemplate(template, new Map())).toEqual(db);
  const { notices } = await importServers(context, { document, write: true });
  expect(inventoryOf(box).db).toMatchObject(db);
  expect(inventoryOf(box).sample.args).toBeUndefined();
  expect(inventoryOf(box).piped).toBeUndefined();
  expect(notices).toContainEqual(expect.objectContaining({ kind: 'refused', name: 'piped' }));
});

test('the question about a new server says who gets it, and that a client has its name already', async () => {
  const box = sandbox();
  const asked = [];
  const context = { ...box.context, confirm: async (text) => asked.push(text) && 'no' };
  box.write(CURSOR, { mcpServers: { db: { command: 'old' } } });
  await saveServer(context, { name: 'db', entry: { command: 'new' }, existing: 'refuse' });
  await saveServer(context, { name: 'other', entry: { command: 'new', clients: [] }, existing: 'refuse' });
  expect(asked[0]).toMatch(/Your clients will use it.*has a server of this name already/s);
  expect(asked[1]).toContain('No client gets it yet.');
  expect(asked[1]).not.toContain('already');
});
