import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { handshake, messagesOf, testServer } from '../gateway/support.js';
import { program } from '../services/support.js';
import { freePort } from '../support/free-port.js';
import { isAlive } from '../support/peer.js';
import { autostartBox } from './support.js';
import { canRunSystemd, userSystemd } from './user-systemd.js';

async function loggedIn() {
  const box = await autostartBox();
  const session = userSystemd(box);
  await session.login();
  return { ...box, ...session };
}

describe.runIf(canRunSystemd)('under a real systemd', () => {
  test('it runs now, after a crash and after the next login, until it is turned off', async () => {
    const box = await loggedIn();
    const { location, pid, ...state } = await box.state('on', '--yes');
    expect(state).toMatchObject({ on: true, serving: true, problem: null });
    const verified = await execa('systemd-analyze', ['--user', 'verify', location], { env: box.env, all: true });
    expect(verified.all).not.toContain(basename(location));
    expect((await box.state('on')).pid).toBe(pid);

    process.kill(pid, 'SIGKILL');
    await expect.poll(box.state).toSatisfy((now) => now.serving && now.pid !== pid);
    await box.logout();
    expect(await box.state()).toMatchObject({ pid: null, problem: expect.stringContaining('no systemd user session') });
    await box.login();
    await expect.poll(box.state).toMatchObject({ on: true, serving: true });

    await box.systemctl('disable', basename(location));
    expect(await box.state()).toMatchObject({ on: false, entry: 'ours' });
    const again = await box.state('on');
    expect(again.on).toBe(true);
    expect(await box.state('off', '--yes')).toMatchObject({ on: false, entry: 'none', pid: null });
    expect(isAlive(again.pid)).toBe(false);
    expect(readdirSync(dirname(location), { recursive: true }).filter((name) => name.includes('mcp'))).toEqual([]);
  });

  test("a server is found on the shell's PATH and ends with the unit, and its host service lives on", async () => {
    const box = await loggedIn();
    const [port, journal, pidFile] = [await freePort(), join(box.userHome, 'journal'), join(box.userHome, 'pid')];
    const script = `#!/bin/sh\necho $$ >${pidFile}\nexec ${testServer.command} ${testServer.args[0]}\n`;
    chmodSync(box.write('session/own-server', script), 0o700);
    const start = { command: process.execPath, args: [program, String(port), journal] };
    box.configure({
      servers: { own: { command: 'own-server' } },
      services: { helper: { start, probe: { http: `http://127.0.0.1:${port}/` } } },
    });
    onTestFinished(() => box.cli(['services', 'stop', 'helper']));
    await box.state('on', '--yes');
    expect([pidFile, journal].filter(existsSync)).toEqual([]);

    const post = (path, tokenFile, body) =>
      fetch(`http://127.0.0.1:${box.port}${path}`, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: {
          authorization: `Bearer ${readFileSync(join(box.stateDir, tokenFile), 'utf8').trim()}`,
          accept: 'application/json, text/event-stream',
          'content-type': 'application/json',
        },
      });
    expect((await messagesOf(post('/mcp/own', 'token', handshake()))).at(-1).result.serverInfo).toBeDefined();
    await post('/api/start-service', 'dashboard-token', { input: { name: 'helper' } });

    await box.state('off', '--yes');
    await expect.poll(() => isAlive(Number(readFileSync(pidFile, 'utf8')))).toBe(false);
    expect((await fetch(`http://127.0.0.1:${port}/`)).ok).toBe(true);
  });

  test.each(['bin', 'runtime'])('it is not started again and again once %s/ is gone', async (folder) => {
    const box = await loggedIn();
    const unit = basename((await box.state('on', '--yes')).location);
    rmSync(join(box.stateDir, folder), { recursive: true });
    await box.systemctl('restart', unit);
    await sleep(3000);
    expect(await box.systemctl('show', '--property=NRestarts,ActiveState', unit)).toBe(
      'NRestarts=0\nActiveState=failed',
    );
    expect((await box.state()).problem).toContain('launcher');
    expect(await box.state('on')).toMatchObject({ serving: true, problem: null });
  });

  test('two state folders each have their own, and uninstall removes one', async () => {
    const box = await loggedIn();
    const home = dirname(box.write('other/mcp-manager.config.json', { dashboardPort: await freePort() }));
    const [first, second] = [await box.state('on', '--yes'), await box.state('on', '--yes', '--home', home)];
    expect((await box.cli(['uninstall', '--dry-run'])).stdout).toContain('Autostart would be turned off');
    expect(isAlive(first.pid)).toBe(true);
    expect((await box.cli(['uninstall'])).stdout).toContain('Autostart is turned off');
    expect([existsSync(first.location), isAlive(first.pid)]).toEqual([false, false]);
    expect(await box.state('--home', home)).toMatchObject({ on: true, serving: true, pid: second.pid });
  });
});
