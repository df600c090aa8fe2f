// @module-tag posix
import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { systemdUnit } from '../../src/autostart/systemd.ts';
import { startDashboard } from '../dashboard/support.js';
import { usersOwn } from '../services/support.js';
import { isAlive } from '../support/peer.js';
import { bin } from '../support/sandbox.js';
import { autostartBox } from './support.js';

test('its process waits for the port, runs once, outlasts port 0 and prints no link', async () => {
  const box = await autostartBox();
  const holder = await startDashboard(box);
  const resident = usersOwn(process.execPath, [bin, 'autostart', 'keep'], {
    env: box.env,
    extendEnv: false,
    all: true,
  });
  await expect.poll(box.state).toMatchObject({ pid: resident.pid, serving: false });
  expect(await box.cli(['autostart', 'keep'])).toMatchObject({ exitCode: 0, stderr: 'It is running already.' });
  await holder.stop();
  await expect.poll(box.state).toMatchObject({ pid: resident.pid, serving: true });
  expect(await (await fetch(`http://127.0.0.1:${box.port}/api/states`)).json()).toEqual({ servers: [] });

  box.configure({ dashboardPort: 0 });
  await expect.poll(() => fetch(`http://127.0.0.1:${box.port}/`).catch(() => 'closed')).toBe('closed');
  expect(await box.state()).toMatchObject({ pid: resident.pid });
  await box.state('off');
  expect(await resident).toMatchObject({ exitCode: 0, all: `Another process holds port ${box.port}.` });
});

test('a stranger that has been given the recorded pid is left alone', async () => {
  const box = await autostartBox();
  const stranger = usersOwn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);
  box.write(join(box.stateDir, 'autostart.json'), { version: 1, pid: stranger.pid, started: 'earlier', root: '/' });
  expect(await box.state('off')).toMatchObject({ pid: null });
  expect(isAlive(stranger.pid)).toBe(true);
});

test('nothing is written without a session, a port or a yes', { tags: 'linux' }, async () => {
  const box = await autostartBox();
  const refusal = async (...args) => {
    const { exitCode, stderr } = await box.cli(['autostart', 'on', ...args]);
    expect([exitCode, existsSync(join(box.userHome, '.config'))]).toEqual([1, false]);
    return stderr;
  };
  box.env.PATH = join(box.userHome, 'bin');
  const systemctl = (status) => chmodSync(box.write('bin/systemctl', `#!/bin/sh\nexit ${status}\n`), 0o700);
  systemctl(1);
  expect(await refusal('--yes')).toContain('no systemd user session');
  systemctl(0);
  expect(await refusal()).toContain('--yes');
  box.configure({ dashboardPort: 0 });
  expect(await refusal('--yes')).toContain('dashboardPort is 0');
});

test('uninstall removes the unit without systemd, and leaves a masked one', { tags: 'linux' }, async () => {
  const box = await autostartBox();
  const { location, wanted } = systemdUnit(box.context);
  box.write(location, wanted);
  expect((await box.cli(['uninstall'])).stdout).toContain('Autostart is turned off');
  expect(existsSync(location)).toBe(false);

  mkdirSync(dirname(location), { recursive: true });
  symlinkSync('/dev/null', location);
  expect(await box.cli(['uninstall'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('left as it is') });
});
