// @module-tag linux
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply, registerManager } from '../../src/operations/sync/apply.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { uninstall } from '../../src/operations/sync/uninstall.ts';
import { placeSamples } from '../clients/samples.js';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CODEX, CURSOR, DESKTOP, dataOf, edit, has, noticesOf, snapshot, textOf, WRITE } from './support.js';

const LAUNCHER = '.mcp-manager/bin/mcp-manager';

test('uninstall takes out the relay, the manager and the launcher, and undo brings them back', async () => {
  const box = sandbox();
  placeSamples(box);
  const original = snapshot(box.userHome);
  await adopt(box.context, { write: true, project: `${box.userHome}/work/shop.example` });
  await registerManager(box.context, WRITE);
  const installed = snapshot(box.userHome);
  box.write('.mcp-manager/mcp-manager.config.json', '{ broken');

  expect((await box.cli(['uninstall', '--dry-run'])).exitCode).toBe(0);
  expect(snapshot(box.userHome)).toEqual(installed);
  expect((await box.cli(['uninstall'])).exitCode).toBe(0);
  expect([snapshot(box.userHome), has(box, LAUNCHER)]).toEqual([original, false]);
  await undo(box.context, WRITE);
  expect([snapshot(box.userHome), has(box, LAUNCHER)]).toEqual([installed, true]);
});

test('copying a secret needs a yes, and the entry then runs alone in its folder', async () => {
  const box = sandbox();
  const script = 'console.log(process.cwd(), process.env.KEY, process.env.MINE)';
  const server = { command: process.execPath, args: ['-e', script], env: { KEY: '${secret:K}' }, cwd: box.cwd };
  box.configure({ servers: { a: { ...server, clients: ['claude-code'] } } });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { K: 'hunter2hunter2' } });
  await apply(box.context, WRITE);
  edit(box, CLAUDE, '"command"', '"env": {"MINE": "1"}, "command"');
  const applied = textOf(box, CLAUDE);

  const refused = await box.cli(['uninstall']);
  expect(refused.stdout).toMatch(/needs your yes \(--yes\) to copy K into .*\.claude\.json, for a/);
  expect([refused.exitCode, textOf(box, CLAUDE), has(box, LAUNCHER)]).toEqual([1, applied, true]);
  const done = await box.cli(['uninstall', '--yes']);
  expect([done.exitCode, has(box, LAUNCHER)]).toEqual([0, false]);
  expect(refused.stdout + done.stdout).not.toContain('hunter2');
  const { command, args, env } = dataOf(box, CLAUDE).mcpServers.a;
  expect((await execa(command, args, { env })).stdout).toBe(`${box.cwd} hunter2hunter2 1`);
});

test('a server that its client cannot run alone stops everything until forced', async () => {
  const box = sandbox({ servers: { a: { url: 'https://a.test/mcp', clients: ['claude-desktop', 'cursor'] } } });
  await apply(box.context, WRITE);
  const applied = snapshot(box.userHome);
  expect(noticesOf(await uninstall(box.context, WRITE), 'refused')).toEqual([
    expect.stringMatching(/^a claude-desktop.*--force/),
  ]);
  expect([snapshot(box.userHome), has(box, LAUNCHER)]).toEqual([applied, true]);
  expect((await uninstall(box.context, { write: true, force: true })).launcherRemoved).toBe(true);
  expect([dataOf(box, DESKTOP).mcpServers, dataOf(box, CURSOR).mcpServers]).toEqual([
    {},
    { a: { url: 'https://a.test/mcp' } },
  ]);
});

test('the launcher stays while a file that may name it cannot be read', async () => {
  const box = sandbox();
  box.write(CURSOR, {});
  await registerManager(box.context, WRITE);
  edit(box, CURSOR, '{', '{{');
  expect(await uninstall(box.context, WRITE)).toMatchObject({ ok: false, launcherRemoved: false });
  expect(has(box, LAUNCHER)).toBe(true);
});

test("another state folder's entries are left", async () => {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { a: { command: 'x' } } });
  await box.cli(['adopt', '--write', '--home', `${box.userHome}/other`]);
  expect((await uninstall(box.context, WRITE)).files).toEqual([]);
});

test('only the variables that a client cannot refer to are copied', async () => {
  const server = {
    command: 'x',
    args: ['${env:FOLDER}'],
    env: { TOKEN: '${env:TOKEN}' },
    clients: ['codex', 'cursor'],
  };
  const box = sandbox({ servers: { a: server } });
  await apply(box.context, WRITE);
  const context = { ...box.context, env: { FOLDER: '/srv' }, confirm: async () => 'yes' };
  expect((await uninstall(context, WRITE)).copies).toEqual([expect.stringMatching(/^FOLDER into .*config\.toml/)]);
  expect(dataOf(box, CODEX).mcp_servers.a).toEqual({ command: 'x', args: ['/srv'], env_vars: ['TOKEN'] });
  expect(dataOf(box, CURSOR).mcpServers.a).toMatchObject({ args: server.args, env: server.env });
});

test("undo puts a project's entry back into its project after the client rewrote the file", async () => {
  const box = sandbox();
  const manager = { command: 'mcp-manager', args: ['serve'] };
  const config = (local) => ({ mcpServers: { tools: { command: 'mine' } }, projects: { [box.cwd]: local } });
  box.write(CLAUDE, config({ mcpServers: { tools: manager } }));
  await uninstall(box.context, WRITE);
  box.write(CLAUDE, JSON.stringify(config({ lastCost: 1 })));
  await undo(box.context, WRITE);
  expect(dataOf(box, CLAUDE)).toEqual(config({ lastCost: 1, mcpServers: { tools: manager } }));
});

test.each([
  ['--home DIR', (folder) => ['--home', folder]],
  ['--home=DIR', (folder) => [`--home=${folder}`]],
])("uninstall leaves another state folder's manager, named by %s", async (_, home) => {
  const box = sandbox();
  const managerOf = (folder) => ({ command: 'mcp-manager', args: ['serve', ...home(folder)] });
  const other = managerOf(`${box.userHome}/other`);
  box.write(CURSOR, { mcpServers: { ours: managerOf(box.context.stateDir), other } });
  await uninstall(box.context, WRITE);
  expect(dataOf(box, CURSOR).mcpServers).toEqual({ other });
});
