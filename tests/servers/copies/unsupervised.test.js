// @module-tag linux
import { spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { fixture, startsIn } from '../../mcp-client/support.js';
import { freePort } from '../../support/free-port.js';
import { isAlive, strictServer } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { answered, endAfterTest, failed, openWindow, steady, strictEntry } from './support.js';

async function windowWith(mcpServers, box = sandbox()) {
  box.write('.claude.json', { mcpServers });
  return { box, window: await openWindow(box, mcpServers) };
}

async function kill(pid) {
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isAlive(pid)).toBe(false);
}

/** A server that takes a port before it serves. */
function listening(box, port) {
  const source = `require('net').createServer().listen(${port}, '127.0.0.1', () => import(${JSON.stringify(strictServer)})).unref()`;
  return { command: process.execPath, args: [box.write('listens.cjs', source)] };
}

describe('a copy without a relay', () => {
  test('is seen through its wrappers, by its manager and from a terminal, and is not called healthy unseen', async () => {
    const box = sandbox();
    const starts = box.write('starts', '');
    const wrapped = { command: 'sh', args: ['-c', `node ${strictServer} wrapped; exit`] };
    const { window } = await windowWith({ plain: fixture({ starts }), wrapped }, box);
    const { servers } = await box.json(['status']);
    expect(servers).toMatchObject(
      Object.entries(window.pids())
        .sort()
        .map(([name, pid]) => ({ name, pid, state: 'unsupervised', supervised: false, clientPid: window.pid })),
    );
    expect(Math.min(...servers.map(({ memoryBytes }) => memoryBytes))).toBeGreaterThan(20e6);
    expect(servers[0].uptimeMs).toBeGreaterThan(0);
    expect(steady(box, await window.ask('mcp_diagnose', { name: 'plain' }))).toMatchSnapshot();
    expect((await box.cli(['doctor'])).exitCode).toBe(0);
    expect(startsIn(starts)).toHaveLength(1);
  });

  test('that was killed is dropped for its own window only, goes into the history once, and is back after a reconnect', async () => {
    const { box, window } = await windowWith({ notes: strictEntry() });
    const other = await openWindow(box, { notes: strictEntry() });
    await expect.poll(async () => (await box.json(['history', 'notes'])).events.length).toBe(2);
    const { notes: pid } = window.pids();
    await kill(pid);
    expect(steady(box, await window.ask('mcp_diagnose', { name: 'notes' }))).toMatchSnapshot();
    expect(await other.data('mcp_diagnose', { name: 'notes' })).toMatchObject({ condition: 'unproven' });
    expect(steady(box, await window.ask('mcp_status'))).toMatchSnapshot();
    const { events } = await box.json(['history', 'notes']);
    expect(events.filter(({ type }) => type === 'drop')).toMatchObject([{ pid }]);
    expect(await box.cli(['diagnose', 'notes'])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('mcp-manager adopt notes --write'),
    });

    window.reconnect();
    await expect.poll(async () => (await window.data('mcp_status')).servers[0].state).toBe('unsupervised');
  });

  test('that ran with no approval on record is dropped all the same, unlike one that never ran', async () => {
    const box = sandbox();
    box.write('project/.mcp.json', { mcpServers: { notes: strictEntry(), waiting: strictEntry('waiting') } });
    const window = await openWindow(box, { notes: strictEntry() });
    await expect.poll(async () => (await box.json(['history', 'notes'])).events.length).toBe(1);
    await kill(window.pids().notes);
    const { servers } = await window.data('mcp_status');
    expect(servers.filter(({ state }) => state === 'dropped')).toMatchObject([{ name: 'notes' }]);
    expect((await box.cli(['diagnose', 'notes'])).exitCode).toBe(1);
  });

  test('that is stopped by the system is degraded', async () => {
    const { box, window } = await windowWith({ notes: strictEntry() });
    const { notes: pid } = window.pids();
    endAfterTest(pid);
    process.kill(pid, 'SIGSTOP');
    expect((await box.json(['status'])).servers).toMatchObject([{ state: 'degraded', pid }]);
    expect(await window.data('mcp_diagnose', { name: 'notes' })).toMatchObject({
      cause: 'hang',
      condition: 'broken',
      fix: expect.stringMatching(new RegExp(`kill -CONT ${pid}.*/mcp reconnect notes`)),
    });
  });

  test("is judged by its window's log", async () => {
    const cases = {
      good: [answered('find'), 'unsupervised', 'working', 'healthy'],
      slip: [
        [...answered('find'), ...failed('find', "ENOENT: no such file '/a'")],
        'unsupervised',
        'working',
        'healthy',
      ],
      revoked: [
        [...answered('find'), ...failed('find', '401 Unauthorized'), ...failed('list', '401 Unauthorized')],
        'degraded',
        'broken',
        'auth-required',
      ],
      frozen: [failed('find', 'MCP server "frozen" tool "find" timed out after 5s'), 'degraded', 'broken', 'hang'],
      cancelled: [
        [['Calling MCP tool: find', 60_000], 'Received ListRoots request'],
        'unsupervised',
        'unproven',
        'hang',
      ],
      crashed: [failed('save', 'Connection closed'), 'dropped', 'broken', 'crash'],
      off: [['Sending SIGINT to MCP server process'], 'unsupervised', 'unchecked', 'unknown'],
    };
    const { box, window } = await windowWith(
      Object.fromEntries(Object.keys(cases).map((name) => [name, strictEntry(name)])),
    );
    for (const [name, [lines]] of Object.entries(cases)) window.log(name, ...lines);
    await Promise.all([kill(window.pids().crashed), kill(window.pids().off)]);
    const [status, doctor] = await Promise.all([box.json(['status']), box.json(['doctor'])]);
    const of = ({ servers }, name) => servers.find((server) => server.name === name);
    for (const [name, [, state, condition, cause]] of Object.entries(cases).filter(([name]) => name !== 'off'))
      expect({ name, state: of(status, name).state, ...of(doctor, name) }).toMatchObject({
        name,
        state,
        condition,
        cause,
      });
    const [off, crashed, revoked] = await Promise.all(
      ['off', 'crashed', 'revoked'].map((name) => window.ask('mcp_diagnose', { name })),
    );
    expect(off.structuredContent).toMatchObject({
      condition: 'unchecked',
      summary: expect.stringContaining('Its client stopped it'),
    });
    expect(crashed.structuredContent.summary).toContain('in the middle of a call to "save"');
    expect(steady(box, revoked)).toMatchSnapshot();
    await window.close();
    const troubled = (await box.json(['status'])).servers.filter(({ error }) => error !== null);
    expect(troubled.map(({ name }) => name)).toEqual(expect.arrayContaining(['crashed', 'revoked']));
    expect((await box.json(['logs', 'revoked', '--failed'])).lines).toMatchObject([{ tool: 'find' }, { tool: 'list' }]);
  });

  test.runIf(which.sync('ss', { nothrow: true }))('that leaves a call unread is frozen', async () => {
    const source = `process.stdin.once('data', () => { console.log('{}'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); })`;
    const { window } = await windowWith({ notes: { command: 'node', args: ['-e', source] } });
    endAfterTest(window.pids().notes);
    window.log('notes', ['Calling MCP tool: find', 2500]);
    expect(await window.data('mcp_diagnose', { name: 'notes' })).toMatchObject({
      condition: 'broken',
      summary: expect.stringContaining('stopped reading its input'),
    });
  });

  test('is not called dropped where its script may have become another program', async () => {
    const box = sandbox();
    const command = box.write('start', `#!/bin/sh\nexec node ${strictServer}\n`);
    chmodSync(command, 0o755);
    const { window } = await windowWith({ notes: { command, args: [] } }, box);
    window.log('notes');
    expect((await box.json(['status'])).servers).toMatchObject([{ state: 'unsupervised', pid: null }]);
    expect((await window.data('mcp_diagnose', { name: 'notes' })).summary).toContain('cannot be seen');
  });

  test('is told from one of the same command by its variables', async () => {
    const twin = (TARGET) => ({ ...strictEntry(), env: { TARGET } });
    const { box, window } = await windowWith({ db: twin('main'), staging: twin('test') });
    await window.ask('mcp_history', { name: 'db' });
    await kill(window.pids().db);
    expect((await box.json(['status'])).servers).toMatchObject([{ state: 'dropped' }, { pid: window.pids().staging }]);
  });
});

