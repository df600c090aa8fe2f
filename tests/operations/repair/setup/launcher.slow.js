// @module-tag posix
import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installLauncher, launcherPath, launchersRuntime } from '../../../../src/launcher/launcher.ts';
import { reconnectsForRuntime } from '../../../../src/servers/copies/old-runtime.ts';
import { findRunning } from '../../../../src/servers/copies/running.ts';
import { loadServers } from '../../../../src/servers/load.ts';
import { strictEntry } from '../../../servers/copies/support.js';
import { root, sandbox } from '../../../support/sandbox.js';
import { applyAll, repairsOf } from './support.js';

const data = (file) => JSON.parse(readFileSync(file, 'utf8'));

async function adopted() {
  const box = sandbox();
  const file = box.write('.claude.json', { mcpServers: { notes: strictEntry() } });
  await box.cli(['adopt', '--write']);
  return { box, entry: data(file).mcpServers.notes };
}

async function installOther(box, version) {
  const install = join(box.userHome, 'install');
  for (const name of ['dist', 'mcp-manager.config.json'])
    cpSync(join(root, name), join(install, name), { recursive: true });
  box.write('install/package.json', { ...data(join(root, 'package.json')), ...(version && { version }) });
  appendFileSync(join(install, 'dist/example.cjs'), '\n');
  await installLauncher(box.context, install);
}

async function notesOf({ context }) {
  const known = await loadServers(context);
  return reconnectsForRuntime(context, await findRunning(context, known, []));
}

test("another machine's launcher is replaced, in the manager's entry too, and no namesake is adopted", async () => {
  const box = sandbox();
  const command = '/home/elsewhere/.mcp-manager/bin/mcp-manager';
  const projects = { [box.cwd]: { mcpServers: { notes: strictEntry() } } };
  const notes = { command, args: ['run', 'notes', '--', 'node', 'a.js'] };
  const file = box.write('.claude.json', { mcpServers: { notes, manager: { command, args: ['serve'] } }, projects });
  const repairs = await repairsOf(box);
  expect(repairs).toMatchObject([{ kind: 'dead-launcher', names: ['notes'] }]);
  await applyAll(box, repairs);
  expect(readFileSync(file, 'utf8')).not.toContain('elsewhere');
  expect(data(file).projects).toEqual(projects);
  expect(await repairsOf(box)).toEqual([]);
});

test('our own launcher is written again where it or its runtime is gone', async () => {
  const { box } = await adopted();
  for (const gone of [launcherPath(box.context), launchersRuntime(box.context)]) {
    expect(await repairsOf(box)).toEqual([]);
    rmSync(gone, { recursive: true });
    const repairs = await repairsOf(box, { name: 'notes' });
    expect(repairs).toMatchObject([{ kind: 'dead-launcher', names: ['notes'] }]);
    await applyAll(box, repairs);
  }
  expect(await repairsOf(box)).toEqual([]);
});

test('an old runtime is replaced, and the client that still runs it is named', async () => {
  const { box, entry } = await adopted();
  await installOther(box, '0.0.1');
  const relay = spawn(entry.command, entry.args, { env: box.env, cwd: box.cwd });
  onTestFinished(() => void relay.stdin.end());
  await expect.poll(async () => (await loadServers(box.context)).servers[0].relays.length).toBe(1);
  expect(await notesOf(box)).toEqual([]);
  const repairs = await repairsOf(box);
  expect(repairs).toMatchObject([{ kind: 'old-runtime', summary: expect.stringContaining('version 0.0.1') }]);
  const reconnect = 'Claude Code runs an older mcp-manager until it is restarted, or reconnects notes.';
  expect(await applyAll(box, repairs)).toBe(reconnect);
  expect(await notesOf(box)).toEqual([reconnect]);
  expect(await repairsOf(box)).toEqual([]);
});

test.each(['999.0.0', undefined])('a later runtime stays (version %s)', async (version) => {
  const { box } = await adopted();
  await installOther(box, version);
  expect(await repairsOf(box)).toEqual([]);
  expect(await notesOf(box)).toEqual([]);
});
