// @module-tag linux
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtinClients } from '../../plugins/builtin.ts';
import { readClients } from '../../src/clients/discover.ts';
import { apply, registerManager } from '../../src/operations/sync/apply.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { placeSamples } from '../clients/samples.js';
import { sandbox } from '../support/sandbox.js';
import {
  CLAUDE,
  CODEX,
  CURSOR,
  changesOf,
  DESKTOP,
  dataOf,
  edit,
  has,
  launcherOf,
  noticesOf,
  snapshot,
  textOf,
  WRITE,
} from './support.js';

const FILE_CLIENTS = builtinClients().flatMap(({ id, api }) => (api ? [] : [id]));
const only = (client, server) => ({
  servers: { one: { command: 'node', args: ['a.js'], clients: [client], ...server } },
});

test.each([true, false])(
  'every client gets its own format (supervise: %s), and undo leaves no trace',
  async (supervise) => {
    const server = { command: 'node', args: ['a b.js'], env: { MODE: 'on' }, clients: FILE_CLIENTS, supervise };
    const box = sandbox({
      servers: { one: server, two: { ...server, url: 'https://a.test/mcp', command: undefined } },
    });
    placeSamples(box);
    const original = snapshot(box.userHome);
    const plan = await apply(box.context, WRITE);
    expect(plan.notices).toEqual([]);

    const { servers, problems } = readClients(box.context);
    expect(problems).toEqual([]);
    const named = (name) => servers.filter((found) => found.name === name);
    expect(named('one')).toMatchObject(
      FILE_CLIENTS.map((client) => ({ client, args: ['a b.js'], supervised: supervise })),
    );
    expect(named('two')).toMatchObject(
      FILE_CLIENTS.map((client) => ({
        url: 'https://a.test/mcp',
        supervised: supervise || client === 'claude-desktop',
      })),
    );
    const state = snapshot(box.stateDir);
    expect((await apply(box.context, WRITE)).files).toEqual([]);
    expect(snapshot(box.stateDir)).toEqual(state);

    await undo(box.context, WRITE);
    expect(snapshot(box.userHome)).toEqual(original);
  },
);

test('undo goes back one change at a time, in every client', { timeout: 180_000 }, async () => {
  const box = sandbox();
  placeSamples(box);
  const server = { command: 'x', clients: FILE_CLIENTS };
  const states = [];
  const native = { ...server, supervise: false, env: { A: 'b' } };
  for (const servers of [{ a: server, b: server }, { a: native, b: server }, { b: native }, {}]) {
    states.push(snapshot(box.userHome));
    box.configure({ servers });
    expect((await apply(box.context, WRITE)).files).toHaveLength(FILE_CLIENTS.length);
  }
  for (const state of states.toReversed()) {
    expect((await undo(box.context, WRITE)).ok).toBe(true);
    expect(snapshot(box.userHome)).toEqual(state);
  }
  expect(await box.cli(['undo'])).toMatchObject({ exitCode: 0, stdout: 'There is nothing to undo.' });
});

test('absent clients means the installed ones, and an empty list or disabling means none', async () => {
  const box = sandbox({
    servers: { all: { command: 'x' }, none: { command: 'x', clients: [] }, off: { command: 'x', enabled: false } },
  });
  box.write(CURSOR, '');
  box.write(CODEX, '# mine\n');
  expect(changesOf(await apply(box.context, WRITE))).toEqual(['add all codex', 'add all cursor']);
  box.configure({ servers: { all: { command: 'x', clients: ['cursor', 'cursr'] } } });
  const plan = await apply(box.context, WRITE);
  expect(changesOf(plan)).toEqual(['remove all codex']);
  expect(noticesOf(plan, 'refused')).toEqual([expect.stringContaining('Did you mean "cursor"?')]);
  expect(textOf(box, CODEX)).toBe('# mine\n');
});

test('a foreign entry of the same name survives, even one that is no server', async () => {
  const box = sandbox({
    servers: { developer: { command: 'x', clients: ['goose'] }, git: { command: 'x', clients: ['zed'] } },
  });
  placeSamples(box);
  const original = snapshot(box.userHome);
  const plan = await apply(box.context, { write: true, force: true });
  expect([plan.ok, noticesOf(plan, 'conflict').length]).toEqual([false, 2]);
  expect(snapshot(box.userHome)).toEqual(original);
  expect(changesOf(await apply(box.context, { force: true, names: ['git'] }))).toEqual(['update git zed']);
});