describe('a working copy', () => {
  test('is not accused of holding its own port', async () => {
    const box = sandbox();
    const notes = listening(box, await freePort());
    box.write('.cursor/mcp.json', { mcpServers: { other: notes } });
    const { window } = await windowWith({ notes }, box);
    const [doctor, probe] = [await box.cli(['doctor']), await box.cli(['probe', '--all'])];
    expect([doctor.exitCode, probe.exitCode]).toEqual([0, 0]);
    expect(doctor.stdout).toContain(`Claude Code is using (pid ${window.pids().notes}) holds port`);
    expect(doctor.stdout + probe.stdout).not.toMatch(/Stop /);
  });

  test("has mcp_call's copy ended at once beside it, and when it comes back", async () => {
    const { window } = await windowWith({ notes: strictEntry() });
    const callsPid = async () => {
      const { content } = await window.ask('mcp_call', { name: 'notes', tool: 'state' });
      return { pid: Number(/"pid":(\d+)/.exec(content[0].text)[1]), text: content[0].text };
    };
    const beside = await callsPid();
    expect(beside.text).toContain('call its tools directly');
    expect(isAlive(beside.pid)).toBe(false);

    await window.ask('mcp_history', { name: 'notes' });
    await kill(window.pids().notes);
    const { pid } = await callsPid();
    expect((await callsPid()).pid).toBe(pid);
    window.reconnect();
    await expect.poll(() => isAlive(pid)).toBe(false);
  });
});

test('doctor lists a server whose client is gone, with its memory, and names it as the holder of its port', async () => {
  const box = sandbox();
  const source = `require('net').createServer().listen(${await freePort()}, '127.0.0.1', () => console.log(process.pid))`;
  const script = box.write('stays.cjs', source);
  box.write('.claude.json', { mcpServers: { notes: { command: 'node', args: [script] } } });
  const leaves = `require('child_process').spawn('node', [${JSON.stringify(script)}], { stdio: ['pipe', 'inherit', 'ignore'] }).unref(); process.exit()`;
  const client = spawn(process.execPath, ['-e', leaves], { env: box.env });
  const pid = Number(await new Promise((resolve) => client.stdout.once('data', resolve)));
  endAfterTest(pid);
  const { leftovers, servers } = await box.json(['doctor']);
  expect(leftovers).toMatchObject([{ pid, name: 'notes' }]);
  expect(leftovers[0].memoryBytes).toBeGreaterThan(20e6);
  expect(servers[0].fix).toContain(`Stop the leftover copy whose client is gone (pid ${pid})`);
  expect((await box.cli(['doctor'])).stdout).toMatch(new RegExp(`client is gone:\n  notes: [\\d.]+ MiB.*kill ${pid}`));
});
