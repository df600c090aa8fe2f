// @module-tag posix
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rawClient } from '../support/raw-client.js';
import { bin, sandbox } from '../support/sandbox.js';
import { CODEX, CURSOR, dataOf, textOf } from '../sync/support.js';
import { connect, filesWith, KEYED_SERVER, NEW_KEY, OLD_KEY, storedSecrets, who } from './keyed-server.js';

const SECRETS = '.mcp-manager/secrets.json';
const LONG = 120_000;

async function imported({ apply = true, key = OLD_KEY } = {}) {
  const box = sandbox();
  const run = { command: process.execPath, args: [box.write('server.cjs', KEYED_SERVER)] };
  box.write(CURSOR, { mcpServers: { db: { ...run, env: { API_KEY: key } }, other: run } });
  for (const step of apply ? ['import', 'apply'] : ['import']) await box.cli([step, '--write']);
  return { box, run };
}

async function adopted(others = () => ({})) {
  const box = sandbox();
  const run = { command: process.execPath, args: [box.write('server.cjs', KEYED_SERVER)] };
  box.write(CURSOR, { mcpServers: { db: { ...run, env: { API_KEY: OLD_KEY } }, ...others(run) } });
  await box.cli(['adopt', '--write']);
  return { box, run };
}

const setOf = (box, server, key, input, ...flags) =>
  box.cli(['secret', 'set', key, '--server', server, ...flags], { input });

const set = async (box, value, name = 'DB_API_KEY') =>
  JSON.parse((await box.cli(['secret', 'set', name, '--json'], { input: `${value}\n` })).stdout);

test(
  'a new value reaches every window of its users, each once its call is answered, and no other server',
  async () => {
    const { box } = await imported();
    const [free, busy, other] = await Promise.all(['db', 'db', 'other'].map((name) => connect(box, name)));
    const before = await Promise.all([free, busy, other].map((client) => who(client)));
    const held = who(busy, { until: join(box.userHome, 'go'), say: 'holding' });
    await vi.waitFor(() => expect(busy.stderr).toContain('holding'), 20_000);

    const result = await set(box, NEW_KEY);
    expect(result).toMatchObject({ ok: true, replaced: true, usedBy: ['db'] });
    expect(result.copies.map(({ name, outcome }) => `${name} ${outcome}`).sort()).toEqual(['db busy', 'db restarted']);
    expect((await who(free)).key).toBe(NEW_KEY);
    box.write('go', '');
    expect(await held).toEqual(before[1]);
    // No call brings this about.
    await vi.waitFor(() => expect(() => process.kill(before[1].pid, 0)).toThrow(), 20_000);
    expect((await who(busy)).key).toBe(NEW_KEY);
    expect((await who(other)).pid).toBe(before[2].pid);

    for (const client of [free, other]) {
      await who(client, { say: `${OLD_KEY} late` });
      await vi.waitFor(() => expect(client.stderr).toContain('heard [redacted] late'), 20_000);
    }
    await Promise.all([free, busy, other].map((client) => client.close()));
    expect(storedSecrets(box)).toEqual({ DB_API_KEY: NEW_KEY });
    expect(filesWith(box, OLD_KEY)).toEqual([]);
    await box.cli(['undo', '--write']);
    expect(dataOf(box, CURSOR).mcpServers.db.env).toEqual({ API_KEY: NEW_KEY });
  },
  LONG,
);

test.each([OLD_KEY, 'pw1'])(
  'entries that hold the value %s get the new one, and stay ours',
  async (key) => {
    const { box } = await imported({ apply: false, key });
    box.write(CODEX, '# mine\n');
    await box.cli(['edit', 'db', '--yes', '--set', 'supervise=false', '--set', 'clients=["cursor","codex"]']);
    await box.cli(['apply', 'db', '--write', '--with-secrets']);
    expect(textOf(box, CODEX)).toContain(key);
    const { files, copies } = await set(box, NEW_KEY);
    expect(files.map(({ client }) => client).sort()).toEqual(['codex', 'cursor']);
    expect(copies.map(({ outcome }) => outcome)).toEqual(['pending', 'pending']);
    expect(filesWith(box, `"${key}"`)).toEqual([]);
    expect(filesWith(box, `"${key}\\"`)).toEqual([]);
    expect(dataOf(box, CODEX).mcp_servers.db.env).toEqual({ API_KEY: NEW_KEY });
    expect(await box.json(['apply', 'db'])).toMatchObject({ ok: true, files: [] });
  },
  LONG,
);

