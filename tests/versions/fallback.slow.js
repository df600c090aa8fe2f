// @module-tag posix
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { BROKEN, NEEDS_KEY, npmUser, npx } from './support.js';

/** A user whose relay has run `demo@1.0.0`, and has kept it. */
async function afterGoodRelease(release = {}, entry = npx()) {
  const user = await npmUser();
  user.publish('1.0.0', release);
  await user.adopt(entry);
  const peer = await user.connect();
  await expect.poll(user.kept).toEqual(['1.0.0']);
  await peer.close();
  user.nextDay();
  return user;
}

test('a broken release gives way on the same connection, is told of, and the next one is taken', async () => {
  const user = await afterGoodRelease();
  user.publish('1.1.0', { prelude: BROKEN });
  const peer = await user.connect();
  expect(await peer.version()).toBe('1.0.0');
  const { state, fallback, toolsChanged } = await user.status();
  expect({ state, toolsChanged }).toEqual({ state: 'connected', toolsChanged: null });
  expect(fallback).toMatch(/^Version 1\.1\.0 of demo cannot start, so 1\.0\.0 runs .*left-out-of-the-package/);
  expect((await user.cli(['status'])).stdout).toContain('1.1.0 of demo cannot start');
  expect((await user.cli(['history', 'demo'])).stdout).toContain('1.1.0 of demo cannot start');
  expect((await user.json(['update'])).servers).toMatchObject([{ current: '1.0.0', latest: '1.1.0', fallback }]);

  const tries = user.starts().filter((version) => version === '1.1.0').length;
  expect(await user.versionIn()).toBe('1.0.0');
  expect(user.starts().filter((version) => version === '1.1.0')).toHaveLength(tries);

  user.publish('1.2.0');
  // On a busy machine one start may go ahead while the registry is still being asked.
  await expect.poll(user.versionIn, { timeout: 60_000 }).toBe('1.2.0');
  expect((await user.status()).fallback).toBeNull();
  expect(await peer.version()).toBe('1.0.0');
}, 180_000);

test('the old version outlives a plain npx that overwrites it, and the registry', async () => {
  const user = await afterGoodRelease();
  user.publish('1.1.0', { prelude: 'process.exit(3);' });
  const direct = await execa('npx', ['-y', 'demo'], { cwd: user.cwd, env: user.env, extendEnv: false, reject: false });
  expect(direct.exitCode).toBe(3);
  user.registry.close();
  expect(await user.versionIn()).toBe('1.0.0');
}, 180_000);

test.for([
  ['refuses the handshake', "before = (method) => (method === 'initialize' ? 'Not today' : undefined);"],
  ['dies after the handshake', "before = (method) => { if (method === 'tools/list') throw new Error('Oops'); };"],
  ['never answers', 'before = () => new Promise(() => {});'],
  ['needs a key that the old one did not', NEEDS_KEY],
])('a release that %s gives way too', { timeout: 180_000 }, async ([, prelude]) => {
  const user = await afterGoodRelease();
  user.publish('1.1.0', { prelude });
  const peer = user.open();
  expect(await peer.greet()).toHaveProperty('serverInfo');
  await peer.request('tools/list');
  expect(await peer.version()).toBe('1.0.0');
  expect((await user.status()).fallback).toContain('1.1.0');
});

test('a missing key is not blamed on the release, which runs once the key is back', async () => {
  const withKey = { ...npx(), env: { DEMO_API_KEY: 'k3y-91827364' } };
  const user = await afterGoodRelease({ prelude: NEEDS_KEY }, withKey);
  user.publish('1.1.0', { prelude: NEEDS_KEY });
  const adopted = user.entry();
  user.setEntry({ ...adopted, env: {} });
  const peer = user.open();
  await peer.greet();
  await expect
    .poll(user.status, { timeout: 60_000 })
    .toMatchObject({ state: 'failed', fallback: null, lastFailure: { cause: 'missing-env' } });
  await peer.close();
  user.setEntry(adopted);
  expect(await user.versionIn()).toBe('1.1.0');
}, 180_000);

test('a wrong argument is not blamed on a release that has served, though the old one ignores it', async () => {
  const user = await afterGoodRelease();
  user.publish('1.1.0', {
    prelude: "if (process.argv[2]) { console.error('error: unknown option --colour'); process.exit(2); }",
  });
  const first = await user.connect();
  await expect.poll(user.kept).toEqual(['1.0.0', '1.1.0']);
  await first.close();
  user.setEntry({ ...user.entry(), args: [...user.entry().args, '--colour'] });
  await user.open().greet();
  await expect
    .poll(user.status, { timeout: 60_000 })
    .toMatchObject({ state: 'failed', fallback: null, lastFailure: { cause: 'bad-arguments' } });
}, 180_000);

test('a probe reports what a relay would run', async () => {
  const user = await afterGoodRelease();
  user.publish('1.1.0', { prelude: BROKEN });
  const { ok, warnings } = await user.json(['probe', 'demo']);
  expect([ok, warnings]).toEqual([true, [expect.stringContaining('1.1.0 of demo cannot start')]]);
}, 180_000);

test('a shared server gives way once for all its clients, and is updated for all', async () => {
  const user = await npmUser();
  user.configure({ servers: { demo: { share: true } } });
  user.publish('1.0.0');
  await user.adopt(npx());
  const first = await user.connect();
  await expect.poll(user.kept).toEqual(['1.0.0']);
  await first.close();
  user.publish('1.1.0', { prelude: 'process.exit(3);' });
  user.nextDay();
  const peers = await Promise.all([user.connect(), user.connect()]);
  const versions = () => Promise.all(peers.map((peer) => peer.version()));
  expect(await versions()).toEqual(['1.0.0', '1.0.0']);
  expect(user.starts().filter((version) => version === '1.0.0')).toHaveLength(2);
  expect((await user.cli(['history', 'demo'])).stdout).toContain('1.1.0 of demo cannot start');
  user.publish('1.2.0');
  await user.cli(['update', 'demo', '--yes'], { reject: true });
  expect(await versions()).toEqual(['1.2.0', '1.2.0']);
}, 180_000);
