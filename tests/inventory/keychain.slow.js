// @module-tag linux
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, dataOf } from '../sync/support.js';
import { connect, filesWith, KEYED_SERVER, NEW_KEY, OLD_KEY, start, storedSecrets, who } from './keyed-server.js';

const hasTools = ['dbus-daemon', 'gnome-keyring-daemon', 'secret-tool'].every((name) =>
  which.sync(name, { nothrow: true }),
);
const LONG = 180_000;

function daemon(command, args, env) {
  const child = spawn(command, args, { env, stdio: ['pipe', 'ignore', 'ignore'] });
  onTestFinished(() => child.kill('SIGKILL'));
  return child;
}

/** A session bus of the test's own, which starts no service by itself. */
async function sessionBus(box) {
  const folder = join(box.userHome, 'run');
  mkdirSync(folder, { mode: 0o700 });
  const address = `unix:path=${folder}/session`;
  const rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><type>session</type><listen>${address}</listen><policy context="default">${rules}</policy></busconfig>`;
  daemon('dbus-daemon', ['--nofork', `--config-file=${box.write('bus.conf', config)}`], box.env);
  await vi.waitUntil(() => existsSync(join(folder, 'session')), 20_000);
  // Where the bus is looked for without the variable.
  box.env.XDG_RUNTIME_DIR = folder;
  return { ...box.env, DBUS_SESSION_BUS_ADDRESS: address };
}

/** GNOME Keyring, whose login keyring is locked unless it gets its password. */
async function secretService(env, password) {
  const child = daemon(
    'gnome-keyring-daemon',
    ['--foreground', '--components=secrets', ...(password ? ['--unlock'] : [])],
    env,
  );
  child.stdin.end(password);
  const owner = ['--session', '--print-reply', '--dest=org.freedesktop.secrets', '/', 'org.freedesktop.DBus.Peer.Ping'];
  await vi.waitFor(() => execa('dbus-send', owner, { env, extendEnv: false }), { timeout: 30_000, interval: 200 });
  return {
    child,
    stop: () => new Promise((resolve) => child.on('exit', resolve).kill()),
    async values() {
      const { stdout } = await execa('secret-tool', ['search', '--all', 'service', 'mcp-manager'], {
        env,
        extendEnv: false,
      });
      return [...stdout.matchAll(/^secret = (.*)$/gm)].map(([, value]) => value);
    },
  };
}

async function desktop() {
  const box = sandbox();
  const env = await sessionBus(box);
  const db = { command: process.execPath, args: [box.write('server.cjs', KEYED_SERVER)], env: { API_KEY: OLD_KEY } };
  box.write(CURSOR, { mcpServers: { db } });
  for (const step of ['import', 'apply']) await box.cli([step, '--write']);
  const set = (input, ...flags) => box.cli(['secret', 'set', 'DB_API_KEY', ...flags], { input, env });
  return { box, env, set };
}

describe.skipIf(!hasTools && !process.env.CI)('the keychain', () => {
  test(
    'keeps a key out of every file, through a rotation and a new login, for clients that strip the bus',
    async () => {
      const { box, env, set } = await desktop();
      const store = await secretService(env, 'password');
      expect((await set(OLD_KEY, '--keychain')).stdout).toContain('in the keychain');
      expect(storedSecrets(box)).toEqual({});
      expect(filesWith(box, OLD_KEY)).toEqual([]);
      const client = await connect(box, 'db');
      expect((await who(client)).key).toBe(OLD_KEY);

      expect((await set(NEW_KEY)).stdout).toContain('Restarted');
      expect((await who(client)).key).toBe(NEW_KEY);
      expect(await store.values()).toEqual([NEW_KEY]);
      await who(client, { say: `${OLD_KEY} late` });
      await vi.waitFor(() => expect(client.stderr).toContain('heard [redacted] late'), 20_000);
      await client.close();
      expect(client.stderr).not.toContain('FAKE');
      expect(filesWith(box, 'FAKE-')).toEqual([]);
      // A manager knows the value too, where nothing marks it as a secret.
      await box.cli(['edit', 'db', '--yes', '--set', `why=heard ${NEW_KEY} once`]);
      expect((await box.cli(['export', '--format', 'mcp-manager'])).stdout).toContain('heard [redacted] once');
      await box.cli(['edit', 'db', '--yes', '--set', 'why=none', '--set', 'lazy=true']);

      const lister = await connect(box, 'db');
      await lister.toolNames();
      await lister.close();
      await store.stop();
      // With its answers cached, an idle relay needs no store.
      const idle = await connect(box, 'db');
      expect(await idle.toolNames()).toEqual(['who', 'drop']);
      const again = await secretService(env, 'password');
      expect((await who(idle)).key).toBe(NEW_KEY);
      await set(NEW_KEY, '--no-keychain');
      expect([storedSecrets(box), await again.values()]).toEqual([{ DB_API_KEY: NEW_KEY }, []]);
      await set(NEW_KEY, '--keychain');
      expect((await box.cli(['secret', 'remove', 'DB_API_KEY'], { env })).exitCode).toBe(0);
      expect(await again.values()).toEqual([]);
    },
    LONG,
  );

  test(
    'gives its present value to an entry that held the key, when undo or restore brings that back',
    async () => {
      const { box, env, set } = await desktop();
      await secretService(env, 'password');
      const keyInEntry = () => dataOf(box, CURSOR).mcpServers.db.env;
      await set(OLD_KEY, '--keychain');
      await set(NEW_KEY);
      expect(await box.cli(['undo', '--write'])).toMatchObject({
        exitCode: 0,
        stdout: expect.not.stringMatching('FAKE'),
      });
      expect(keyInEntry()).toEqual({ API_KEY: NEW_KEY });

      await box.cli(['remove', 'db', '--yes']);
      await set(OLD_KEY);
      expect(filesWith(box, 'FAKE-')).toEqual([]);
      await box.cli(['restore', 'db']);
      expect(keyInEntry()).toEqual({ API_KEY: OLD_KEY });
    },
    LONG,
  );

  test(
    'that is locked fails a command and a call with the reason, and serves once it is unlocked',
    async () => {
      const { box, env, set } = await desktop();
      const first = await secretService(env, 'password');
      await set(OLD_KEY, '--keychain');
      await first.stop();
      const locked = await secretService(env);
      expect(await set(NEW_KEY)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/not changed.*Unlock it/s),
      });
      const client = start(box, 'db');
      await client.greet();
      expect(JSON.stringify(await client.call('who'))).toMatch(
        /DB_API_KEY cannot be read from the keychain.*Unlock it/,
      );
      await locked.stop();
      await secretService(env, 'password');
      expect((await vi.waitFor(() => who(client), { timeout: 30_000, interval: 500 })).key).toBe(OLD_KEY);
    },
    LONG,
  );

  test(
    'that is absent is not replaced by another store',
    async () => {
      const { box, set } = await desktop();
      expect(await set(NEW_KEY, '--keychain')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('was not stored'),
      });
      expect(storedSecrets(box)).toEqual({ DB_API_KEY: OLD_KEY });
      expect(existsSync(join(box.stateDir, 'keychain.json'))).toBe(false);
    },
    LONG,
  );

  test(
    'that hangs is given up on',
    async () => {
      const { env, set } = await desktop();
      (await secretService(env, 'password')).child.kill('SIGSTOP');
      expect(await set(NEW_KEY, '--keychain')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('was not stored'),
      });
    },
    LONG,
  );
});
