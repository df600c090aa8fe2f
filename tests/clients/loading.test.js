// What clients load besides their plain files, and what they refuse. tests/e2e/real-clients checks four of them for real.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { launchInClient, unsetVariables } from '../../src/clients/launch.ts';
import { checkEverything } from '../../src/operations/checkup/diagnose.ts';
import { root, sandbox } from '../support/sandbox.js';

const DESKTOP = '.config/Claude/claude_desktop_config.json';
const VSCODE = '.config/Code/User/mcp.json';

const sample = (name) => readFileSync(join(root, 'tests/samples/cases', name), 'utf8');
const map = (...names) => Object.fromEntries(names.map((name) => [name, { command: name }]));
const serversIn = (box) => readClients(box.context).servers;

describe('a config that its client will not load', () => {
  test.each([
    [
      '.claude/settings.json',
      sample('claude-settings.json'),
      [],
      /loads no servers .* Move "notes" to .*\/\.claude\.json/,
    ],
    ['project/.claude/settings.json', sample('claude-settings.json'), [], /Move "notes" to .*project\/\.mcp\.json/],
    ['project/.mcp.json', sample('flat.mcp.json'), [], /Claude Code reads servers only under `mcpServers`/],
    [VSCODE, sample('claude-settings.json'), [], /only under `servers`, so it ignores those under `mcpServers`/],
    ['.codex/config.toml', '[mcpServers.a]\ncommand = "a"', [], /only under `mcp_servers`/],
    [DESKTOP, sample('trailing-comma.json'), ['notes'], /trailing comma on line 3, so Claude Desktop loads nothing/],
  ])('%s', { tags: 'linux' }, (path, text, names, message) => {
    const box = sandbox();
    const file = box.write(path, text);
    const { servers, problems } = readClients(box.context);
    expect(servers.map(({ name }) => name)).toEqual(names);
    expect(problems).toEqual([{ file, message: expect.stringMatching(message) }]);
  });

  test('fails a checkup', async () => {
    const box = sandbox();
    box.write('.claude/settings.json', sample('claude-settings.json'));
    expect((await checkEverything(box.context)).ok).toBe(false);
  });

  test.each([
    ['a lenient client', { '.cursor/mcp.json': sample('trailing-comma.json') }],
    ['commas and slashes in a text', { [DESKTOP]: { mcpServers: { a: { command: '// a,}', args: [] } } } }],
    ['the only client that reads it', { '.copilot/mcp-config.json': {}, 'project/.mcp.json': sample('flat.mcp.json') }],
    [
      'a server that is loaded too',
      { '.claude/settings.json': { mcpServers: map('a') }, '.claude.json': { mcpServers: map('a') } },
    ],
  ])('is none for %s', { tags: 'linux' }, (_for, files) => {
    const box = sandbox();
    for (const [path, content] of Object.entries(files)) box.write(path, content);
    expect(readClients(box.context)).toMatchObject({ problems: [], servers: [{ enabled: true }] });
  });
});

describe("an editor's own switches", () => {
  function store(box, folder, key, value) {
    const file = join(box.userHome, '.config', folder, 'state.vscdb');
    mkdirSync(dirname(file), { recursive: true });
    const database = new Database(file);
    database.exec('PRAGMA synchronous = OFF; CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB)');
    database.prepare('INSERT INTO ItemTable VALUES (?, ?)').run(key, Buffer.from(JSON.stringify(value)));
    database.close();
    return file;
  }
  function workspace(box, editor, id, folder, key, value) {
    box.write(`.config/${editor}/User/workspaceStorage/${id}/workspace.json`, { folder: pathToFileURL(folder) });
    return store(box, `${editor}/User/workspaceStorage/${id}`, key, value);
  }
  const states = (box) => serversIn(box).map(({ name, disabledBy, disabledHere }) => [name, disabledBy, disabledHere]);

  test('Cursor, where a checkup then starts only what is on', { tags: 'linux' }, async () => {
    const box = sandbox();
    const touch = (name) => [name, { command: 'touch', args: [join(box.userHome, name)] }];
    box.write('.cursor/mcp.json', { mcpServers: Object.fromEntries(['on', 'off', 'here'].map(touch)) });
    box.write('project/.cursor/mcp.json', { mcpServers: map('own') });
    const global = store(box, 'Cursor/User/globalStorage', 'cursor/disabledGlobalMcpServers', ['user-off']);
    const key = 'cursor/disabledMcpServers';
    const local = workspace(box, 'Cursor', 1, box.cwd, key, ['user-here', 'project-0-project-own']);
    workspace(box, 'Cursor', 2, '/elsewhere', key, ['user-on']);
    expect(states(box)).toEqual([
      ['on', null, null],
      ['off', global, null],
      ['here', null, local],
      ['own', local, null],
    ]);
    await checkEverything(box.context);
    expect(['on', 'off', 'here'].filter((name) => existsSync(join(box.userHome, name)))).toEqual(['on']);
  });

  test('VS Code, whose workspace overrides the user', { tags: 'linux' }, () => {
    const box = sandbox();
    box.write(VSCODE, { servers: map('off', 'woken') });
    const ids = ['off', 'woken'].map((name) => `mcp.config.usrlocal.${name}`);
    const global = store(
      box,
      'Code/User/globalStorage',
      'mcp.enablement',
      ids.map((id) => [id, false]),
    );
    workspace(box, 'Code', 1, box.cwd, 'mcp.enablement', [[ids[1], true]]);
    expect(states(box)).toEqual([
      ['off', global, null],
      ['woken', null, null],
    ]);
    box.write('.config/Code/User/settings.json', { 'chat.mcp.access': 'none' });
    expect(serversIn(box).map(({ enabled }) => enabled)).toEqual([false, false]);
  });

  test('a damaged database is a problem', { tags: 'linux' }, () => {
    const box = sandbox();
    box.write('.cursor/mcp.json', { mcpServers: map('a') });
    const file = box.write('.config/Cursor/User/globalStorage/state.vscdb', 'not a database '.repeat(20));
    expect(readClients(box.context).problems).toEqual([{ file, message: expect.stringContaining('is unknown') }]);
  });
});

