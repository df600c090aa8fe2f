// What the set-ups in tests/e2e/repair cannot show: containers, values that a user gives, and what must not be offered.
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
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
