import { expect, test } from 'vitest';
import { patchServer } from '../../src/operations/inventory/patch-server.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { loadServers } from '../../src/servers/load.ts';
import { sandbox } from '../support/sandbox.js';
import { CODEX, CURSOR, DESKTOP, dataOf, inventoryOf, textOf, WRITE } from '../sync/support.js';

const patch = async ({ context }, change, options = WRITE) =>
  patchServer(context, (await loadServers(context)).servers[0], change, options);

test('a patch keeps comments, shows no secret, and is undone to the byte', async () => {
  const box = sandbox();
  const text = '\uFEFF[mcp_servers.db] # mine\r\ncommand = "nod"\r\nargs = [\r\n  "a.js", # entry\r\n  "-x",\r\n]\r\n';
  box.write(CODEX, text);
  const change = { command: 'node', args: ['a.js', '-y'], env: { API_KEY: 'hunter2hunter2' }, cwd: '/srv' };
  const preview = await patch(box, change, { write: false });
  expect(preview.files[0].diff).toContain('+command = "node"');
  expect(JSON.stringify(preview)).not.toContain('hunter2');
  expect(textOf(box, CODEX)).toBe(text);
  await patch(box, change);
  expect(dataOf(box, CODEX).mcp_servers.db).toEqual(change);
  expect(textOf(box, CODEX)).toContain('"a.js", # entry\r\n');
  await undo(box.context, WRITE);
  expect(textOf(box, CODEX)).toBe(text);
});

test('an adopted entry is patched behind its relay', async () => {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { db: { command: 'nod', args: ['a.js'], environment: { A: '1' } } } });
  await adopt(box.context, WRITE);
  await patch(box, { command: 'node', env: { A: '1' }, dropKeys: ['environment'] });
  await release(box.context, WRITE);
  expect(dataOf(box, CURSOR).mcpServers.db).toEqual({ command: 'node', args: ['a.js'], env: { A: '1' } });
});

test.runIf(process.platform === 'linux')('a client without a working directory gets one from a shell', async () => {
  const box = sandbox();
  box.write(DESKTOP, { mcpServers: { db: { command: 'node', args: ['a.js'] } } });
  await patch(box, { cwd: '/one' });
  await patch(box, { cwd: '/two' });
  expect(dataOf(box, DESKTOP).mcpServers.db.args).toEqual(['-c', 'cd "$0" && exec "$@"', '/two', 'node', 'a.js']);
  await patch(box, { cwd: null });
  expect(dataOf(box, DESKTOP).mcpServers.db).toEqual({ command: 'node', args: ['a.js'] });
});

test("the inventory's server is patched there, and its secret is stored apart", async () => {
  const box = sandbox({ servers: { db: { command: 'nod', env: { OLD: '1' } } } });
  const plan = await patch(box, { command: 'node', env: { OLD: null, API_KEY: 'hunter2hunter2' } });
  expect(plan.files[0].diff).toContain('"node"');
  expect(inventoryOf(box).db).toEqual({ command: 'node', env: { API_KEY: '${secret:DB_API_KEY}' } });
});
