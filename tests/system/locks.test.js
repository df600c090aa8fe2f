import { existsSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import { expect, test } from 'vitest';
import { withLongLock } from '../../src/system/locks.ts';
import { sandbox } from '../support/sandbox.js';

const staleMs = 8000;
const lockable = () => join(sandbox().stateDir, 'start');
const lockAsFirstRelease = (file) => lock(file, { realpath: false, stale: staleMs });

test('a long lock is private, and keeps out a relay of the first release', { tags: 'posix' }, async () => {
  const file = lockable();
  await withLongLock(file, { staleMs }, async () => {
    expect(statSync(`${file}.lock`).mode & 0o777).toBe(0o700);
    await expect(lockAsFirstRelease(file)).rejects.toMatchObject({ code: 'ELOCKED' });
  });
  expect(existsSync(`${file}.lock`)).toBe(false);
});

test("it waits for such a relay's lock, until its limit or its signal", async () => {
  const file = lockable();
  const take = (wait) => withLongLock(file, { staleMs, ...wait }, async () => 'ran');
  const release = await lockAsFirstRelease(file);
  const patient = take({});
  await expect(take({ waitMs: 0 })).rejects.toThrow('Another program has held');
  await expect(take({ signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'ABORT_ERR' });
  await release();
  expect(await patient).toBe('ran');
});

test('it takes over from a dead holder', async () => {
  const file = lockable();
  mkdirSync(`${file}.lock`);
  utimesSync(`${file}.lock`, 1, 1);
  expect(await withLongLock(file, { staleMs, waitMs: 0 }, async () => 'ran')).toBe('ran');
});

test('the signal for a file that is too large does not end a process that has held a long lock', {
  tags: 'posix',
}, async () => {
  const file = lockable();
  const script = `const { withLongLock } = await import('./src/system/locks.ts');
    await withLongLock(process.argv[1], { staleMs: 8000 }, async () => {});
    process.kill(process.pid, 'SIGXFSZ');
    setTimeout(() => console.log('alive'), 100);`;
  const { stdout } = await execa(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, file]);
  expect(stdout).toBe('alive');
});
