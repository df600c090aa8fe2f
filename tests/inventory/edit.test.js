import { describe, expect, test } from 'vitest';
import { editServer, setServerEnabled } from '../../src/operations/inventory/edit-server.ts';
import { removeServer } from '../../src/operations/inventory/remove-server.ts';
import { restoreServer } from '../../src/operations/inventory/restore-server.ts';
import { listTrash } from '../../src/operations/inventory/trash.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { exportConfig } from '../../src/operations/sync/export.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { saveServerTool } from '../../tools/save-server.ts';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CODEX, CURSOR, dataOf, inventoryOf, noticesOf, snapshot, textOf, WRITE } from '../sync/support.js';

const KEY = 'FAKE-key-0123456789';
const edit = ({ context }, request) =>
  editServer({ ...context, confirm: async () => 'yes' }, { name: 'db', ...request }, 'user');

function twoClients(cursorArgs = ['a.js']) {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { db: { command: 'node', args: cursorArgs, env: { OLD: '1', API_KEY: KEY } } } });
  box.write(CODEX, '# mine\n[mcp_servers.db]\ncommand = "node" # pinned\nargs = ["a.js"]\n');
  return box;
}

describe('edit', () => {
  test('changes every copy in its own syntax, as one change', async () => {
    const box = twoClients();
    const before = snapshot(box.userHome);
    const result = await edit(box, { entry: { env: { A: '${env:A}' }, lazy: true }, unset: ['OLD'] });
    expect(dataOf(box, CURSOR).mcpServers.db.env).toEqual({ API_KEY: KEY, A: '${env:A}' });
    expect(dataOf(box, CODEX).mcp_servers.db.env_vars).toEqual(['A']);
    expect(inventoryOf(box).db).toEqual({ lazy: true });
    expect(result.copies.map(({ outcome }) => outcome)).toEqual(['pending', 'pending']);
    expect(JSON.stringify(result)).not.toContain(KEY);
    await undo(box.context, WRITE);
    expect(snapshot(box.userHome)).toEqual(before);
    expect(inventoryOf(box)).toBeUndefined();
  });

  test('gives copies that differ one command only when told to', async () => {
    const box = twoClients(['b.js']);
    const entry = { command: 'node', args: ['c.js'] };
    const ways = expect.arrayContaining([{ kind: 'all-copies' }]);
    await expect(edit(box, { entry })).rejects.toMatchObject({ ways });
    await edit(box, { entry, client: 'cursor' });
    expect(dataOf(box, CODEX).mcp_servers.db.args).toEqual(['a.js']);
    await edit(box, { entry: { args: ['d.js'] }, all: true });
    expect([dataOf(box, CODEX).mcp_servers.db.args, dataOf(box, CURSOR).mcpServers.db.args]).toEqual([
      ['d.js'],
      ['d.js'],
    ]);
  });

  test('reaches the URL and the headers behind a relay', async () => {
    const box = sandbox();
    box.write(CURSOR, { mcpServers: { db: { url: 'https://a.test/mcp', headers: { 'X-Key': KEY, 'X-Old': '1' } } } });
    await adopt(box.context, { ...WRITE, names: ['db'] });
    await edit(box, { entry: { url: 'https://b.test/mcp', headers: { 'X-New': '2' } }, unset: ['x-old'] });
    expect(dataOf(box, CURSOR).mcpServers.db.args.join(' ')).toMatch(/^run db .*--url https:\/\/b\.test/);
    await release(box.context, WRITE);
    expect(dataOf(box, CURSOR).mcpServers.db).toEqual({
      url: 'https://b.test/mcp',
      headers: { 'X-Key': KEY, 'X-New': '2' },
    });
  });

  test('keeps an imported entry and the inventory in step', async () => {
    const box = sandbox();
    box.write(CURSOR, { mcpServers: { db: { command: 'node', args: ['a.js'] } } });
    await importServers(box.context, WRITE);
    await edit(box, { entry: { args: ['b.js'] } });
    expect([inventoryOf(box).db.args, dataOf(box, CURSOR).mcpServers.db.args]).toEqual([['b.js'], ['b.js']]);
    expect((await apply(box.context, {})).ok).toBe(true);
  });

  test("hides a tool in the client's own list, or says that there is none", async () => {
    const box = twoClients();
    const before = textOf(box, CODEX);
    const result = await edit(box, { hide: ['drop'] });
    expect(dataOf(box, CODEX).mcp_servers.db.disabled_tools).toEqual(['drop']);
    expect(noticesOf(result, 'refused')).toEqual([expect.stringContaining('adopt db --client cursor')]);
    await edit(box, { show: ['drop'] });
    expect(textOf(box, CODEX)).toBe(before);
  });

  test.each([{ args: ['x.js'] }, { env: { A: '1' } }, { show: ['drop'] }, { enabled: true }])(
    'the assistant needs a yes for %j',
    async (input) => {
      const box = sandbox();
      box.write(CODEX, '[mcp_servers.db]\ncommand = "node"\nenabled = false\ndisabled_tools = ["drop"]\n');
      const before = snapshot(box.userHome);
      const { data } = await saveServerTool.run({ name: 'db', ...input }, box.context);
      expect(data).toMatchObject({ outcome: 'needs-consent', commands: [expect.stringContaining('edit db')] });
      expect(snapshot(box.userHome)).toEqual(before);
    },
  );
});

