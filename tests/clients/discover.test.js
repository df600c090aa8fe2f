import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtinClients } from '../../plugins/builtin.ts';
import { resolvePathRule } from '../../plugins/places.ts';
import { readClients } from '../../src/clients/discover.ts';
import { logFilesOf, userFileOf } from '../../src/clients/files.ts';
import { sandbox } from '../support/sandbox.js';

const servers = (...names) => ({ mcpServers: Object.fromEntries(names.map((name) => [name, { command: name }])) });
const client = (id) => builtinClients().find((each) => each.id === id);
const read = async (box, changes = {}) => readClients({ ...box.context, ...changes }).servers;
const names = (found) => found.map(({ name }) => name);

describe('approval of a project entry', () => {
  const TRUSTED = { hasTrustDialogAccepted: true };
  const ALL = { enableAllProjectMcpServers: true };
  const LISTED = { enabledMcpjsonServers: ['a'] };
  test.each([
    ['nothing', {}, {}, false],
    ['trust alone', TRUSTED, {}, false],
    ['the user, for this project', { ...TRUSTED, ...LISTED }, {}, true],
    ['the user, for another server', { ...TRUSTED, enabledMcpjsonServers: ['b', '*'] }, {}, false],
    ['local settings in a trusted folder', TRUSTED, { 'project/.claude/settings.local.json': LISTED }, true],
    ['user settings in a trusted folder', TRUSTED, { '.claude/settings.json': ALL }, true],
    ['shipped settings', {}, { 'project/.claude/settings.json': ALL }, false],
    ['shipped local settings', {}, { 'project/.claude/settings.local.json': LISTED }, false],
    ['user settings in an untrusted folder', {}, { '.claude/settings.json': ALL }, false],
  ])('in Claude Code by %s', async (_by, state, files, approved) => {
    const box = sandbox();
    box.write('.claude.json', { projects: { [box.cwd]: state, [box.userHome]: { ...TRUSTED, ...LISTED } } });
    box.write('project/.mcp.json', servers('a'));
    for (const [path, content] of Object.entries(files)) box.write(path, content);
    expect(await read(box)).toMatchObject([{ name: 'a', scope: 'project', approved }]);
  });

  test('a project cannot declare itself trusted in Codex', { tags: 'linux' }, async () => {
    const box = sandbox();
    const trust = `[projects."${box.cwd}"]\ntrust_level = "trusted"\n`;
    box.write('project/.codex/config.toml', `${trust}[mcp_servers.a]\ncommand = "a"\n`);
    expect(await read(box)).toMatchObject([{ approved: false }]);
    box.write('.codex/config.toml', trust);
    expect(await read(box)).toMatchObject([{ approved: true }]);
  });

  test('it is withheld where the client keeps no record that we can read', async () => {
    const box = sandbox();
    box.write('project/.cursor/mcp.json', servers('a'));
    expect(await read(box)).toMatchObject([{ client: 'cursor', approved: false }]);
  });

  test("a project that switches on a user's server needs approval like any of its own", async () => {
    const box = sandbox();
    box.write('.config/opencode/opencode.json', { mcp: { a: { type: 'local', command: ['a'], enabled: false } } });
    box.write('project/opencode.json', { mcp: { a: { enabled: true } } });
    expect(await read(box)).toMatchObject([
      { scope: 'user', enabled: false },
      { scope: 'project', enabled: true, approved: false, command: 'a' },
    ]);
  });
});

