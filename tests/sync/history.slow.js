// @module-tag posix
import { expect, test } from 'vitest';
import { adopted, userWith } from '../clients/origin/support.js';
import { peer, strictServer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CURSOR, dataOf, inventoryOf, textOf } from './support.js';

const CONFIG = '.mcp-manager/mcp-manager.config.json';

async function succeeds(box, ...args) {
  const { stdout, stderr, exitCode } = await box.cli(args);
  expect({ exitCode, said: stdout + stderr }).toMatchObject({ exitCode: 0 });
  return stdout;
}

const trashOf = async (box) =>
  (await box.json(['trash'])).servers.map(({ name, client }) => `${name} ${client}`).sort();

function withNamesakes() {
  const box = sandbox();
  box.write(
    CONFIG,
    '{\n  "dashboardPort": 0,\n  "servers": {\n    // Mine\n    "db": { "command": "db" },\n    "z": { "command": "z" }\n  }\n}\n',
  );
  box.write(CURSOR, '{"mcpServers": {\n  "db": {"command": "db" /* why */},\n  "z": {"command": "z"}\n}}');
  return { box, texts: () => [textOf(box, CONFIG), textOf(box, CURSOR)] };
}

test('each kind of change is undone in turn, to the byte, and by its name', async () => {
  const { box, texts } = withNamesakes();
  const commands = [
    ['add', 'new', '--', 'new'],
    ['edit', 'db', '--env', 'MODE=fast', '--yes'],
    ['disable', 'db'],
    ['enable', 'db'],
    ['remove', 'db'],
    ['restore', 'db'],
    ['apply', '--write'],
  ];
  const states = [];
  for (const argv of commands) {
    states.push([argv[0], texts(), await trashOf(box)]);
    await box.cli(argv);
    expect(texts()).not.toEqual(states.at(-1)[1]);
  }
  for (const state of states.toReversed()) {
    const { undoes } = await box.json(['undo']);
    expect([undoes.action, texts(), await trashOf(box)]).toEqual(state);
  }
  expect(await succeeds(box, 'undo')).toBe('There is nothing to undo.');
});

test('what an undo put back in the trash can be restored, and what was purged stays gone', async () => {
  const { box, texts } = withNamesakes();
  const original = texts();
  for (const argv of [['remove', 'db'], ['restore', 'db'], ['undo'], ['restore', 'db']]) await succeeds(box, ...argv);
  expect(texts()).toEqual(original);
  await succeeds(box, 'remove', 'db');
  await succeeds(box, 'purge', 'db');
  const purged = texts();
  expect((await box.cli(['undo'])).stdout).toContain('no longer in the trash');
  expect(texts()).toEqual(purged);
});

test("a switch in a client's settings is undone after the client has added to them", async () => {
  const box = sandbox();
  box.write(CLAUDE, { mcpServers: { db: { command: 'db' } }, projects: { [box.cwd]: { allowedTools: [] } } });
  await box.cli(['disable', 'db']);
  const data = dataOf(box, CLAUDE);
  expect(data.projects[box.cwd].disabledMcpServers).toEqual(['db']);
  data.projects[box.cwd].lastCost = 1;
  box.write(CLAUDE, data);
  await succeeds(box, 'undo');
  expect(dataOf(box, CLAUDE).projects[box.cwd]).toEqual({ allowedTools: [], lastCost: 1 });
});

test('an adopted server takes an undone edit, disable and remove on its open connection', async () => {
  const db = adopted('db', { env: { MODE: 'one' } });
  const { box, start } = userWith({ db });
  const client = await start(db);
  await succeeds(box, 'edit', 'db', '--env', 'MODE=two', '--yes');
  expect((await client.state()).env.MODE).toBe('two');
  expect(await succeeds(box, 'undo')).toContain('Restarted');
  expect((await client.state()).env.MODE).toBe('one');
  for (const verb of ['disable', 'remove']) {
    await succeeds(box, verb, 'db');
    await expect(client.state()).rejects.toThrow();
    await succeeds(box, 'undo');
    expect((await client.state()).env.MODE).toBe('one');
  }
});

test('an inventory server takes a chosen copy and its undo, and is not restarted for an option', async () => {
  const entry = (MODE) => ({ command: process.execPath, args: [strictServer], env: { MODE } });
  const box = sandbox({ servers: { db: entry('ours') } });
  box.write(CURSOR, { mcpServers: { db: entry('theirs') } });
  const client = peer(box, ['run', 'db']);
  await client.greet();
  await succeeds(box, 'import', '--prefer', 'cursor', '--write');
  expect((await client.state()).env.MODE).toBe('theirs');
  await succeeds(box, 'undo');
  const { env, pid } = await client.state();
  await succeeds(box, 'add', 'db', '--update', '--why', 'a reason');
  await succeeds(box, 'undo');
  expect([env.MODE, (await client.state()).pid, inventoryOf(box).db]).toEqual(['ours', pid, entry('ours')]);
});
