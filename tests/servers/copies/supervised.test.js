// @module-tag linux
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTool } from '../../../src/operations/catalog/call.ts';
import { IDLE_MS, OwnCopies } from '../../../src/operations/catalog/own-copies.ts';
import { manualClock } from '../../support/clock.js';
import { isAlive, peer, strict, textOf } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';
import { openWindow, relayed, steady, strictEntry } from './support.js';

test('a server whose calls all fail is degraded for that cause, is restarted unforced, and stays on show', async () => {
  const box = sandbox();
  const key = box.write('key', '');
  const client = peer(box, ['run', 'notes', '--', process.execPath, join(root, 'tests/fixtures/keyed-server.js'), key]);
  await client.greet();
  const verdict = async () => {
    const { condition, cause } = await box.json(['diagnose', 'notes']);
    return `${(await box.json(['status'])).servers[0].state} ${condition} ${cause}`;
  };
  await client.call('search');
  rmSync(key);
  await client.call('search');
  expect(await verdict()).toBe('connected unproven auth-required');
  await client.call('search');
  expect(await verdict()).toBe('degraded broken auth-required');
  expect((await box.json(['restart', 'notes'])).servers).toMatchObject([{ outcome: 'restarted' }]);
  expect(await verdict()).toBe('connected unproven auth-required');
  await client.call('search');
  await client.close();
  expect(await box.json(['diagnose', 'notes'])).toMatchObject({
    condition: 'broken',
    summary: expect.stringMatching(/last run failed.*401/),
  });
});

test('a server that keeps crashing is one problem between its crashes too', async () => {
  const box = sandbox({ restart: { delaysMs: [0], jitter: 0 } });
  const client = strict(box).relay();
  await client.greet();
  for (const _crash of [1, 2, 3]) {
    await client.call('crash', { stderr: 'TypeError: page is undefined' });
    await client.call('echo');
  }
  const error = expect.stringMatching(/keeps dropping: 3 times.*page is undefined/);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'degraded', error }]);
  expect(await box.json(['diagnose', 'strict'])).toMatchObject({ condition: 'broken', cause: 'crash', summary: error });
  const manager = peer(box, ['serve']);
  await manager.greet();
  expect(steady(box, (await manager.call('mcp_history', { name: 'strict', limit: 8 })).result)).toMatchSnapshot();
});

test('a failed start stays on show after its client quits, until a fresh copy starts', async () => {
  const box = sandbox();
  const server = strict(box);
  box.configure({ servers: { strict: { ...strictEntry(), env: server.env } } });
  server.set('broken', 'Error: NOTES_KEY is required');
  const client = peer(box, ['run', 'strict']);
  await client.greet();
  await client.close();
  expect((await box.json(['status'])).servers).toMatchObject([
    { state: 'failed', error: expect.stringContaining('NOTES_KEY') },
  ]);
  server.unset('broken');
  expect((await box.cli(['doctor'])).exitCode).toBe(0);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'stopped', error: null }]);
});

test("of three windows, calls and restarts reach the caller's own copy", async () => {
  const box = sandbox();
  const mcpServers = { notes: relayed('notes', strictEntry()) };
  box.write('.claude.json', { mcpServers });
  const windows = await Promise.all([1, 2, 3].map(() => openWindow(box, mcpServers)));
  const pids = async () => {
    const { servers } = await box.json(['status']);
    return windows.map((window) => servers.find(({ clientPid }) => clientPid === window.pid).pid);
  };
  const [first] = windows;
  const { content } = await first.ask('mcp_call', { name: 'notes', tool: 'state' });
  const before = await pids();
  expect(content[0].text).toContain(`"pid":${before[0]},`);
  expect((await first.ask('mcp_call', { name: 'notes', tool: 'read' })).isError).toBeUndefined();
  expect(first.heard()).not.toMatch(/"result"|progress/);

  const changed = async (earlier) => (await pids()).map((pid, index) => pid !== earlier[index]);
  await first.ask('mcp_restart', { name: 'notes', force: true });
  expect(await changed(before)).toEqual([true, false, false]);
  expect((await box.cli(['restart', 'notes', '--force'])).stderr).toContain('--all-windows');
  const then = await pids();
  await first.ask('mcp_restart', { name: 'notes', force: true, allWindows: true });
  expect(await changed(then)).toEqual([true, true, true]);
});

test('of two copies under one client process, the one that came with the manager is its own', async () => {
  const box = sandbox();
  const [server, pids] = [strict(box), []];
  const connect = async () => {
    const client = server.relay();
    await client.greet();
    pids.push((await client.state()).pid);
  };
  await connect();
  const manager = peer(box, ['serve']);
  await Promise.all([manager.greet(), connect()]);
  const { result } = await manager.call('mcp_restart', { name: 'strict', force: true });
  expect(result.structuredContent.servers).toMatchObject([{ previousPid: pids[1] }]);
});

test('a cancelled mcp_call is cancelled in the server', async () => {
  const box = sandbox();
  const server = strict(box);
  box.write('.claude.json', { mcpServers: { strict: relayed('strict', strictEntry()) } });
  await server.relay({ flags: ['--client', 'claude-code'] }).greet();
  const manager = peer(box, ['serve', '--client', 'claude-code']);
  await manager.greet();
  void manager.request('tools/call', { name: 'mcp_call', arguments: { name: 'strict', tool: 'wait' } }, 'slow');
  await expect.poll(() => server.received('tools/call')).toHaveLength(1);
  manager.send({ method: 'notifications/cancelled', params: { requestId: 'slow' } });
  const [{ id: requestId }] = server.received('tools/call');
  await expect.poll(() => server.received('notifications/cancelled')).toMatchObject([{ params: { requestId } }]);
});

test('our own copy ends when it is idle, and the next call says that its state is gone', async () => {
  const box = sandbox({ servers: { notes: strictEntry() } });
  const clock = manualClock();
  const copies = new OwnCopies(clock);
  const call = () => callTool(box.context, { server: 'notes', tool: 'state' }, 'user', copies);
  const { pid } = JSON.parse(textOf({ result: await call() }));
  await clock.advance(IDLE_MS - 2000);
  expect(await call()).toMatchObject({
    note: undefined,
    content: [{ text: expect.stringContaining(`"pid":${pid},`) }],
  });
  await clock.advance(IDLE_MS);
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect((await call()).note).toContain('its state with it');
  await copies.close();
});

test('doctor does not fail over the changed tools of a local script', async () => {
  const box = sandbox();
  const server = strict(box);
  const script = box.write('project/server.mjs', `import ${JSON.stringify(strictEntry().args[0])};`);
  box.configure({ servers: { strict: { command: 'node', args: [script], env: server.env } } });
  await box.cli(['doctor']);
  server.set('tools', [{ name: 'more', description: 'More.', inputSchema: { type: 'object' } }]);
  expect(await box.json(['doctor'])).toMatchObject({ ok: true, pinChanges: [{ name: 'strict' }] });
});