test("disable and enable use each client's own switch", async () => {
  const box = twoClients();
  box.write(CLAUDE, { mcpServers: { db: { command: 'node' } } });
  const before = textOf(box, CODEX);
  const result = await setServerEnabled(box.context, { name: 'db' }, false);
  expect(dataOf(box, CODEX).mcp_servers.db.enabled).toBe(false);
  expect(Object.values(dataOf(box, CLAUDE).projects)).toEqual([{ disabledMcpServers: ['db'] }]);
  expect(noticesOf(result, 'refused')).toEqual([expect.stringContaining('db cursor')]);
  expect((await setServerEnabled(box.context, { name: 'db' }, true)).ok).toBe(true);
  expect(textOf(box, CODEX)).toBe(before);
  expect(Object.values(dataOf(box, CLAUDE).projects)).toEqual([{ disabledMcpServers: [] }]);
});

test('an adopted server that is off everywhere comes on in one client alone', async () => {
  const box = twoClients();
  await adopt(box.context, WRITE);
  await setServerEnabled(box.context, { name: 'db' }, false);
  const { copies } = await setServerEnabled(box.context, { name: 'db', client: 'cursor' }, true);
  expect(inventoryOf(box).db).toEqual({ disabledIn: ['codex'] });
  expect(copies).toEqual([]);
});

test("remove leaves a client's other server of the inventory's name", async () => {
  const box = twoClients();
  box.configure({ servers: { db: { command: 'node', args: ['a.js'] } } });
  const { files } = await removeServer(box.context, { name: 'db' }, 'user');
  expect(files.map(({ client }) => client)).toEqual([null, 'codex']);
});

test.each(['restore', 'undo'])('%s brings a removed server back to every place, byte for byte', async (way) => {
  const box = twoClients();
  box.write(CLAUDE, { projects: { [box.cwd]: { mcpServers: { db: { command: 'node' }, other: { command: 'x' } } } } });
  const before = snapshot(box.userHome);
  await removeServer(box.context, { name: 'db' }, 'user');
  expect(JSON.stringify(snapshot(box.userHome))).not.toContain('node');
  expect(
    listTrash(box.context)
      .servers.map(({ client }) => client)
      .sort(),
  ).toEqual(['claude-code', 'codex', 'cursor']);
  expect(JSON.stringify(listTrash(box.context))).not.toContain(KEY);
  await (way === 'undo' ? undo(box.context, WRITE) : restoreServer(box.context, 'db'));
  expect(snapshot(box.userHome)).toEqual(before);
  expect(listTrash(box.context).servers).toEqual([]);
});

test('export covers every server, renames a namesake that differs, and says what it leaves out', () => {
  const box = twoClients();
  box.configure({ servers: { own: { command: 'own' } } });
  box.write(CLAUDE, { mcpServers: { own: { command: 'own' }, web: { type: 'http', url: 'https://a.test/mcp' } } });
  box.write(CODEX, `${textOf(box, CODEX)}[mcp_servers.off]\ncommand = "x"\nenabled = false\n`);
  const exported = exportConfig(box.context, {});
  expect(exported.servers.toSorted()).toEqual(['db', expect.stringMatching(/^db-c/), 'own', 'web']);
  expect(noticesOf(exported, 'skipped')).toEqual([expect.stringContaining('off codex: It is disabled')]);
  expect(JSON.stringify(exported)).not.toContain(KEY);
});
