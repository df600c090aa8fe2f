import { execFileSync, spawn } from 'node:child_process';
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
