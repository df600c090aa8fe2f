import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { PendingLines } from '../../src/store/pending-lines.ts';
import { steady } from '../servers/copies/support.js';
import { peer, strict } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

async function connected(box, options) {
  const client = strict(box).relay(options);
  await client.greet();
  return client;
}

test('calls and stderr are kept in time order across a restart, redacted and without arguments', async () => {
  const box = sandbox();
  const client = await connected(box, { env: { NOTES_KEY: 'plum-orchard-77' } });
  await client.call('echo', { text: 'a private note' });
  await client.call('crash', { stderr: `Error: ${'x'.repeat(380)} plum-orchard-77 was refused` });
  await client.call('write', { stderr: 'back \u001b[31magain\n' });
  await expect.poll(async () => (await box.json(['logs', 'strict'])).lines).toHaveLength(5);
  const { lines } = await box.json(['logs', 'strict']);
  expect(lines.slice(0, 3)).toMatchObject([
    { kind: 'call', tool: 'echo', ok: true, text: '', ms: expect.any(Number), bytes: expect.any(Number) },
    { kind: 'stderr', tool: null, ok: null, ms: null, text: expect.stringContaining('[redacted] was refused') },
    { kind: 'call', tool: 'crash', ok: false },
  ]);
  expect(lines[2].text).toHaveLength(500);
  const picked = async (...flags) =>
    (await box.json(['logs', 'strict', ...flags])).lines.map(({ tool, text }) => tool ?? text);
  expect(await picked('--calls')).toEqual(['echo', 'crash', 'write']);
  expect(await picked('--failed')).toEqual(['crash']);
  expect(await picked('--grep', 'BACK AGAIN')).toEqual(['back again']);
  await client.close();
  expect(readFileSync(join(box.stateDir, 'events.db'), 'latin1')).not.toMatch(/plum-orch|private note/);
});

test('trace adds arguments and results, and a model reads them marked', async () => {
  const box = sandbox({ servers: { strict: { trace: true } } });
  const client = await connected(box);
  await client.call('echo', { text: 'a note', password: 'plum-orchard-77' });
  const manager = peer(box, ['serve']);
  await manager.greet();
  expect(steady(box, (await manager.call('mcp_history', { name: 'strict', show: 'calls' })).result)).toMatchSnapshot();
});

test('logs --follow prints each new line once', async () => {
  const box = sandbox();
  const client = await connected(box);
  await client.call('echo');
  const following = box.cli(['logs', 'strict', '--follow', '--json']);
  onTestFinished(() => following.kill());
  let printed = '';
  following.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed).toContain('echo');
  await client.call('state');
  await expect.poll(() => printed).toContain('state');
  expect(
    printed
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).tool),
  ).toEqual(['echo', 'state']);
});

test('a log of the released version gains the table under its old version, and a server keeps 2,000 lines', async () => {
  const box = sandbox();
  const first = await connected(box);
  await first.close();
  const database = new Database(join(box.stateDir, 'events.db')).exec('DROP TABLE lines');
  onTestFinished(() => database.close());
  const client = await connected(box);
  for (let round = 0; round < 5; round++) {
    await client.call('write', { stderr: `round ${round}\n`, times: 450 });
    await expect
      .poll(async () => (await box.json(['logs', 'strict', '--grep', `round ${round}`, '-n', '999'])).lines)
      .toHaveLength(450);
  }
  expect(database.prepare("SELECT count(*) FROM lines WHERE kind = 'stderr'").pluck().get()).toBe(2000);
  expect(database.pragma('user_version', { simple: true })).toBe(1);
  expect((await box.json(['history', 'strict'])).events.filter(({ type }) => type === 'start')).toHaveLength(2);
});

test('a line split between writes is stored whole, and floods neither grow nor push out a failed call', () => {
  const pending = new PendingLines();
  const take = (now) => pending.take({ text: (text) => text }, now);
  const bytes = Buffer.from('Zoë says hello\n');
  pending.addStderr(bytes.subarray(0, 3), 0);
  expect(take(100)).toEqual([]);
  pending.addStderr(bytes.subarray(3), 200);
  expect(take(300)).toMatchObject([{ text: 'Zoë says hello' }]);

  const call = (ok) => ({ tool: 'find', ms: 1, ok, response: { bytes, body: { error: { message: 'no' } } } });
  pending.addCall(call(false), false, 0);
  for (let index = 0; index < 5000; index++) {
    pending.addCall(call(true), false, 1);
    pending.addStderr(Buffer.alloc(10_000, 'x'), 1);
  }
  pending.addStderr(Buffer.from('\nthe end\n'), 2);
  const lines = take(9999);
  expect([lines.length, lines[0].text, lines.at(-1).text]).toEqual([203, 'no', 'the end']);
});

test('a line from elsewhere does not cut an unfinished line of stderr in two', () => {
  const pending = new PendingLines();
  pending.addStderr(Buffer.from('key plum-'), 0);
  pending.addLine('[info] between', 1);
  pending.addStderr(Buffer.from('orchard\n'), 2);
  const lines = pending.take({ text: (text) => text }, 3);
  expect(lines.map(({ text }) => text)).toEqual(['key plum-orchard', '[info] between']);
});
