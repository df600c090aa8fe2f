import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { HELLO, strictServer } from '../support/peer.js';
import { root, sandbox } from '../support/sandbox.js';

const CRASH = "process.kill(process.pid, 'SIGSEGV');";
const WRONG_ABI = "module.exports = function () { throw new Error('NODE_MODULE_VERSION 1'); };";

/** The built product beside a stand-in for better-sqlite3, in a Node that says it has Node-API 9. */
function installedWith(box, sqlite) {
  for (const name of ['dist', 'package.json', 'mcp-manager.config.json']) {
    cpSync(join(root, name), join(box.userHome, 'install', name), { recursive: true });
  }
  if (sqlite) {
    box.write('install/node_modules/better-sqlite3/package.json', { version: sqlite.version });
    box.write('install/node_modules/better-sqlite3/index.js', sqlite.source);
  }
  const olderNode = box.write('older.cjs', "Object.defineProperty(process.versions, 'napi', { value: '9' });");
  const main = join(box.userHome, 'install/dist/mcp-manager.cjs');
  const options = { cwd: box.cwd, env: box.env, extendEnv: false, reject: false };
  return (...args) => execa(process.execPath, ['-r', olderNode, main, ...args], options);
}

test.each([
  ['would crash this Node', { version: '13.0.0', source: CRASH }, 'better-sqlite3 13.0.0 needs Node.js 22.14 or later'],
  ['is for another Node', { version: '12.11.1', source: WRONG_ABI }, 'is for another Node.js'],
  ['is missing', undefined, 'is missing'],
])('with an addon that %s, the relay serves and every front names the remedy', async (_, sqlite, reason) => {
  const box = sandbox();
  const start = installedWith(box, sqlite);
  const relay = start('run', 'a', '--', process.execPath, strictServer);
  onTestFinished(() => relay.kill());
  const heard = { stdout: '', stderr: '' };
  for (const name of Object.keys(heard)) relay[name].on('data', (chunk) => (heard[name] += chunk));
  const send = (message) => relay.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'initialize', params: HELLO });
  send({ method: 'notifications/initialized' });
  await expect.poll(() => heard.stderr).toContain(reason);
  send({ id: 2, method: 'tools/call', params: { name: 'echo', arguments: { text: 'still served' } } });
  await expect.poll(() => heard.stdout).toContain('still served');

  box.write('.mcp-manager/events.db', '');
  expect(JSON.parse((await start('status', '--json')).stdout).servers).toMatchObject([{ state: 'connected' }]);
  const history = await start('history', 'a');
  expect(history.exitCode).toBe(1);
  expect(history.stderr).toContain('Install mcp-manager again');
  relay.stdin.end();
  expect((await relay).exitCode).toBe(0);
  expect(heard.stderr.split(reason)).toHaveLength(2);
});
