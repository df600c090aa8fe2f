import { execFileSync, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rawClient, textOf as replyOf } from '../support/raw-client.js';
import { sandbox } from '../support/sandbox.js';
import { CODEX, CURSOR, dataOf, inventoryOf, snapshot, textOf } from '../sync/support.js';

const SERVER = `
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === 'initialize')
    send(id, { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } });
  else if (method === 'tools/list') send(id, { tools: ['who', 'drop'].map((name) => ({ name, inputSchema: { type: 'object' } })) });
  else if (method !== 'tools/call') send(id, {});
  else {
    const text = JSON.stringify({ pid: process.pid, mode: process.env.MODE, args: process.argv.slice(2) });
    setTimeout(() => send(id, { content: [{ type: 'text', text }] }), params.arguments.ms ?? 0);
  }
}).on('close', () => process.exit());`;

async function connect(box) {
  const { command, args, env } = dataOf(box, CURSOR).mcpServers.db;
  const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
  onTestFinished(() => client.close());
  await client.greet();
  return client;
}

const who = async (client, input) => JSON.parse(replyOf(await client.call('who', input)));
const outcomesOf = ({ copies }) => copies.map(({ outcome }) => outcome);
const hasEnded = (pid) => vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(), 15_000);

async function supervised(how) {
  const box = sandbox();
  const script = box.write('server.cjs', SERVER);
  box.write(CURSOR, { mcpServers: { db: { command: process.execPath, args: [script] } } });
  for (const step of how === 'adopted' ? ['adopt'] : ['import', 'apply']) await box.cli([step, '--write']);
  return { box, script, client: await connect(box) };
}

test.each(['adopted', 'applied'])(
  'an %s server takes each change on the same connection',
  async (how) => {
    const { box, script, client } = await supervised(how);
    await who(client);
    expect((await box.cli(['edit', 'db', '--env', 'MODE=no'])).exitCode).toBe(1);
    const edited = await box.json(['edit', 'db', '--yes', '--env', 'MODE=new', '--', process.execPath, script, 'x']);
    expect(outcomesOf(edited)).toEqual(['restarted']);
    const { pid, ...launch } = await who(client);
    expect(launch).toEqual({ mode: 'new', args: ['x'] });

    await box.cli(['edit', 'db', '--yes', '--hide', 'drop']);
    expect(await client.toolNames()).toEqual(['who']);
    await box.cli(['edit', 'db', '--yes', '--show', 'drop']);
    expect(await client.toolNames()).toEqual(['who', 'drop']);
    expect((await who(client)).pid).toBe(pid);

    for (const [off, on, ...scope] of [
      ['disable', 'enable'],
      ['disable', 'enable', '--client', 'cursor'],
      ['remove', 'restore'],
    ]) {
      const running = await who(client);
      expect(outcomesOf(await box.json([off, 'db', ...scope]))).toContain('stopped');
      await hasEnded(running.pid);
      expect(await client.toolNames()).toEqual([]);
      expect((await client.call('who')).result.isError).toBe(true);
      expect((await box.json(['doctor'])).ok).toBe(true);
      expect((await box.json([on, 'db', ...scope])).ok).toBe(true);
      expect(await client.toolNames()).toEqual(['who', 'drop']);
      expect((await who(client)).mode).toBe('new');
    }
  },
  180_000,
);

test('a call in hand is answered, and a disabled server does not start again', async () => {
  const { box, client } = await supervised('adopted');
  const { pid } = await who(client);
  const slow = who(client, { ms: 12_000 });
  expect(outcomesOf(await box.json(['edit', 'db', '--yes', '--env', 'MODE=new']))).toEqual(['busy']);
  await box.cli(['disable', 'db']);
  expect((await slow).pid).toBe(pid);
  await hasEnded(pid);
  expect(await (await connect(box)).toolNames()).toEqual([]);
}, 90_000);

