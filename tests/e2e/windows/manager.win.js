import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import crossSpawn from 'cross-spawn';
import { freePort } from '../../support/free-port.js';
import { bin, eventually, FIXTURE, greeted, isAlive, root, server, textOf, user } from './support.js';

const MIB = 2 ** 20;

async function listening() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  return listener;
}

test('status gives the memory of a whole tree, as its processes report their own', async (t) => {
  const box = user(t);
  const client = await greeted(box.relay('fixture', { command: 'cmd', args: ['/c', 'node', server] }));
  const { rss } = JSON.parse(textOf(await client.call('memory')));
  const [row] = box.json(['status']).servers;
  assert.equal(row.state, 'connected');
  assert.ok(row.memoryBytes > 0.8 * rss && row.memoryBytes < rss + 60 * MIB, `${row.memoryBytes} against ${rss}`);
});

test("a client's copies without a relay are seen, and one that ends is dropped", async (t) => {
  const box = user(t);
  const shim = box.write('my tools/notes.cmd', `@node "${server}" %*\r\n`);
  const servers = {
    plain: { command: 'node', args: [server, '{"a": "b c"}', 'C:\\my files\\'] },
    batch: { command: shim, args: ['one'] },
    shell: { command: 'cmd', args: ['/c', 'node', server, 'two'] },
    absent: { command: 'node', args: [server, 'three'] },
  };
  box.write('.claude.json', { projects: { [box.cwd.replaceAll('\\', '/')]: { mcpServers: servers } } });
  const claude = join(box.home, 'claude.exe');
  copyFileSync(process.execPath, claude);
  const script = box.write(
    'client.cjs',
    `const spawn = require(${JSON.stringify(join(root, 'node_modules/cross-spawn'))});
    const started = ${JSON.stringify(Object.values(servers).slice(0, 3))}.map(({ command, args }) => spawn(command, args));
    console.log(JSON.stringify({ pids: started.map(({ pid }) => pid) }));
    process.stdin.resume().on('end', process.exit);`,
  );
  const window = box.connect({ command: claude, args: [script] });
  const { pids } = await eventually(() => window.messages[0]);
  await sleep(2000);
  const rows = () => Object.fromEntries(box.json(['status']).servers.map((row) => [row.name, row]));
  const { plain, batch, shell } = rows();
  assert.deepEqual([plain.pid, batch.pid, shell.pid], pids);
  assert.ok([plain, batch, shell].every(({ memoryBytes, supervised }) => memoryBytes > 10 * MIB && !supervised));
  process.kill(pids[0]);
  await eventually(() => rows().plain.pid === null);
  assert.equal(rows().absent.pid, null);
});

test("Claude Desktop's claude.exe is not taken for Claude Code's", async (t) => {
  const box = user(t);
  for (const file of ['.claude.json', 'AppData/Roaming/Claude/claude_desktop_config.json'])
    box.write(file, { mcpServers: { fixture: FIXTURE } });
  box.write('app/resources/app.asar', '');
  copyFileSync(process.execPath, join(box.home, 'app/claude.exe'));
  const script = `const { pid } = require('child_process').spawn('node', [${JSON.stringify(server)}]);
    console.log(JSON.stringify({ pid })), process.stdin.resume().on('end', process.exit);`;
  const window = box.connect({ command: join(box.home, 'app/claude.exe'), args: [box.write('client.cjs', script)] });
  const { pid } = await eventually(() => window.messages[0]);
  const pids = Object.fromEntries(box.json(['status']).servers.map((row) => [row.client, row.pid]));
  assert.deepEqual(pids, { 'claude-code': null, 'claude-desktop': pid });
});

test('doctor agrees with starting each server directly, and names who holds a port', async (t) => {
  const box = user(t);
  const holder = await listening();
  t.after(() => holder.close());
  const listens = box.write(
    'listens.cjs',
    `require('net').createServer().listen(${holder.address().port}, '127.0.0.1')`,
  );
  const servers = {
    sound: FIXTURE,
    batch: { command: box.write('notes.cmd', `@node "${server}"\r\n`) },
    script: { command: 'node', args: ['C:\\nowhere\\server.js'] },
    program: { command: 'no-such-program' },
    port: { command: 'node', args: [listens] },
  };
  box.write('.cursor/mcp.json', { mcpServers: servers });
  const works = async (entry) => {
    const client = box.connect(entry, crossSpawn);
    return Promise.race([client.greet().then(Boolean), client.exited.then(() => false)]);
  };
  const report = box.json(['doctor']);
  const found = Object.fromEntries(report.servers.map((it) => [it.name, it]));
  for (const [name, entry] of Object.entries(servers))
    assert.equal(found[name].cause === 'healthy', await works(entry), name);
  assert.deepEqual(
    ['script', 'program', 'port'].map((name) => found[name].cause),
    ['bad-path', 'command-not-found', 'resource-in-use'],
  );
  assert.match(found.port.fix, new RegExp(`pid ${process.pid}\\b`));
});