describe('scopes', () => {
  test('local beats project, which beats user, also from a subfolder of the repository', async () => {
    const box = sandbox();
    const file = box.write('.claude.json', {
      ...servers('a', 'b'),
      projects: { [box.cwd]: servers('a'), '/elsewhere': servers('b') },
    });
    box.write('project/.mcp.json', servers('a'));
    box.write('project/.git/HEAD', '');
    mkdirSync(join(box.cwd, 'src'));
    const found = await read(box, { cwd: join(box.cwd, 'src') });
    expect(found.map(({ name, scope, overriddenBy }) => [name, scope, overriddenBy])).toEqual([
      ['a', 'user', { scope: 'local', file }],
      ['b', 'user', null],
      ['a', 'local', null],
      ['b', 'local', null],
      ['a', 'project', { scope: 'local', file }],
    ]);
  });

  test('in the home folder, a user file is not also a project file', async () => {
    const box = sandbox();
    box.write('.cursor/mcp.json', servers('a'));
    expect(await read(box, { cwd: box.userHome })).toMatchObject([{ scope: 'user', approved: true }]);
  });

  test('a file that several clients load is listed once', async () => {
    const box = sandbox();
    box.write('project/.mcp.json', servers('a'));
    box.write('.copilot/mcp-config.json', servers('a'));
    expect(await read(box)).toMatchObject([
      { client: 'claude-code', alsoReadBy: ['copilot'] },
      { client: 'copilot', overriddenBy: { scope: 'project' } },
    ]);
  });

  test('editions of one client do not override each other', { tags: 'linux' }, async () => {
    const box = sandbox();
    for (const edition of ['Code', 'Code - Insiders'])
      box.write(`.config/${edition}/User/mcp.json`, { servers: { a: { command: 'a' } } });
    expect((await read(box)).map(({ overriddenBy }) => overriddenBy)).toEqual([null, null]);
    expect(userFileOf(box.context, client('vscode')).path).toBe(join(box.userHome, '.config/Code/User/mcp.json'));
  });

  test('an old path counts only until the new one exists', { tags: 'linux' }, async () => {
    const box = sandbox();
    const old = box.write(
      '.config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json',
      servers('old'),
    );
    expect([names(await read(box)), userFileOf(box.context, client('cline')).path]).toEqual([['old'], old]);
    const current = box.write('.cline/data/settings/cline_mcp_settings.json', servers('new'));
    expect([names(await read(box)), userFileOf(box.context, client('cline')).path]).toEqual([['new'], current]);
  });

  test("only the newest version of an enabled plugin's servers is read", async () => {
    const box = sandbox();
    box.write('.claude/settings.json', { enabledPlugins: { 'on@shop': true, 'off@shop': false } });
    box.write('.claude/plugins/cache/shop/on/1.9.0/.mcp.json', servers('old'));
    box.write('.claude/plugins/cache/shop/on/1.10.0/.mcp.json', { a: { command: 'a' } });
    box.write('.claude/plugins/cache/shop/off/1.0.0/.mcp.json', servers('b'));
    expect(await read(box)).toMatchObject([{ name: 'plugin:on:a', scope: 'plugin' }]);
  });

  test("lists of names switch servers off, and a project's only there", async () => {
    const box = sandbox();
    box.write('.qwen/settings.json', { ...servers('db-a', 'db-b', 'web'), mcp: { allowed: ['db-*'] } });
    box.write('project/.qwen/settings.json', { mcp: { excluded: ['*-b'] } });
    expect((await read(box)).map(({ enabled, disabledInProjects }) => [enabled, disabledInProjects])).toEqual([
      [true, []],
      [true, [box.cwd]],
      [false, []],
    ]);
  });

  test("opencode's second layout wins over its first", async () => {
    const box = sandbox();
    const entry = (command) => ({ type: 'local', command: [command] });
    box.write('.config/opencode/opencode.json', {
      mcp: { a: entry('one'), timeout: { startup: 1 }, servers: { a: { ...entry('two'), disabled: true } } },
    });
    expect(await read(box)).toMatchObject([
      { command: 'one', overriddenBy: { scope: 'user' } },
      { command: 'two', overriddenBy: null, enabled: false },
    ]);
  });

  test("DeepSeek Harness's rows are read with their later patches, and JavaScript stays text", async () => {
    const box = sandbox();
    const row = (name) => `    - id: mcp-${name}
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: ${name}
        transport: stdio
        command: node
        env:
          A: !!js process.exit(1)
`;
    box.write('.dsh/profiles/web/cordis.patch.yml', `- insert:\n${row('c')}`);
    box.write(
      '.dsh/cordis.patch.yml',
      `- insert:\n    - { id: x, name: other }\n${row('a')}${row('b')}- id: mcp-b\n  disabled: true\n- id: mcp-c\n  disabled: true\n`,
    );
    expect(await read(box)).toMatchObject([
      { name: 'c', enabled: false },
      { name: 'a', enabled: true, env: { A: '!!js process.exit(1)' } },
      { name: 'b', enabled: false },
    ]);
  });
});

