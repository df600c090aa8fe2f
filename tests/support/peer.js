import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { rawClient } from './raw-client.js';
import { bin, root } from './sandbox.js';

export { HELLO, rawClient, textOf } from './raw-client.js';

export const strictServer = join(root, 'tests/fixtures/strict-server.js');

export function isAlive(pid) {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0);
    // A container may have nothing that collects the dead.
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A raw client of the built command. */
export function peer(box, args, { env, cwd = box.cwd } = {}) {
  const client = rawClient(spawn(process.execPath, [bin, ...args], { cwd, env: { ...box.env, ...env } }));
  onTestFinished(client.close);
  return client;
}

/** The strict server's folder in this sandbox, and a way to start a relay in front of it. */
export function strict(box, name = 'strict') {
  const dir = join(box.userHome, `${name}-state`);
  mkdirSync(dir, { recursive: true });
  return {
    env: { STRICT_DIR: dir },
    set: (setting, value = '') =>
      writeFileSync(join(dir, setting), typeof value === 'object' ? JSON.stringify(value) : String(value)),
    unset: (setting) => rmSync(join(dir, setting)),
    received(method) {
      const log = join(dir, 'received');
      const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
      return lines
        .map((line) => JSON.parse(line))
        .filter((message) => method === undefined || message.method === method);
    },
    relay: ({ flags = [], args = [], env, cwd } = {}) =>
      peer(box, ['run', name, ...flags, '--', process.execPath, strictServer, ...args], {
        cwd,
        env: { STRICT_DIR: dir, ...env },
      }),
  };
}

/** Kills a server, and resolves once the relay has noticed and has another connected. */
export async function killAndAwaitRestart(box, pid, name = 'strict') {
  process.kill(pid, 'SIGKILL');
  for (;;) {
    const { servers } = await box.json(['status', name]);
    if (servers.some((row) => row.state === 'connected' && row.restarts > 0 && row.pid !== pid)) return;
  }
}