test(
  'a removed entry comes back with the new value',
  async () => {
    const { box } = await imported({ apply: false });
    await box.cli(['remove', 'db', '--yes']);
    expect(filesWith(box, OLD_KEY)).toContain('.mcp-manager/trash.json');
    await set(box, NEW_KEY);
    expect(filesWith(box, OLD_KEY)).toEqual([]);
    expect((await box.cli(['restore', 'db'])).exitCode).toBe(0);
    expect(dataOf(box, CURSOR).mcpServers.db.env).toEqual({ API_KEY: NEW_KEY });
  },
  LONG,
);

test.each([
  ['edit', ['edit', 'db', '--yes', '--env', `API_KEY=${NEW_KEY}`]],
  ['add', ['add', 'db', '--update', '--env', `API_KEY=${NEW_KEY}`]],
  ['import', ['import', 'db', '--prefer', 'codex', '--write']],
])(
  'a key that is changed by %s leaves no twin',
  async (_how, argv) => {
    const { box, run } = await imported();
    const client = await connect(box, 'db');
    expect((await who(client)).key).toBe(OLD_KEY);
    const { command, args } = run;
    if (argv[0] === 'import')
      box.write(
        CODEX,
        `[mcp_servers.db]\ncommand = "${command}"\nargs = ["${args[0]}"]\nenv = { API_KEY = "${NEW_KEY}" }\n`,
      );
    const { exitCode, stdout } = await box.cli(argv);
    expect([exitCode, stdout]).toEqual([0, expect.not.stringContaining('FAKE')]);
    expect(storedSecrets(box)).toEqual({ DB_API_KEY: NEW_KEY });
    expect((await who(client)).key).toBe(NEW_KEY);
    await client.close();
    expect(filesWith(box, OLD_KEY)).toEqual([]);
  },
  LONG,
);

test(
  'a key that another server shares, or that would go to another host, is not overwritten by an edit',
  async () => {
    const entry = (name) => ({ url: 'https://a.example/mcp', headers: { Authorization: `Bearer \${secret:${name}}` } });
    const box = sandbox({ servers: { a: entry('SHARED'), b: entry('SHARED'), c: entry('OWN') } });
    box.write(SECRETS, { version: 1, secrets: { SHARED: OLD_KEY, OWN: 'FAKE-own-1Qa2Ws3Ed4Rf' } });
    const header = ['--yes', '--header', `Authorization: Bearer ${NEW_KEY}`];
    await box.cli(['edit', 'a', ...header]);
    await box.cli(['edit', 'c', ...header, '--set', 'url=https://b.example/mcp']);
    expect(storedSecrets(box)).toEqual({
      SHARED: OLD_KEY,
      OWN: 'FAKE-own-1Qa2Ws3Ed4Rf',
      AUTHORIZATION: NEW_KEY,
      C_AUTHORIZATION: NEW_KEY,
    });
  },
  LONG,
);

test(
  'a value that reaches no server is not taken for a rotation',
  async () => {
    const servers = {
      a: { command: 'x', env: { K: '${env:TOKEN}' } },
      b: { command: 'x', env: { TOKEN: '${secret:B}' } },
    };
    const box = sandbox({ servers });
    box.write(CURSOR, { mcpServers: { c: { command: 'x', env: { TOKEN: OLD_KEY } } } });
    const { stdout } = await box.cli(['secret', 'set', 'TOKEN'], { input: NEW_KEY });
    for (const words of [
      'no server gets this value',
      'a: It reads ${env:TOKEN}',
      'secret set B',
      'secret set TOKEN --server c',
    ])
      expect(stdout).toContain(words);
  },
  LONG,
);

