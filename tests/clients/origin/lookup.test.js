import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lookUp } from '../../../src/clients/origin/lookup.ts';
import { parseRunArguments } from '../../../src/core/run-arguments.ts';
import { sandbox } from '../../support/sandbox.js';
import { adopted } from './support.js';

const FILES = {
  'claude-code': (mcpServers) => ['.claude.json', { mcpServers }],
  vscode: (servers) => ['.config/Code/User/mcp.json', { servers }],
  cline: (mcpServers) => ['.cline/data/settings/cline_mcp_settings.json', { mcpServers }],
  gemini: (mcpServers) => ['.gemini/settings.json', { mcpServers }],
};

/** A relay that was given `words`, `env` and `cwd` while the file held `before`, and finds `after` in it now. */
function lookUpIn(client, before, after, { words = ['x'], env = {}, cwd, parentEnv, box = sandbox(), args } = {}) {
  const entries = (servers) =>
    Object.fromEntries(
      Object.entries(servers).map(([key, entry]) => [key, adopted('db', { client, command: ['x'], ...entry })]),
    );
  const file = box.write(...FILES[client](entries(before)));
  const files = new Map([[file, readFileSync(file)]]);
  box.write(...FILES[client](entries(after)));
  const run = parseRunArguments(args ?? ['db', '--client', client, '--', ...words]);
  const { stateDir, userHome, platform } = box.context;
  const machine = { stateDir, userHome, platform, cwd: cwd ?? box.cwd, env };
  return lookUp({ machine, parentEnv, start: { run, env, cwd: machine.cwd }, known: { files } });
}

const [PRODUCTION, STAGING] = ['production', 'staging'].map((DB) => ({ env: { DB } }));

test.each([
  ['its variables', { db: PRODUCTION, copy: STAGING }, STAGING, 'copy'],
  ['its arguments', { db: {}, copy: { command: ['x', '--staging'] } }, { words: ['x', '--staging'] }, 'copy'],
  ['a variable that only it sets', { db: {}, copy: STAGING }, STAGING, 'copy'],
  ['a variable that only the other sets', { db: {}, copy: STAGING }, {}, 'db'],
  [
    'what references stand for',
    { db: { env: { DB: '${A}' } }, copy: { env: { DB: '${B}' } } },
    { env: { A: 'a', B: 'b', DB: 'b' } },
    'copy',
  ],
  ['nothing, among twins', { db: STAGING, copy: STAGING }, STAGING, undefined],
  ['nothing, for a relay from a file that we cannot see', { db: PRODUCTION }, STAGING, undefined],
  [
    'nothing, where the variable may be inherited',
    { db: {}, copy: STAGING },
    { ...STAGING, parentEnv: STAGING.env },
    undefined,
  ],
  ['nothing, where the client had read an older copy', { db: {}, copy: { env: { DB: 'newer' } } }, STAGING, undefined],
])('an entry is told from its namesake by %s', (_how, servers, relay, key) => {
  const { origin, start, notFollowed } = lookUpIn('claude-code', servers, servers, relay);
  expect(origin?.name).toBe(key);
  expect([start === undefined, notFollowed !== undefined]).toEqual([key === undefined, key === undefined]);
});

test('an entry is told by its folder, and a new folder applies', () => {
  const box = sandbox();
  const [a, b, c] = ['a', 'b', 'c'].map((name) => join(box.userHome, name));
  for (const folder of [a, b, c]) mkdirSync(folder);
  const moved = (cwd) =>
    lookUpIn('gemini', { db: { cwd: a }, copy: { cwd: b } }, { db: { cwd: a }, copy: { cwd } }, { box, cwd: b });
  expect(moved(c)).toMatchObject({ origin: { name: 'copy' }, start: { cwd: c } });
  expect(moved('relative')).toMatchObject({ notFollowed: expect.stringContaining('which folder') });
});

test('a variable is changed, added, deleted or handed back to the client', () => {
  const before = { db: { env: { KEPT: '1', CHANGED: '1', DELETED: '1', PATH: '/wrong' } } };
  const after = { db: { env: { KEPT: '1', CHANGED: '2', ADDED: '${OTHER}-${NONE:-d}' } } };
  const relay = { env: { ...before.db.env, OTHER: 'o' }, parentEnv: { PATH: '/bin', OTHER: 'o' } };
  const { env } = lookUpIn('claude-code', before, after, relay).start;
  expect(env).toEqual({ KEPT: '1', CHANGED: '2', ADDED: 'o-d', PATH: '/bin', OTHER: 'o' });
});

test("a prompt's answer is kept through an edit, and a new prompt stops the whole edit", { tags: 'linux' }, () => {
  const db = { command: ['x', '${input:a}'], env: { KEY: '${input:b}', HOST: 'old' } };
  const relay = { words: ['x', 'typed'], env: { KEY: 'entered', HOST: 'old' } };
  const edit = (entry) => lookUpIn('vscode', { db }, { db: { ...db, ...entry } }, relay);
  expect(edit({ command: ['y', '-v', '${input:a}'], env: { ...db.env, HOST: 'new' } }).start).toMatchObject({
    run: { command: ['y', '-v', 'typed'] },
    env: { KEY: 'entered', HOST: 'new' },
  });
  const refused = edit({ env: { KEY: '${input:c}', HOST: 'new' } });
  expect([refused.start, refused.notFollowed]).toEqual([undefined, expect.stringContaining('${input:c}')]);
});

test("a variable that the client keeps back is taken from the client's process, and only where the entry names it", () => {
  const edit = (parentEnv) => lookUpIn('cline', { db: {} }, { db: { env: { A: '${env:HELD}' } } }, { parentEnv });
  expect(edit(undefined).start).toBeUndefined();
  expect(edit({ HELD: 'h', OTHER: 'o' }).start.env).toEqual({ A: 'h' });
});

test("VS Code's envFile is read again, and its PATH is appended", { tags: 'linux' }, () => {
  const box = sandbox();
  box.write('project/.env', 'FROM_FILE=new\n');
  const db = { envFile: '${workspaceFolder}/.env', env: { PATH: '/a' } };
  const relay = { box, env: { FROM_FILE: 'old', PATH: '/bin:/a' }, parentEnv: { PATH: '/bin' } };
  const { env } = lookUpIn('vscode', { db }, { db: { ...db, env: { PATH: '/b' } } }, relay).start;
  expect(env).toEqual({ FROM_FILE: 'new', PATH: '/bin:/b' });
});

test("a remote entry's address and header follow an edit", () => {
  const remote = (url, K) => ({ args: ['run', 'db', '--url', url, '--header-env', 'Key=K'], env: { K } });
  const [db, edited] = [remote('https://a.test', '1'), remote('https://b.test', '2')];
  expect(lookUpIn('claude-code', { db }, { db: edited }, { args: db.args.slice(1), env: db.env }).start).toMatchObject({
    run: { url: 'https://b.test', headerVariables: { Key: 'K' } },
    env: { K: '2' },
  });
});

test('a copy whose run name has been mended is still followed, and one that is gone is not', () => {
  const before = { db: PRODUCTION, copy: STAGING };
  const mended = { ...adopted('copy', { command: ['x'] }), command: ['x'], env: { DB: 'staging-2' } };
  expect(lookUpIn('claude-code', before, { db: PRODUCTION, copy: mended }, STAGING).start.env).toEqual(mended.env);
  expect(lookUpIn('claude-code', before, { db: PRODUCTION }, STAGING).start).toBeUndefined();
});
