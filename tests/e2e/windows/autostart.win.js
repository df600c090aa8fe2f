import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { freePort } from '../../support/free-port.js';
import { eventually, isAlive, server, user } from './support.js';

const KEY = 'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion';
const [RUN, APPROVED] = [`${KEY}\\Run`, `${KEY}\\Explorer\\StartupApproved\\Run`];

const reg = (...args) => spawnSync(join(process.env.SystemRoot, 'System32/reg.exe'), args, { encoding: 'utf8' });

/** The registry is the real user's. A scratch state folder has a value of its own there, which is removed again. */
async function autostartUser(t, { name, config } = {}) {
  const port = await freePort();
  const box = user(t, { name, config: { dashboardPort: port, ...config } });
  const state = (...args) => {
    const { stdout, stderr } = box.cli(['autostart', ...args, '--json']);
    return stdout ? JSON.parse(stdout) : assert.fail(stderr);
  };
  const value = state().location.split('\\').at(-1);
  assert.match(value, /^mcp-manager-\w{8}$/);
  t.after(() => {
    box.cli(['autostart', 'off', '--yes']);
    for (const key of [RUN, APPROVED]) reg('delete', key, '/v', value, '/f');
  });

  /** As reg.exe exports it, which keeps every character. Only a plain string has this form. */
  function line() {
    const file = join(box.home, 'run.reg');
    reg('export', RUN, file, '/y');
    const found = new RegExp(`^"${value}"=(".*")`, 'm').exec(readFileSync(file, 'utf16le'));
    return found ? JSON.parse(found[1]) : undefined;
  }
  return { ...box, port, state, value, line };
}

test('the Run value starts the dashboard and ends, whatever the folder is called', async (t) => {
  const box = await autostartUser(t, { name: 'Zoë 李 & %OS%' });
  const first = box.state('on', '--yes');
  assert.equal(first.serving, true);
  assert.equal((await fetch(`http://127.0.0.1:${box.port}/`)).status, 200);
  assert.equal(box.state('on').pid, first.pid);

  process.kill(first.pid);
  await eventually(() => box.state().pid === null);
  // As at login: no shell reads the line, and its console stays for as long as its process does.
  const [, program, rest] = /^"([^"]+)" (.*)$/.exec(box.line());
  assert.equal(rest, `"${join(box.stateDir, 'bin/mcp-manager.cjs')}" autostart keep --detach`);
  const options = { argv0: `"${program}"`, windowsVerbatimArguments: true, env: box.env, timeout: 30_000 };
  assert.equal(spawnSync(program, [rest], options).status, 0);
  await eventually(() => box.state().serving);

  const { pid } = box.state();
  assert.equal(box.state('off', '--yes').on, false);
  assert.deepEqual([box.line(), isAlive(pid)], [undefined, false]);
});

test("uninstall removes the value, the process and the gateway's server", async (t) => {
  const box = await autostartUser(t, { config: { servers: { fixture: { command: 'node', args: [server] } } } });
  const { pid } = box.state('on', '--yes');
  const headers = {
    authorization: `Bearer ${box.read('.mcp-manager/token').trim()}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params });
  const answer = await fetch(`http://127.0.0.1:${box.port}/mcp/fixture`, { method: 'POST', headers, body });
  assert.match(await answer.text(), /serverInfo/);
  const serverPid = await eventually(() => box.json(['status']).servers[0].pid);

  const { status, stdout, stderr } = box.cli(['uninstall']);
  assert.equal(status, 0, stdout + stderr);
  assert.deepEqual([box.line(), isAlive(pid)], [undefined, false]);
  await eventually(() => !isAlive(serverPid));
  assert.equal(existsSync(join(box.stateDir, 'autostart.json')), false);
});

test('a state folder of its own needs no variable at login', async (t) => {
  const box = await autostartUser(t);
  const [port, home] = [await freePort(), join(box.home, 'other')];
  box.write('other/mcp-manager.config.json', { dashboardPort: port });
  t.after(() => box.cli(['autostart', 'off', '--yes', '--home', home]));
  assert.equal(box.state('on', '--yes', '--home', home).serving, true);
  assert.equal((await fetch(`http://127.0.0.1:${port}/`)).status, 200);
  assert.equal(box.state().entry, 'none');
});

test("Task Manager's switch is seen, and a stranger's value is left alone", async (t) => {
  const box = await autostartUser(t);
  reg('add', RUN, '/v', box.value, '/d', 'other.exe', '/f');
  assert.match(box.cli(['autostart', 'on', '--yes']).stderr, /--force/);
  box.state('off', '--yes');
  assert.equal(box.line(), 'other.exe');
  assert.equal(readFileSync(box.state('on', '--yes', '--force').backup, 'utf8'), 'other.exe\n');

  reg('add', APPROVED, '/v', box.value, '/t', 'REG_BINARY', '/d', '030000000000000000000000', '/f');
  assert.equal(box.state().on, false);
  assert.equal(box.state('on').on, true);
});
