// @module-tag posix
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { askRelay, liveRelays } from '../../src/control/client.ts';
import { isAlive, peer, strict, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const DEEP = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;

async function connected(config) {
  const box = sandbox(config);
  const server = strict(box);
  const client = server.relay();
  await client.greet();
  return { box, server, client };
}

/** A relay in front of a server whose `answer(message)` is given as source, and returns a result as JSON text. */
function scripted(box, answer) {
  const script = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const message = JSON.parse(line);
    const result = message.id === undefined ? undefined : (${answer})(message);
    if (result) console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(message.id) + ',"result":' + result + '}');
  })`;
  return peer(box, ['run', 'scripted', '--', process.execPath, box.write('scripted.cjs', script)]);
}

const outcome = (client, answer) => Promise.race([answer, client.exited]);

test("a server's answer to a malformed request reaches the client", async () => {
  const { client } = await connected();
  client.child.stdin.write('{"jsonrpc":"1.0","id":"old","method":"no/such"}\n');
  await expect
    .poll(() => client.messages.filter(({ id }) => id === 'old'))
    .toMatchObject([{ error: { code: -32601 } }]);
});

test('the late answer to a cancelled request is not taken for that of a neighbour with a large id', async () => {
  const { client } = await connected();
  const wait = (id) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"wait"}}\n`;
  const answer = (id) => `{"jsonrpc":"2.0","id":${id},"result":{}}`;
  const [kept, cancelled] = ['9007199254740992', '9007199254740993'];
  client.child.stdin.write(wait(kept) + wait(cancelled));
  await client.call('echo');
  client.child.stdin.write(
    `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${cancelled}}}\n`,
  );
  await client.call('write', { stdout: `${answer(cancelled)}\n${answer(kept)}\n` });
  expect(client.lines).toContain(answer(kept));
});

test('a tool list that nests too deep for recursion is relayed, compared and asked for', async () => {
  const box = sandbox();
  const list = `{"tools":[{"name":"deep","inputSchema":${DEEP}}],"protocolVersion":"2025-06-18"}`;
  const client = scripted(box, `({ method }) => (method === 'crash' ? process.exit(1) : '${list}')`);
  await client.greet();
  await client.toolNames();
  await client.request('crash');
  expect(await outcome(client, client.toolNames())).toEqual(['deep']);
  const [{ relay }] = (await liveRelays(box.context)).relays;
  await expect(askRelay(box.context, relay, 'list', { list: 'tools' })).rejects.toThrow('call stack');
  expect(await outcome(client, client.toolNames())).toEqual(['deep']);
});

test('a client whose capabilities nest too deep for recursion is served, before and after a crash', async () => {
  const client = scripted(sandbox(), `({ method }) => (method === 'crash' ? process.exit(1) : '{}')`);
  const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":${DEEP}}`;
  for (const [index, method] of ['server/discover', 'crash', 'last'].entries()) {
    client.child.stdin.write(`{"jsonrpc":"2.0","id":${index},"method":"${method}","params":{"_meta":${meta}}}\n`);
    await expect.poll(() => client.messages).toHaveLength(index + 1);
  }
  expect(client.messages[2]).toMatchObject({ id: 2, result: {} });
});

test('a server that dies with 150,000 requests of its own unanswered is replaced', async () => {
  const flood = `() => {
    const pings = Array.from({ length: 150000 }, (_, id) => JSON.stringify({ jsonrpc: '2.0', method: 'ping', id }));
    process.stdout.write(pings.join('\\n'), () => process.exit(1));
  }`;
  const client = scripted(sandbox(), `({ method }) => (method === 'flood' ? (${flood})() : '{}')`);
  await client.greet();
  expect(await outcome(client, client.request('flood'))).toMatchObject({ error: { data: { exitCode: 1 } } });
  expect(await outcome(client, client.request('other'))).toMatchObject({ result: {} });
});

test('an old request of the server that the client ignored does not excuse a later hang', async () => {
  const { client } = await connected({ health: { hangAfterMs: 500, hangLimitMs: 1500 } });
  await client.call('write', { stdout: '{"jsonrpc":"2.0","id":"ignored","method":"roots/list"}\n' });
  const answer = client.call('block', { ms: 15_000 });
  expect(textOf(await answer)).toContain('stopped answering');
});

test('a server that waits for the client is excused for as long as that takes', async () => {
  const { client } = await connected({ health: { checkAfterMs: 200, hangAfterMs: 500, hangLimitMs: 1000 } });
  await client.call('write', { stdout: '{"jsonrpc":"2.0","id":"ignored","method":"ping"}\n' });
  const { pid } = await client.state();
  const answer = client.call('ask');
  await expect.poll(() => client.heard('roots/list')).toHaveLength(1);
  process.kill(pid, 'SIGSTOP');
  await sleep(2500);
  process.kill(pid, 'SIGCONT');
  client.send({ id: client.heard('roots/list')[0].id, result: { roots: [] } });
  expect(textOf(await answer)).toBe('{"roots":[]}');
});

test('a server is not stopped for being unused while the client watches one of its resources', async () => {
  const box = sandbox({ health: { idleStopMs: 300 } });
  const acknowledge = `console.log(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged',
    params: { pid: process.pid, _meta: { 'io.modelcontextprotocol/subscriptionId': id } } }))`;
  const client = scripted(box, `({ id, method }) => (method === 'subscriptions/listen' ? ${acknowledge} : '{}')`);
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
  void client.request('subscriptions/listen', { notifications: { resourceSubscriptions: ['file:///a'] }, _meta });
  await expect.poll(() => client.messages).toHaveLength(1);
  await sleep(2500);
  expect(isAlive(client.messages[0].params.pid)).toBe(true);
});

test('a working directory that is deleted under the relay is named when the server next starts', async () => {
  const { box, client } = await connected();
  rmSync(box.cwd, { recursive: true });
  expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
  await client.call('crash');
  expect(textOf(await client.call('echo'))).toContain(box.cwd);
  expect(await client.close()).toBe(0);
});

test('a client that closes our stderr is still served', async () => {
  const { client } = await connected();
  client.child.stderr.destroy();
  await client.call('write', { stderr: 'noise\n', times: 1000 });
  expect(textOf(await client.call('crash'))).toContain('boom');
  expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
});

test('a client that closes our stdout ends the relay and its server', async () => {
  const { client } = await connected();
  const { pid } = await client.state();
  client.child.stdout.destroy();
  void client.call('echo');
  expect(await client.exited).toBe(0);
  expect(isAlive(pid)).toBe(false);
});

test('a relay that runs out of file descriptors serves on, and still ends its server', { tags: 'linux' }, async () => {
  const { client } = await connected({ health: { stopGraceMs: 400 } });
  const { pid } = await client.state();
  execFileSync('prlimit', [`--pid=${client.child.pid}`, '--nofile=3:']);
  await client.call('echo');
  await sleep(700);
  expect(await outcome(client, client.state())).toMatchObject({ pid });
  process.kill(pid, 'SIGSTOP');
  expect(await client.close()).toBe(0);
  expect(isAlive(pid)).toBe(false);
});
