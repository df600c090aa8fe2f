import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Grants } from '../../../dashboard/server/access/grants.ts';
import { unlockRoutes } from '../../../dashboard/server/access/routes.ts';
import { withHomeUnnamed } from '../../../dashboard/server/commands.ts';
import { sandbox } from '../../support/sandbox.js';

test('a ticket counts once, in time, and on its own port', () => {
  const { stateDir } = sandbox();
  const grants = new Grants(stateDir, 4000);
  const [good, late] = [grants.issueTicket(60_000), grants.issueTicket(-1)];
  expect(new Grants(stateDir, 4001).spend(good)).toBe(false);
  expect([late, '../../token', good, good].map((ticket) => grants.spend(ticket))).toEqual([false, false, true, false]);
});

test('a browser is known by no stored secret, cannot choose its id, and is locked by a new token', () => {
  const { stateDir } = sandbox();
  const grants = new Grants(stateDir, 4000);
  const { id, secret } = grants.unlock('chosen');
  expect([id === 'chosen', grants.unlock(id), grants.secretOf(id)]).toEqual([false, { id, secret }, secret]);
  const folder = join(stateDir, 'unlocked', '4000');
  const [name, ...others] = readdirSync(folder);
  expect([others, name.includes(id)]).toEqual([[], false]);
  expect(JSON.parse(readFileSync(join(folder, name), 'utf8'))).toEqual({ version: 1, unlockedAt: expect.any(Number) });
  rmSync(join(stateDir, 'dashboard-token'));
  expect(grants.secretOf(id)).toBeUndefined();
});

test('Unlock is heeded five times in ten minutes, three seconds apart', async () => {
  let now = 0;
  const routes = unlockRoutes(new Grants(sandbox().stateDir, 4000), { SSH_CONNECTION: 'any' }, () => now);
  const heeded = [];
  for (const seconds of [0, 1, 3, 6, 9, 12, 15, 599, 600]) {
    now = seconds * 1000;
    const { outcome } = await (await routes.request('/unlock', { method: 'POST' })).json();
    if (outcome !== 'too-often') heeded.push(seconds);
  }
  expect(heeded).toEqual([0, 3, 6, 9, 12, 600]);
});

test.each([
  ['linux', '/home/ann/', ['/home/ann/bin/node', '/home/ann/my code/m.cjs'], "~/bin/node ~/'my code/m.cjs'"],
  ['linux', '/home/ann/', ['node', '/home/anne/m.cjs'], 'node /home/anne/m.cjs'],
  ['win32', 'C:\\A B\\', ['C:\\A B\\m.cmd', '--home', 'C:\\A B\\$x y'], '& "$HOME\\m.cmd" --home "$HOME\\`$x y"'],
])('on %s the shell fills in %s', (platform, home, argv, line) => {
  expect(withHomeUnnamed(argv, [home], platform)).toBe(line);
});
