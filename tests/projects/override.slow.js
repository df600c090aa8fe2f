// @module-tag posix
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { untilParked } from '../support/parked.js';
import { isAlive, killAndAwaitRestart, textOf } from '../support/peer.js';
import { projectsBox, runs } from './support.js';

const [CLAUDE, TEAM, CHOICES] = ['.claude.json', 'project/.mcp.json', 'project/.claude/settings.local.json'];
const WAIT = { timeout: 30_000 };

async function team(config) {
  const box = projectsBox(config);
  const db = box.entry('db');
  box.write(TEAM, {
    mcpServers: { db: { ...db, env: { ...db.env, WHO: '${WHO:-nobody}' }, timeout: 9000 }, risky: box.entry('risky') },
  });
  await execa('sh', ['-c', 'git init -q && git add -A'], { cwd: box.cwd });
  box.write(CLAUDE, { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write(CHOICES, { enabledMcpjsonServers: ['db'] });
  const before = [CLAUDE, TEAM].map(box.text);
  await box.cli(['adopt', '--private', '--write']);
  const overrides = () => box.read(CLAUDE).projects[box.cwd].mcpServers;
  const open = (cwd = box.cwd) => box.start(overrides().db, { cwd, variables: { CLAUDE_PROJECT_DIR: cwd, WHO: 'me' } });
  return { ...box, before, overrides, open };
}

test("an override supervises the approved server, and follows the team's edits and its removal", async () => {
  const box = await team();
  expect(box.overrides()).toEqual({
    db: { type: 'stdio', command: expect.any(String), args: expect.any(Array), timeout: 9000 },
  });
  expect(box.text(TEAM)).toBe(box.before[1]);
  const client = await box.open();
  const first = await client.state();
  expect(first).toMatchObject({ argv: ['db'], env: { WHO: 'me' }, cwd: box.cwd });
  const rows = (await box.json(['status', 'db'])).servers;
  expect(rows).toMatchObject([{ scope: 'project', supervised: true, pid: first.pid }]);

  // As an editor on Windows saves it.
  box.write(
    TEAM,
    `\uFEFF${JSON.stringify({ mcpServers: { db: box.entry('edited') } }, null, 2).replaceAll('\n', '\r\n')}`,
  );
  await killAndAwaitRestart(box, first.pid, 'db');
  const second = await client.state();
  expect(second.argv).toEqual(['edited']);

  box.write(TEAM, { mcpServers: {} });
  await expect.poll(() => isAlive(second.pid), WAIT).toBe(false);
  expect([await client.toolNames(), await (await box.open()).toolNames()]).toEqual([[], []]);
  expect(textOf(await client.call('echo'))).toContain('no longer has it');
  expect((await box.cli(['doctor'])).exitCode).toBe(0);
  box.write(TEAM, { mcpServers: { db: box.entry('back') } });
  expect((await client.state()).argv).toEqual(['back']);
});

test("adopt and repair bring an override's copied fields in step, except those that the user changed", async () => {
  const box = await team();
  const teamSets = (fields) => box.write(TEAM, { mcpServers: { db: { ...box.entry('db'), ...fields } } });
  const copied = () => {
    const { type, command, args, ...fields } = box.overrides().db;
    return fields;
  };
  const repairs = async () => (await box.json(['doctor'])).repairs.map(({ kind }) => kind);
  expect(await repairs()).toEqual([]);

  teamSets({ timeout: 20_000, alwaysLoad: true });
  expect(await repairs()).toEqual(['stale-override']);
  await box.cli(['repair', '--yes']);
  expect(copied()).toEqual({ timeout: 20_000, alwaysLoad: true });
  teamSets({ timeout: 30_000 });
  await box.cli(['adopt', '--write']);
  expect(copied()).toEqual({ timeout: 30_000 });

  box.write(CLAUDE, box.text(CLAUDE).replace('30000', '9000'));
  teamSets({ timeout: 40_000, alwaysLoad: true });
  expect((await box.cli(['adopt', '--private', '--write'])).stdout).toContain('keeps its own timeout');
  await box.cli(['adopt', '--write']);
  expect([copied(), await repairs()]).toEqual([{ timeout: 9000, alwaysLoad: true }, []]);
  await box.cli(['release', '--write']);
  expect(box.overrides()?.db).toBeUndefined();
});

test.each([
  ['rejected', (box) => box.write(CHOICES, { enabledMcpjsonServers: ['db'], disabledMcpjsonServers: ['db'] })],
  ['no longer approved', (box) => rmSync(join(box.userHome, CHOICES))],
  [
    'in a folder that is no longer trusted',
    (box) => box.write(CLAUDE, { projects: { [box.cwd]: { mcpServers: box.overrides() } } }),
  ],
  [
    'denied by its command',
    (box) =>
      box.write('.claude/settings.json', {
        deniedMcpServers: [{ serverCommand: [process.execPath, ...box.entry('db').args] }],
      }),
  ],
])('a server that is %s never starts, not even from an idle relay', async (_case, withdraw) => {
  const box = await team({ servers: { db: { lazy: true } } });
  const warm = await box.open();
  await warm.toolNames();
  await warm.close();
  const idle = await box.open();
  await idle.toolNames();
  expect((await box.json(['status', 'db'])).servers[0].state).toBe('idle');
  rmSync(join(box.userHome, 'logs/db/received'));
  withdraw(box);
  expect([await runs(idle), await runs(await box.open())]).toEqual([false, false]);
  expect((await box.cli(['restart', 'db', '--force'])).exitCode).toBe(1);
  expect(box.hasRun('db')).toBe(false);
});

test('a relay that has parked still follows the file and the approval', async () => {
  const box = await team({ health: { parkAfterMs: 200, idleStopMs: 300 } });
  const client = await box.open();
  const { pid } = await client.state();
  const command = async () => (await execa('ps', ['-o', 'args=', '-p', `${client.child.pid}`])).stdout;
  const awake = await command();
  await expect.poll(async () => !isAlive(pid) && (await command()) !== awake, WAIT).toBe(true);
  box.write(TEAM, { mcpServers: { db: box.entry('edited') } });
  box.write(CHOICES, {});
  expect([await runs(client), box.hasRun('edited')]).toEqual([false, false]);
  box.write(CHOICES, { enableAllProjectMcpServers: true });
  expect((await client.state()).argv).toEqual(['edited']);
});

test('a shared override that has parked obeys a withdrawn approval', { tags: 'linux' }, async () => {
  const box = await team({ health: { parkAfterMs: 200 }, servers: { db: { share: true } } });
  const client = await box.open();
  const { pid } = await client.state();
  await untilParked(client.child.pid);
  box.write(CHOICES, {});
  expect(await runs(client)).toBe(false);
  await expect.poll(() => isAlive(pid), WAIT).toBe(false);

  // It parks while it is withheld too, and tells its client of the approval.
  await untilParked(client.child.pid);
  const changes = () => client.heard('notifications/tools/list_changed').length;
  const before = changes();
  box.write(CHOICES, { enableAllProjectMcpServers: true });
  await expect.poll(changes, WAIT).toBeGreaterThan(before);
  expect(await runs(client)).toBe(true);
});

test('a folder that only claims to be a worktree borrows no approval', async () => {
  const box = await team();
  mkdirSync(join(box.cwd, '.git/worktrees/w'), { recursive: true });
  box.write('project/.git/worktrees/w/commondir', '../..\n');
  box.write('project/.git/worktrees/w/gitdir', `${box.userHome}/w/.git\n`);
  for (const folder of ['w', 'other']) {
    box.write(`${folder}/.git`, `gitdir: ${box.cwd}/.git/worktrees/w\r\n`);
    box.write(`${folder}/.mcp.json`, { mcpServers: { db: box.entry(folder) } });
  }
  expect([await runs(await box.open(join(box.userHome, 'w'))), await runs(await box.open(box.other))]).toEqual([
    true,
    false,
  ]);
});

test.each([['release'], ['undo'], ['uninstall']])('%s takes the override out', async (command) => {
  const box = await team();
  expect((await box.cli([command, '--write'], { cwd: box.other })).exitCode).toBe(0);
  expect([CLAUDE, TEAM].map(box.text)).toEqual(box.before);
});

test("a remote server's override sends the headers of the team's entry", async () => {
  const box = await team();
  const heard = [];
  const server = createServer((request, response) => {
    heard.push(request.headers.authorization);
    response.writeHead(500).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  box.write(TEAM, { mcpServers: { far: { type: 'http', url, headers: { Authorization: 'Bearer ${KEY}' } } } });
  box.write(CHOICES, { enableAllProjectMcpServers: true });
  await box.cli(['adopt', 'far', '--write']);
  expect(Object.keys(box.overrides().far)).toEqual(['type', 'command', 'args']);
  await box.start(box.overrides().far, { variables: { KEY: 'k-123' } });
  expect(heard[0]).toBe('Bearer k-123');
});
