// @module-tag posix
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { shortHash } from '../../../src/core/hash.ts';
import { startRegistry } from '../../support/registry.js';
import { npxUser, REPORTER } from './support.js';

const UNPINNED = ['npx', '-y', 'demo'];
const PINNED = ['npx', '-y', 'demo@1.0.0'];
const never = () => new Promise(() => {});
const tarballsFetched = ({ registry }) => registry.requests.filter((path) => path.endsWith('.tgz')).length;

function request(id) {
  const body = { jsonrpc: '2.0', id, method: 'ping' };
  return { kind: 'request', method: 'ping', id: String(id), body, bytes: Buffer.from(`${JSON.stringify(body)}\n`) };
}

/** Holds back the requests that match until the returned function is called. */
function hold(registry, pattern) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  registry.gate = ({ url }) => pattern.test(url) && released;
  return release;
}

describe('the first install', () => {
  test('runs install scripts once, even through npx, keeps early messages, and leaves no npx behind', async () => {
    const user = await npxUser();
    user.publish('1.1.0', { scripts: { postinstall: `npx -c 'echo ran >> "$HOME/ran"'` } });
    user.write('.npmrc', `${user.npmrc}dangerously-allow-all-scripts=true\n`);
    const { upstream, started, heard } = await user.connect(UNPINNED);
    expect(upstream).toMatchObject({ congested: true, pid: undefined });
    expect(upstream.send([request(1)])).toBe(true);
    expect(await started).toMatchObject({ version: '1.1.0', direct: true });
    await expect.poll(() => heard.messages[1]).toEqual(request(1).body);
    expect(upstream).toMatchObject({ congested: false, pid: expect.any(Number) });
    expect(readFileSync(join(user.userHome, 'ran'), 'utf8')).toBe('ran\n');
  });

  test('happens once for connections that start together', async () => {
    const user = await npxUser();
    const reports = await Promise.all([1, 2, 3, 4].map(() => user.start(UNPINNED)));
    expect(reports.map(({ direct }) => direct)).toEqual([true, true, true, true]);
    expect(tarballsFetched(user)).toBe(1);
    expect(readdirSync(join(user.userHome, '.npm/_logs'))).toHaveLength(2);
  });

  test('goes on when the client gives up, and serves the next connection', async () => {
    const user = await npxUser();
    const release = hold(user.registry, /\.tgz$/);
    const first = await user.connect(PINNED);
    await expect.poll(() => tarballsFetched(user), { timeout: 40_000 }).toBe(1);
    await first.upstream.stop('graceful');
    const second = await user.connect(PINNED);
    release();
    expect(await second.started).toMatchObject({ version: '1.0.0', direct: true });
    expect(tarballsFetched(user)).toBe(1);
  });

  test('can be stopped while the registry is silent, and while waiting for its turn', async () => {
    const user = await npxUser();
    user.registry.gate = never;
    const connections = [await user.connect(PINNED), await user.connect(PINNED)];
    await expect.poll(() => user.registry.requests).toEqual(['demo']);
    for (const { upstream } of connections.toReversed()) await upstream.stop('graceful');
    expect(readdirSync(join(user.stateDir, 'npx'))).toEqual(['install-only.cjs']);
  });

  test('takes over from a relay and an install that died', async () => {
    const user = await npxUser();
    await user.plain(PINNED);
    const stem = join(user.stateDir, 'npx', shortHash(user.cacheFolder()));
    rmSync(user.cacheFolder(), { recursive: true });
    mkdirSync(`${stem}.lock`, { recursive: true });
    for (const left of [`${stem}.lock`, user.write(`${stem}.installing`, '')]) utimesSync(left, 1, 1);
    expect(await user.start(PINNED)).toMatchObject({ direct: true });
    expect(existsSync(`${stem}.lock`)).toBe(false);
  });

  test("fails with npm's own words, and with nothing processed", async () => {
    const user = await npxUser();
    const { upstream, started, heard } = await user.connect(['npx', '-y', 'absent']);
    upstream.send([request(7)]);
    expect((await started).ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('E404') });
    expect(heard).toMatchObject({ unprocessed: ['7'], stderr: expect.stringContaining('E404') });
    expect(upstream.send([request(8)])).toBe(false);
  });

  test('is left to npx where the state folder cannot be used', async () => {
    const user = await npxUser();
    user.write('.mcp-manager/npx', 'a file in the way');
    expect(await user.start(UNPINNED)).toMatchObject({ version: '1.0.0', direct: false });
  });
});

