// @module-tag linux
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { strict } from '../../support/peer.js';
import { browserTest, click, executablePath, faultsOf, follow, openPage, shows } from '../browser.js';
import { connected, dashboardBox, served, startDashboard } from '../support.js';
import { fakeDesktop, stranger } from './support.js';

/** A browser with a profile in the box, which has tabs and can be started again. */
async function browserOf(box) {
  const browser = await chromium.launchPersistentContext(join(box.userHome, 'profile'), { executablePath });
  onTestFinished(() => browser.close());
  const tab = async (address) => {
    const page = await browser.newPage();
    await page.goto(address);
    return page;
  };
  return { browser, tab };
}

const isLocked = (page) => shows(page.locator('body'), 'This page is locked');
const isAt = (page, title) => shows(page.locator('nav [aria-current]'), title);

browserTest('Unlock opens the page that was asked for, in all tabs and after restarts, until Lock', async () => {
  const box = await dashboardBox();
  const desktop = fakeDesktop(box);
  box.env.DISPLAY = ':77';
  const manager = await startDashboard(box);
  const first = await browserOf(box);
  const asking = await first.tab(`http://localhost:${box.port}/#/clients`);
  const neighbour = await openPage(box.url);
  await click(asking, 'Unlock');
  await shows(asking.locator('main'), 'handed to your default browser');
  expect(await faultsOf(asking)).toEqual([]);
  await expect.poll(desktop.opened).toHaveLength(1);
  const opened = await first.tab(pathToFileURL(desktop.file()).href);
  for (const page of [opened, asking]) {
    await isAt(page, 'Clients');
    expect(page.url()).toBe(`${box.url}/#/clients`);
  }
  await neighbour.goto(desktop.link());
  await shows(neighbour.locator('main'), 'has been used or has expired');

  await first.browser.close();
  await manager.stop('SIGKILL');
  await startDashboard(box);
  const { tab } = await browserOf(box);
  const [one, other] = [await tab(`${box.url}/#/inventory`), await tab(desktop.link())];
  await isAt(other, 'Clients');
  await click(one, 'Add server');
  await click(other, 'Lock this browser');
  for (const page of [one, other]) await isLocked(page);
  expect(await one.getByRole('dialog').count()).toBe(0);
  await other.reload();
  await isLocked(other);

  await one.goto((await startDashboard(box)).link);
  await isAt(one, 'Inventory');
  expect(await one.getByRole('dialog').count()).toBe(0);
  await box.cli(['dashboard', '--lock']);
  await isLocked(one);
});

browserTest('an answer that arrives while the page is locked opens no dialog at the next unlock', async () => {
  const box = await served({ servers: { off: { command: process.execPath, enabled: false } } });
  const page = await openPage(box.link);
  await follow(page, 'off');
  await page.route('**/api/diagnose', async (route) => {
    const response = await route.fetch();
    await click(page, 'Lock this browser');
    await isLocked(page);
    await route.fulfill({ response });
  });
  await Promise.all([
    page.waitForEvent('requestfinished', (one) => one.url().endsWith('/diagnose')),
    click(page, 'Diagnose'),
  ]);
  await page.goto(box.link);
  await shows(page.locator('main'), 'It is disabled here');
  expect(await page.getByRole('dialog').count()).toBe(0);
});

browserTest('a locked page shows live names and states, and says so where no browser can be opened', async () => {
  const box = await dashboardBox();
  fakeDesktop(box);
  await startDashboard(box);
  const server = strict(box);
  const client = await connected(server);
  const page = await openPage(box.url);
  server.set('broken', 'Error: PRIVATE_KEY environment variable is required');
  await client.call('crash');
  await shows(page.locator('.states'), 'failed');
  await click(page, 'Unlock');
  await shows(page.locator('main'), 'found no desktop');
  expect(await page.locator('body').innerText()).not.toMatch(/PRIVATE_KEY|Restart|Inventory/);
  expect(await page.locator('code').innerText()).toMatch(/mcp-manager\S* dashboard$/);
  expect(await faultsOf(page)).toEqual([]);
});

browserTest('an open page rides out a change of manager, and gives up its key when a stranger answers', async () => {
  const box = await served();
  const page = await openPage(box.link);
  await shows(page.locator('main'), 'Get started');
  expect(await page.locator('nav').innerText()).not.toContain('Services');
  await box.stop('SIGKILL');
  await shows(page.locator('h1'), 'is not known');
  await shows(page.locator('main'), 'autostart on');
  expect(await faultsOf(page)).toEqual([]);
  box.configure({ services: { db: { start: { command: 'none' }, probe: { process: 'no-such-program' } } } });
  const next = await startDashboard(box);
  await shows(page.locator('nav'), 'Services');

  await next.stop('SIGKILL');
  await shows(page.locator('header'), 'Reconnecting');
  const { heard, leave } = await stranger(box);
  await shows(page.locator('main'), 'another program has held the port');
  expect(heard.join()).not.toMatch(/signature/i);
  leave();
  await startDashboard(box);
  await page.reload();
  await isLocked(page);
});

browserTest(
  'the page can be installed, and a hidden one keeps the count on its title and icons, locked or not',
  async () => {
    const box = await served();
    const server = strict(box);
    const client = await connected(server);
    const { browser, tab } = await browserOf(box);
    await browser.clock.install();
    await browser.addInitScript(() => {
      const setAppBadge = navigator.setAppBadge.bind(navigator);
      navigator.setAppBadge = (count) => setAppBadge(count).then(() => Object.assign(globalThis, { badge: count }));
    });
    const page = await tab(box.url);
    await shows(page.locator('.states'), 'connected');
    const devtools = await browser.newCDPSession(page);
    expect((await devtools.send('Page.getInstallabilityErrors')).installabilityErrors).toEqual([]);

    await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
    await page.clock.fastForward(2000);
    const icons = new Set();
    const comesToShow = async (title, badge) => {
      const later = async () => {
        await page.clock.fastForward(5000);
        return page.evaluate(() => [document.title, globalThis.badge]);
      };
      await expect.poll(later, { interval: 500, timeout: 40_000 }).toEqual([title, badge]);
      icons.add(await page.locator('link[rel=icon]').getAttribute('href'));
    };
    await comesToShow('mcp-manager', 0);
    server.set('broken', 'Error: API_KEY environment variable is required');
    await client.call('crash');
    await comesToShow('(1) mcp-manager', 1);
    await box.stop('SIGKILL');
    await comesToShow('(?) mcp-manager', undefined);
    expect(icons.size).toBe(3);
    await page.goto((await startDashboard(box)).link);
    await isAt(page, 'Overview');
    await comesToShow('(1) mcp-manager', 1);
    server.unset('broken');
    await box.post('restart', { name: 'strict' });
    await comesToShow('mcp-manager', 0);
  },
);
