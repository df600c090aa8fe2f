import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, FIXTURE, greeted, isAlive, root, server, textOf, user } from './support.js';

test('a server gets the same arguments, folder and variables as without the relay', async (t) => {
  const box = user(t);
  const entry = {
    command: 'node',
    args: [server, 'a b', 'x&y', '%OS%', '{"a":"b\\\\"}', ''],
    env: { 'log.level': 'é' },
  };
  const [direct, relayed] = await Promise.all(
    [box.connect(entry), box.relay('fixture', entry)].map(async (client) => {
      const { pid, ppid, ...state } = await (await greeted(client)).state();
      return state;
    }),
  );
  assert.deepEqual(direct.argv, entry.args.slice(1));
  assert.deepEqual(relayed, direct);
});

test('the real filesystem server gives the same lists and results', async (t) => {
  const box = user(t);
  const file = box.write('project/notes é.txt', 'x'.repeat(3_000_000));
  const script = join(root, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const entry = { command: 'node', args: [script, box.cwd] };
  const answers = [];
  for (const client of [box.connect(entry), box.relay('files', entry)]) {
    await client.greet({ capabilities: {} });
    answers.push([await client.toolNames(), (await client.call('read_text_file', { path: file })).result]);
  }
  assert.equal(answers[0][1].content[0].text.length, 3_000_000);
  assert.deepEqual(answers[1], answers[0]);
});

test('a crash ends a direct connection, and under the relay is explained and repaired', async (t) => {
  const box = user(t);
  const direct = await greeted(box.connect(FIXTURE));
  void direct.call('crash');
  assert.equal(await direct.exited, 3);

  const relayed = await greeted(box.relay('fixture', FIXTURE));
  const before = await relayed.state();
  assert.match(textOf(await relayed.call('crash')), /code 3[\s\S]*the disk is on fire/);
  assert.notEqual((await relayed.state()).pid, before.pid);
});

test('a killed server is replaced', async (t) => {
  const box = user(t);
  const relayed = await greeted(box.relay('fixture', FIXTURE));
  const { pid } = await relayed.state();
  process.kill(pid);
  const row = await eventually(() =>
    box.json(['status']).servers.find(({ state, restarts }) => state === 'connected' && restarts === 1),
  );
  assert.notEqual(row.pid, pid);
  assert.equal((await relayed.state()).pid, row.pid);
});

test('a command that does not exist is named as the cause', async (t) => {
  const box = user(t);
  const entry = { command: 'no-such-program' };
  const failure = await new Promise((resolve) => spawn(entry.command).on('error', resolve));
  assert.equal(failure.code, 'ENOENT');
  box.relay('missing', entry).greet();
  await eventually(() => box.json(['status']).servers[0]?.state === 'failed');
  assert.match(box.cli(['status', '--json']).stdout, /command-not-found/);
});

for (const [busy, outcome] of [
  [false, 'that is stuck is replaced'],
  [true, 'that works without answering is left alone'],
]) {
  test(`a server ${outcome}`, async (t) => {
    const box = user(t, { config: { health: { checkAfterMs: 500, hangAfterMs: 2000 } } });
    const relayed = await greeted(box.relay('fixture', FIXTURE));
    await sleep(1500);
    const pid = Number(textOf(await relayed.call('block', { ms: 12_000, busy })));
    await sleep(1500);
    assert.equal((await relayed.state()).pid === pid, busy);
    assert.equal(isAlive(pid), busy);
  });
}

test("no program of the project's is run in the place of the system's or the user's", async (t) => {
  const box = user(t, { config: { notifications: true } });
  const ran = join(box.home, 'ran');
  const planted = ['powershell', 'wmic', 'taskkill', 'tasklist', 'cmd', 'git', 'reg'];
  for (const name of planted) box.write(`project/${name}.cmd`, `@echo ${name}>>"${ran}"\r\n`);
  box.write('project/.git/index', '');
  box.write('project/.mcp.json', { mcpServers: { fixture: FIXTURE } });
  const shim = box.write('shim.cmd', `@node "${server}" %*\r\n`);

  const relayed = await greeted(box.relay('fixture', { command: shim }));
  await relayed.call('crash');
  await relayed.state();
  for (const args of [['status'], ['doctor'], ['adopt', '--project', box.cwd]]) assert.ok(box.cli(args).stdout);
  await relayed.close();
  assert.equal(existsSync(ran), false);

  await new Promise((resolve) => spawn('powershell', { cwd: box.cwd, shell: true }).on('exit', resolve));
  assert.equal(box.read('ran').trim(), 'powershell');
});
