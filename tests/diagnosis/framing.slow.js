import { join } from 'node:path';
import { expect, test } from 'vitest';
import { peer, textOf } from '../support/peer.js';
import { root, sandbox } from '../support/sandbox.js';

const entryFor = (framing) => ({
  command: process.execPath,
  args: [join(root, 'tests/fixtures/framing-server.js'), framing],
});

test.each([
  ['headers', 'Content-Length', true],
  ['unterminated', 'line break', true],
  ['cut-off', 'cut off', false],
])('a server whose replies are %s is no hang', async (framing, fact, permanent) => {
  const box = sandbox({ restart: { maxFailures: 1 } });
  const entry = entryFor(framing);
  box.write('.cursor/mcp.json', { mcpServers: { notes: entry } });
  const verdict = { cause: 'protocol-error', permanent, summary: expect.stringContaining(fact) };
  const [probe, diagnosis] = await Promise.all([box.json(['probe', 'notes']), box.json(['diagnose', 'notes'])]);
  expect(probe.diagnosis).toMatchObject(verdict);
  expect(diagnosis).toMatchObject(verdict);
  const client = peer(box, ['run', 'other', '--', entry.command, ...entry.args]);
  await client.greet();
  expect(textOf(await client.call('read'))).toMatch(new RegExp(`Cause \\(protocol-error\\).*${fact}`));
});

test('a call whose reply is cut off says so, without quoting the reply', async () => {
  const box = sandbox({ health: { hangAfterMs: 300, hangLimitMs: 1000 } });
  const { command, args } = entryFor('cut-off-call');
  const client = peer(box, ['run', 'notes', '--', command, ...args]);
  await client.greet();
  const text = textOf(await client.call('read'));
  expect(text).toMatch(/Cause \(protocol-error\).*cut off/);
  expect(text).not.toContain('private');
});