test('the dashboard shows and restarts a server, and the gateway serves one', async (t) => {
  const dashboardPort = await freePort();
  const box = user(t, { config: { dashboardPort, health: { stopGraceMs: 1000 }, servers: { served: FIXTURE } } });
  const relayed = await greeted(box.relay('fixture', FIXTURE));
  const manager = await greeted(box.connect({ command: process.execPath, args: [bin, 'serve'] }));
  const address = `http://127.0.0.1:${dashboardPort}`;
  const page = await eventually(() => fetch(address).catch(() => undefined));
  assert.match(await page.text(), /<title>/);

  const bearer = (file) => ({ authorization: `Bearer ${box.read(`.mcp-manager/${file}`).trim()}` });
  const headers = { ...bearer('dashboard-token'), 'content-type': 'application/json', origin: address };
  const { pid } = await relayed.state();
  const { servers } = await (await fetch(`${address}/api/status`, { headers })).json();
  assert.equal(servers.find(({ name }) => name === 'fixture').pid, pid);
  const body = JSON.stringify({ input: { name: 'fixture', force: true } });
  assert.equal((await fetch(`${address}/api/restart`, { method: 'POST', headers, body })).status, 200);
  assert.notEqual((await relayed.state()).pid, pid);
  assert.equal(isAlive(pid), false);
  assert.match(textOf(await manager.call('mcp_history', { name: 'fixture' })), /restart/);

  const client = new Client({ name: 'sdk', version: '1' });
  const requestInit = { headers: bearer('token') };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${address}/mcp/served`), { requestInit }));
  const direct = await greeted(box.connect(FIXTURE));
  assert.deepEqual(await client.listTools(), (await direct.request('tools/list')).result);
  const served = Number((await client.callTool({ name: 'linger', arguments: { ms: 100_000 } })).content[0].text);
  manager.child.kill();
  await client.close();
  await eventually(() => !isAlive(served));
});

test('a host service is started by a call, outlives its relay, and is stopped with the daemon that it left', async (t) => {
  const port = await freePort();
  const box = user(t);
  const daemon = box.write(
    'daemon.cjs',
    `require('net').createServer((it) => it.on('error', () => {}).end(String(process.pid))).listen(${port}, '127.0.0.1')`,
  );
  const detach = `require('child_process').spawn(process.execPath, [${JSON.stringify(daemon)}], { detached: true, stdio: 'ignore' }).unref()`;
  const start = { command: box.write('start.cmd', `@node "${box.write('detach.cjs', detach)}"\r\n`) };
  box.configure({
    services: { db: { start, probe: { tcp: `127.0.0.1:${port}` } } },
    servers: { fixture: { needsService: 'db' } },
  });
  const isUp = () => box.json(['services']).services[0].state === 'up';
  const client = await greeted(box.relay('fixture', FIXTURE));
  assert.equal(isUp(), false);
  const { pid } = await client.state();
  client.child.kill();
  await eventually(() => !isAlive(pid));
  assert.equal(isUp(), true);
  assert.equal(box.cli(['services', 'stop', 'db']).status, 0);
  assert.equal(isUp(), false);
});

test('a file that a scanner holds for a moment is still replaced', async (t) => {
  const box = user(t);
  const file = box.write('.cursor/mcp.json', { mcpServers: { fixture: FIXTURE } });
  // It lets go half a second after our new file appears beside the one that it holds.
  const scanner = box.write(
    'scanner.cjs',
    `const kernel = require(${JSON.stringify(join(root, 'node_modules/koffi'))}).load('kernel32.dll');
    const [READ, SHARE_READ, OPEN_EXISTING] = [0x80000000, 1, 3], [, , file, folder] = process.argv;
    kernel.func('intptr_t CreateFileW(str16, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *)')(file, READ, SHARE_READ, null, OPEN_EXISTING, 0, null);
    console.log('held');
    setInterval(() => require('fs').readdirSync(folder).length > 1 && setTimeout(process.exit, 500), 20);`,
  );
  const holder = spawn(process.execPath, [scanner, file, join(box.home, '.cursor')]);
  t.after(() => holder.kill());
  await once(holder.stdout, 'data');
  assert.throws(() => renameSync(box.write('other', ''), file), { code: /EPERM|EBUSY/ });
  assert.equal(box.cli(['adopt', '--write']).status, 0);
  assert.match(box.read(file), /mcp-manager-node\.exe/);
});

test('a relay with notifications on lives through a failure and a recovery', async (t) => {
  const box = user(t, { config: { notifications: true } });
  const script = join(box.home, 'later.mjs');
  const client = box.relay('later', { command: 'node', args: [script] });
  await client.greet();
  await eventually(() => box.json(['status']).servers[0]?.state === 'failed');
  copyFileSync(server, script);
  assert.equal(box.cli(['restart', 'later']).status, 0);
  assert.deepEqual((await client.state()).argv, []);
});
