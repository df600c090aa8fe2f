import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { configFile } from '../../src/config/settings.ts';
import { isAlive, rawClient, strict, strictServer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, dataOf } from '../sync/support.js';

async function supervised(how, options) {
  const box = sandbox();
  const server = strict(box);
  box.write(CURSOR, { mcpServers: { db: { command: process.execPath, args: [strictServer], env: server.env } } });
  for (const step of how === 'adopted' ? ['adopt'] : ['import', 'apply']) await box.cli([step, '--write']);
  await box.cli(['edit', 'db', '--yes', '--set', options]);
  const connect = async () => {
    const { command, args, env } = dataOf(box, CURSOR).mcpServers.db;
    const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
    onTestFinished(() => client.close());
    await client.greet();
    await client.toolNames();
    return client;
  };
  return { box, server, connect };
}

test.each(['adopted', 'applied'])('an edit leaves the idle copy of an %s server idle', async (how) => {
  const { box, server, connect } = await supervised(how, 'lazy=true');
  await (await connect()).close();
  const client = await connect();
  const states = async () => (await box.json(['status', 'db'])).servers.map(({ state }) => state);
  expect(await states()).toEqual(['idle']);
  const starts = server.received('initialize').length;

  const { copies } = await box.json(['edit', 'db', '--yes', '--env', 'MODE=new']);
  expect(copies).toMatchObject([{ outcome: 'updated', message: 'It is not running, and starts with the change.' }]);
  expect([await states(), server.received('initialize').length]).toEqual([['idle'], starts]);
  expect((await client.state()).env.MODE).toBe('new');
});

test('once sharing is off, no restart speaks of it', async () => {
  const { box, connect } = await supervised('adopted', 'share=true');
  const clients = [await connect(), await connect()];
  const processes = async () => new Set(await Promise.all(clients.map(async (one) => (await one.state()).pid))).size;
  expect(await processes()).toBe(1);
  expect((await box.cli(['restart', 'db', '--force', '--all-windows'])).stdout).toContain('2 connections that share');

  const { copies } = await box.json(['edit', 'db', '--yes', '--set', 'share=false']);
  expect(copies.map(({ outcome }) => outcome)).toEqual(['restarted', 'restarted']);
  expect(JSON.stringify(copies)).not.toContain('share');
  expect(await processes()).toBe(2);
  expect((await box.cli(['restart', 'db', '--force', '--all-windows'])).stdout).not.toContain('share');
});

test('a new idle stop reaches a copy that is running', async () => {
  const { box, connect } = await supervised('adopted', 'trace=true');
  const client = await connect();
  const { pid } = await client.state();
  const { copies } = await box.json(['edit', 'db', '--yes', '--set', 'health.idleStopMs=500']);
  expect(copies).toMatchObject([{ outcome: 'updated', message: 'It has the change.' }]);
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect((await client.state()).pid).not.toBe(pid);
});

test('an idle stop that is written by hand holds from the next call', async () => {
  const { box, connect } = await supervised('adopted', 'trace=true');
  const client = await connect();
  const { pid } = await client.state();
  writeFileSync(configFile(box.stateDir), JSON.stringify({ servers: { db: { health: { idleStopMs: 1500 } } } }));
  await client.call('echo');
  await expect.poll(() => isAlive(pid)).toBe(false);
});
