// What the set-ups in tests/e2e/repair cannot show: containers, values that a user gives, and what must not be offered.

import { chmodSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { changePart } from '../../src/files/parts.ts';
import { findCandidates } from '../../src/repair/find.ts';
import { sandbox } from '../support/sandbox.js';

/** `filled` is what the client makes of the entry's references. */
function find(box, { command, args = [], env = {} }, output = '', filled = {}) {
  const written = { command, args, env, cwd: null };
  const launch = {
    transport: 'stdio',
    command,
    args,
    cwd: box.cwd,
    ...filled,
    env: { ...box.env, ...env, ...filled.env },
  };
  const diagnosis = classify({ ...launch, stderr: output, exitCode: 1, phase: 'startup' });
  const machine = { ...box.context, systemRoot: join(box.userHome, 'root') };
  return findCandidates({ machine, server: { name: 'notes', relays: [] }, written, launch, diagnosis, output });
}

function program(box, path) {
  const file = box.write(path, '#!/bin/sh\n');
  chmodSync(file, 0o755);
  return file;
}

test.each([
  ['run --rm --read-only notes -t', 'run -i --rm --read-only notes -t'],
  ['run -it --network none notes', 'run -i --network none notes'],
  ['container run -d --tty -e A notes -d', 'container run -i -e A notes -d'],
  ['exec -t notes serve', 'exec -i notes serve'],
  ['run -i --rm notes', undefined],
])('docker %s', async (line, expected) => {
  const box = sandbox();
  const [first] = await find(box, { command: program(box, 'bin/docker'), args: line.split(' ') });
  expect(first?.patch.args.join(' ')).toBe(expected);
});

test("a container's key is passed by its name, and only the host's side of a path is expanded", async () => {
  const box = sandbox();
  const entry = { command: program(box, 'bin/docker'), args: ['run', '-i', 'notes'] };
  const passed = { args: ['run', '-e', 'NOTES_KEY', '-i', 'notes'] };
  const said = 'Error: NOTES_KEY is required';
  expect(await find(box, entry, said)).toMatchObject([{ needs: ['NOTES_KEY'], patch: passed }]);
  expect(await find(box, { ...entry, env: { NOTES_KEY: 'k3y-91827364' } }, said)).toMatchObject([{ patch: passed }]);
  const [{ patch }] = await find(box, { ...entry, args: ['run', '-i', '-v', '~/a:/a:ro', 'notes', '~/b'] });
  expect(patch.args).toEqual(['run', '-i', '-v', `${box.userHome}/a:/a:ro`, 'notes', '~/b']);
});

test.each([
  [{}, 'Error: Set NOTES_TOKEN or NOTES_API_KEY, one is required', ['NOTES_TOKEN']],
  [{ NOTES_KEY: '<your key>', NOTES_URL: 'https://example.com' }, 'Error: 401 Unauthorized', ['NOTES_KEY']],
  [{ NOTES_KEY: 'k3y-91827364', NOTES_URL: 'https://example.com' }, 'Error: Invalid API key', ['NOTES_KEY']],
  [{ NOTES_KEY: 'k3y-91827364' }, 'RangeError: the index is full', undefined],
  [{}, 'Error: NODE_OPTIONS is required', undefined],
])('with %j, "%s" asks for %j', async (env, said, needs) => {
  const box = sandbox();
  const found = await find(box, { command: 'node', args: [box.write('notes/server.js', '')], env }, said);
  expect(found.find((candidate) => candidate.needs)?.needs).toEqual(needs);
});

test("the client's references stay in what is left unchanged", async () => {
  const box = sandbox();
  const script = box.write('notes/server.js', '');
  const args = ['~/notes/server.js', '${HOME}/data', '${env:KEY}'];
  const filled = { args: [args[0], `${box.userHome}/data`, 'k3y-91827364'] };
  const [expanded] = await find(box, { command: 'node', args }, '', filled);
  expect(expanded.patch.args).toEqual([script, '${HOME}/data', '${env:KEY}']);
  const [split] = await find(box, { command: 'node a.js --name ${NAME:-my notes} C:\\notes' });
  expect(split.patch.args).toEqual(['a.js', '--name', '${NAME:-my notes}', 'C:\\notes']);
});

const ofKind = (found, kind) => found.filter((candidate) => candidate.kind === kind);
const modeOf = (file) => statSync(file).mode & 0o777;

function make({ edits }) {
  for (const { file, part, edit } of edits) changePart(file, part, edit, true);
}

test('a binary gets its run bit, for its owner alone', { tags: 'posix' }, async () => {
  const box = sandbox();
  const command = box.write('notes/notes-mcp', '\x7fELF\0');
  chmodSync(command, 0o640);
  const [{ effect }] = ofKind(await find(box, { command }), 'run-bit');
  expect(modeOf(command)).toBe(0o640);
  make(effect);
  expect(modeOf(command)).toBe(0o740);
  expect(ofKind(await find(box, { command }), 'run-bit')).toEqual([]);
});

test('a script from Windows gets its run bit only where it is the command', { tags: 'posix' }, async () => {
  const box = sandbox();
  const text = '#!/bin/sh\r\nexit\r\n';
  const file = join(box.userHome, 'notes/start.sh');
  for (const [entry, mode] of [
    [{ command: file }, 0o740],
    [{ command: 'sh', args: [file] }, 0o640],
  ]) {
    chmodSync(box.write(file, text), 0o640);
    const [{ effect }] = ofKind(await find(box, entry), 'line-ends');
    make(effect);
    expect([readFileSync(file, 'utf8'), modeOf(file)]).toEqual(['#!/bin/sh\nexit\n', mode]);
  }
});

test('words are joined only where they spell a path that exists', async () => {
  const box = sandbox();
  const script = box.write('My Own Notes/server.js', '');
  const joined = async (path) =>
    ofKind(await find(box, { command: 'node', args: [...path.split(' '), '--quiet'] }), 'split-path');
  expect(await joined(script)).toMatchObject([{ patch: { args: [script, '--quiet'] } }]);
  expect(await joined(script.replace('Own', 'Other'))).toEqual([]);
});

test('a command is taken out of its own arguments, unless a file has that name', async () => {
  const box = sandbox();
  const script = box.write('notes/server.js', '');
  const entry = { command: process.execPath, args: ['node', script] };
  expect(ofKind(await find(box, entry), 'repeated-command')).toMatchObject([{ patch: { args: [script] } }]);
  const cwd = join(box.write('other/node', ''), '..');
  expect(ofKind(await find(box, entry, '', { cwd }), 'repeated-command')).toEqual([]);
});

test("a path to data is taken from the server's project or the user's home, but never a near miss", async () => {
  const box = sandbox();
  const script = box.write('notes/server.js', '');
  const [db, vault] = [box.write('notes/data/notes.db', ''), box.write('vault/index.md', '')];
  const corrected = async (path, env, said = 'Error: ENOENT') =>
    ofKind(await find(box, { command: 'node', args: [script, `--db=${path}`], env }, said), 'data-path');
  const [{ patch }] = await corrected('./data/notes.db', { INDEX: '/Users/dana/vault/index.md' });
  expect(patch).toEqual({ args: [script, `--db=${db}`], env: { INDEX: vault } });
  expect(await corrected(db.replace('notes.db', 'note.db'), {})).toEqual([]);
  expect(await corrected('./data/notes.db', {}, 'RangeError: the index is full')).toEqual([]);
});

test.each([
  ["new McpServer({ name: 'notes-mcp', version: '1' })", true],
  ['FastMCP("Notes")', true],
  ["new McpServer({ name: 'billing' }).tool({ name: 'notes' })", false],
])("a relative path is taken from the user's folder only if the script has the server's name: %s", async (code, is) => {
  const box = sandbox();
  const script = box.write('project/tools/server.js', code);
  const found = await find(box, { command: 'node', args: ['tools/server.js'] }, '', { cwd: join(box.userHome, 'a') });
  expect(found.map(({ patch }) => patch.args)).toEqual(is ? [[script]] : []);
});

test("an environment at a repository's top is used if it has the module", { tags: 'posix' }, async () => {
  const box = sandbox();
  box.write('repo/servers/notes/requirements.txt', '');
  box.write('repo/.venv/pyvenv.cfg', '');
  box.write('repo/.venv/lib/python3.12/site-packages/notes_store.py', '');
  const command = program(box, 'repo/.venv/bin/python');
  const entry = { command: program(box, 'bin/python3'), args: [box.write('repo/servers/notes/main.py', '')] };
  const lacking = async (module) => ofKind(await find(box, entry, `No module named '${module}'`), 'python-environment');
  expect(await lacking('notes_store')).toMatchObject([{ patch: { command } }]);
  expect(await lacking('notes_index')).toEqual([]);
});

test('a PATH that is written into an entry has no folder that is gone', { tags: 'posix' }, async () => {
  const box = sandbox();
  const folder = (version) => join(box.userHome, `.nvm/versions/node/${version}/bin`);
  program(box, '.nvm/versions/node/v22.1.0/bin/node');
  chmodSync(box.write('.nvm/versions/node/v22.1.0/bin/npx', '#!/usr/bin/env node\n'), 0o755);
  const env = { PATH: `${folder('v18.1.0')}:/usr/bin` };
  const [{ patch }] = await find(box, { command: join(folder('v18.1.0'), 'npx') }, '', { env });
  expect(patch.env).toEqual({ PATH: `${folder('v22.1.0')}:/usr/bin` });
});

test('nothing is offered that would run other code than was meant', async () => {
  const box = sandbox();
  program(box, 'project/bin/notes-mcp');
  program(box, '.local/bin/start');
  box.write('server.js', '');
  box.write('project/tools/server.js', '');
  box.write('notes/db-1.js', '');
  const { PATH } = box.env;
  box.env.PATH = [join(box.cwd, 'bin'), 'bin', PATH].join(delimiter);
  const elsewhere = { cwd: join(box.userHome, '.mcp-manager'), env: { PATH } };
  for (const [entry, said] of [
    [{ command: 'notes-mcp' }],
    [{ command: join(box.userHome, 'gone/start') }],
    [{ command: 'node', args: ['tools/server.js'] }],
    [{ command: 'node', args: [join(box.userHome, 'notes/db-2.js')] }],
    [{ command: 'node', args: ['server.js'] }],
    [{ command: 'node a.js | tee log' }],
    [{ command: program(box, 'bin/uv'), args: ['rnu', 'notes'] }, "error: unrecognized subcommand 'rnu'"],
    [{ command: program(box, 'bin/uvx'), args: ['notes'] }, "ModuleNotFoundError: No module named 'helpers'"],
  ]) {
    expect(await find(box, entry, said, elsewhere), JSON.stringify(entry)).toEqual([]);
  }
});
