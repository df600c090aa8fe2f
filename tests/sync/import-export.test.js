import { expect, test } from 'vitest';
import { builtinClients } from '../../plugins/builtin.ts';
import { parseConfig } from '../../plugins/formats/index.ts';
import { readSecrets } from '../../src/config/secrets.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { exportConfig } from '../../src/operations/sync/export.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { applyTool } from '../../tools/apply.ts';
import { placeSamples } from '../clients/samples.js';
import { sandbox } from '../support/sandbox.js';
import {
  CLAUDE,
  CODEX,
  CURSOR,
  changesOf,
  dataOf,
  inventoryOf,
  launcherOf,
  noticesOf,
  snapshot,
  textOf,
  WRITE,
} from './support.js';

const agreeing = (box) => ({ ...box.context, confirm: async () => 'yes' });

test('importing the samples moves their secrets, changes no client, and can be applied and undone', {
  tags: 'linux',
}, async () => {
  const box = sandbox();
  placeSamples(box);
  const original = snapshot(box.userHome);
  const plan = await importServers(box.context, WRITE);
  expect(snapshot(box.userHome)).toEqual(original);
  expect(JSON.stringify([plan, inventoryOf(box), textOf(box, '.mcp-manager/ledger.json')])).not.toMatch(/FAKE/);
  expect(Object.values(readSecrets(box.stateDir))).toContain('FAKE-issues-token-0009');
  expect(inventoryOf(box).filesystem.clients).toEqual(['claude-code', 'claude-desktop', 'goose']);
  expect(inventoryOf(box).scraper.enabled).toBe(false);
  expect(noticesOf(plan, 'skipped')).toContainEqual(expect.stringMatching(/^filesystem codex: It differs/));
  expect((await importServers(box.context, WRITE)).files).toEqual([]);

  const applied = await apply(box.context, WRITE);
  expect(applied.notices.filter(({ kind }) => ['conflict', 'refused', 'failed'].includes(kind))).toEqual([]);
  expect(textOf(box, '.codeium/windsurf/mcp_config.json')).not.toContain('FAKE-issues-token');
  expect(dataOf(box, '.config/goose/config.yaml').extensions.filesystem).toMatchObject({
    cmd: launcherOf(box),
    timeout: 600,
  });
  await undo(box.context, WRITE);
  await undo(box.context, WRITE);
  expect([snapshot(box.userHome), inventoryOf(box)]).toEqual([original, undefined]);
  expect((await apply(box.context, WRITE)).files).toEqual([]);
});

test('import takes the real command of an adopted entry, skips our own, and overwrites no name', async () => {
  const box = sandbox({
    servers: { kept: { command: 'mine', clients: [] }, ours: { command: 'x', clients: ['cursor'] } },
  });
  const remote = { url: 'https://a.test/mcp', headers: { 'X-Key': '${env:KEY}' } };
  box.write(CURSOR, {
    mcpServers: { a: { command: 'x' }, remote, kept: { command: 'theirs' }, mm: { command: 'mcp-manager' } },
  });
  await adopt(box.context, { write: true, names: ['a', 'remote'] });
  await apply(box.context, WRITE);
  expect(changesOf(await importServers(box.context, WRITE))).toEqual(['add a null', 'add remote null']);
  expect(inventoryOf(box)).toMatchObject({
    a: { command: 'x', clients: ['cursor'] },
    remote,
    kept: { command: 'mine' },
  });
});

test('an imported remote server that its client logs in to stays direct', async () => {
  const box = sandbox();
  box.write(CODEX, '[mcp_servers.a]\nurl = "https://a.test/mcp"\nscopes = ["read"]\n');
  await importServers(box.context, WRITE);
  expect(await apply(box.context, WRITE)).toMatchObject({ ok: true, files: [] });
});

test("a project's unapproved command needs the user's yes", async () => {
  const box = sandbox();
  box.write('project/.mcp.json', { mcpServers: { cloned: { command: 'x' } } });
  box.write(CLAUDE, { mcpServers: { mine: { command: 'y' } } });
  expect(changesOf(await box.json(['import', '--write']))).toEqual(['add mine null']);
  expect(changesOf(await box.json(['import', '--write', '--yes']))).toEqual(['add cloned null']);
  expect(inventoryOf(box).cloned.enabled).toBe(false);
});

test("a document pasted through the tool needs the user's yes, who sees all that it would run", {
  tags: 'linux',
}, async () => {
  const box = sandbox();
  const document = JSON.stringify({
    mcpServers: { a: { command: 'node', env: { NODE_OPTIONS: '-r x', TOKEN: 'hunter2hunter2' } } },
  });
  const call = (confirm) => applyTool.run({ action: 'import', document, write: true }, { ...box.context, confirm });
  const refused = await call(async () => 'unavailable');
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('mcp-manager import --from') });
  expect([inventoryOf(box), readSecrets(box.stateDir)]).toEqual([undefined, {}]);
  const questions = [];
  await call(async (question) => questions.push(question) && 'yes');
  expect(questions).toEqual([expect.stringMatching(/a: node with 'NODE_OPTIONS=-r x' 'TOKEN=\$\{secret:A_TOKEN\}'/)]);
  expect(readSecrets(box.stateDir)).toEqual({ A_TOKEN: 'hunter2hunter2' });
});

