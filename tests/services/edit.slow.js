import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inventory } from '../../src/operations/inventory/inventory.ts';
import { removeService, saveService, serviceChoices } from '../../src/operations/services/edit-service.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { joinWords, splitWords } from '../../src/repair/facts/words.ts';
import { sandbox } from '../support/sandbox.js';

const CONFIG = '.mcp-manager/mcp-manager.config.json';
const db = { start: { command: 'no-such-db' }, probe: { process: 'no-such-db --here' } };

function setUp(config) {
  const box = sandbox(config);
  const asked = [];
  const answering = (answer) => ({ ...box.context, confirm: async (question) => asked.push(question) && answer });
  const text = () => readFileSync(join(box.userHome, CONFIG), 'utf8');
  return { ...box, asked, yes: answering('yes'), no: answering('no'), text, config: () => JSON.parse(text()) };
}

test('a service and its servers are added, changed and removed, each as one step that undo takes back', async () => {
  const box = setUp({ servers: { notes: { command: 'notes' } } });
  box.write('.cursor/mcp.json', { mcpServers: { sql: { command: 'sql' } } });
  const request = { name: 'db', entry: db, neededBy: ['notes', 'sql'], existing: 'refuse' };
  const states = [box.config()];
  await expect(saveService(box.no, request)).rejects.toThrow('Nothing was changed');
  expect(box.config()).toEqual(states[0]);

  await saveService(box.yes, request);
  expect(box.asked.at(-1)).toContain('runs: ["no-such-db"]');
  states.push(box.config());
  expect(states[1].servers).toEqual({ notes: { command: 'notes', needsService: 'db' }, sql: { needsService: 'db' } });
  await expect(saveService(box.yes, request)).rejects.toThrow('already');

  // Neither a label nor one server fewer runs anything new.
  await saveService(box.no, { ...request, entry: { label: 'Data' }, neededBy: ['notes'], existing: 'update' });
  states.push(box.config());
  expect([states[2].services, Object.keys(states[2].servers)]).toEqual([{ db: { ...db, label: 'Data' } }, ['notes']]);
  for (const entry of [{ start: { args: ['-x'] } }, { stop: { match: 'a' } }, { start: { env: { A: '1' } } }])
    await expect(saveService(box.no, { ...request, entry, neededBy: ['notes'], existing: 'update' })).rejects.toThrow(
      'yes',
    );

  await removeService(box.yes, 'db');
  expect(box.config()).toMatchObject({ servers: states[0].servers, services: {} });
  for (const state of states.toReversed()) {
    expect((await undo(box.context, { write: true })).ok).toBe(true);
    expect(box.config()).toEqual(state);
  }
});

test('a secret in a service is stored apart, and an edit of what the form shows keeps it', async () => {
  const box = setUp({
    services: { old: { ...db, start: { command: 'old', args: ['--password', 'plum-orchard-77'] } } },
  });
  const start = { command: 'db', env: { DB_PASSWORD: 'pear-meadow-4242' } };
  const added = await saveService(box.yes, { name: 'db', entry: { ...db, start }, neededBy: [], existing: 'refuse' });
  expect(added.movedSecrets).toHaveLength(1);
  const { entry } = await serviceChoices(box.context, 'old');
  const edited = { start: { args: [...entry.start.args, '--fast'] } };
  await saveService(box.yes, { name: 'old', entry: edited, neededBy: [], existing: 'update' });
  expect(JSON.stringify([entry, box.asked, box.text()])).not.toMatch(/plum-|pear-/);
  expect(readFileSync(join(box.stateDir, 'secrets.json'), 'utf8')).toMatch(/pear-meadow-4242.*plum-orchard-77/s);
});

test('what would leave the config broken is refused, and nothing is written', async () => {
  const box = setUp({ services: { db, app: { ...db, requires: ['db'] } } });
  const before = box.config();
  const save = (name, entry, more) => saveService(box.yes, { name, entry, neededBy: [], existing: 'update', ...more });
  await expect(save('db', { requires: ['app'] })).rejects.toThrow('cycle');
  await expect(save('db', { probe: { process: null, tcp: 'eighty' } })).rejects.toThrow('port');
  await expect(save('db', { start: null })).rejects.toThrow('start');
  await expect(save('db', {}, { neededBy: ['nobody'] })).rejects.toThrow('nobody');
  await expect(save('two words', db, { existing: 'refuse' })).rejects.toThrow('no space');
  await expect(removeService(box.yes, 'db')).rejects.toThrow('"app" requires');
  expect([box.config(), box.asked]).toEqual([before, []]);
});

const SERVERS =
  '"servers": {"files": {"command": "a", "args": ["--token", "plum-orchard-77"]}, "notes": {"command": "b"}}';
const PASTED = `"services": {"db": ${JSON.stringify(db)}}, "servers": {"notes": {"needsService": "db"}}`;

test.each([
  ['a second "servers"', `{${SERVERS}, ${PASTED}}`],
  ['a missing comma', `{${SERVERS}\n${PASTED}}`],
  ['text after the end', `{${SERVERS}}\n${PASTED}`],
  ['a wrong value', `{${SERVERS.replace('"b"', '"b", "args": 7')}}`],
])('with %s and no good config known, the inventory is still listed beside the fault', async (_fault, text) => {
  const box = sandbox();
  box.write(CONFIG, text);
  const found = await inventory(box.context);
  expect(found.own.map(({ name, command }) => `${name} ${command}`).sort()).toEqual(['files a', 'notes b']);
  expect(found.problems).toHaveLength(1);
  expect(JSON.stringify(found)).not.toContain('plum-');
});

test('the line that the form shows for a command is read back as the same words', () => {
  const unit = fc.constantFrom(...'ab "\'\\$|;&>(`{}', '${secret:X}');
  fc.assert(
    fc.property(fc.array(fc.string({ unit })), (words) => void expect(splitWords(joinWords(words))).toEqual(words)),
    { seed: 1, numRuns: 2000 },
  );
});
