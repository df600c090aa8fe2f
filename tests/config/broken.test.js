import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettingsInForce, prepareStateDir } from '../../src/config/load.ts';
import { lastGoodFile, readAndKeepConfig, readConfigState } from '../../src/config/state.ts';
import { removeServer } from '../../src/operations/inventory/remove-server.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { purgeTrash } from '../../src/operations/inventory/trash.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, snapshot, WRITE } from '../sync/support.js';

const FILE = '.mcp-manager/mcp-manager.config.json';
const DB = '"db": {"command": "x", "tools": {"deny": ["drop"]}}';
const GOOD = `{"servers": {${DB}}}`;

const SLIPS = [
  ['a missing brace', GOOD.slice(0, -1), 'line 1'],
  ['a misspelt list', GOOD.replace('deny', 'denny'), 'servers.db.tools.denny: There is no such key'],
  ['a misspelt section', GOOD.replace('servers', 'server'), 'server: There is no such key'],
  ['a string for a list', GOOD.replace('["drop"]', '"drop"'), 'servers.db.tools.deny: Give a list'],
  ['a second `servers`', `{"servers": {${DB}}, "servers": {}}`, 'servers: It appears twice'],
  ['a second entry', `{"servers": {${DB}, "db": {"command": "x"}}}`, 'servers.db: It appears twice'],
  ['a second list', GOOD.replace(']', '], "deny": []'), 'servers.db.tools.deny: It appears twice'],
  ['an entry inside another', `{"servers": {"a": {"command": "y", ${DB}}}}`, 'servers.a.db'],
  ['an entry outside `servers`', `{"servers": {}, ${DB}}`, 'db: There is no such key'],
  ['a newer format', GOOD.replace('{', '{"version": 2, '), 'from a newer mcp-manager'],
];

function brokenAfterGood(text) {
  const box = sandbox();
  box.write(FILE, GOOD);
  readAndKeepConfig(box.stateDir);
  return { box, file: box.write(FILE, text) };
}

test.each([...SLIPS, ['no text', '', 'missing or empty']])('%s keeps the last good config', (_slip, text, words) => {
  const { box, file } = brokenAfterGood(text);
  prepareStateDir(box.stateDir);
  const { settings, problems } = loadSettingsInForce(box.context);
  expect(settings.servers).toEqual(JSON.parse(GOOD).servers);
  expect(problems).toEqual([{ file, message: expect.stringContaining(words) }]);
});

test.each(SLIPS)('%s, with no good config known, closes the server that it may concern', (_slip, text) => {
  const box = sandbox();
  box.write(FILE, text);
  const { limitsAreUnknown } = readConfigState(box.stateDir);
  expect([limitsAreUnknown('db'), limitsAreUnknown('unrelated')]).toEqual([true, false]);
});

test('a file that vanishes is not made afresh, and {} starts afresh', () => {
  const { box, file } = brokenAfterGood('');
  rmSync(file);
  prepareStateDir(box.stateDir);
  expect(readConfigState(box.stateDir)).toMatchObject({ config: JSON.parse(GOOD), problem: expect.any(String) });
  box.write(file, '{}');
  expect(readAndKeepConfig(box.stateDir).problem).toBeUndefined();
  expect(readFileSync(lastGoodFile(box.stateDir), 'utf8')).toBe('{}');
});

test('repeated keys that hide no limit leave every server as the first release read it', () => {
  const box = sandbox();
  box.write(FILE, `{"servers": {}, "servers": {${DB}}}`);
  expect(readConfigState(box.stateDir).problem).toBeUndefined();
  const text = GOOD.replace('"command"', '"env": {"A": "1", "A": "2"}, "command"').replace(
    '{',
    '{"dashboardPort": 1, "dashboardPort": 2, ',
  );
  box.write(FILE, text);
  const { config, problem, limitsAreUnknown } = readConfigState(box.stateDir);
  expect([config, limitsAreUnknown('db')]).toEqual([JSON.parse(text), false]);
  expect(problem).toContain('servers.db.env.A: It appears twice');
});

test("a broken file in the project lifts none of the user's limits", () => {
  const { box } = brokenAfterGood(GOOD);
  const file = box.write('project/mcp-manager.config.json', '{');
  expect(loadSettingsInForce(box.context)).toMatchObject({ settings: JSON.parse(GOOD), problems: [{ file }] });
});

test('nothing is written from a broken config', async () => {
  const text = `{"servers": {${DB}, "a": {"supervise": false, "lazzy": true}}}`;
  const { box, file } = brokenAfterGood(text);
  box.write(CURSOR, { mcpServers: { a: { command: 'a' } } });
  const before = snapshot(box.userHome);
  const context = { ...box.context, confirm: async () => 'yes' };
  for (const write of [
    ...[adopt, apply, importServers].map((operation) => () => operation(context, WRITE)),
    () => saveServer(context, { name: 'b', entry: { command: 'b' }, existing: 'refuse' }),
    () => removeServer(context, { name: 'db' }),
    () => purgeTrash(context),
  ]) {
    await expect(write()).rejects.toThrow('servers.a.lazzy');
  }
  expect([snapshot(box.userHome), readFileSync(file, 'utf8')]).toEqual([before, text]);
});

test('the entry that is at fault can be removed, but not by the assistant alone', async () => {
  const { box } = brokenAfterGood(GOOD.replace('deny', 'denny'));
  await expect(removeServer(box.context, { name: 'db' })).rejects.toThrow('only they can approve');
  await removeServer(box.context, { name: 'db' }, 'user');
  expect(readConfigState(box.stateDir)).toMatchObject({ config: { servers: {} }, goodText: expect.any(String) });
});
