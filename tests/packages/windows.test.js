import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { targetOfCommand } from '../../src/packages/runners.ts';
import { readShim } from '../../src/packages/shim.ts';
import { behindCmd } from '../../src/packages/through-cmd.ts';
import { sandbox } from '../support/sandbox.js';

function started(...args) {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  const launch = behindCmd({ command: 'cmd.exe', args });
  return [launch.command, ...launch.args];
}

const NPX = 'C:\\Program Files\\nodejs\\npx.cmd';

test('cmd /c is seen through where it only passes its words on', () => {
  expect(started('/c', 'npx', 'demo', 'C:\\a b (c)', '')).toEqual(['npx', 'demo', 'C:\\a b (c)', '']);
  expect(started('/D', '/s', '/C', 'npx  -y demo')).toEqual(['npx', '-y', 'demo']);
  expect(started('/c', NPX, 'demo')).toEqual([NPX, 'demo']);
  expect(targetOfCommand(['cmd', '/d', '/c', 'npx', 'demo'], 'strict')).toMatchObject({ name: 'demo' });
});

test.each([
  ...['%HOME%', 'a&b', 'demo@^1', '{"a":1}', 'a|b', '>log', '!x!', 'a\nb'].map((arg) => ['/c', 'npx', arg]),
  ['/k', 'npx', 'demo'],
  ['/v:on', '/c', 'npx', 'demo'],
  ['/c'],
  ['/c', 'tools/npx', 'demo'],
  ['/c', 'npx demo C:\\'],
  ['/s', '/c', NPX, 'demo'],
  ['/c', NPX, 'demo', 'a b'],
  ['/c', NPX.replace('Files', 'Files (x86)'), 'demo'],
])('cmd keeps %j %j %j', (...args) => {
  expect(started(...args)).toEqual(['cmd.exe', ...args]);
});

const NPM_12 = String.raw`@ECHO off
GOTO start
:find_dp0
SET dp0=%~dp0
EXIT /b
:start
SETLOCAL
CALL :find_dp0

IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & set PATHEXT=%PATHEXT:;.JS;=;% & "%_prog%"  "%dp0%\bin.js" %*
`;

test.each([
  ["npm 12's", NPM_12, true],
  ['one with an option for Node', NPM_12.replace('"%_prog%" ', '"%_prog%" --no-warnings'), false],
  ['one for another program', NPM_12.replaceAll('node', 'bun'), false],
  ['one that sets a variable', NPM_12.replace('\n\n', '\n@SET A=1\n'), false],
  ["pnpm's", '@SET "NODE_PATH=x"\nnode  "%~dp0\\bin.js" %*\n', false],
])('of shims, %s', (_kind, text, onlyRunsNode) => {
  const box = sandbox();
  const file = box.write('demo.cmd', text.replaceAll('\n', '\r\n'));
  expect(readShim(file)).toEqual({ script: join(box.userHome, 'bin.js'), onlyRunsNode });
});
