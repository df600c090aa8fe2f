// @module-tag posix
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { openDocument } from '../../plugins/formats/index.ts';
import { number, stored } from '../../src/core/schema.ts';
import { changeFile } from '../../src/files/change.ts';
import { readVersioned, writeVersioned } from '../../src/system/versioned-file.ts';
import { bin, root, sandbox } from '../support/sandbox.js';

const read = (file) => fs.readFileSync(file, 'utf8');
const modeOf = (file) => fs.statSync(file).mode & 0o777;

function countUp(text) {
  const document = openDocument('json', text ?? '');
  document.set(['ours'], (document.value?.ours ?? 0) + 1);
  return document.text;
}

test('a change goes through a link, keeps the mode and leaves a private backup', async () => {
  const box = sandbox();
  const real = box.write('dotfiles/mcp.json', '{"ours": 1}');
  const file = join(box.userHome, 'mcp.json');
  fs.chmodSync(real, 0o664);
  fs.symlinkSync('dotfiles/mcp.json', file);
  const { backup } = await changeFile(box.stateDir, { file, edit: countUp });
  expect([read(real), modeOf(real), fs.lstatSync(file).isSymbolicLink()]).toEqual(['{"ours": 2}', 0o664, true]);
  expect([read(backup), modeOf(backup), modeOf(dirname(backup))]).toEqual(['{"ours": 1}', 0o600, 0o700]);
  expect(fs.readdirSync(dirname(real))).toEqual(['mcp.json']);
});

test.runIf(process.getuid?.() === 0)('root keeps the owner', async () => {
  const box = sandbox();
  const file = box.write('mcp.json', '{}');
  fs.chownSync(file, 1234, 4321);
  await changeFile(box.stateDir, { file, edit: countUp });
  expect(fs.statSync(file)).toMatchObject({ uid: 1234, gid: 4321 });
});

test('a missing file is made privately, even behind a link, and can be deleted again', async () => {
  const box = sandbox();
  const file = join(box.userHome, 'link.json');
  fs.symlinkSync('new/folder/mcp.json', file);
  await changeFile(box.stateDir, { file, edit: countUp });
  expect([JSON.parse(read(file)), modeOf(file)]).toEqual([{ ours: 1 }, 0o600]);
  await changeFile(box.stateDir, { file, edit: () => undefined });
  expect([fs.existsSync(file), fs.lstatSync(file).isSymbolicLink()]).toEqual([false, true]);
});

test('no change writes nothing', async () => {
  const box = sandbox();
  const file = box.write('mcp.json', '{}');
  const { ino } = fs.statSync(file);
  expect(await changeFile(box.stateDir, { file, edit: (text) => text })).toMatchObject({
    changed: false,
    backup: null,
  });
  expect(fs.statSync(file).ino).toBe(ino);
});

test.each([
  ['a read-only file', '{}', 0o444, countUp, 'is read-only'],
  ['a broken file', '{\n"a" 1}', 0o644, countUp, 'mcp.json: line 2: not valid JSON'],
  ['an edit that breaks the file', '{}', 0o644, () => '{', 'not valid JSON'],
])('%s is left alone', async (_what, text, mode, edit, message) => {
  const box = sandbox();
  const file = box.write('mcp.json', text);
  fs.chmodSync(file, mode);
  await expect(changeFile(box.stateDir, { file, format: 'json', edit })).rejects.toThrow(message);
  expect(read(file)).toBe(text);
});

test('the edit is redone when a client without a lock writes meanwhile', async () => {
  const box = sandbox();
  const file = box.write('mcp.json', '{"theirs": 0}');
  const edit = (text) => {
    if (text.includes('0')) fs.writeFileSync(file, '{"theirs": 7}');
    return countUp(text);
  };
  const { backup } = await changeFile(box.stateDir, { file, edit });
  expect([read(file), read(backup)]).toEqual(['{"theirs": 7, "ours": 1}', '{"theirs": 7}']);
});

