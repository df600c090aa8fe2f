// @module-tag posix
import { expect, test } from 'vitest';
import { readConfig } from '../../src/config/settings.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { sandbox } from '../support/sandbox.js';
import { CONTINUE, dataOf, edit, HARNESS, launcherOf, noticesOf, textOf, WRITE } from './support.js';

const row = (id, name) =>
  `- insert:\n  - id: ${id}\n    name: '@deepseek-ai/dsh-mcp-client'\n    config: { serverName: ${name}, transport: stdio, command: x }\n`;

test("a new row never takes the id of the user's server or plugin", async () => {
  const box = sandbox({ servers: { a: { command: 'one' }, b: { command: 'two' } } });
  const text = `${row('mcp-a', 'mine')}  - { id: mcp-b, name: plugin }\n`;
  box.write(HARNESS, text);
  expect(noticesOf(await apply(box.context, WRITE), 'refused')).toEqual([
    expect.stringMatching(/^a .*the id mcp-a/),
    expect.stringMatching(/^b .*the id mcp-b/),
  ]);
  expect(textOf(box, HARNESS)).toBe(text);
});

test('an updated row keeps the id that its patches go by, and a removed one takes them along', async () => {
  const box = sandbox();
  box.write(HARNESS, `${row('own', 'a')}- id: own\n  disabled: false\n`);
  await importServers(box.context, WRITE);
  await apply(box.context, WRITE);
  expect(dataOf(box, HARNESS)).toMatchObject([
    { insert: [{ id: 'own', config: { command: launcherOf(box) } }] },
    { id: 'own' },
  ]);
  box.configure({ servers: {} });
  await apply(box.context, WRITE);
  expect(dataOf(box, HARNESS)).toEqual([]);
});

test('an unreadable item is left alone when its namesake is changed', async () => {
  const box = sandbox();
  const broken = '- name: a\n  command: second\n  args: [~]\n';
  const text = `mcpServers:\n- name: a\n  command: first\n${broken}`;
  box.write(CONTINUE, text);
  await adopt(box.context, WRITE);
  await release(box.context, WRITE);
  expect(textOf(box, CONTINUE)).toBe(text);
  await importServers(box.context, WRITE);
  await apply(box.context, WRITE);
  expect(dataOf(box, CONTINUE).mcpServers.map(({ command }) => command)).toEqual([launcherOf(box), 'second']);
});

test('undo gives back the comments of items that have since moved down their list', async () => {
  const box = sandbox();
  const item = (name) => `- name: ${name}\n  command: npx\n  args:\n    - '${name}' # why ${name}\n`;
  box.write(CONTINUE, `name: c\nmcpServers:\n${item('a')}${item('b')}${item('c')}`);
  await importServers(box.context, WRITE);
  box.configure({ servers: { a: { command: 'other' }, c: { command: 'other' } } });
  await apply(box.context, WRITE);
  edit(box, CONTINUE, 'mcpServers:\n', `mcpServers:\n${item('new')}`);
  await undo(box.context, WRITE);
  expect(textOf(box, CONTINUE)).toBe(`name: c\nmcpServers:\n${['new', 'a', 'b', 'c'].map(item).join('')}`);
});

test('unquoted numbers in YAML keep their digits when imported', async () => {
  const box = sandbox();
  box.write(
    CONTINUE,
    'mcpServers:\n- name: a\n  command: x\n  args: [1.10, 007, 8]\n  env: { GUILD: 1234567890123456789 }\n',
  );
  await importServers(box.context, WRITE);
  const { a } = readConfig(box.context.stateDir).servers;
  expect(a).toMatchObject({ args: ['1.10', '007', '8'], env: { GUILD: '1234567890123456789' } });
});