test.each([
  ['the inventory', imported, 'DB_API_KEY'],
  ["a client's entry", adopted, 'API_KEY'],
])(
  'an assistant rotates a key in %s that it never sees',
  async (_where, make, name) => {
    const { box } = await make();
    const client = await connect(box, 'db');
    await who(client);
    const assistant = rawClient(spawn(process.execPath, [bin, 'serve'], { cwd: box.cwd, env: box.env }));
    onTestFinished(() => assistant.close());
    await assistant.greet({ protocolVersion: '2025-11-25', capabilities: { elicitation: { url: {} } } });
    const answer = assistant.call('mcp_save_server', { name: 'db', secret: 'API_KEY' });
    const { id, params } = await vi.waitUntil(() => assistant.heard('elicitation/create')[0], 30_000);
    assistant.send({ id, result: { action: 'accept' } });
    const headers = { origin: new URL(params.url).origin };
    await fetch(params.url, { method: 'POST', headers, body: new URLSearchParams({ 'value-0': NEW_KEY }) });
    expect((await answer).result.structuredContent).toMatchObject({ name, ok: true, replaced: true });
    expect((await who(client)).key).toBe(NEW_KEY);
    expect(assistant.lines.join()).not.toContain('FAKE');
  },
  LONG,
);

test(
  'windows that share a server move to one new process, and the call in hand ends in the old',
  async () => {
    const { box } = await imported();
    await box.cli(['edit', 'db', '--yes', '--set', 'share=true']);
    const [free, busy] = [await connect(box, 'db'), await connect(box, 'db')];
    const { pid } = await who(free);
    const held = who(busy, { until: join(box.userHome, 'go'), say: 'holding' });
    await vi.waitFor(() => expect(free.stderr + busy.stderr).toContain('holding'), 20_000);
    expect((await set(box, NEW_KEY)).ok).toBe(true);
    const moved = await who(free);
    box.write('go', '');
    expect(await held).toMatchObject({ pid, key: OLD_KEY });
    expect([moved.key, await who(busy)]).toEqual([NEW_KEY, moved]);
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 60_000);
  },
  LONG,
);

test(
  "a key in an adopted entry is replaced under a live connection, and in each client's entry of that server",
  async () => {
    const { box } = await adopted();
    box.write(CODEX, `[mcp_servers.db] # mine\ncommand = "x"\nenv = { API_KEY = "${OLD_KEY}" }\n`);
    const [free, busy] = [await connect(box, 'db'), await connect(box, 'db')];
    await who(free);
    const held = who(busy, { until: join(box.userHome, 'go'), say: 'holding' });
    await vi.waitFor(() => expect(busy.stderr).toContain('holding'), 20_000);
    const { inEntries } = JSON.parse((await box.cli(['secret', 'list', '--json'])).stdout);
    expect(inEntries).toEqual([{ key: 'API_KEY', server: { name: 'db' }, clients: ['cursor', 'codex'] }]);

    const { stdout, exitCode } = await setOf(box, 'db', 'API_KEY', `${NEW_KEY}\r\n`);
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/^Replaced API_KEY of db\. No undo/)]);
    box.write('go', '');
    expect((await held).key).toBe(OLD_KEY);
    expect([(await who(free)).key, (await who(busy)).key]).toEqual([NEW_KEY, NEW_KEY]);
    await who(free, { say: `${OLD_KEY} late` });
    await vi.waitFor(() => expect(free.stderr).toContain('heard [redacted] late'), 20_000);
    await Promise.all([free.close(), busy.close()]);
    expect(stdout + free.stderr + busy.stderr).not.toContain('FAKE');
    expect(filesWith(box, OLD_KEY)).toEqual([]);
    expect(textOf(box, CODEX)).toBe(`[mcp_servers.db] # mine\ncommand = "x"\nenv = { API_KEY = "${NEW_KEY}" }\n`);
    await box.cli(['undo', '--write']);
    expect(dataOf(box, CURSOR).mcpServers.db).toMatchObject({ command: process.execPath, env: { API_KEY: NEW_KEY } });
  },
  LONG,
);

