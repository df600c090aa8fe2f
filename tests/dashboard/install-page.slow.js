// @module-tag linux
import { expect } from 'vitest';
import { readSecrets } from '../../src/config/secrets.ts';
import { KEY, NAME, withRegistries } from '../install/support.js';
import { browserTest, click, follow, openPage, shows, topDialog } from './browser.js';
import { dashboardBox, startDashboard } from './support.js';

browserTest('a server is found, given its key, tried, installed into the ticked client and undone', async () => {
  const box = await withRegistries(await dashboardBox());
  const page = await openPage((await startDashboard(box)).link);
  await follow(page, 'Inspect');
  await page.getByLabel('Find in the MCP registry').fill('notes');
  await click(page, 'Search');
  await shows(page.locator('main'), 'Keeps notes');
  await page.reload();
  await click(page, `Install ${NAME}`);
  const key = page.getByLabel('NOTES_KEY');
  expect(await key.getAttribute('type')).toBe('password');
  await key.fill(KEY);
  await page.getByLabel('Cursor').check();
  expect(await page.getByLabel('Codex').isChecked()).toBe(false);
  await click(page, 'Try and install');
  await shows(topDialog(page), 'acme-notes-mcp@1.0.0","serve"');
  expect(box.hasRun()).toBe(false);
  await click(page, 'Yes, go ahead');
  await shows(topDialog(page), 'with their tokens: about');
  expect(box.inventory()).toBeUndefined();
  await click(page, 'Yes, go ahead');
  await shows(topDialog(page), "In Cursor's MCP settings");
  expect(box.read('ran')).toBe('started\n');
  expect(await page.content()).not.toContain(KEY);
  expect([box.inventory().notes.clients, readSecrets(box.stateDir)]).toEqual([['cursor'], { NOTES_KEY: KEY }]);

  await click(page, 'Undo…');
  await click(page, 'Undo');
  await shows(topDialog(page), 'Changed 2 files');
  expect(box.read('.cursor/mcp.json')).not.toContain('notes');
});