test('a copy that holds a call takes the change after it, even where the next call follows at once', async () => {
  const { box, client } = await supervised('adopted');
  const { pid } = await who(client);
  const slow = who(client, { ms: 12_000 });
  expect(outcomesOf(await box.json(['edit', 'db', '--yes', '--env', 'MODE=new']))).toEqual(['busy']);
  expect((await slow).pid).toBe(pid);
  expect((await who(client)).mode).toBe('new');
  await hasEnded(pid);
}, 90_000);

test("a team's file is changed only when its project is named, and never gets a secret", async () => {
  const box = sandbox();
  const file = 'project/.cursor/mcp.json';
  box.write(file, { mcpServers: { db: { command: 'node' } } });
  for (const args of [['init'], ['add', '.']])
    execFileSync('git', args, { cwd: box.cwd, env: box.env, stdio: 'ignore' });
  const before = textOf(box, file);
  const edit = (...args) => box.cli(['edit', 'db', '--yes', ...args]);
  expect((await edit('--env', 'MODE=a')).stdout).toContain('--project');
  expect((await edit('--project', '.', '--env', 'API_KEY=FAKE-key-0123456789')).stdout).toContain('no secret');
  expect((await box.cli(['remove', 'db'])).exitCode).toBe(1);
  expect(textOf(box, file)).toBe(before);
  await edit('--project', '.', '--env', 'MODE=a');
  expect(dataOf(box, file).mcpServers.db.env).toEqual({ MODE: 'a' });
}, 60_000);

test("--set goes through the config's validator, and applied entries follow", async () => {
  const box = sandbox({ servers: { db: { command: 'node' } } });
  box.write(CODEX, '');
  box.write(CURSOR, {});
  await box.cli(['apply', '--write']);
  const files = Object.keys(snapshot(box.userHome));
  const edit = (...args) => box.cli(['edit', 'db', '--yes', ...args]);
  expect((await edit('--set', 'lazyy=true')).exitCode).toBe(2);
  expect((await edit('--client', 'codex', '--env', 'A=1')).stderr).toContain('cursor would get the change too');
  await edit('--set', 'why=12', '--set', 'restart.maxFailures=3', '--set', 'clients=codex', '--env', 'A=${env:A}');
  expect(inventoryOf(box).db).toMatchObject({ why: '12', restart: { maxFailures: 3 }, clients: ['codex'] });
  expect(dataOf(box, CODEX).mcp_servers.db.env_vars).toEqual(['A']);
  expect(dataOf(box, CURSOR).mcpServers?.db).toBeUndefined();
  await edit('--set', 'clients=');
  expect(dataOf(box, CURSOR).mcpServers.db.args).toContain('run');
  expect(Object.keys(snapshot(box.userHome))).toEqual(files);
}, 60_000);

test.each(['adopted', 'applied'])(
  'undo reaches a connected %s server after each verb',
  async (how) => {
    const { box, client } = await supervised(how);
    const seen = async () => {
      const tools = await client.toolNames();
      return { tools, mode: tools.length > 0 ? (await who(client)).mode : 'off' };
    };
    for (const [setUp, verb] of [
      [null, 'edit db --yes --env MODE=new'],
      [null, 'edit db --yes --hide drop'],
      [null, 'disable db'],
      [null, 'remove db'],
      [null, 'remove db --client cursor'],
      ['disable db', 'enable db'],
      ['remove db', 'restore db'],
    ]) {
      if (setUp) await box.cli(setUp.split(' '));
      const before = await seen();
      await box.cli(verb.split(' '));
      expect(await seen(), verb).not.toEqual(before);
      await box.cli(['undo']);
      expect(await seen(), verb).toEqual(before);
      if (setUp) await box.cli(['undo']);
    }
  },
  180_000,
);

