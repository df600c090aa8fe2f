// @module-tag linux
import { spawn } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { probeAll } from '../../src/operations/diagnosis/probe.ts';
import { openFilesOf } from '../../src/system/processes/proc.ts';
import { dashboardBox } from '../dashboard/support.js';
import { openWindow, strictEntry } from '../servers/copies/support.js';
import { peer, rawClient, strict, textOf } from '../support/peer.js';
import { root, sandbox } from '../support/sandbox.js';

const PATIENT = { timeout: 50_000 };

function switchesOf({ child: { pid } }) {
  const statuses = readdirSync(`/proc/${pid}/task`).map((id) => readFileSync(`/proc/${pid}/task/${id}/status`, 'utf8'));
  return [...statuses.join('').matchAll(/ctxt_switches:\s+(\d+)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** A bundle is held open until it is loaded. */
const hasLoadedOperations = ({ child }) => !openFilesOf(child.pid).some((file) => file.endsWith('cli.cjs'));

async function listed(manager) {
  await manager.greet();
  expect(await manager.toolNames()).toContain('mcp_status');
  return manager;
}

test('idle managers sleep and load no operation, and one takes over from a holder that is killed', {
  timeout: 240_000,
}, async () => {
  const box = await dashboardBox();
  const holder = await listed(peer(box, ['serve']));
  await expect.poll(() => readdirSync(box.stateDir)).toContain('run');
  const other = await listed(peer(box, ['serve', '--client', 'cursor']));
  // The first looks and V8's return of their garbage come first.
  const wakesIn = async (ms) => {
    const before = [holder, other].map(switchesOf);
    await sleep(ms);
    return Math.max(...[holder, other].map((manager, index) => switchesOf(manager) - before[index]));
  };
  await expect.poll(() => wakesIn(10_000), { timeout: 200_000 }).toBeLessThanOrEqual(2);
  expect([holder, other].map(hasLoadedOperations)).toEqual([false, false]);

  holder.child.kill('SIGKILL');
  await holder.exited;
  await expect.poll(() => box.get('status').catch(() => 'closed')).toMatchObject({ servers: [] });
  expect(hasLoadedOperations(other)).toBe(true);
});

test('a manager that was never asked anything still notes a drop', async () => {
  const box = sandbox();
  box.write('.claude.json', { mcpServers: { notes: strictEntry() } });
  const window = await openWindow(box, { notes: strictEntry() });
  const logged = async () => (await box.json(['history', 'notes'])).events.map(({ type }) => type);
  await expect.poll(logged, { ...PATIENT, interval: 500 }).toEqual(['seen']);
  process.kill(window.pids().notes, 'SIGKILL');
  await expect.poll(logged, { ...PATIENT, interval: 500 }).toEqual(['seen', 'drop']);
});

test('a manager whose install is gone before its first call still answers it', async () => {
  const box = sandbox();
  const dist = join(box.userHome, 'install/dist');
  cpSync(join(root, 'dist'), dist, { recursive: true });
  const child = spawn(process.execPath, [join(dist, 'mcp-manager.cjs'), 'serve'], { cwd: box.cwd, env: box.env });
  const manager = rawClient(child);
  onTestFinished(manager.close);
  await listed(manager);
  rmSync(dist, { recursive: true, maxRetries: 5 });
  expect(textOf(await manager.call('mcp_status'))).toContain('No MCP servers');
});

test('every spelling of serve gives the manager', async () => {
  const box = sandbox();
  for (const args of [[], ['serve', '--client=cursor'], [`--home=${box.stateDir}`, 'serve']])
    await listed(peer(box, args));
});

test('a look at all servers leaves an idle one idle, unless a fresh copy fails', async () => {
  const box = sandbox({ health: { idleStopMs: 2000 } });
  const server = strict(box);
  const { command, args } = strictEntry();
  const run = ['run', 'strict', '--client', 'claude-code', '--', command, ...args];
  const save = (env) =>
    box.write('.claude.json', {
      mcpServers: { strict: { command, args: [join(root, 'dist/mcp-manager.cjs'), ...run], env } },
    });
  save(server.env);
  const client = peer(box, run, { env: server.env });
  await client.greet();
  await client.state();
  const state = async () => (await box.json(['status'])).servers[0].state;
  await expect.poll(state, PATIENT).toBe('idle');
  const ownStarts = () =>
    server.received('initialize').filter(({ params }) => params.clientInfo.name === 'test-client');

  const { stdout } = await box.cli(['doctor']);
  expect(stdout).toContain('its entry is sound');
  expect((await box.json(['probe', '--all'])).servers).toMatchObject([{ ok: true, via: 'launch' }]);
  expect(ownStarts()).toHaveLength(1);

  // The relay has the client's environment, and a fresh copy has this one.
  const env = { NODE_OPTIONS: '--require=./absent.cjs' };
  const { servers } = await probeAll({ ...box.context, env: { ...box.env, ...env } });
  expect(servers).toMatchObject([{ ok: true, via: 'relay' }]);
  expect(ownStarts()).toHaveLength(2);
});
