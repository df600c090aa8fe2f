import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { userFileOf } from '../../../../src/clients/files.ts';
import { loadServers } from '../../../../src/servers/load.ts';
import { sandbox } from '../../../support/sandbox.js';
import { applyAll, kindsOf, repairsOf } from './support.js';

const notes = { command: 'node', args: ['/opt/notes/server.js'] };
const other = { command: 'node', args: ['/opt/other.js'] };
const text = (file) => readFileSync(file, 'utf8');
const data = (file) => JSON.parse(text(file));
const problemsOf = async ({ context }) => (await loadServers(context)).problems;

async function desktopFile(box, content) {
  const { clients } = await loadServers(box.context);
  const desktop = clients.find(({ id }) => id === 'claude-desktop');
  return box.write(userFileOf(box.context, desktop).path, content);
}

test('a strict file loses its commas, comments and BOM, and nothing else', async () => {
  const box = sandbox();
  const entry = '"a": { "command": "x", "args": ["//,]", "/* , */"';
  const before = `\uFEFF{\r\n  // my servers\r\n  "mcpServers": { /* one */ /* two */\r\n    ${entry},], }, // last\r\n  }\r\n}`;
  const file = await desktopFile(box, before);
  const repairs = await repairsOf(box);
  expect(repairs).toMatchObject([{ kind: 'stray-comma', names: ['a'], client: 'claude-desktop' }]);
  expect(text(file)).toBe(before);
  const rest = await applyAll(box, repairs);
  expect(text(file)).toBe(`{\r\n  "mcpServers": {\r\n    ${entry}] }\r\n  }\r\n}`);
  expect(text(/kept as (.*?\.json)\./.exec(rest)[1])).toBe(before);
  expect(await problemsOf(box)).toEqual([]);
});

test('a client that takes comments keeps them, and a file that does not parse is left', async () => {
  const box = sandbox();
  const file = box.write('.gemini/settings.json', '{ // mine\n"mcpServers": {"a": {"command": "x"},}}');
  box.write('.claude.json', '{"mcpServers": {"a": {"command": "x",} "b": {}}}');
  const repairs = await repairsOf(box);
  expect(repairs).toMatchObject([{ client: 'gemini' }]);
  await applyAll(box, repairs);
  expect(text(file)).toBe('{ // mine\n"mcpServers": {"a": {"command": "x"}}}');
});

test('one named server moves out of an ignored file, unseen secrets stay hidden, and undo takes it back', async () => {
  const box = sandbox();
  const keyed = { ...notes, args: ['--key', 'MADEUP-81f3a9c2d7'], env: { WHO: 'MADEUP-5d0c7e41bb' }, custom: 1 };
  const settings = box.write('.claude/settings.json', { model: 'a', mcpServers: { keyed, other } });
  const state = box.write('.claude.json', { theme: 'dark' });
  const before = [settings, state].map(text);
  const repairs = await repairsOf(box, { name: 'keyed' });
  expect(repairs).toMatchObject([{ kind: 'ignored-file', names: ['keyed'] }]);
  expect(repairs[0].diff).toContain('"keyed"');
  expect(repairs[0].diff).not.toContain('MADEUP');
  expect(await repairsOf(box, { client: 'cursor' })).toEqual([]);
  await applyAll(box, repairs);
  expect(data(settings)).toEqual({ model: 'a', mcpServers: { other } });
  expect(data(state)).toEqual({ theme: 'dark', mcpServers: { keyed } });
  await box.cli(['undo', '--write']);
  expect([settings, state].map(text)).toEqual(before);
});

test("a project's server stays the project's and unapproved, and a private key stays out of a shared file", async () => {
  const box = sandbox();
  box.write('project/.claude/settings.json', { mcpServers: { notes } });
  const keyed = { ...other, env: { API_KEY: 'MADEUP-5d0c7e41bb' } };
  const local = box.write('project/.claude/settings.local.json', { mcpServers: { keyed, notes: other } });
  expect(await applyAll(box, await repairsOf(box))).toContain('Approve "notes"');
  expect(data(join(box.cwd, '.mcp.json'))).toEqual({ mcpServers: { notes } });
  expect(data(local).mcpServers).toEqual({ keyed, notes: other });
  expect(existsSync(join(box.userHome, '.claude.json'))).toBe(false);
  expect((await loadServers(box.context)).servers).toMatchObject([{ configured: { approved: false } }]);
});

