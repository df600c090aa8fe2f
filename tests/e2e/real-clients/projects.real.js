// Sets by project and overrides, as real clients load them.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { world } from './inventory/world.js';
import { scriptedModel } from './model.js';
import { program } from './programs.js';

const [TEAM, CHOICES] = ['work/repo/.mcp.json', 'work/repo/.claude/settings.local.json'];
const git = (cwd, ...args) => execa('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.test', ...args], { cwd });

/** The first argument of each server that a command starts in a folder. */
async function started(box, cwd, name, args, env) {
  rmSync(join(box.stateDir, 'cache'), { recursive: true, force: true });
  const { starts } = await box.run(program(name), args, { cwd, env: { ...box.env, ...env } });
  return starts.map((start) => [start.args[0], start.env.X_MODE].filter(Boolean).join(' '));
}

async function teamWorld() {
  const box = await world('claude-code');
  const entry = (tag) => ({ ...box.entry(tag), env: { X_MODE: '${MODE:-plain}' } });
  box.write(TEAM, { mcpServers: { db: entry('db'), risky: entry('risky') } });
  await git(box.cwd, 'add', '-A');
  await git(box.cwd, 'commit', '-qm', 'Share servers');
  await git(box.cwd, 'worktree', 'add', '-q', '../linked');
  mkdirSync(join(box.cwd, 'src'));
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write(CHOICES, { enabledMcpjsonServers: ['db'] });
  return { ...box, teamEntry: entry };
}

test("behind an override, Claude Code runs just what it runs of a team's file without one", async () => {
  const [direct, ours] = [await teamWorld(), await teamWorld()];
  expect((await ours.ours('adopt', '--private', '--write')).files).toMatchObject([{ entries: [{ name: 'db' }] }]);
  expect((await git(ours.cwd, 'diff')).stdout).toBe('');
  async function expectBoth(change, expected, folder = '.') {
    const seen = [];
    for (const box of [direct, ours]) {
      await change(box);
      seen.push(await started(box, join(box.cwd, folder), 'claude', ['mcp', 'list'], { MODE: 'mine' }));
    }
    expect(seen).toEqual([expected, expected]);
  }
  const choose = (choices) => (box) => box.write(CHOICES, choices);
  const stay = () => {};
  await expectBoth(stay, ['db mine']);
  expect((await ours.ours('history', 'db')).events.length).toBeGreaterThan(0);
  await expectBoth(stay, ['db mine'], 'src');
  await expectBoth((box) => box.write(TEAM, { mcpServers: { db: box.teamEntry('edited') } }), ['edited mine']);
  await expectBoth(stay, ['db mine'], '../linked');
  await expectBoth(choose({ enabledMcpjsonServers: ['db'], disabledMcpjsonServers: ['db'] }), []);
  await expectBoth(stay, [], '../linked');
  await expectBoth(choose({}), []);
  await expectBoth(
    (box) => box.write('work/repo/.claude/settings.json', { enabledMcpjsonServers: ['db'] }),
    ['edited mine'],
  );
  await expectBoth(stay, [], 'src');
  await expectBoth((box) => box.write(TEAM, { mcpServers: {} }), []);
  await expectBoth((box) => box.write(TEAM, { mcpServers: { db: box.teamEntry('back') } }), ['back mine']);

  await ours.ours('release', '--write');
  expect(readFileSync(join(ours.userHome, '.claude.json'), 'utf8')).not.toContain('--from-project');
  await expectBoth(stay, ['back mine']);
});

test("the model's call reaches a team's server through its override, and not once the user rejects it", async () => {
  const box = await teamWorld();
  await box.ours('adopt', 'db', '--write');
  const model = await scriptedModel(async (call) => {
    const first = await call('mcp__db__idle_one');
    box.write(CHOICES, { disabledMcpjsonServers: ['db'] });
    return [first, await call('mcp__db__idle_one')];
  });
  await started(box, box.cwd, 'claude', ['-p', 'Go.', '--allowedTools', 'mcp__db'], {
    ...model.env,
    ENABLE_TOOL_SEARCH: 'false',
  });
  model.close();
  const [first, second] = await model.done;
  expect(first).not.toMatch(/does not run|No such tool/);
  expect(second).toMatch(/switched off by disabledMcpjsonServers|No such tool/);
});

const CLIENTS = {
  'claude-code': {
    command: ['claude', 'mcp', 'list'],
    write: (box, mcpServers, folders) =>
      box.write('.claude.json', {
        mcpServers,
        projects: Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
      }),
  },
  gemini: {
    command: ['gemini', 'mcp', 'list'],
    write(box, { db, chat }, folders) {
      box.write('.gemini/trustedFolders.json', Object.fromEntries(folders.map((folder) => [folder, 'TRUST_FOLDER'])));
      box.write('.gemini/settings.json', { mcpServers: { db, chat: { ...chat, cwd: box.userHome } } });
    },
  },
  opencode: {
    command: ['opencode', 'mcp', 'list'],
    write(box, servers) {
      const local = ([name, { command, args }]) => [name, { type: 'local', command: [command, ...args] }];
      box.write('.config/opencode/opencode.json', { mcp: Object.fromEntries(Object.entries(servers).map(local)) });
    },
  },
  codex: {
    command: ['codex', 'exec', '--skip-git-repo-check', 'Go.'],
    write: (box, { db, chat }) =>
      box.write(
        '.codex/config.toml',
        stringify({
          model: 'none',
          model_provider: 'none',
          // The turn fails at once, for want of a key, but only after the servers have started.
          model_providers: {
            none: { name: 'none', base_url: 'http://127.0.0.1:1', wire_api: 'responses', env_key: 'NO_KEY' },
          },
          mcp_servers: { db: { ...db, required: true }, chat: { ...chat, cwd: box.userHome, required: true } },
        }),
      ),
  },
};

test.each(Object.entries(CLIENTS))("%s gets a folder's set there, and every server elsewhere", async (id, client) => {
  const box = await world(id);
  const other = join(box.userHome, 'work/other');
  mkdirSync(other);
  client.write(box, { db: box.entry('db'), chat: box.entry('chat') }, [box.cwd, other]);
  const [name, ...args] = client.command;
  const seen = (cwd) => started(box, cwd, name, args);
  expect(await seen(box.cwd)).toEqual(['chat', 'db']);
  expect(await box.ours('projects', '--only', 'db', '--yes')).toMatchObject({ ok: true, outcome: 'updated' });
  expect([await seen(box.cwd), await seen(other)]).toEqual([['db'], ['chat', 'db']]);
  await box.ours('undo', '--write');
  expect(await seen(box.cwd)).toEqual(['chat', 'db']);
});
