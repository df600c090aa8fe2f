// Claude Desktop's two layouts on Windows, as made-up folders. The app itself is not run.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { FIXTURE, user } from './support.js';

const PACKAGE = 'AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache';
const [PACKAGED, USUAL] = [`${PACKAGE}/Roaming/Claude`, 'AppData/Roaming/Claude'];
const CONFIG = 'claude_desktop_config.json';

const configWith = (...names) => ({ mcpServers: Object.fromEntries(names.map((name) => [name, FIXTURE])) });
const listed = (box) => box.json(['inventory']);

for (const [layout, folder] of Object.entries({ 'the package': PACKAGED, 'the usual folder': USUAL })) {
  test(`a config in ${layout} alone is read`, (t) => {
    const box = user(t);
    const file = box.write(`${folder}/${CONFIG}`, configWith('notes'));
    const { servers, problems } = listed(box);
    assert.deepEqual([servers.map((it) => [it.name, it.file]), problems], [[['notes', file]], []]);
  });
}

test("the package's config hides the usual one, whose servers are reported, and only it is changed", (t) => {
  const box = user(t);
  const packaged = box.write(`${PACKAGED}/${CONFIG}`, configWith('notes'));
  const usual = box.write(`${USUAL}/${CONFIG}`, configWith('notes', 'pasted'));
  const [packagedText, usualText] = [box.read(packaged), box.read(usual)];
  const { servers, problems } = listed(box);
  assert.deepEqual(
    servers.map(({ file }) => file),
    [packaged],
  );
  assert.deepEqual(problems, [
    { file: usual, message: `Claude Desktop loads no servers from this file. Move "pasted" to ${packaged}.` },
  ]);
  box.cli(['adopt', 'notes', '--write']);
  assert.deepEqual(
    listed(box).servers.map(({ supervised }) => supervised),
    [true],
  );
  assert.equal(box.read(usual), usualText);
  box.cli(['release', 'notes', '--write']);
  assert.equal(box.read(packaged), packagedText);
});

for (const [state, usualConfig, written, untouched] of [
  ['no config anywhere', undefined, PACKAGED, USUAL],
  ['an older config that a new file would hide', configWith('old'), USUAL, PACKAGED],
]) {
  test(`a new server goes where the package will read it, given ${state}`, (t) => {
    const box = user(t, { config: { servers: { notes: { ...FIXTURE, supervise: false } } } });
    mkdirSync(join(box.home, PACKAGED), { recursive: true });
    if (usualConfig) box.write(`${USUAL}/${CONFIG}`, usualConfig);
    box.cli(['apply', '--write']);
    assert.ok(JSON.parse(box.read(`${written}/${CONFIG}`)).mcpServers.notes);
    assert.equal(existsSync(join(box.home, untouched, CONFIG)), false);
  });
}

test("extensions and their settings come from both places, the package's first", (t) => {
  const box = user(t);
  const install = (folder, name) => {
    const manifest = { name, server: { mcp_config: { command: 'node', args: ['index.js'] } } };
    return box.write(`${folder}/Claude Extensions/${name}/manifest.json`, manifest);
  };
  const [fresh, old, updated] = [install(PACKAGED, 'fresh'), install(USUAL, 'old'), install(PACKAGED, 'updated')];
  install(USUAL, 'updated');
  box.write(`${USUAL}/Claude Extensions Settings/old.json`, { isEnabled: true });
  box.write(`${PACKAGED}/Claude Extensions Settings/old.json`, { isEnabled: false });
  assert.deepEqual(
    listed(box)
      .servers.map(({ name, file, enabled }) => [name, file, enabled])
      .sort(),
    [
      ['fresh', fresh, true],
      ['old', old, false],
      ['updated', updated, true],
    ],
  );
});

for (const folder of [
  `${USUAL}/logs`,
  'AppData/Local/Claude/logs',
  `${PACKAGED}/logs`,
  `${PACKAGE}/Local/Claude/logs`,
]) {
  test(`a failed start is read from ${folder}`, (t) => {
    const box = user(t);
    box.write(`${PACKAGED}/${CONFIG}`, configWith('notes'));
    const closed = `${new Date().toISOString()} [notes] [error] Server disconnected.`;
    box.write(`${folder}/mcp-server-notes.log`, `Error: NOTES_API_KEY is required\r\n${closed}\r\n`);
    const { sources } = box.json(['diagnose', 'notes']);
    assert.match(
      sources.find(({ source }) => source === 'client log')?.found ?? '',
      /missing-env.*mcp-server-notes\.log/,
    );
  });
}