test(
  'a key is found by its header, option or variable, and may be given with what surrounds it',
  async () => {
    const servers = (one, two, three, four, five) => ({
      web: { url: 'https://a.example/mcp', headers: { Authorization: `Bearer ${one}` } },
      cli: { command: 'x', args: ['--api-key', two, '-e', `TOKEN=${three}`] },
      pg: { command: 'x', args: ['postgres'], env: { DATABASE_URL: `postgres://postgres:${four}@h/postgres` } },
      typed: { command: 'x', env: { TOKEN: five } },
    });
    const keys = (start) => [1, 2, 3].map((number) => `${start}${number}`);
    const { typed, ...old } = servers(...keys(OLD_KEY), 'postgres', 'FAKE-own-1Qa2Ws3Ed4Rf');
    const box = sandbox({ servers: { typed } });
    box.write(CURSOR, { mcpServers: old });
    const [one, two, three] = keys(NEW_KEY);
    expect((await setOf(box, 'pg', 'DATABASE_URL', 'postgres://u:pw@elsewhere/db')).exitCode).toBe(2);
    expect((await setOf(box, 'cli', 'NOPE', NEW_KEY)).stderr).toContain('It has: api-key, TOKEN');
    await setOf(box, 'web', 'authorization', `Bearer ${one}`);
    await setOf(box, 'cli', 'api-key', two);
    await setOf(box, 'cli', 'TOKEN', three);
    await setOf(box, 'pg', 'DATABASE_URL', 'pw2');
    await setOf(box, 'typed', 'TOKEN', NEW_KEY);
    const { typed: _typed, ...now } = servers(one, two, three, 'pw2');
    expect(dataOf(box, CURSOR).mcpServers).toEqual(now);
    expect([storedSecrets(box), filesWith(box, 'FAKE-own')]).toEqual([{ TYPED_TOKEN: NEW_KEY }, []]);
  },
  LONG,
);

test(
  'entries with different keys are not given one unasked',
  async () => {
    const { box } = await adopted();
    const codex = '[mcp_servers.db]\ncommand = "x"\nenv = { API_KEY = "FAKE-own-1Qa2Ws3Ed4Rf" }\n';
    box.write(CODEX, codex);
    expect(await setOf(box, 'db', 'API_KEY', NEW_KEY)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('--server db --client codex'),
    });
    await setOf(box, 'db', 'API_KEY', NEW_KEY, '--client', 'cursor');
    expect([dataOf(box, CURSOR).mcpServers.db.env, textOf(box, CODEX)]).toEqual([{ API_KEY: NEW_KEY }, codex]);
  },
  LONG,
);

test.each([
  ['a key that was cut short', () => NEW_KEY.slice(0, -3)],
  ['a word of the file', () => 'mcpServers'],
  ["the server's own path", (box) => join(box.userHome, 'server.cjs')],
  ["another server's key", () => 'FAKE-own-1Qa2Ws3Ed4Rf'],
])(
  'pasting %s, and then the right key, costs no backup and no undo step',
  async (_what, wrongIn) => {
    const box = sandbox();
    const run = { command: process.execPath, args: [box.write('server.cjs', KEYED_SERVER)] };
    const other = { ...run, env: { TOKEN: 'FAKE-own-1Qa2Ws3Ed4Rf' } };
    box.write(CURSOR, { mcpServers: { db: { ...run, env: { API_KEY: OLD_KEY } }, other } });
    for (const argv of [
      ['remove', 'other', '--yes'],
      ['import', '--write'],
      ['apply', '--write'],
    ])
      await box.cli(argv);
    const folder = join(box.stateDir, 'backups');
    const backups = () =>
      readdirSync(folder).flatMap((name) => (name === 'changes.json' ? [] : readFileSync(join(folder, name), 'utf8')));
    const before = backups().map((text) => text.replaceAll(OLD_KEY, '[redacted]'));
    for (const value of [wrongIn(box), NEW_KEY]) await set(box, value);
    expect(backups()).toEqual(before);
    for (let step = 0; step < 3; step++) expect((await box.cli(['undo', '--write'])).exitCode).toBe(0);
    expect(dataOf(box, CURSOR).mcpServers).toEqual({ db: { ...run, env: { API_KEY: NEW_KEY } }, other });
  },
  LONG,
);

test(
  'a key that another server still has stays in its backups and its undo step, until that is replaced too',
  async () => {
    const { box } = await adopted((run) => ({ other: { ...run, env: { TOKEN: OLD_KEY } } }));
    await box.cli(['edit', 'other', '--yes', '--env', 'MODE=fast']);
    expect((await setOf(box, 'db', 'API_KEY', NEW_KEY)).stdout).toContain('secret set TOKEN --server other');
    expect(filesWith(box, '[redacted]').filter((file) => file.includes('backups'))).toEqual([]);
    await box.cli(['undo', '--write']);
    expect(dataOf(box, CURSOR).mcpServers.other.env).toEqual({ TOKEN: OLD_KEY });
    await setOf(box, 'other', 'TOKEN', NEW_KEY);
    expect(filesWith(box, OLD_KEY)).toEqual([]);
  },
  LONG,
);