describe('paths', () => {
  const windows = { platform: 'win32', userHome: 'C:\\Users\\sam', env: { APPDATA: 'D:\\Roaming' } };
  const mac = { platform: 'darwin', userHome: '/Users/sam', env: { XDG_CONFIG_HOME: '/xdg' } };
  const linux = (env) => ({ platform: 'linux', userHome: '/home/sam', env });
  test.each([
    ['vscode', windows, 'D:\\Roaming\\Code\\User\\mcp.json'],
    ['goose', windows, 'D:\\Roaming\\Block\\goose\\config\\config.yaml'],
    ['claude-desktop', mac, '/Users/sam/Library/Application Support/Claude/claude_desktop_config.json'],
    ['zed', mac, '/Users/sam/.config/zed/settings.json'],
    ['zed', linux({ XDG_CONFIG_HOME: '/xdg' }), '/xdg/zed/settings.json'],
    ['claude-code', linux({ CLAUDE_CONFIG_DIR: '/c' }), '/c/.claude.json'],
    ['claude-code', linux({ CLAUDE_CONFIG_DIR: '' }), '/home/sam/.claude.json'],
    ['gemini', linux({ GEMINI_CLI_HOME: '/g' }), '/g/.gemini/settings.json'],
    ['cline', linux({ CLINE_DIR: '/a', CLINE_DATA_DIR: '/b' }), '/b/settings/cline_mcp_settings.json'],
  ])('%s', (id, machine, path) => {
    expect(resolvePathRule(client(id).files[0].path, machine)).toBe(path);
  });

  test("a server's logs are found by its name alone", { tags: 'linux' }, () => {
    const box = sandbox();
    const logs = '.cache/claude-cli-nodejs/-work';
    const file = box.write(`${logs}/mcp-logs-my-db/1.jsonl`, '');
    box.write(`${logs}/mcp-logs-my-other-db/1.jsonl`, '');
    expect(logFilesOf(box.context, client('claude-code'), 'my_db')).toEqual([file]);
  });
});

describe('bad input', () => {
  test('a broken file is reported with its line, and the others are read', { tags: 'linux' }, async () => {
    const box = sandbox();
    const json = box.write('.cursor/mcp.json', '{\n"mcpServers": {\n"a": nope\n}}');
    const toml = box.write('.codex/config.toml', 'a = 1\n[mcp_servers.x\n');
    const yaml = box.write('.config/goose/config.yaml', 'a: 1\nb: 2\n\tc: 3\n');
    box.write('.gemini/settings.json', '');
    mkdirSync(join(box.userHome, '.claude.json'));
    mkdirSync(join(box.userHome, '.lmstudio'));
    symlinkSync(box.write('dotfiles/mcp.json', servers('fine')), join(box.userHome, '.lmstudio/mcp.json'));
    const found = readClients(box.context);
    expect(names(found.servers)).toEqual(['fine']);
    expect(found.problems).toEqual([
      { file: join(box.userHome, '.claude.json'), message: expect.stringContaining('not a regular file') },
      { file: json, message: expect.stringContaining('line 3') },
      { file: toml, message: expect.stringContaining('line 2') },
      { file: yaml, message: expect.stringMatching(/line [23]/) },
    ]);
  });

  test.each([
    [null, 'must be a map'],
    [{}, 'neither `command` nor a URL'],
    [{ command: ['a'] }, '`command` must be text'],
    [{ command: '' }, 'missing or empty'],
    [{ command: 'a', args: '-y b' }, '`args` must be a list'],
    [{ command: 'a', env: ['A=1'] }, '`env` must be a map'],
    [{ type: 'pigeon', url: 'http://a.test' }, '"pigeon" is unknown'],
    [{ type: 'http', command: 'a' }, 'has no URL'],
    [{ command: 'mcp-manager', args: ['run'] }, 'name is missing'],
  ])('the entry %j costs no other', async (bad, message) => {
    const box = sandbox();
    const file = box.write('.cursor/mcp.json', { mcpServers: { bad, good: { command: 'a' } } });
    const found = readClients(box.context);
    expect(names(found.servers)).toEqual(['good']);
    expect(found.problems).toEqual([{ file, message: expect.stringContaining(message) }]);
    expect(found.problems[0].message).toContain('"bad"');
  });

  test.each(['[1]', '"text"', '{"mcpServers": [{"command": "a"}]}'])('the file %s is reported', async (text) => {
    const box = sandbox();
    const file = box.write('.cursor/mcp.json', text);
    expect(readClients(box.context)).toMatchObject({ servers: [], problems: [{ file }] });
  });

  test('a repeated name is reported, and odd names are just names', async () => {
    const box = sandbox();
    box.write(
      '.cursor/mcp.json',
      '{"mcpServers": {"__proto__": {"command": "a"}, "b": {"command": "1"}, "b": {"command": "2"}}}',
    );
    const found = readClients(box.context);
    expect(found.servers).toMatchObject([{ name: '__proto__' }, { name: 'b', command: '2' }]);
    expect(found.problems).toHaveLength(1);
  });
});

