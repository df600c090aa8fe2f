import { expect } from 'vitest';
import { browserTest, click, follow, openPage, panel, shows, topDialog } from './browser.js';
import { served } from './support.js';

const CURSOR = '.cursor/mcp.json';
const ORIGINAL = '{\n  // Mine.\n  "mcpServers": {\n    "theirs": { "command": "their-server" }\n  }\n}\n';

async function inventoryPage(servers) {
  const box = await served({ servers });
  box.write(CURSOR, ORIGINAL);
  box.write('.codex/config.toml', '');
  const page = await openPage(box.link);
  await follow(page, 'Inventory');
  return { box, page, dialog: topDialog(page) };
}

browserTest('tick, diff, apply, undo', async () => {
  const { box, page, dialog } = await inventoryPage({ notes: { command: 'notes-server', clients: [] } });
  await page.getByLabel('notes in Cursor').check();
  await page.getByLabel('notes in Codex').check();
  await shows(page.locator('.pending-bar'), '2 changes');
  await click(page, 'Review diff');
  await shows(dialog, '+[mcp_servers.notes]');
  expect(box.read(CURSOR)).toBe(ORIGINAL);

  await click(dialog, 'Apply');
  await shows(dialog, 'Changed 2 files');
  expect(box.read(CURSOR)).toContain('"notes"');
  await click(dialog, 'Undo…');
  await shows(dialog, '-[mcp_servers.notes]');
  await click(dialog, 'Undo');
  await shows(dialog, 'Changed 2 files');
  expect([box.read(CURSOR), box.read('.codex/config.toml')]).toEqual([ORIGINAL, '']);
});

browserTest('adopt and release', async () => {
  const { box, page, dialog } = await inventoryPage({});
  for (const verb of ['Adopt', 'Release']) {
    await click(page, `${verb} theirs`);
    await click(dialog, verb);
    await shows(dialog, 'Changed 1 file');
    expect(box.read(CURSOR) === ORIGINAL).toBe(verb === 'Release');
    await page.keyboard.press('Escape');
  }
});

browserTest('add, paste to import, export, trash and restore', async () => {
  const { box, page, dialog } = await inventoryPage({});
  await click(page, 'Add server');
  await page.keyboard.type('remote');
  await click(dialog, 'HTTP');
  await dialog.getByLabel('URL').fill('not a url');
  await page.keyboard.press('Enter');
  await shows(dialog, 'must start with http');
  await dialog.getByLabel('URL').fill('https://mcp.example/mcp');
  await page.keyboard.press('Enter');
  await click(page, 'Yes, go ahead');

  await click(page, 'Paste to import');
  await dialog.getByLabel('Config').fill('[mcp_servers.pasted]\ncommand = "pasted-server"\n');
  await click(dialog, 'Preview');
  await click(page, 'Import');
  await shows(dialog, 'will run as you');
  await click(dialog, 'Yes, go ahead');
  await shows(dialog, 'Changed 1 file');
  await click(dialog, 'Done');

  await click(page, 'Export');
  await dialog.getByLabel('Format').selectOption('codex');
  await shows(dialog, '[mcp_servers.remote]');
  await page.keyboard.press('Escape');

  await click(page, 'Remove pasted');
  await click(topDialog(page), 'Remove');
  await click(topDialog(page), 'Done');
  await shows(panel(page, 'Trash'), 'pasted');
  expect(Object.keys(box.inventory())).toEqual(['remote']);
  await click(page, 'Restore pasted');
  await expect
    .poll(box.inventory)
    .toMatchObject({ remote: { transport: 'http' }, pasted: { command: 'pasted-server' } });
});
