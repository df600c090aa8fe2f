// @module-tag linux
// What worked before we wrote must work after. tests/e2e/real-clients checks merges and policies with real clients.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { apply, registerManager } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { uninstall } from '../../src/operations/sync/uninstall.ts';
import { planText } from '../../src/views/sync.ts';
import { sandbox } from '../support/sandbox.js';
import {
  CLAUDE,
  CODEX,
  CURSOR,
  changesOf,
  DESKTOP,
  dataOf,
  launcherOf,
  noticesOf,
  snapshot,
  WRITE,
} from './support.js';

const VSCODE = '.config/Code/User/mcp.json';
const A = { command: 'node', args: ['a.js'] };
const ONE = { mcpServers: { a: A } };
const ELSEWHERE = '/Users/sam/.mcp-manager/bin/mcp-manager';

function layOut(files, config) {
  const box = sandbox(config);
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  return box;
}

/** A machine whose /etc is a scratch folder outside the home. */
function withSystem(files, systemFiles, config) {
  const [box, system] = [layOut(files, config), sandbox()];
  box.context.systemRoot = system.userHome;
  for (const [path, content] of Object.entries(systemFiles)) system.write(path, content);
  return box;
}

function link(box, from, to) {
  mkdirSync(dirname(join(box.userHome, from)), { recursive: true });
  symlinkSync(join(box.userHome, to), join(box.userHome, from));
}

const git = (cwd, ...args) => execFileSync('git', args, { cwd, env: { PATH: process.env.PATH }, stdio: 'ignore' });
function track(folder, ...paths) {
  git(folder, 'init');
  git(folder, 'add', ...paths);
}

const leftAlone = (plan) => [...changesOf(plan), ...noticesOf(plan, 'skipped'), ...noticesOf(plan, 'refused')];

