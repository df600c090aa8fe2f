import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findCommand, findProgram } from '../../src/system/search-path.ts';
import { sandbox } from '../support/sandbox.js';

function folderWith(files) {
  const box = sandbox();
  for (const [name, mode] of Object.entries(files)) {
    box.write(name, '');
    chmodSync(join(box.userHome, name), mode);
  }
  return box.userHome;
}

test('a command is the first executable file on PATH, unless it names a folder', { tags: 'posix' }, () => {
  const cwd = folderWith({ tool: 0o755, 'plain/tool': 0o644, 'first/tool': 0o755, 'second/tool': 0o755 });
  mkdirSync(join(cwd, 'folder/tool'), { recursive: true });
  const path = ['missing', 'plain', 'folder', 'first', 'second'];
  expect(findCommand('tool', path, cwd)).toBe(join(cwd, 'first/tool'));
  expect(findCommand('./tool', path, cwd)).toBe(join(cwd, 'tool'));
  expect(findCommand('tool', ['plain'], cwd)).toBeUndefined();
});

test('a link is kept as the command, and followed to the program', { tags: 'posix' }, () => {
  const cwd = folderWith({ 'lib/cli.js': 0o755 });
  symlinkSync('lib/cli.js', join(cwd, 'tool'));
  expect(findCommand('tool', [cwd], cwd)).toBe(join(cwd, 'tool'));
  expect(findProgram('tool', { cwd, env: { PATH: cwd } })).toBe(join(cwd, 'lib/cli.js'));
});

test('Windows adds extensions, and looks in the working directory first', () => {
  const cwd = folderWith({ 'bin/npx': 0o755, 'bin/npx.cmd': 0o755, 'bin/node.exe': 0o755, 'node.bat': 0o755 });
  const find = (command) => findCommand(command, ['bin'], cwd, 'win32');
  expect(['npx', 'node.exe', 'node'].map(find)).toEqual(
    ['bin/npx.cmd', 'bin/node.exe', 'node.bat'].map((name) => join(cwd, name)),
  );
});