describe('an unpinned package', () => {
  test('is used as it is for a day, and then updated', async () => {
    const user = await npxUser();
    await user.start(UNPINNED);
    user.publish('2.0.0');
    user.age(23);
    user.registry.requests.length = 0;
    expect(await user.start(UNPINNED)).toMatchObject({ version: '1.0.0', direct: true });
    expect(user.identify(UNPINNED)).toMatchObject({ name: 'demo', version: '1.0.0' });
    expect(user.registry.requests).toEqual([]);

    user.age(25);
    expect(user.identify(UNPINNED)).toBeNull();
    // On a busy machine the check may end after the start, and the update then comes with the next.
    const { started } = await user.connect(UNPINNED);
    expect((await started).direct).toBe(true);
    await expect.poll(async () => (await user.start(UNPINNED)).version, { timeout: 40_000 }).toBe('2.0.0');
    expect(user.identify(UNPINNED)).toMatchObject({ version: '2.0.0' });
  });

  test.each([
    ['resets connections', ({ socket }) => socket.destroy()],
    ['never answers', never],
  ])('starts from the cache when the registry %s, and asks again later', async (_fault, gate) => {
    const user = await npxUser();
    await user.plain(UNPINNED);
    user.registry.gate = gate;
    expect(await user.start(UNPINNED)).toMatchObject({ version: '1.0.0', direct: true });
    expect(user.identify(UNPINNED)).toMatchObject({ version: '1.0.0' });
    user.age(1);
    expect(user.identify(UNPINNED)).toBeNull();
  });

  test('is updated at the next start when the registry is slow', async () => {
    const user = await npxUser();
    await user.plain(UNPINNED);
    user.publish('2.0.0');
    const release = hold(user.registry, /demo/);
    expect((await (await user.connect(UNPINNED)).started).version).toBe('1.0.0');
    release();
    await expect.poll(() => user.identify(UNPINNED)).toBeNull();
    expect(await user.start(UNPINNED)).toMatchObject({ version: '2.0.0', direct: true });
  });

  test('stays at its version when the update cannot be downloaded', async () => {
    const user = await npxUser();
    await user.plain(UNPINNED);
    user.publish('2.0.0');
    user.registry.gate = ({ url, socket }) => url.endsWith('.tgz') && socket.destroy();
    expect(await user.start(UNPINNED)).toMatchObject({ version: '1.0.0', direct: true });
  });

  test('is due again for another registry', async () => {
    const user = await npxUser();
    const other = await startRegistry();
    onTestFinished(() => other.close());
    await user.start(UNPINNED);
    expect(user.identify(UNPINNED)).not.toBeNull();
    expect(user.identify(UNPINNED, { npm_config_registry: other.url })).toBeNull();
  });
});

describe('a cached copy that fails to start', () => {
  test('goes through npx while it is damaged, and directly once it works', async () => {
    const user = await npxUser();
    user.publish('1.0.0', {}, { 'bin.js': REPORTER.replace('\n', "\nrequire('./part.js');"), 'part.js': '' });
    await user.plain(PINNED);
    const part = join(user.cacheFolder(), 'node_modules/demo/part.js');
    rmSync(part);
    expect((await user.start(PINNED)).ended.stderr).toContain('MODULE_NOT_FOUND');
    expect(user.identify(PINNED)).toBeNull();
    user.write(part, '');
    expect((await user.start(PINNED)).direct).toBe(false);
    expect((await user.start(PINNED)).direct).toBe(true);
  });

  test('is not blamed for a server that refuses to run', async () => {
    const user = await npxUser();
    user.publish(
      '1.0.0',
      {},
      { 'bin.js': '#!/usr/bin/env node\nconsole.error("API_KEY is not set"); process.exit(3)' },
    );
    expect((await user.start(PINNED)).ended).toMatchObject({ exitCode: 3, stderr: 'API_KEY is not set\n' });
    expect(user.identify(PINNED)).toMatchObject({ version: '1.0.0' });
  });
});