describe('an entry is left alone', () => {
  const byCommand = [{ serverCommand: ['node', 'a.js'] }];
  const copilot = { 'etc/github-copilot/managed-settings.json': { allowedMcpServers: byCommand } };
  const requirements = 'etc/codex/requirements.toml';
  const inCodex = { [CODEX]: '[mcp_servers.a]\ncommand = "node"\nargs = ["a.js"]' };
  test.each([
    [
      'by a drop-in policy',
      { [CLAUDE]: ONE },
      { 'etc/claude-code/managed-settings.d/1.json': { allowedMcpServers: byCommand } },
      /would block the relay.*1\.json/,
    ],
    [
      "by Codex's requirements",
      inCodex,
      { [requirements]: '[mcp_servers.a.identity]\ncommand = "node"' },
      /would block/,
    ],
    ['by a policy that does not parse', inCodex, { [requirements]: '[' }, /cannot be read and may block/],
    ["by Copilot's policy", { '.copilot/mcp-config.json': ONE }, copilot, /Copilot CLI would block/],
    [
      "by VS Code's policy",
      { [VSCODE]: { servers: { a: A } } },
      { 'etc/vscode/policy.json': { ChatAllowedMcpServers: JSON.stringify(byCommand) } },
      /VS Code would block/,
    ],
    ['under a debugger', { [VSCODE]: { servers: { a: { ...A, dev: { debug: { type: 'node' } } } } } }, {}, /debugger/],
    ['in a sandbox', { '.gemini/settings.json': { ...ONE, tools: { sandbox: 'docker' } } }, {}, /tools\.sandbox/],
    [
      "as a plugin's twin",
      {
        [CLAUDE]: ONE,
        '.claude/settings.json': { enabledPlugins: { 'p@s': true } },
        '.claude/plugins/cache/s/p/1/.mcp.json': { b: A },
      },
      {},
      /twin plugin:p:b/,
    ],
    [
      'where a project replaces its arguments',
      { ...inCodex, 'project/.codex/config.toml': '[mcp_servers.a]\nargs = []' },
      {},
      /start something else/,
    ],
  ])('%s', async (why, files, systemFiles, reason) => {
    const box = withSystem(files, systemFiles);
    const user = (plan) => leftAlone(plan).filter((line) => !/project's file|plugin file/.test(line));
    expect(user(await adopt(box.context, {}))).toEqual([expect.stringMatching(reason)]);
    await importServers(box.context, { names: ['a'], ...WRITE });
    const plan = await apply(box.context, {});
    expect(changesOf(plan)).toEqual([]);
    // An import does not take over a sandboxed entry in the first place.
    expect(user(plan)).toEqual(why === 'in a sandbox' ? [] : [expect.stringMatching(reason)]);
  });

  test('a relay that has since become the obstacle is a problem, which release removes', async () => {
    const box = layOut({ ...inCodex, [CLAUDE]: ONE, '.gemini/settings.json': ONE });
    await adopt(box.context, WRITE);
    box.write('.claude/settings.json', { allowedMcpServers: byCommand });
    box.write('project/.codex/config.toml', '[mcp_servers.a]\nargs = ["b.js"]');
    box.context.env = { ...box.env, GEMINI_SANDBOX: 'docker' };
    const causes = [/blocks its relay.*release a/, /replaces the relay's arguments/, /GEMINI_SANDBOX/];
    expect(readClients(box.context).problems).toMatchObject(
      causes.map((cause) => ({ message: expect.stringMatching(cause) })),
    );
    await release(box.context, WRITE);
    expect(readClients(box.context).problems).toEqual([]);
  });

  test('a relay does not hide a denied server from its rule', async () => {
    const policy = { 'etc/claude-code/managed-settings.json': { deniedMcpServers: byCommand } };
    const box = withSystem({ [CLAUDE]: ONE }, policy, { servers: { b: A, c: { command: 'c' } } });
    expect(leftAlone(await adopt(box.context, { names: ['a'] }))).toEqual([expect.stringContaining('would hide it')]);
    expect(leftAlone(await apply(box.context, {}))).toEqual([
      'add c claude-code',
      expect.stringContaining('would hide it'),
    ]);
  });

  test('a policy by name is no obstacle, and those that cannot be read are named', async () => {
    const policy = { 'etc/claude-code/managed-settings.json': { allowedMcpServers: [{ serverName: 'a' }] } };
    const plan = await adopt(withSystem({ [CLAUDE]: ONE }, policy).context, {});
    expect(leftAlone(plan)).toEqual(['adopt a claude-code']);
    expect(planText(plan, {})).toMatch(/cannot be read from here\. Claude Code: an organisation's online settings/);
  });

  test('neither apply nor undo removes an entry that a project only adjusts', async () => {
    const box = layOut({ [CODEX]: '' }, { servers: { a: { ...A, supervise: false } } });
    await apply(box.context, WRITE);
    box.write('project/.codex/config.toml', '[mcp_servers.a]\nenabled = false');
    box.configure({});
    for (const action of [apply, undo])
      expect(leftAlone(await action(box.context, WRITE))).toEqual([expect.stringContaining('not start at all')]);
  });
});

test('uninstall does not put a URL under the variables that a project adds to a relay', async () => {
  const box = layOut({ [CODEX]: '' }, { servers: { a: { url: 'https://a.test/mcp' } } });
  await apply(box.context, WRITE);
  box.write('project/.codex/config.toml', '[mcp_servers.a.env]\nA = "1"');
  expect(leftAlone(await uninstall(box.context, {}))).toEqual([expect.stringContaining('not start at all')]);
});

describe('a file that goes to other machines', () => {
  const WAYS = {
    'through a link into a repository'(box) {
      box.write('dotfiles/mcp.json', ONE);
      track(join(box.userHome, 'dotfiles'), 'mcp.json');
      link(box, CURSOR, 'dotfiles/mcp.json');
    },
    'in a bare repository of the home folder'(box) {
      box.write(CURSOR, ONE);
      git(box.userHome, 'init', '--bare', '.dotfiles');
      git(box.userHome, '--git-dir', '.dotfiles', '--work-tree', '.', 'add', CURSOR);
    },
    'by Settings Sync'(box) {
      box.write(VSCODE, { servers: { a: A } });
      box.write('.config/Code/User/sync/mcp/lastSyncmcp.json', {});
    },
  };
  test.each(Object.keys(WAYS))('%s gets no launcher unless asked', async (way) => {
    const box = layOut({}, { servers: { b: { command: 'b' }, native: { command: 'n', supervise: false } } });
    WAYS[way](box);
    const reason = expect.stringMatching(/(tracked by git|synced by VS Code).*--include-synced/);
    for (const action of [adopt, registerManager]) expect(leftAlone(await action(box.context, {}))).toEqual([reason]);
    expect(leftAlone(await apply(box.context, {}))).toEqual([expect.stringMatching(/^add native/), reason]);
    expect(leftAlone(await adopt(box.context, { synced: 'all' }))).toEqual([expect.stringMatching(/^adopt a/)]);
  });

  test("a project's tracked file needs more than the dashboard's button, and its untracked one does not", async () => {
    const box = layOut({ 'project/.mcp.json': ONE, 'project/.cursor/mcp.json': ONE });
    track(box.cwd, '.mcp.json');
    expect(changesOf(await adopt(box.context, { project: box.cwd }))).toEqual(['adopt a cursor']);
    expect(changesOf(await box.json(['adopt', '--project', '.']))).toEqual(['adopt a claude-code', 'adopt a cursor']);
  });
});

describe('entries from another machine', () => {
  const theirs = (...args) => ({ command: ELSEWHERE, args });
  const adopted = theirs('run', 'a', '--client', 'cursor', '--home', '/state', '--eager', '--', 'node', '--home', 'x');

  test("get this machine's launcher, and undo gives the old text back", async () => {
    const mcpServers = { a: adopted, b: theirs('run', 'b'), gone: theirs('run', 'gone'), manager: theirs('serve') };
    const box = layOut({ [CURSOR]: { mcpServers } }, { servers: { b: A } });
    const original = snapshot(box.userHome);
    expect(changesOf(await apply(box.context, {}))).toEqual(['update b cursor']);
    expect(noticesOf(await adopt(box.context, WRITE), 'refused')).toEqual([expect.stringContaining('has no "gone"')]);
    const ours = (...args) => ({ command: launcherOf(box), args });
    expect(dataOf(box, CURSOR).mcpServers).toEqual({
      a: ours('run', 'a', '--client', 'cursor', '--eager', '--', 'node', '--home', 'x'),
      b: ours('run', 'b', '--client', 'cursor'),
      gone: mcpServers.gone,
      manager: ours('serve', '--client', 'cursor'),
    });
    await undo(box.context, WRITE);
    expect(snapshot(box.userHome)).toEqual(original);
  });

  test('get their own command back where git tracks them', async () => {
    const box = layOut({ [CURSOR]: { mcpServers: { a: adopted } } });
    track(join(box.userHome, '.cursor'), 'mcp.json');
    await adopt(box.context, WRITE);
    expect(dataOf(box, CURSOR).mcpServers.a).toEqual({ command: 'node', args: ['--home', 'x'] });
  });

  test('make setup install a launcher that is missing at the same path', async () => {
    const box = sandbox();
    const ours = (...args) => ({ command: launcherOf(box), args });
    box.write(CURSOR, { mcpServers: { a: ours('run', 'a', '--', 'node'), 'mcp-manager': ours('serve') } });
    const { stdout } = await box.cli(['setup', '--yes']);
    expect(stdout).not.toContain('already supervised');
    expect(existsSync(launcherOf(box))).toBe(true);
  });
});

test('a copied entry gets its own name, unless it would lose a limit', async () => {
  const copy = (name) => ({ type: 'local', command: ['mcp-manager', 'run', name, '--', 'node', name] });
  const path = '.config/opencode/opencode.json';
  const box = layOut(
    { [path]: { mcp: { b: copy('a'), d: copy('c') } } },
    { servers: { c: { tools: { deny: ['x'] } } } },
  );
  expect(leftAlone(await adopt(box.context, WRITE))).toEqual(['update b opencode', expect.stringContaining('limits')]);
  expect(dataOf(box, path).mcp.b.command).toEqual(['mcp-manager', 'run', 'b', '--', 'node', 'a']);
});

test('two clients that share a file by a link are no conflict', async () => {
  const box = layOut({ [CURSOR]: ONE });
  link(box, DESKTOP, CURSOR);
  const original = snapshot(box.userHome);
  expect(changesOf(await adopt(box.context, {}))).toEqual(['adopt a claude-desktop']);
  await adopt(box.context, WRITE);
  expect(await release(box.context, {})).toMatchObject({ ok: true, files: [{}] });
  await release(box.context, WRITE);
  expect(snapshot(box.userHome)).toEqual(original);

  await importServers(box.context, WRITE);
  expect(await apply(box.context, WRITE)).toMatchObject({ files: [{}], notices: [] });
  expect(await apply(box.context, { clients: ['cursor'] })).toMatchObject({ files: [], notices: [] });
  box.configure({});
  expect(await apply(box.context, WRITE)).toMatchObject({ files: [{}], notices: [] });
  expect(dataOf(box, CURSOR).mcpServers ?? {}).toEqual({});
});

test('a hard-linked file is left alone, in the preview too', async () => {
  const box = layOut({ [CURSOR]: ONE });
  const other = join(box.userHome, 'copy.json');
  linkSync(join(box.userHome, CURSOR), other);
  for (const write of [false, true])
    expect(noticesOf(await adopt(box.context, { write }), 'failed')).toEqual([expect.stringContaining('hard links')]);
  expect(statSync(other).nlink).toBe(2);
});

test.runIf(process.geteuid?.() === 0)("nothing is written in another user's home", async () => {
  const box = layOut({ [CURSOR]: ONE });
  rmSync(box.stateDir, { recursive: true });
  chownSync(box.userHome, 1234, 1234);
  for (const args of [
    ['setup', '--yes'],
    ['add', 'b', '--', 'node'],
  ]) {
    const { exitCode, stderr } = await box.cli(args);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('belongs to another user')]);
  }
  expect([readdirSync(box.userHome).sort(), dataOf(box, CURSOR)]).toEqual([['.cursor', 'project'], ONE]);
});

test('on macOS, a server with a variable that the launcher would lose is not adopted', async () => {
  const box = layOut({
    [CURSOR]: { mcpServers: { a: A, oracle: { ...A, env: { DYLD_LIBRARY_PATH: '/opt/oracle' } } } },
  });
  expect(changesOf(await adopt(box.context, {}))).toEqual(['adopt a cursor', 'adopt oracle cursor']);
  const plan = await adopt({ ...box.context, platform: 'darwin' }, {});
  expect(changesOf(plan)).toEqual(['adopt a cursor']);
  expect(noticesOf(plan, 'skipped')).toEqual([expect.stringContaining('DYLD_LIBRARY_PATH')]);
});
