// @module-tag linux
import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, peer, strict, strictServer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const quick = (entry = {}) => sandbox({ health: { stopGraceMs: 400 }, servers: { strict: entry } });

/** Each ignores EOF and TERM. The last three have a session of their own. */
const KINDS = {
  helper: { stdio: 'ignore' },
  piped: { detached: true },
  automationBrowser: { detached: true, stdio: 'ignore', args: ['--remote-debugging-port=0'] },
  daemon: { detached: true, stdio: 'ignore' },
};

async function family(box) {
  const client = strict(box).relay();
  await client.greet();
  const { pid } = await client.state();
  const pids = { server: pid };
  for (const [kind, options] of Object.entries(KINDS))
    pids[kind] = Number(textOf(await client.call('grandchild', options)));
  onTestFinished(() => isAlive(pids.daemon) && process.kill(-pids.daemon, 'SIGKILL'));
  return { client, pids, living: () => Object.keys(pids).filter((kind) => isAlive(pids[kind])) };
}

/** A relay learns of what left the server's session shortly after the server's next message. */
const untilSeen = () => sleep(1000);

test.each(['EOF', 'SIGINT', 'SIGTERM', 'SIGHUP'])('%s ends all but what the server let go', async (how) => {
  const { client, living } = await family(quick());
  if (how === 'EOF') client.child.stdin.end();
  else client.child.kill(how);
  expect(await client.exited).toBe(0);
  await expect.poll(living).toEqual(['daemon']);
});

test.each([
  [false, ['daemon']],
  [true, []],
])('after SIGKILL of the relay, stopDetached %s leaves %j, and nothing else is touched', async (stopDetached, left) => {
  const bystander = spawn('sleep', ['60']);
  onTestFinished(() => bystander.kill());
  const box = quick({ stopDetached });
  const { client, living } = await family(box);
  await untilSeen();
  client.child.kill('SIGKILL');
  await expect.poll(living).toEqual(left);
  expect(isAlive(bystander.pid)).toBe(true);
  expect((await box.json(['status'])).servers).toEqual([]);
});

test("a crashed server's tree is gone before the next one starts, but for what it let go", async () => {
  const { client, living } = await family(quick());
  await untilSeen();
  await client.call('crash');
  await client.call('echo');
  expect(living()).toEqual(['daemon']);
});

test("one that left unseen is found by the server's pipe that it holds", async () => {
  const box = quick();
  const pidFile = join(box.userHome, 'pid');
  const script = `(setsid sh -c 'echo $$ > ${pidFile}; exec sleep 600' &); exec "$@"`;
  const client = peer(box, ['run', 'strict', '--', 'sh', '-c', script, 'sh', process.execPath, strictServer]);
  await client.greet();
  await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8')).toMatch(/^\d+\n/);
  const pid = Number(readFileSync(pidFile, 'utf8'));
  expect(isAlive(pid)).toBe(true);
  await client.close();
  expect(isAlive(pid)).toBe(false);
});

test('a helper that holds no pipe does not keep the client waiting, and still goes', async () => {
  const client = strict(sandbox({ health: { stopGraceMs: 3000 } })).relay();
  await client.greet();
  const helper = Number(textOf(await client.call('grandchild', KINDS.helper)));
  await client.close();
  expect(isAlive(helper)).toBe(true);
  await expect.poll(() => isAlive(helper)).toBe(false);
});

test('memory is that of the whole tree', async () => {
  const box = quick();
  const client = strict(box).relay();
  await client.greet();
  const { pid } = await client.state();
  const shell = Number(textOf(await client.call('grandchild')));
  const childrenOf = (parent) => execFileSync('pgrep', ['-P', String(parent)], { encoding: 'utf8' }).trim();
  const resident = (each) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${each}/status`, 'utf8'))[1]) * 1024;
  const [{ memoryBytes }] = (await box.json(['status'])).servers;
  const helpers = resident(shell) + resident(childrenOf(shell));
  expect((memoryBytes - resident(pid)) / helpers).toBeCloseTo(1, 0);
});

test.each(['SIGTERM', 'SIGKILL'])('after %s the container of `docker run` is killed by its id', async (signal) => {
  const box = quick();
  const killed = join(box.userHome, 'killed');
  const docker = box.write(
    'bin/docker',
    `#!/bin/sh
if [ "$3" = kill ]; then echo "$@" > '${killed}'; exit; fi
[ "$3 $4 $6" = "run --cidfile -i" ] || exit 125
printf c0ffee > "$5"
exec '${process.execPath}' '${strictServer}'`,
  );
  chmodSync(docker, 0o755);
  const client = peer(box, ['run', 'boxed', '--', docker, '--context', 'run', 'run', '-i', 'image']);
  expect((await client.greet()).serverInfo.name).toBe('strict');
  client.child.kill(signal);
  await expect.poll(() => existsSync(killed) && readFileSync(killed, 'utf8')).toBe('--context run kill c0ffee\n');
});
