// @module-tag posix
import { spawn } from 'node:child_process';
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
    for (const words of ['no server gets this value', 'a: It reads ${env:TOKEN}', 'secret set B', 'edit c --env'])
      expect(stdout).toContain(words);
  },
  LONG,
);

test(
  'an assistant rotates a key that it never sees',
  async () => {
    const { box } = await imported();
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
    expect((await answer).result.structuredContent).toMatchObject({ name: 'DB_API_KEY', ok: true, replaced: true });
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
