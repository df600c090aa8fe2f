// @module-tag linux

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { askRelay } from '../../src/control/client.ts';
import { isParked, untilParked } from '../support/parked.js';
import { isAlive, textOf } from '../support/peer.js';
import { sharing, WAIT } from './support.js';

const parentOf = (pid) => Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
const gone = (...pids) => expect.poll(() => pids.filter(isAlive), WAIT).toEqual([]);

async function pair(...setUp) {
  const shared = sharing(...setUp);
  const [a, b] = await Promise.all([shared.open('a'), shared.open('b')]);
  const pid = await a.pid();
  await b.pid();
  return { ...shared, a, b, pid, host: parentOf(pid) };
}

/** Resolves once the server has the call. */
async function holdCall(client, ms = 600_000) {
  const before = client.heard('notifications/progress').length;
  const answer = client.call('slow', { ms, text: 'done' }, { progressToken: 1 });
  await expect.poll(() => client.heard('notifications/progress'), WAIT).toHaveLength(before + 1);
  return { answer };
}

test('a crash fails the calls in hand, is told to each client, and is followed by one new process', async () => {
  const { a, b, pid, host, rows } = await pair();
  expect(textOf(await a.call('crash'))).toContain('exited with exit code 3');
  const next = await b.call('state');
  expect(next.result.content[1].text).toContain('state is gone');
  expect(JSON.parse(textOf(next)).pid).toBe(await a.pid());
  await gone(pid, host);
  expect(await rows()).toMatchObject([
    { restarts: 1, state: 'connected' },
    { restarts: 1, state: 'connected' },
  ]);
});

test("neither the host's death nor the first window's loses a connection or leaves an orphan", async () => {
  const { a, b, pid, host, open } = await pair();
  await b.request('resources/subscribe', { uri: 'test://kept' });
  const { answer } = await holdCall(b);
  process.kill(host, 'SIGKILL');
  expect(textOf(await answer)).toMatch(/host process[\s\S]*outcome unknown/);
  const next = await b.pid();
  expect(await a.pid()).toBe(next);
  expect(await a.got('resources/subscribe')).toHaveLength(1);
  await gone(pid);

  const c = await open('c');
  await c.pid();
  const nextHost = parentOf(next);
  for (const client of [a, b]) client.child.kill('SIGKILL');
  expect(await c.pid()).toBe(next);
  c.child.kill('SIGKILL');
  await gone(next, nextHost);
});

test('a client that does not read holds up no other, and loses nothing', async () => {
  const { a, b } = await pair();
  a.child.stdout.pause();
  const unread = Array.from({ length: 20 }, () => a.call('big', { bytes: 1_000_000 }));
  for (let round = 0; round < 20; round++) expect(await b.use('echo', { text: round })).toBe(round);
  a.child.stdout.resume();
  expect((await Promise.all(unread)).map((it) => textOf(it).length)).toEqual(unread.map(() => 1_000_002));
});

test('a frozen server shows as degraded, and is replaced without losing the call that waited', async () => {
  const { a, b, pid, rows } = await pair({}, { health: { hangAfterMs: 1500 } });
  await rows();
  process.kill(pid, 'SIGSTOP');
  await expect.poll(rows, WAIT).toMatchObject([{ state: 'degraded' }, { state: 'degraded' }]);
  expect(await b.pid()).not.toBe(pid);
  expect(await a.pid()).toBe(await b.pid());
  await gone(pid);
});

test('a frozen host is left for a new one', async () => {
  const { a, pid, host } = await pair();
  process.kill(host, 'SIGSTOP');
  onTestFinished(() => process.kill(host, 'SIGKILL'));
  expect(textOf(await a.call('echo'))).toContain('stopped answering');
  expect(await a.pid()).not.toBe(pid);
});

test('a server that cannot start explains itself to each client, and serves them all once it is mended', async () => {
  const { open, box, change } = sharing();
  const flag = box.write('broken', '');
  change({ env: { BROKEN_WHILE: flag } });
  const clients = await Promise.all([open('a'), open('b')]);
  for (const client of clients) expect(textOf(await client.call('state'))).toContain('missing-dependency');
  rmSync(flag);
  expect(await clients[0].pid()).toBe(await clients[1].pid());
});

test('status, restart and logs see one process', async () => {
  const { a, b, pid, box, change, rows } = await pair();
  const STARTS = box.write('starts', '');
  await a.use('say', { text: 'said once' });
  const shared = { pid, state: 'connected', sharedBy: 2, latencyMs: expect.any(Number) };
  const before = await rows();
  expect(before).toMatchObject([shared, shared]);
  for (const { relay } of before)
    expect((await askRelay(box.context, relay, 'output', {})).stderr).toContain('said once');
  const { lines } = await box.json(['logs', 'one']);
  expect(lines.filter(({ text }) => text === 'said once')).toHaveLength(1);
  expect(lines.filter(({ tool }) => tool === 'say')).toHaveLength(1);

  const { stdout } = await box.cli(['restart', 'one', '--force', '--project', before[0].project]);
  expect(stdout).toContain('for the 2 connections that share it');
  expect(await a.pid()).not.toBe(pid);
  expect(await b.pid()).toBe(await a.pid());
  await gone(pid);

  change({ env: { STARTS } });
  for (const count of [1, 2]) {
    await box.cli(['restart', 'one', '--force', '--all-windows']);
    const pids = [await a.pid(), await b.pid()];
    const started = readFileSync(STARTS, 'utf8').trim().split('\n').map(Number);
    expect(started).toHaveLength(count);
    expect(pids).toEqual([started.at(-1), started.at(-1)]);
  }
});