test('a client that connected while its server was disabled gets it, as edited, on enable', async () => {
  const { box, script, client: first } = await supervised('adopted');
  await first.close();
  const starts = box.write('starts', '');
  box.write(script, `require('node:fs').appendFileSync(${JSON.stringify(starts)}, 'x');${SERVER}`);
  await box.cli(['disable', 'db']);
  const client = await connect(box);
  client.send({ method: 'notifications/custom' });
  expect(await client.toolNames()).toEqual([]);
  await box.cli(['edit', 'db', '--yes', '--env', 'MODE=new']);
  expect(textOf(box, 'starts')).toBe('');
  expect(outcomesOf(await box.json(['enable', 'db']))).toEqual(['updated']);
  expect(client.heard('notifications/tools/list_changed')).not.toEqual([]);
  expect(await client.toolNames()).toEqual(['who', 'drop']);
  expect((await who(client)).mode).toBe('new');
}, 90_000);

test('a failing server is not tried again while it is disabled', async () => {
  const { box, script, client } = await supervised('adopted');
  await box.cli(['edit', 'db', '--yes', '--set', 'restart.maxFailures=1', '--set', 'restart.failedRetryMs=300']);
  const starts = box.write('starts', '');
  box.write(script, `require('node:fs').appendFileSync(${JSON.stringify(starts)}, 'x'); process.exit(1);`);
  await box.cli(['restart', 'db', '--force']);
  await vi.waitFor(() => expect(textOf(box, 'starts')).toContain('xx'), 15_000);
  await box.cli(['disable', 'db']);
  await sleep(1500);
  const tries = textOf(box, 'starts');
  await sleep(1500);
  expect(textOf(box, 'starts')).toBe(tries);
  box.write(script, SERVER);
  await box.cli(['enable', 'db']);
  expect(await client.toolNames()).toEqual(['who', 'drop']);
}, 90_000);

test('watch starts on a live relay, and starts no server that is disabled or removed', async () => {
  const { box, script, client } = await supervised('adopted');
  const starts = box.write('.starts', '');
  const save = (mode) =>
    box.write(
      script,
      `require('node:fs').appendFileSync(${JSON.stringify(starts)}, process.env.MODE = '${mode}');${SERVER}`,
    );
  await who(client);
  await box.cli(['edit', 'db', '--yes', '--set', 'watch=true']);
  save('a');
  await vi.waitFor(async () => expect((await who(client)).mode).toBe('a'), 15_000);
  for (const [mode, ...off] of [
    ['b', 'disable', 'db'],
    ['c', 'remove', 'db', '--client', 'cursor'],
  ]) {
    const { pid } = await who(client);
    await box.cli(off);
    await hasEnded(pid);
    save(mode);
    await sleep(1500);
    expect(textOf(box, '.starts')).not.toContain(mode);
    await box.cli(['undo']);
    expect((await who(client)).mode).toBe(mode);
  }
}, 90_000);

test("a plugin's server is not said to be removed, or to be one to adopt", async () => {
  const box = sandbox();
  box.write('.gemini/extensions/x/gemini-extension.json', { name: 'x', mcpServers: { db: { command: 'node' } } });
  expect((await box.cli(['edit', 'db', '--yes', '--set', 'lazy=false'])).stdout).not.toContain('adopt');
  expect((await box.cli(['remove', 'db'])).stdout).toContain('"db" was not removed.');
  expect(inventoryOf(box).db).toEqual({ lazy: false });
});

test('an imported server goes off everywhere, and comes on again after an apply', async () => {
  const box = sandbox();
  const files = [CURSOR, '.claude.json', '.gemini/settings.json'];
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  for (const file of files) box.write(file, { mcpServers: { db: { command: 'node' } } });
  const texts = () => files.map((file) => textOf(box, file));
  const original = texts();
  const running = async () => (await box.json(['inventory'])).servers.filter((row) => row.enabled && !row.disabledHere);
  await box.cli(['import', '--write']);
  expect((await box.cli(['disable', 'db'])).exitCode).toBe(0);
  expect(await running()).toEqual([]);
  await box.cli(['undo']);
  expect(texts()).toEqual(original);
  for (const step of ['disable db', 'apply --write', 'enable db']) await box.cli(step.split(' '));
  expect(await running()).toHaveLength(3);
}, 60_000);
