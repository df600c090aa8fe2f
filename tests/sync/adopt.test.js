// @module-tag linux
import { lstatSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { placeSamples, WAYS_OF_SAVING } from '../clients/samples.js';
import { sandbox } from '../support/sandbox.js';
import {
  CLAUDE,
  CODEX,
  CURSOR,
  changesOf,
  dataOf,
  edit,
  has,
  launcherOf,
  noticesOf,
  snapshot,
  textOf,
  WRITE,
} from './support.js';

function withSamples(resave) {
  const box = sandbox();
  const userHome = join(box.userHome, 'Zoë 山田');
  placeSamples(box, resave, userHome);
  const project = join(userHome, 'work/shop.example');
  return { context: { ...box.context, userHome, cwd: project }, project, userHome, original: snapshot(userHome) };
}

const loseLedger = ({ stateDir }) => rmSync(join(stateDir, 'backups'), { recursive: true });

const launches = async (context) =>
  readClients(context).servers.map(({ client, name, command, args, env, cwd, url, headers, transport, enabled }) => ({
    ...{ client, name, command, args, env, cwd, url, headers, transport, enabled },
  }));

describe.each(Object.entries(WAYS_OF_SAVING))('the samples, saved %s', (_way, resave) => {
  test.each([
    ['release', (context) => release(context, WRITE)],
    ['undo', (context) => undo(context, WRITE)],
    ['release with no ledger', (context) => release(loseLedger(context) ?? context, WRITE)],
  ])('have the same bytes after adopt and %s', async (_how, reverse) => {
    const { context, project, userHome, original } = withSamples(resave);
    const before = await launches(context);
    const plan = await adopt(context, { write: true, project });
    expect(plan.ok).toBe(true);
    const local = readClients(context).servers.filter(({ transport, enabled }) => transport === 'stdio' && enabled);
    expect(local.filter(({ supervised }) => !supervised).map(({ name }) => name)).toEqual(['com.example/build-tools']);
    expect(await launches(context)).toEqual(before);
    expect((await adopt(context, { write: true, project })).files).toEqual([]);

    expect((await reverse(context)).ok).toBe(true);
    expect(snapshot(userHome)).toEqual(original);
  });

  test('have the same bytes after every entry, remote and disabled too, is adopted by name and released', async () => {
    const { context, project, userHome, original } = withSamples(resave);
    const names = readClients(context).servers.map(({ name }) => name);
    const plan = await adopt(context, { write: true, project, names });
    expect(
      noticesOf(plan, 'refused')
        .map((text) => text.split(':')[0])
        .sort(),
    ).toEqual(['metrics claude-code', 'metrics cursor', 'teamtracker goose', 'tracker codex']);
    expect(JSON.stringify(plan)).not.toMatch(/FAKE/);
    expect((await release(context, WRITE)).ok).toBe(true);
    expect(snapshot(userHome)).toEqual(original);
  });
});

test('a preview shows the diff that is then written, and writes nothing', async () => {
  const box = sandbox();
  placeSamples(box);
  const before = [snapshot(box.userHome), snapshot(box.stateDir)];
  const preview = await box.json(['adopt']);
  expect([snapshot(box.userHome), snapshot(box.stateDir)]).toEqual(before);
  const written = await box.json(['adopt', '--write']);
  expect(written.files.map(({ diff }) => diff)).toEqual(preview.files.map(({ diff }) => diff));
  expect(preview.files.length).toBe(11);
  expect(JSON.stringify(written)).not.toMatch(/FAKE/);
});

test('an entry keeps its whole command, its variables and its own fields', async () => {
  const box = sandbox();
  const entry = { command: '${userHome}/x', args: ['--', '${env:A}'], env: { B: '${env:B}' }, mine: 1 };
  box.write(CURSOR, { mcpServers: { a: entry } });
  await adopt(box.context, WRITE);
  const args = ['run', 'a', '--client', 'cursor', '--', '${userHome}/x', '--', '${env:A}'];
  expect(dataOf(box, CURSOR).mcpServers.a).toEqual({ ...entry, command: launcherOf(box), args });
  expect(has(box, '.mcp-manager/bin/mcp-manager')).toBe(true);
});

test.each([
  ['an empty list', CURSOR, '{"mcpServers":{"a":{"command":"x","args":[ /* none */ ]}}}'],
  ['null', CURSOR, '{"mcpServers":{"a":{"args":null,"command":"x"}}}'],
  ['a name that objects have', CURSOR, '{"mcpServers":{"__proto__":{"command":"\\u0078"}}}'],
  [
    'a plain scalar that a list must quote',
    '.config/goose/config.yaml',
    'extensions:\n  a:\n    type: stdio\n    cmd: /a,b\n    args: [c]\n',
  ],
  [
    'a list of servers',
    '.continue/config.yaml',
    'mcpServers:\n  - name: a\n    command: x # why\n  - {name: b, command: y}\n',
  ],
  [
    'JavaScript',
    '.dsh/cordis.patch.yml',
    "- insert:\n    - id: a\n      name: '@deepseek-ai/dsh-mcp-client'\n      config:\n        serverName: a\n        transport: stdio\n        command: !!js process.env.BIN\n",
  ],
])('release restores an entry with %s', async (_what, path, text) => {
  const box = sandbox();
  box.write(path, text);
  expect((await adopt(box.context, WRITE)).files).toHaveLength(1);
  await release(box.context, WRITE);
  expect(textOf(box, path)).toBe(text);
});

test.each([release, undo])('edits made since adoption survive %o', async (reverse) => {
  const box = sandbox();
  const original = '{ "mcpServers": {\n  "a": { "command": "x", "args": ["one"] } // mine\n} }';
  box.write(CURSOR, original);
  await adopt(box.context, WRITE);
  const edits = [
    ['"one"', '"two", /* new */ "three"'],
    ['"x"', '"y"'],
    ['{ "mcp', '{ "theme": 1.0, "mcp'],
  ];
  for (const [from, to] of edits) edit(box, CURSOR, from, to);
  await reverse(box.context, WRITE);
  expect(textOf(box, CURSOR)).toBe(edits.reduce((text, [from, to]) => text.replace(from, to), original));
});

test('what must not be wrapped is left, with the reason', async () => {
  const box = sandbox({ servers: { direct: { supervise: false } } });
  const servers = {
    manager: { command: 'mcp-manager', args: ['serve'] },
    direct: { command: 'x' },
    line: { command: 'npx -y server' },
    remote: { url: 'https://a.test/mcp' },
    '-dash': { command: 'x' },
    '${env:X}': { command: 'x' },
  };
  box.write(CURSOR, { mcpServers: servers });
  box.write('project/.mcp.json', { mcpServers: { shared: { command: 'x' } } });
  const plan = await adopt(box.context, WRITE);
  expect(plan.files).toEqual([]);
  expect(plan.notices.map(({ name }) => name).sort()).toEqual([...Object.keys(servers), 'shared'].sort());
  expect(noticesOf(plan, 'skipped')).toContainEqual(expect.stringMatching(/^shared .*often committed.*--project/));
});

test('names and clients narrow it, and unknown ones are errors', async () => {
  const box = sandbox();
  for (const path of [CURSOR, CLAUDE])
    box.write(path, { mcpServers: { files: { command: 'x' }, git: { command: 'y' } } });
  expect(changesOf(await box.json(['adopt', 'git', '--client', 'cursor,codex']))).toEqual(['adopt git cursor']);
  expect((await box.cli(['adopt', 'filse'])).stderr).toContain('Did you mean "files"?');
  expect((await box.cli(['release', '--client', 'cursr'])).stderr).toContain('Did you mean "cursor"?');
});

test('a project that was adopted is released from any folder', async () => {
  const box = sandbox();
  box.write('elsewhere/.cursor/mcp.json', { mcpServers: { a: { command: 'x' } } });
  const original = snapshot(box.userHome);
  expect(changesOf(await box.json(['adopt', '--project', '../elsewhere', '--write']))).toEqual(['adopt a cursor']);
  await box.cli(['release', 'a', '--write']);
  expect(snapshot(box.userHome)).toEqual(original);
});

test('a broken file is named and left alone, and a link stays a link', async () => {
  const box = sandbox();
  box.write(CODEX, '[mcp_servers.a\n');
  const real = box.write('dotfiles/claude.json', { mcpServers: { a: { command: 'x' } } });
  symlinkSync(real, join(box.userHome, CLAUDE));
  const { exitCode, stdout } = await box.cli(['adopt', '--write']);
  expect([exitCode, textOf(box, CODEX)]).toEqual([1, '[mcp_servers.a\n']);
  expect(stdout).toMatch(/Failed: .*config\.toml.*line 1/);
  expect(stdout).toMatch(/Changed 1 file:\n.*\.claude\.json: adopt a/);
  expect(lstatSync(join(box.userHome, CLAUDE)).isSymbolicLink()).toBe(true);
});

test("a named remote entry's headers go in its environment, and come back even with no ledger", async () => {
  const box = sandbox();
  const entry = { type: 'sse', url: 'https://a.test/x', headers: { 'X-Key': 'Bearer ${KEY}' }, timeout: 5 };
  box.write(CLAUDE, { mcpServers: { a: entry } });
  box.write(CODEX, '[mcp_servers.a]\nurl = "https://a.test/x"\nenv_http_headers = { Trace = "TRACE" }\n');
  const codex = dataOf(box, CODEX);
  await adopt(box.context, { write: true, names: ['a'] });
  const flags = ['--url', entry.url, '--transport', 'sse', '--header-env', 'X-Key=MCP_HEADER_X_KEY'];
  expect(dataOf(box, CLAUDE).mcpServers.a).toEqual({
    type: 'stdio',
    command: launcherOf(box),
    args: ['run', 'a', '--client', 'claude-code', ...flags],
    env: { MCP_HEADER_X_KEY: 'Bearer ${KEY}' },
    timeout: 5,
  });
  expect(Object.keys(dataOf(box, CODEX).mcp_servers.a)).toEqual(['command', 'args', 'env_vars']);
  loseLedger(box);
  await release(box.context, WRITE);
  expect([dataOf(box, CLAUDE).mcpServers.a, dataOf(box, CODEX)]).toEqual([entry, codex]);
});