test('where no host can be had, each connection has a process of its own', async () => {
  const { open, box } = sharing();
  box.write('.mcp-manager/run', 'not a folder');
  const [a, b] = await Promise.all([open('a'), open('b')]);
  expect(await a.pid()).not.toBe(await b.pid());
  expect(a.stderr).toContain('cannot be shared');
});

test("a relay that got no host on a full disk joins the others at its server's next start", async () => {
  const { a, b, host, open } = await pair();
  const limitFileSize = (bytes) => execFileSync('prlimit', [`--pid=${a.child.pid}`, `--fsize=${bytes}:`]);
  await b.close();
  limitFileSize(0);
  process.kill(host, 'SIGKILL');
  await expect.poll(() => a.stderr, WAIT).toMatch(/cannot be shared.*EFBIG/);
  const own = await a.pid();
  expect(parentOf(own)).toBe(a.child.pid);

  limitFileSize('unlimited');
  const shared = await (await open('c')).pid();
  expect(await a.pid()).toBe(own);
  await a.call('crash');
  expect(await a.pid()).toBe(shared);
});

test('status gives the command that would save memory, and counts a shared process once', async () => {
  const { open, box } = sharing({ share: undefined });
  for (const name of ['a', 'b', 'c']) await (await open(name)).pid();
  const before = await box.json(['status']);
  const saving = before.savings.find(({ by }) => by === 'share');
  expect(saving).toMatchObject({ processes: 3, command: expect.stringMatching(/ edit one --set share=true$/) });
  expect(saving.memoryBytes).toBeLessThan(before.memoryBytes);
  expect((await box.cli(['status'])).stdout).toContain(saving.command);
  const idleStop = before.savings
    .find(({ by }) => by === 'idle-stop')
    .command.split(' ')
    .slice(-4);
  for (const words of [idleStop, saving.command.split(' ').slice(-4)])
    expect(await box.cli([...words, '--yes'])).toMatchObject({ exitCode: 0 });
  const after = await box.json(['status']);
  expect(after.servers.map(({ sharedBy }) => sharedBy)).toEqual([3, 3, 3]);
  expect(after).toMatchObject({ savings: [], memoryBytes: after.servers[0].memoryBytes });
});

test('each connection keeps its own tool lists', async () => {
  const { open } = sharing({ tools: { clients: { cursor: { deny: ['echo'] } } } });
  const [a, b] = await Promise.all(['cursor', 'codex'].map((id) => open(id, { argv: ['run', 'one', '--client', id] })));
  expect(await a.pid()).toBe(await b.pid());
  expect(await a.toolNames()).not.toContain('echo');
  expect((await a.call('echo')).result.isError).toBe(true);
  expect(await b.use('echo', { text: 'shown' })).toBe('shown');
});

test('a parked connection keeps its place, and wakes for a notification, a call and the death of its host', async () => {
  const { a, b, pid, host, rows } = await pair({}, { health: { parkAfterMs: 300 } });
  const parked = () => Promise.all([a, b].map(({ child }) => untilParked(child.pid)));
  await b.request('resources/subscribe', { uri: 'test://b' });
  await parked();
  const row = { state: 'connected', pid, sharedBy: 2, restarts: 0 };
  expect(await rows()).toMatchObject([row, row]);
  expect(isParked(a.child.pid)).toBe(true);

  await a.use('notify', { method: 'notifications/resources/updated', params: { uri: 'test://b' } });
  await expect.poll(() => b.heard('notifications/resources/updated'), WAIT).toHaveLength(1);
  const after = await b.call('state');
  expect(after.result.content).toHaveLength(1);
  const { received, ...state } = JSON.parse(textOf(after));
  expect(state.pid).toBe(pid);
  expect(received.filter(({ method }) => /initialize$|subscribe/.test(method))).toHaveLength(2);
  expect(b.heard('notifications/resources/updated')).toHaveLength(1);

  await parked();
  process.kill(host, 'SIGKILL');
  await expect.poll(rows, WAIT).toMatchObject([
    { restarts: 1, sharedBy: 2 },
    { restarts: 1, sharedBy: 2 },
  ]);
  const next = await a.pid();
  await parked();
  for (const client of [a, b]) void client.close();
  await gone(next, a.child.pid, b.child.pid);
});

test('a connection that has parked still masks a secret that was replaced meanwhile', async () => {
  const secret = 'plum-harbour-lantern-7';
  const { box, open } = sharing({ env: { WORDS: '${secret:words}' } }, { health: { parkAfterMs: 300 } });
  const store = (words) => box.write(join(box.stateDir, 'secrets.json'), { words });
  store(secret);
  const a = await open('a');
  await a.pid();
  await untilParked(a.child.pid);
  store('another-value-altogether');
  await a.use('say', { variable: 'WORDS' });
  await a.use('say', { text: 'the end' });
  const logged = async () => JSON.stringify(await box.json(['logs', 'one']));
  await expect.poll(logged, WAIT).toContain('the end');
  expect(await logged()).not.toContain(secret);
});
