import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnoseLog } from '../../../src/operations/diagnosis/diagnose-log.ts';
import { expectVerdict, samples } from '../../diagnosis/cases.js';
import { sandbox } from '../../support/sandbox.js';

/** What a user could paste of a sample. */
function textOf({ symptom, url }) {
  const { stdout, stderr, spawn_error: spawn, connect_error: connect, http_status: status } = symptom;
  const headers = Object.entries(symptom.http_headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const reply = status && [`POST ${url}`, `HTTP/1.1 ${status}`, ...headers, '', symptom.http_body].join('\n');
  return [stdout, stderr, spawn?.message, connect && `${connect.code}: ${connect.message}`, reply]
    .filter(Boolean)
    .join('\n');
}

// These turn on what only a supervisor knows: that a folder is gone, or which header was sent.
const BEYOND_TEXT = ['badpath-cwd-deleted', 'auth-placeholder-header'];
const pastable = samples.filter((sample) => textOf(sample) !== '' && !BEYOND_TEXT.includes(sample.id));

test.each(pastable)('$id is $cause from its text', (sample) => {
  const { symptom, context, command, args } = sample;
  const known = {
    exitCode: symptom.exit_code,
    signal: symptom.signal,
    phase: context.phase,
    command: command ?? undefined,
    args,
  };
  expectVerdict(
    diagnoseLog({ stateDir: '/nonexistent', env: {} }, { stderr: textOf(sample), ...known }),
    sample.cause,
    sample.key_fact,
  );
});

test('a log is read from a file or from stdin, and its command is not run', async () => {
  const box = sandbox();
  const marker = join(box.cwd, 'ran');
  const log = '\uFEFFError: NOTES_KEY is required\r\n';
  const fromFile = await box.cli([
    'diagnose',
    '--json',
    '--log',
    box.write('a.log', log),
    '--exit-code',
    '1',
    '--',
    'touch',
    marker,
  ]);
  expect(JSON.parse(fromFile.stdout)).toEqual({
    cause: 'missing-env',
    permanent: true,
    summary: expect.stringContaining('NOTES_KEY'),
    fix: expect.stringContaining('NOTES_KEY'),
    evidence: ['Error: NOTES_KEY is required', 'Ended with exit code 1'],
  });
  expect([fromFile.exitCode, existsSync(marker)]).toEqual([1, false]);
  const input = `${'routine line\n'.repeat(400_000)}${log}`;
  expect((await box.cli(['diagnose', '--log', '-'], { input })).stdout).toContain('Cause: missing-env');
});

test('a signal and a phase are enough', async () => {
  const diagnosis = await sandbox().json(['diagnose', '--log', '-', '--signal', '9', '--phase', 'running'], {
    input: '',
  });
  expectVerdict(diagnosis, 'crash', 'SIGKILL');
});

test('secrets in a log or its command are hidden', async () => {
  const input = 'Error: HTTP 401 for plum-orchard-77, sent as Authorization: Bearer abcd1234efgh5678';
  const { stdout } = await sandbox().cli(['diagnose', '--log', '-', '--', 'notes', '--api-key', 'plum-orchard-77'], {
    input,
  });
  expect(stdout).toContain('auth-required');
  expect(stdout).not.toMatch(/plum-orchard|abcd1234/);
});

test.each([
  [2, 'one server', []],
  [2, 'go with --log', ['notes', '--signal', 'KILL']],
  [2, 'whole number', ['--log', '-', '--exit-code', 'one']],
  [2, 'SIGKILL', ['--log', '-', '--signal', 'boom']],
  [1, 'does not exist', ['--log', 'gone.log']],
  [1, 'is a folder', ['--log', '.']],
])('exit %i: %s', async (code, message, args) => {
  const { exitCode, stderr } = await sandbox().cli(['diagnose', ...args], { input: 'Error: x' });
  expect([exitCode, stderr]).toEqual([code, expect.stringContaining(message)]);
});