test('a long number keeps its digits, and a comment does not follow into a strict file', async () => {
  const box = sandbox();
  const entry = '{"command": "a", "id": 12345678901234567891 /* why */}';
  box.write('.claude/mcp.json', `{"mcpServers": {"a": ${entry}}}`);
  expect(await applyAll(box, await repairsOf(box))).toContain('with its comments is kept');
  expect(text(join(box.userHome, '.claude.json'))).toContain('12345678901234567891}');
  expect(await problemsOf(box)).toEqual([]);
});

test('a wrong key is renamed in place', async () => {
  const box = sandbox();
  const json = `{\n  "mcpServers": {\n    // why\n    "notes": ${JSON.stringify(notes)}\n  },\n  "inputs": []\n}\n`;
  const toml = '# mine\n[mcpServers.notes] # why\ncommand = "node"\n\n[mcpServers.notes.env]\nA = "1"\n';
  const files = [box.write('project/.vscode/mcp.json', json), box.write('.codex/config.toml', toml)];
  await applyAll(box, await repairsOf(box));
  expect(files.map(text)).toEqual([
    json.replace('mcpServers', 'servers'),
    toml.replaceAll('mcpServers', 'mcp_servers'),
  ]);
});

test('a flat file with a stray comma is mended one server at a time', async () => {
  const box = sandbox();
  const file = box.write('project/.mcp.json', JSON.stringify({ notes, other }, null, 2).replace(/\n}$/, ',\n}'));
  const repairs = await repairsOf(box, { name: 'notes' });
  expect(kindsOf(repairs)).toEqual(['stray-comma', 'ignored-key']);
  await applyAll(box, repairs);
  expect(data(file)).toEqual({ other, mcpServers: { notes } });
  await applyAll(box, await repairsOf(box));
  expect(data(file)).toEqual({ mcpServers: { notes, other } });
  expect(text(file)).toContain('\n    "other": {\n      "command"');
});

test('nothing goes over a different entry, and what is switched off does not come on', async () => {
  const box = sandbox();
  const off = { ...notes, disabled: true };
  const servers = { same: notes, taken: notes, off, web: { url: 'https://example.com/mcp' } };
  const file = box.write('.claude.json', { mcpServers: { same: notes, taken: other }, servers });
  await applyAll(box, await repairsOf(box));
  expect(data(file)).toEqual({
    mcpServers: { same: notes, taken: other, web: { type: 'http', url: 'https://example.com/mcp' } },
    servers: { taken: notes, off },
  });
  expect(await repairsOf(box)).toEqual([]);
});

test("an entry gets its client's spelling, unless a field would be lost", async () => {
  const box = sandbox();
  const odd = { ...notes, autoApprove: ['a'] };
  const opencode = box.write('.config/opencode/opencode.json', {
    mcpServers: { notes: { ...notes, env: { A: '1' } }, odd },
  });
  const codex = box.write('.codex/config.toml', '[mcp_servers.a]\ncommand = "a"\n\n[servers.b]\ncommand = "b"\n');
  const cursor = box.write('.cursor/mcp.json', {
    mcp: { c: { type: 'local', command: ['c', 'd'], environment: { A: '1' } } },
  });
  await applyAll(box, await repairsOf(box));
  expect(data(opencode)).toEqual({
    mcpServers: { odd },
    mcp: { notes: { type: 'local', command: ['node', ...notes.args], environment: { A: '1' } } },
  });
  expect(parseToml(text(codex))).toEqual({ mcp_servers: { a: { command: 'a' }, b: { command: 'b' } } });
  expect(data(cursor)).toMatchObject({ mcpServers: { c: { command: 'c', args: ['d'], env: { A: '1' } } } });
});

test('an entry that was edited after the yes is not moved', async () => {
  const box = sandbox();
  box.write('.claude/settings.json', { mcpServers: { notes } });
  const repairs = await repairsOf(box);
  box.write('.claude/settings.json', { mcpServers: { notes: other } });
  await expect(applyAll(box, repairs)).rejects.toThrow('has changed since');
  expect(existsSync(join(box.userHome, '.claude.json'))).toBe(false);
});

test("on Windows, a server in the file that Claude Desktop's package hides moves into the package's", async () => {
  const box = sandbox();
  const [APPDATA, LOCALAPPDATA] = ['Roaming', 'Local'].map((name) => join(box.userHome, 'AppData', name));
  const name = 'Claude/claude_desktop_config.json';
  const hidden = box.write(join(APPDATA, name), { mcpServers: { notes } });
  const own = box.write(join(LOCALAPPDATA, 'Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming', name), { a: 1 });
  const windows = { context: { ...box.context, platform: 'win32', env: { ...box.env, APPDATA, LOCALAPPDATA } } };
  await applyAll(windows, await repairsOf(windows));
  expect([hidden, own].map(data)).toEqual([{}, { a: 1, mcpServers: { notes } }]);
});
