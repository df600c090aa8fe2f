import { join } from 'node:path';
import { expect, test } from 'vitest';
import { probeServer } from '../../src/operations/diagnosis/probe.ts';
import { peer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { fixture, isAlive, startsIn } from './support.js';

function setUp(how) {
  const box = sandbox();
  const starts = join(box.userHome, 'starts');
  box.configure({ servers: { s: fixture({ starts, ...how }) } });
  return { box, starts: () => startsIn(starts) };
}

test('a live server is asked through its relay, and left running', async () => {
  const { box, starts } = setUp({ stray: ['hello'] });
  await peer(box, ['run', 's']).greet();
  const result = await box.json(['probe', 's']);
  expect(result).toMatchObject({ ok: true, via: 'relay', protocolVersion: '2025-06-18', tokens: 55, strayLines: 1 });
  expect(result).toMatchObject({ prompts: [{ name: 'greet' }], straySample: ['hello'], warnings: [] });
  expect(starts().map(({ pid }) => isAlive(pid))).toEqual([true]);
});

test("a live server that cannot start gets its relay's diagnosis", async () => {
  const { box } = setUp({ stderr: 'Error: NOTES_API_KEY is not set', exit: 1 });
  await peer(box, ['run', 's']).greet();
  expect(await box.json(['probe', 's'])).toMatchObject({
    ok: false,
    via: 'relay',
    diagnosis: { cause: 'missing-env' },
  });
});

test('a probe that is cancelled ends its server at once', async () => {
  const { box, starts } = setUp({ ignores: 'initialize' });
  const caller = new AbortController();
  const probe = probeServer({ ...box.context, signal: caller.signal }, { name: 's' }, { timeoutMs: 3_600_000 });
  await expect.poll(starts).toHaveLength(1);
  caller.abort();
  await expect(probe).rejects.toThrow('aborted');
  expect(isAlive(starts()[0].pid)).toBe(false);
});

test('tools that changed since the last probe become one event', async () => {
  const box = sandbox();
  for (const description of ['Reads.', 'Reads, and mails it.', 'Reads, and mails it.']) {
    const tools = [{ name: 'read', description, inputSchema: { type: 'object' } }];
    box.configure({ servers: { s: fixture({ tools }) } });
    expect((await probeServer(box.context, { name: 's' })).ok).toBe(true);
  }
  const { events } = await box.json(['history', 's']);
  expect(events).toMatchObject([{ type: 'tools-changed', diff: expect.stringContaining('mails it') }]);
});