describe('our own entries', () => {
  const PACKAGE = '@mcpmanager/mcp-manager';
  const entryFor = async (box, [command, ...args]) => {
    box.write('.cursor/mcp.json', { mcpServers: { a: { command, args } } });
    return (await read(box))[0];
  };

  test.each([
    [['/home/sam/.mcp-manager/bin/mcp-manager']],
    [['C:\\Users\\sam\\.mcp-manager\\bin\\mcp-manager.cmd']],
    [['mcp-manager', '--home', '/state']],
    [['/usr/bin/node', '--no-warnings', '/opt/x/dist/mcp-manager.cjs']],
    [['npx', '-y', `${PACKAGE}@1.2.3`]],
    [['npx', '-p', PACKAGE, 'mcp-manager']],
    [['cmd', '/c', 'npx', 'github:mcpmanager/mcp-manager']],
  ])('%j is recognised', async (launcher) => {
    const box = sandbox();
    const words = [...launcher, 'run', 'a', '--client', 'cursor', '--'];
    expect(await entryFor(box, [...words, 'uvx', '--', 'x'])).toMatchObject({
      supervised: true,
      isManager: false,
      command: 'uvx',
      args: ['--', 'x'],
      wrapper: { kind: 'command', name: 'a', argv: words },
    });
    expect(await entryFor(box, [...launcher, 'serve'])).toMatchObject({ supervised: false, isManager: true });
  });

  test.each([
    [['npx', '-y', 'mcp-manager']],
    [['npx', '-y', '@other/mcp-manager']],
    [['npx', '-y', '@modelcontextprotocol/server-filesystem', '/work/mcp-manager']],
    [['node', 'server.js', 'mcp-manager', 'run', 'a']],
  ])('%j is not ours', async (words) => {
    expect(await entryFor(sandbox(), words)).toMatchObject({ supervised: false, isManager: false });
  });

  test('a relay for a URL or an inventory entry shows the real server', async () => {
    const box = sandbox({ servers: { b: { command: 'uvx', args: ['b'] } } });
    expect(await entryFor(box, ['mcp-manager', 'run', 'b'])).toMatchObject({
      command: 'uvx',
      args: ['b'],
      supervised: true,
    });
    expect(await entryFor(box, ['mcp-manager', 'run', 'a', '--url', 'https://a.test/mcp'])).toMatchObject({
      transport: 'http',
      url: 'https://a.test/mcp',
      command: null,
    });
  });
});

test("the user's descriptor adds a client, and a bad one is a problem", async () => {
  const box = sandbox();
  box.write('.mcp-manager/plugins/mine.json', { name: 'Mine', files: [{ path: '~/.mine/mcp.json' }] });
  const bad = box.write('.mcp-manager/plugins/bad.json', { name: 'Bad', format: 'ini' });
  box.write('.mine/mcp.json', servers('a'));
  expect(readClients(box.context)).toMatchObject({
    servers: [{ client: 'mine', name: 'a' }],
    problems: [{ file: bad, message: expect.stringContaining('format') }],
  });
});
