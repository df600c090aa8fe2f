// @module-tag posix
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { changeWholeFile } from '../../../src/operations/sync/one-change.ts';
import { KEY, userWith } from './support.js';

/** A shell script as it comes from Windows, with a byte that is no UTF-8. */
function withScript(line) {
  const box = userWith((script) => ({ command: join(dirname(script), 'start.sh') }));
  const file = join(dirname(box.script), 'start.sh');
  writeFileSync(file, `#!/bin/sh\r\n# caf\xe9\r\n${line(box)}\r\n`, { encoding: 'latin1', mode: 0o644 });
  return { box, file, state: () => [readFileSync(file, 'latin1'), statSync(file).mode & 0o777] };
}
const startsIt = ({ script }) => `exec "${process.execPath}" "${script}"`;

test('undo gives a repaired script its mode and its line ends back', async () => {
  const { box, state } = withScript(startsIt);
  const before = state();
  expect((await box.json(['repair', 'notes', '--yes'])).ok).toBe(true);
  expect(state()).toEqual([before[0].replaceAll('\r', ''), 0o744]);
  expect(await box.json(['undo', '--write'])).toMatchObject({ ok: true, undoes: { action: 'repair' }, earlier: null });
  expect(state()).toEqual(before);
});

test("the history holds none of a script's words, and undo still gives back each of its mixed line ends", async () => {
  const { box, state } = withScript((it) => `# a\n# b\r\r\nexport NOTES_PASSWORD=${KEY}\r\n${startsIt(it)}`);
  const before = state();
  expect((await box.json(['repair', 'notes', '--yes'])).ok).toBe(true);
  const files = readdirSync(box.stateDir, { recursive: true }).map((path) => join(box.stateDir, path));
  const stored = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, 'latin1'));
  expect(stored.join()).not.toMatch(/NOTES_PASSWORD|91827364|# caf/);
  expect((await box.json(['undo', '--write'])).ok).toBe(true);
  expect(state()).toEqual(before);
});

test("undo takes back a repair that an earlier version recorded with the script's bytes", async () => {
  const { box, file, state } = withScript(startsIt);
  const before = state();
  const change = { file, client: null, part: 'bytes', edit: (bytes) => bytes.replaceAll('\r\n', '\n') };
  await changeWholeFile(box.context, change, { write: true });
  expect(state()).not.toEqual(before);
  await box.cli(['undo', '--write']);
  expect(state()).toEqual(before);
});

test('undo leaves a script that has been changed since', async () => {
  const { box, file, state } = withScript(startsIt);
  await box.cli(['repair', 'notes', '--yes']);
  // It has as many lines as before.
  writeFileSync(file, '#!/bin/sh\n\nexec other\n');
  chmodSync(file, 0o755);
  expect((await box.json(['undo', '--write'])).notices.map(({ kind }) => kind)).toEqual(['conflict', 'conflict']);
  expect(state()).toEqual(['#!/bin/sh\n\nexec other\n', 0o755]);
});

test('a change to a script that does not help is taken back, and leaves nothing to undo', async () => {
  const { box, state } = withScript(() => 'exit 3');
  const before = state();
  const { stdout } = await box.cli(['repair', 'notes', '--yes']);
  expect(stdout).toContain('line ends');
  expect([state(), (await box.json(['undo'])).undoes]).toEqual([before, null]);
});

test('undo gives a repaired virtual environment its link and its settings back', async () => {
  const box = userWith((script) => ({ command: join(dirname(script), '.venv/bin/python'), args: ['-m', 'notes'] }));
  // It stands in for a Python of a version that no system has.
  const answers = `case "$1" in --version|-V) echo Python 3.77.1;; *) exec "${process.execPath}" "${box.script}";; esac`;
  const python = box.write('.pyenv/versions/3.77.1/bin/python3', `#!/bin/sh\n${answers}\n`);
  chmodSync(python, 0o755);
  const settings = box.write('notes/.venv/pyvenv.cfg', 'home = /gone/bin\nversion = 3.77.0\n');
  const link = join(dirname(settings), 'bin/python');
  mkdirSync(dirname(link));
  symlinkSync('/gone/bin/python3', link);
  const state = () => [readlinkSync(link), readFileSync(settings, 'utf8')];
  const before = state();
  expect((await box.json(['repair', 'notes', '--yes'])).ok).toBe(true);
  expect(state()).toEqual([python, `home = ${dirname(python)}\nversion = 3.77.0\n`]);
  expect(await box.json(['undo', '--write'])).toMatchObject({ ok: true, earlier: null });
  expect(state()).toEqual(before);
});