test.each([true, false])('a hand edit is a conflict until forced (supervise: %s)', async (supervise) => {
  const box = sandbox(only('cursor', { supervise }));
  await apply(box.context, WRITE);
  edit(box, CURSOR, '"command"', '"env": {"MINE": "1"}, "command"');
  const edited = textOf(box, CURSOR);
  for (const config of [{}, only('cursor', { supervise })]) {
    box.configure(config);
    const { exitCode, stdout } = await box.cli(['apply', '--write']);
    expect([exitCode, textOf(box, CURSOR)]).toEqual([1, edited]);
    expect(stdout).toContain('Conflict one (cursor): It was edited by hand');
  }
  await apply(box.context, { write: true, force: true });
  expect(textOf(box, CURSOR)).not.toContain('MINE');
});

test('what a client adds to our entry is no conflict, and stays through an update and an undo', async () => {
  const path = '.cline/data/settings/cline_mcp_settings.json';
  const box = sandbox(only('cline', { supervise: false }));
  await apply(box.context, WRITE);
  edit(box, path, '"command"', '"disabled": true, "command"');
  box.configure(only('cline', { supervise: false, args: ['b.js'] }));
  expect((await apply(box.context, WRITE)).ok).toBe(true);
  edit(box, path, '"command"', '"autoApprove": ["t"], "command"');
  await undo(box.context, WRITE);
  expect(dataOf(box, path).mcpServers.one).toEqual({
    disabled: true,
    autoApprove: ['t'],
    command: 'node',
    args: ['a.js'],
  });
  expect(noticesOf(await undo(box.context, WRITE), 'conflict')).toHaveLength(1);
  expect(dataOf(box, path).mcpServers.one.autoApprove).toEqual(['t']);
});

test('undo finds its entry in a list that has shifted, and keeps a file that has gained more', async () => {
  const path = '.continue/config.yaml';
  const box = sandbox(only('continue'));
  await apply(box.context, WRITE);
  edit(box, path, /mcpServers:\n( *)/, 'mcpServers:\n$1- name: mine\n$1  command: y\n$1');
  await undo(box.context, WRITE);
  expect(dataOf(box, path).mcpServers).toEqual([{ name: 'mine', command: 'y' }]);
});

test('supervised entries are still ours when the ledger is lost', async () => {
  const box = sandbox(only('cursor'));
  await apply(box.context, WRITE);
  rmSync(join(box.stateDir, 'ledger.json'));
  box.configure({});
  expect(changesOf(await apply(box.context, WRITE))).toEqual(['remove one cursor']);
  expect(noticesOf(await undo(box.context, WRITE), 'note')).toEqual([expect.stringContaining('restore one')]);
});

test('variables reach the relay in clients that strip them, or the server is refused', async () => {
  const clients = ['codex', 'gemini', 'claude-code', 'claude-desktop', 'cursor'];
  const box = sandbox({
    servers: { one: { command: 'x', args: ['${env:API_TOKEN}'], env: { A: '${env:HOME}' }, clients } },
  });
  const plan = await apply(box.context, WRITE);
  expect(dataOf(box, CODEX).mcp_servers.one.env_vars).toEqual(['API_TOKEN']);
  expect(dataOf(box, '.gemini/settings.json').mcpServers.one.env).toEqual({ API_TOKEN: '${API_TOKEN}' });
  expect(dataOf(box, CURSOR).mcpServers.one.env).toEqual({ API_TOKEN: '${env:API_TOKEN}' });
  expect(dataOf(box, CLAUDE).mcpServers.one.env).toBeUndefined();
  expect(noticesOf(plan, 'refused')).toEqual([expect.stringMatching(/^one claude-desktop: .*API_TOKEN/)]);
  expect(has(box, DESKTOP)).toBe(false);
});

