// @module-tag linux
import { expect } from 'vitest';
import { BROKEN, npmUser, npx } from '../versions/support.js';
import { browserTest, click, faultsOf, follow, openPage, shows, topDialog } from './browser.js';
import { dashboardBox, startDashboard } from './support.js';

browserTest('a held-back release is told of, and the next is compared, taken and given up again', async () => {
  const user = await npmUser(await dashboardBox());
  user.publish('1.0.0', { tools: ['version', 'old'] });
  await user.adopt(npx());
  await user.versionIn();
  user.publish('1.1.0', { prelude: BROKEN });
  user.nextDay();
  const peer = await user.connect();
  const page = await openPage((await startDashboard(user)).link);
  await shows(page.locator('main'), 'Version 1.1.0 of demo cannot start');
  await page.getByRole('table').getByRole('link', { name: 'demo', exact: true }).click();
  await follow(page, 'Check for an update');
  await shows(page.locator('main'), 'Show all servers');
  expect(await faultsOf(page)).toEqual([]);
  await click(page, 'Try 1.1.0 of demo');
  await shows(topDialog(page), 'demo 1.1.0 does not start');
  await click(page, 'Done');

  user.publish('1.2.0', { tools: ['version', 'search'] });
  await click(page, 'Check again');
  await shows(page.locator('main'), 'Try 1.2.0');
  await click(page, 'Try 1.2.0 of demo');
  await shows(topDialog(page), 'search');
  expect(await peer.version()).toBe('1.0.0');
  await click(page, 'Switch to 1.2.0');
  await shows(topDialog(page), 'Switched to demo 1.2.0');
  expect(await peer.version()).toBe('1.2.0');
  await click(page, 'Done');

  await click(page, 'Go back to 1.0.0 of demo');
  await shows(topDialog(page), 'demo@1.0.0');
  await click(page, 'Switch to 1.0.0');
  await shows(topDialog(page), 'Switched to demo 1.0.0');
  expect(await peer.version()).toBe('1.0.0');
});