test.each([
  ['a BOM and comments', '\uFEFF// hi\r\n{"mcpServers": {"a": {"command": "x",},}}'],
  ['a code fence', '```json\n{"mcpServers": {"a": {"command": "x"}}}\n```\n'],
  ['bare members', '"a": {"command": "x"},'],
  ["VS Code's settings", '{"mcp": {"servers": {"a": {"command": "x"}}}}'],
  ['TOML after a comment', '# hi\n[mcp_servers.a]\ncommand = "x"'],
])('a document with %s is read from stdin', async (_what, input) => {
  const box = sandbox();
  expect((await box.cli(['import', '--from', '-', '--write'], { input })).exitCode).toBe(0);
  expect(inventoryOf(box)).toEqual({ a: { command: 'x' } });
});

test.each([
  ['', 'holds no server'],
  ['{"mcpServers": {"a": {"args": []}}}', 'neither `command` nor a URL'],
  ['{\n"mcpServers": {]', 'read as JSON: line 2'],
])('the document %j is refused', async (document, message) => {
  await expect(importServers(sandbox().context, { document })).rejects.toThrow(message);
});

test.each(builtinClients().map(({ id }) => id))('an export for %s imports as the same servers', async (format) => {
  const servers = { a: { command: 'node', args: ['a "b".js'], env: { MODE: 'on' } } };
  const { text } = exportConfig(sandbox({ servers }).context, { format });
  const box = sandbox();
  await importServers(agreeing(box), { document: text, write: true });
  expect(inventoryOf(box)).toEqual(servers);
});

test('an export names secrets in the way of its format, and holds them only when asked', async () => {
  const box = sandbox({
    servers: {
      a: { command: 'x', env: { API_KEY: '${secret:K}', PASSWORD: 'typed-by-hand' } },
      off: { command: 'x', enabled: false },
    },
  });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { K: 'hunter2hunter2' } });
  const exported = (format, syntax = 'json') => parseConfig(syntax, exportConfig(box.context, { format }).text);
  expect(exported('json')).toEqual({
    mcpServers: { a: { command: 'x', env: { API_KEY: '${K}', PASSWORD: '${A_PASSWORD}' } } },
  });
  expect(exported('vscode').servers.a.env.API_KEY).toBe('${env:K}');
  expect(exported('codex', 'toml').mcp_servers.a).toEqual({ command: 'x', env_vars: ['API_KEY', 'PASSWORD'] });
  expect(exported('claude-desktop').mcpServers.a.env.API_KEY).toBe('<K>');
  const { stdout, stderr } = await box.cli(['export', '--with-secrets']);
  expect([JSON.parse(stdout).mcpServers.a.env, stderr]).toEqual([
    { API_KEY: 'hunter2hunter2', PASSWORD: 'typed-by-hand' },
    'Skipped off: It is disabled. To export it anyway, name it.',
  ]);
});

test('an export says what its format cannot hold, and an empty one is still a document', async () => {
  const box = sandbox({ servers: { old: { url: 'https://a.test/sse', transport: 'sse' } } });
  expect(await box.cli(['export', '--format', 'codex'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/old.*SSE/),
  });
  expect(JSON.parse(exportConfig(sandbox().context, {}).text)).toEqual({ mcpServers: {} });
});

const LONG_ID = '1234567890123456789';

test.each([
  ['env.GUILD', CURSOR, (id) => `{"mcpServers": {"a": {"command": "x", "env": {"GUILD": ${id}}}}}`],
  ['args[1]', CURSOR, (id) => `{"mcpServers": {"a": {"command": "x", "args": [8, ${id}]}}} // mine`],
  ['headers.Guild', CURSOR, (id) => `{"mcpServers": {"a": {"url": "http://localhost/", "headers": {"Guild": ${id}}}}}`],
  ['env.GUILD', CODEX, (id) => `[mcp_servers.a]\ncommand = "x"\nenv = { GUILD = ${id} }\n`],
])('a number too long to read in %s of %s is imported only once it is quoted', async (field, file, textWith) => {
  const box = sandbox();
  box.write(file, textWith(LONG_ID));
  for (const request of [WRITE, { ...WRITE, document: textWith(LONG_ID) }]) {
    const plan = await importServers(agreeing(box), request);
    expect(plan).toMatchObject({ ok: false, files: [] });
    expect(noticesOf(plan, 'refused')).toEqual([expect.stringContaining(`Quote ${field}.`)]);
  }
  await apply(box.context, WRITE);
  expect(textOf(box, file)).toBe(textWith(LONG_ID));

  box.write(file, textWith(`"${LONG_ID}"`));
  expect((await importServers(box.context, WRITE)).ok).toBe(true);
  expect(JSON.stringify([inventoryOf(box), readSecrets(box.stateDir)])).toContain(LONG_ID);
});

test("a number too long to read costs no other server, and stays in its client's file", async () => {
  const box = sandbox();
  const entry = (id) => `"a": {"command": "x", "args": [${id}]}`;
  box.write(CURSOR, `{"mcpServers": {${entry(LONG_ID)}, "b": {"command": "y", "args": [8080]}}}`);
  box.write(CLAUDE, `{"mcpServers": {${entry(`"${LONG_ID}"`)}}}`);
  await importServers(box.context, WRITE);
  expect(inventoryOf(box)).toMatchObject({ a: { args: [LONG_ID], clients: ['claude-code'] }, b: { args: ['8080'] } });
  await apply(box.context, WRITE);
  expect(textOf(box, CURSOR)).toContain(entry(LONG_ID));
});