test.each([
  ['a reference', '${secret:KEY}'],
  ['a literal', 'hunter2hunter2'],
])('a secret, as %s, is copied into a client only when asked', async (_form, value) => {
  const box = sandbox(only('cursor', { env: { API_KEY: value } }));
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { KEY: 'hunter2hunter2' } });
  await apply(box.context, WRITE);
  box.configure(only('cursor', { env: { API_KEY: value }, supervise: false }));
  expect(noticesOf(await apply(box.context, WRITE), 'refused')).toEqual([expect.stringContaining('--with-secrets')]);
  expect(textOf(box, CURSOR)).not.toContain('hunter2');
  expect((await box.cli(['apply', '--write', '--with-secrets'])).stdout).not.toContain('hunter2');
  expect(dataOf(box, CURSOR).mcpServers.one.env).toEqual({ API_KEY: 'hunter2hunter2' });
  expect(await apply(box.context, WRITE)).toMatchObject({ ok: true, files: [] });
});

test('what a client cannot express is refused by name, and the rest is written', async () => {
  const native = { command: 'x', supervise: false, clients: ['claude-code', 'codex'] };
  const box = sandbox({ servers: { folder: { ...native, cwd: '/srv' }, few: { ...native, tools: { deny: ['rm'] } } } });
  const plan = await apply(box.context, WRITE);
  expect(changesOf(plan)).toEqual(['add few codex', 'add folder codex']);
  expect(noticesOf(plan, 'refused')).toEqual([
    expect.stringMatching(/^folder.*working directory/),
    expect.stringMatching(/^few.*hidden tools/),
  ]);
  expect(dataOf(box, CODEX).mcp_servers.few.disabled_tools).toEqual(['rm']);
  box.configure({ servers: { few: native } });
  await apply(box.context, WRITE);
  expect(dataOf(box, CODEX).mcp_servers).toEqual({ few: { command: 'x' } });
});

test.each(['', 'Mine.\n', 'Mine.', '\uFEFFMine.\r\n\r\n'])('instructions come and go around %j', async (mine) => {
  const path = '.codex/AGENTS.md';
  const box = sandbox();
  box.write(path, mine);
  for (const words of ['Use $& search.', 'Ask first.\nThen act.']) {
    box.write('.mcp-manager/INSTRUCTIONS.md', `${words}\n`);
    expect((await apply(box.context, WRITE)).files).toHaveLength(1);
    expect(textOf(box, path).replaceAll('\r', '')).toContain(`-->\n${words}\n<!-- mcp-manager:end -->`);
  }
  expect((await apply(box.context, WRITE)).files).toEqual([]);
  await undo(box.context, WRITE);
  expect(textOf(box, path)).toContain('Use $& search.');
  rmSync(join(box.stateDir, 'INSTRUCTIONS.md'));
  await apply(box.context, WRITE);
  expect(textOf(box, path)).toBe(mine);
});

test('an edited block of instructions is a conflict', async () => {
  const box = sandbox();
  box.write(CLAUDE, {});
  box.write('.mcp-manager/INSTRUCTIONS.md', 'Ours.');
  await apply(box.context, WRITE);
  edit(box, '.claude/CLAUDE.md', 'Ours.', 'Theirs.');
  expect(noticesOf(await apply(box.context, WRITE), 'conflict')).toHaveLength(1);
  expect(noticesOf(await undo(box.context, WRITE), 'conflict')).toHaveLength(1);
  expect(textOf(box, '.claude/CLAUDE.md')).toContain('Theirs.');
});

test('the manager is registered once, with a home that is not the default, and apply leaves it', async () => {
  const box = sandbox();
  const context = { ...box.context, stateDir: join(box.userHome, 'other/.mcp-manager') };
  box.write(CURSOR, {});
  box.write(CLAUDE, { mcpServers: { mm: { command: 'mcp-manager' } } });
  const original = snapshot(box.userHome);
  expect(changesOf(await registerManager(context, WRITE))).toEqual(['add mcp-manager cursor']);
  expect(dataOf(box, CURSOR).mcpServers['mcp-manager']).toMatchObject({
    command: launcherOf(context),
    args: ['serve', '--client', 'cursor', '--home', context.stateDir],
  });
  expect([(await registerManager(context, WRITE)).files, (await apply(context, WRITE)).files]).toEqual([[], []]);
  await undo(context, WRITE);
  expect(snapshot(box.userHome)).toEqual(original);
});
