// @module-tag posix
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { peer, strictServer, textOf } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';
import { adopted, CLAUDE, userWith } from './support.js';

const NEEDS_KEY = `if (!process.env.KEY) throw new Error('KEY environment variable is required'); import(${JSON.stringify(strictServer)})`;
const needy = (env) => adopted('api', { command: [process.execPath, '-e', NEEDS_KEY], env });
const databaseOf = async (client) => (await client.state()).env.DATABASE;

test('a copied entry keeps to its own variables, through restarts, edits and the removal of either', async () => {
  const [db, staging] = ['production', 'staging'].map((DATABASE) => adopted('db', { env: { DATABASE } }));
  const { box, save, start } = userWith({ db, 'db-staging': staging });
  const clients = await Promise.all([db, staging].map(start));
  const pids = () => Promise.all(clients.map(async (client) => (await client.state()).pid));
  const before = await pids();

  save({ db: { ...db, env: { DATABASE: 'production-2' } }, 'db-staging': staging });
  await box.cli(['restart', 'db', '--force']);
  expect(await Promise.all(clients.map(databaseOf))).toEqual(['production-2', 'staging']);
  expect((await pids())[1]).toBe(before[1]);
  const { servers } = await box.json(['status']);
  expect(servers.map(({ name, pid }) => [name, pid])).toEqual(
    (await pids()).map((pid, n) => [['db', 'db-staging'][n], pid]),
  );

  save({ db });
  await clients[1].call('crash');
  expect(await databaseOf(clients[1])).toBe('staging');
});

test('a failed server comes back by itself once its entry is corrected', async () => {
  const { save, start } = userWith({ api: needy() });
  const client = await start(needy());
  save({ api: needy({ KEY: 'hunter-two-two' }) });
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
  expect(textOf(await client.call('crash', { stderr: 'got hunter-two-two' }))).toContain('got [redacted]');
});

test.each([
  ['call', async (_box, client) => (await client.state()).env.KEY === 'k'],
  ['probe', async (box) => (await box.json(['probe', 'api'])).ok],
  ['diagnosis', async (box) => (await box.json(['diagnose', 'api'])).condition !== 'broken'],
])('the next %s of a failed server uses the edit', async (_kind, works) => {
  const { box, save, start } = userWith({ api: needy() });
  const client = await start(needy());
  save({ api: needy({ KEY: 'k' }) });
  expect(await works(box, client)).toBe(true);
});

test("an edit to a project's file is run only once its client has approved the entry", async () => {
  const { box, save, start } = userWith({ api: needy() }, { file: 'project/.mcp.json' });
  const client = await start(needy());
  save({ api: needy({ KEY: 'k' }) });
  expect(textOf(await client.call('state'))).toContain('did not run');
  expect((await box.cli(['restart', 'api'])).stdout).toContain('apply once the client reconnects');

  box.write(CLAUDE, { projects: { [box.cwd]: { hasTrustDialogAccepted: true, enabledMcpjsonServers: ['api'] } } });
  await box.cli(['restart', 'api']);
  expect((await client.state()).env.KEY).toBe('k');
});

test('an entry is still found in a large file that has been overwritten since the launch', async () => {
  const db = adopted('db', { env: { DATABASE: 'old' } });
  const { save, start } = userWith({ db }, { more: { history: 'x'.repeat(1_000_000) } });
  const client = await start(db);
  save({ db: { ...db, env: { DATABASE: 'new' } } });
  await client.call('crash');
  expect(await databaseOf(client)).toBe('new');
});

test("a variable of the entry is a secret whatever its name, from the server's first words on", async () => {
  const command = [process.execPath, '-e', 'console.error("Error: cannot use", process.env.DEPOT); require("absent")'];
  const entry = adopted('a', { command, env: { DEPOT: 'correct horse battery' } });
  const client = await userWith({ a: entry }).start(entry);
  const failure = textOf(await client.call('echo'));
  expect(failure).toContain('cannot use [redacted]');
  expect(client.stderr).not.toContain('horse');
});

test("Codex's `required` entry is never answered from the cache, and its neighbour is", async () => {
  const box = sandbox();
  const argsOf = (name) => ['run', name, '--client', 'codex', '--lazy', '--', process.execPath, strictServer];
  const table = (name) => `[mcp_servers.${name}]\ncommand = "${bin}"\nargs = ${JSON.stringify(argsOf(name))}\n`;
  box.write('.codex/config.toml', `${table('needed')}required = true\n${table('spare')}`);
  const visit = async (name) => {
    const client = peer(box, argsOf(name));
    await client.greet();
    await client.toolNames();
    return client;
  };
  await Promise.all(['needed', 'spare'].map(async (name) => (await visit(name)).close()));
  await Promise.all(['needed', 'spare'].map(visit));
  await expect
    .poll(async () => (await box.json(['status'])).servers.map(({ state }) => state))
    .toEqual(['connected', 'idle']);
});

test('doctor reports a copy under the wrong run name, and its live relay stays its own once adopt has mended it', async () => {
  const [db, staging] = ['production', 'staging'].map((DATABASE) => adopted('db', { env: { DATABASE } }));
  const { box, start } = userWith({ db, 'db-staging': staging });
  const clients = await Promise.all([db, staging].map(start));
  expect((await box.cli(['doctor'])).stdout).toContain('"db-staging" runs under the name "db"');
  await box.cli(['adopt', 'db-staging', '--write']);
  const { args } = JSON.parse(readFileSync(`${box.userHome}/${CLAUDE}`, 'utf8')).mcpServers['db-staging'];
  expect(args.slice(0, 2)).toEqual(['run', 'db-staging']);

  const { pid } = await clients[1].state();
  await box.cli(['restart', 'db', '--force']);
  expect(await clients[1].state()).toMatchObject({ pid, env: { DATABASE: 'staging' } });
});
