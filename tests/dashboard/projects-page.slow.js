import { expect } from 'vitest';
import { strictServer } from '../support/peer.js';
import { browserTest, click, faultsOf, follow, openPage, shows, topDialog } from './browser.js';
import { served } from './support.js';

const CURSOR = '.cursor/mcp.json';
const entry = { command: process.execPath, args: [strictServer] };

browserTest("ticks choose a folder's servers and tools, and a new server is supervised with a click", async () => {
  const box = await served();
  box.write(CURSOR, { mcpServers: { db: entry, chat: entry } });
  await box.cli(['adopt', '--write']);
  await box.cli(['probe', 'db']);
  box.write(CURSOR, { mcpServers: { ...JSON.parse(box.read(CURSOR)).mcpServers, late: entry } });
  const page = await openPage(box.link);
  await shows(page.locator('main'), 'Added since setup, and not supervised: late (cursor).');
  await click(page, 'Supervise');
  await click(topDialog(page), 'Adopt');
  await shows(topDialog(page), 'Changed 1 file');
  await page.keyboard.press('Escape');

  await follow(page, 'Projects');
  await page.getByLabel('Folder').fill(box.cwd);
  await click(page, 'Open folder');
  await page.getByLabel('chat').uncheck();
  await page
    .locator('li', { has: page.getByLabel('db') })
    .locator('summary')
    .click();
  await page.getByLabel('crash').first().uncheck();
  const limits = () => JSON.parse(box.read('.mcp-manager/mcp-manager.config.json')).servers;
  await expect.poll(limits, { timeout: 40_000 }).toEqual({
    chat: { byProject: { [box.cwd]: { enabled: false } } },
    db: { byProject: { [box.cwd]: { tools: { deny: ['crash'] } } } },
  });
  await shows(page.locator('.panel'), '2 of 3 servers');
  await click(page, 'Drop its limits');
  await shows(page.locator('.panel'), '3 of 3 servers');
});

browserTest("a server's page leads to its projects, where a client's file changes only after a diff", async () => {
  const box = await served();
  const file = box.write(CURSOR, { mcpServers: { db: entry, chat: entry } });
  const page = await openPage(box.link);
  await page.getByRole('link', { name: 'db', exact: true }).click();
  await follow(page, 'Choose it by project');
  await page.getByLabel('Folder').fill(box.cwd);
  await click(page, 'Open folder');
  await page.reload();
  const db = page.getByLabel('db');
  await db.click();
  expect(await page.getByLabel('chat').count()).toBe(0);
  await shows(topDialog(page).getByRole('figure', { name: `Changes to ${file}` }), '"run"');
  expect(await faultsOf(page)).toEqual([]);
  await click(page, 'Cancel');
  await expect.poll(() => db.isChecked()).toBe(true);
  expect(box.read(CURSOR)).not.toContain('"run"');

  await db.click();
  await click(page, 'Yes, go ahead');
  await shows(page.locator('.panel'), '1 of 2 servers');
  expect(await faultsOf(page)).toEqual([]);
});
