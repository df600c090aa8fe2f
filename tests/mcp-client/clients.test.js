import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.js';
import { fixture, startsIn } from './support.js';

test("a cloned project's unapproved command is never run", async () => {
  const box = sandbox();
  const starts = join(box.userHome, 'starts');
  box.write('.claude.json', {});
  box.write('project/.mcp.json', { mcpServers: { cloned: fixture({ starts }) } });
  expect(await box.cli(['probe', 'cloned'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('not approved'),
  });
  expect(await box.json(['probe', '--all'])).toMatchObject({ servers: [], skipped: [{ name: 'cloned' }] });
  expect(startsIn(starts)).toEqual([]);
});

test('one name needs no choice while every client has the same entry', async () => {
  const box = sandbox();
  box.write('.claude.json', { mcpServers: { s: fixture() } });
  box.write('.cursor/mcp.json', { mcpServers: { s: fixture() } });
  expect((await box.json(['probe', 's'])).ok).toBe(true);
  box.write('.cursor/mcp.json', { mcpServers: { s: fixture({ version: '2024-11-05' }) } });
  expect((await box.cli(['probe', 's'])).stderr).toContain('more than one server');
  expect((await box.json(['probe', 's', '--client', 'cursor'])).protocolVersion).toBe('2024-11-05');
});

test('a name that is too long for its own client is flagged, by server and tool', async () => {
  const box = sandbox();
  const entry = fixture({ tools: [{ name: 'x'.repeat(58), inputSchema: { type: 'object' } }] });
  box.write('.claude.json', { mcpServers: { notes: entry } });
  box.write('.cursor/mcp.json', { mcpServers: { notes: entry } });
  box.write('.gemini/settings.json', { mcpServers: { notes: entry } });
  const { servers } = await box.json(['probe', '--all']);
  expect(Object.fromEntries(servers.map(({ client, toolProblems }) => [client, toolProblems]))).toMatchObject({
    'claude-code': [],
    gemini: [{ problem: 'has a name of 68 characters in gemini, which allows 63' }],
    cursor: [{ tool: 'x'.repeat(58), severity: 'warning' }],
  });
});

test('more tools than its client takes is a warning', async () => {
  const box = sandbox();
  const tools = Array.from({ length: 41 }, (_, n) => ({ name: `t${n}`, inputSchema: { type: 'object' } }));
  box.write('.cursor/mcp.json', { mcpServers: { notes: fixture({ tools }) } });
  const { ok, warnings } = await box.json(['probe', 'notes']);
  expect([ok, warnings]).toEqual([true, [expect.stringContaining('41 tools, and Cursor takes about 40')]]);
});