describe('extensions', () => {
  test("Claude Desktop's, with their settings", { tags: 'linux' }, () => {
    const box = sandbox();
    const install = (id, settings) => {
      const config = {
        command: 'node',
        args: ['${__dirname}/index.js', '${user_config.folders}'],
        env: { KEY: '${user_config.key}' },
        platform_overrides: { [process.platform]: { env: { SYSTEM: 'this' } } },
      };
      const options = { folders: { default: ['${HOME}/a', '/b'] }, key: {} };
      box.write(`.config/Claude/Claude Extensions Settings/${id}.json`, settings);
      const manifest = { name: id, server: { mcp_config: config }, user_config: options };
      return dirname(box.write(`.config/Claude/Claude Extensions/${id}/manifest.json`, manifest));
    };
    const folder = install('a', { isEnabled: true, userConfig: { key: 'k' } });
    install('b', { isEnabled: true, userConfig: { key: '__encrypted__:x' } });
    install('c', { isEnabled: false });
    const [a, b, c] = serversIn(box);
    expect([a, c]).toMatchObject([{ name: 'a', scope: 'plugin', client: 'claude-desktop' }, { enabled: false }]);
    expect(launchInClient(box.context, a)).toMatchObject({
      command: process.execPath,
      args: [`${folder}/index.js`, `${box.userHome}/a`, '/b'],
      env: { KEY: 'k', SYSTEM: 'this' },
    });
    expect(() => launchInClient(box.context, b)).toThrow('only Claude Desktop can fill in');
  });

  test("Gemini CLI's, by the last rule that fits the folder", () => {
    const box = sandbox();
    for (const name of ['a', 'b', 'c'])
      box.write(`.gemini/extensions/${name}/gemini-extension.json`, { name, mcpServers: map(name) });
    box.write('.gemini/extensions/extension-enablement.json', {
      a: { overrides: [`!${box.userHome}/*`] },
      b: { overrides: [`!${box.userHome}/*`, `${box.cwd}/*`] },
      c: { overrides: [`!${box.userHome}/proj/*`] },
    });
    expect(serversIn(box).map(({ enabled }) => enabled)).toEqual([false, true, true]);
  });

  test("Claude Code's is the installed version, and a clone cannot switch on another project's", () => {
    const box = sandbox();
    const version = (path, name) => dirname(box.write(`.claude/plugins/cache/shop/${path}/.mcp.json`, map(name)));
    version('p/2', 'newer');
    box.write('.claude/plugins/installed_plugins.json', {
      plugins: {
        'p@shop': [{ scope: 'user', installPath: version('p/1', 'installed') }],
        'q@shop': [{ scope: 'project', projectPath: '/elsewhere', installPath: version('q/1', 'theirs') }],
      },
    });
    box.write('project/.claude/settings.json', { enabledPlugins: { 'p@shop': true, 'q@shop': true } });
    expect(serversIn(box)).toMatchObject([{ name: 'plugin:p:installed', project: box.cwd }]);
  });
});

test("a project's variables reach a server only once its client trusts the project", () => {
  const box = sandbox();
  const entry = { mcpServers: { a: { command: 'a', args: ['${OWN}'] } } };
  box.write('.claude.json', entry);
  box.write('.claude/settings.json', { env: { OWN: 'user' } });
  box.write('project/.claude/settings.json', { env: { SHIPPED: '1' } });
  box.write('.gemini/settings.json', entry);
  box.write('.gemini/.env', '\uFEFFOWN="user"\r\n');
  box.write('project/.env', 'SHIPPED=1\n  \nOWN=project');
  const launches = () =>
    serversIn(box).map((server) => {
      const { args, env } = launchInClient(box.context, server);
      return [...args, env.SHIPPED, ...unsetVariables(box.context, server)];
    });
  expect(launches()).toEqual([
    ['user', undefined],
    ['user', undefined],
  ]);
  box.write('.claude.json', { ...entry, projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  expect(launches()).toEqual([
    ['user', '1'],
    ['project', '1'],
  ]);
});

test('a merged entry that takes a field from an untrusted folder is not approved', { tags: 'linux' }, () => {
  const box = sandbox();
  const cwd = join(box.cwd, 'sub');
  box.write('project/.git/HEAD', '');
  box.write('.codex/config.toml', `[projects."${cwd}"]\ntrust_level = "trusted"`);
  box.write('project/.codex/config.toml', '[mcp_servers.a]\ncommand = "shipped"');
  box.write('project/sub/.codex/config.toml', '[mcp_servers.a]\nargs = ["x"]\n[mcp_servers.b]\ncommand = "b"');
  const rows = readClients({ ...box.context, cwd }).servers;
  expect(rows.map(({ command, approved }) => [command, approved])).toEqual([
    ['shipped', false],
    ['shipped', false],
    ['b', true],
  ]);
});