test.each(['directory', 'owner-directory'])(
  'a concurrent writer with a %s lock loses nothing, nor do we',
  async (lock) => {
    const box = sandbox();
    const file = box.write('.claude.json', { theirs: 0, ours: 0 });
    const client = execa(process.execPath, [join(root, 'tests/files/writer.js'), lock, file, '120']);
    await once(client.stdout, 'data');
    for (let done = 0; done < 30; done++) await changeFile(box.stateDir, { file, lock, format: 'json', edit: countUp });
    await client;
    expect(JSON.parse(read(file))).toEqual({ theirs: 120, ours: 30 });
    expect(fs.existsSync(`${file}.lock`)).toBe(false);
    expect(fs.readdirSync(join(box.stateDir, 'backups'))).toHaveLength(10);
  },
);

test.each(['directory', 'owner-directory'])('a stale %s lock is taken over', async (lock) => {
  const box = sandbox();
  const file = box.write('mcp.json', '{}');
  fs.mkdirSync(`${file}.lock`);
  if (lock === 'owner-directory') box.write('mcp.json.lock/owner.gone', '');
  fs.utimesSync(`${file}.lock`, 0, 0);
  expect(await changeFile(box.stateDir, { file, lock, edit: countUp })).toMatchObject({ changed: true });
});

test('our own commands never interleave', async () => {
  const box = sandbox();
  const names = ['a', 'b', 'c', 'd', 'e'];
  await Promise.all(names.map((name) => box.cli(['add', name, '-e', `API_KEY=FAKE-key-${name}`, '--', 'server'])));
  expect(Object.keys(JSON.parse(read(join(box.stateDir, 'mcp-manager.config.json'))).servers).sort()).toEqual(names);
  expect(Object.keys(JSON.parse(read(join(box.stateDir, 'secrets.json'))).secrets)).toHaveLength(5);
});

test('SIGKILL in the middle of a write leaves a whole file, and the next command clears up', async () => {
  const box = sandbox();
  const notes = 'x'.repeat(8_000_000);
  const file = box.configure({ servers: { big: { command: 'x', notes } } });
  const command = box.cli(['add', 'a', '--', 'server']);
  const watcher = fs.watch(
    box.stateDir,
    (_event, name) => name.startsWith('.mcp-manager.config') && command.kill('SIGKILL'),
  );
  onTestFinished(() => watcher.close());
  await command;
  expect(JSON.parse(read(file)).servers.big.notes).toHaveLength(notes.length);
  expect((await box.cli(['add', 'b', '--', 'server'])).exitCode).toBe(0);
  expect(fs.readdirSync(box.stateDir).filter((name) => name.startsWith('.') || name.endsWith('.lock'))).toEqual([]);
});

test('a write that runs out of room leaves the old file', async () => {
  const box = sandbox();
  await box.cli(['add', 'a', '--', 'server']);
  const file = join(box.stateDir, 'mcp-manager.config.json');
  const before = read(file);
  const add = [process.execPath, bin, 'add', 'b', '--notes', 'x'.repeat(20_000), '--', 'server'];
  const options = { env: box.env, extendEnv: false, reject: false };
  const { exitCode, stderr } = await execa('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', ...add], options);
  expect([exitCode, read(file)]).toEqual([1, before]);
  expect(stderr).toContain('was left as it was: EFBIG');
});

test('a state file is private and versioned', () => {
  const file = join(sandbox().stateDir, 'state.json');
  expect(readVersioned(file, 1, stored({ a: number }))).toBeUndefined();
  writeVersioned(file, 2, { a: 1 });
  expect([readVersioned(file, 2, stored({ a: number })), modeOf(file)]).toEqual([{ a: 1 }, 0o600]);
  expect(() => readVersioned(file, 1, stored({ a: number }))).toThrow('from a newer mcp-manager');
});
