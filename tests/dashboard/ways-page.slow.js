import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { browserTest, click, faultsOf, follow, openPage, panel, shows, topDialog } from './browser.js';
import { served } from './support.js';

const [CURSOR, CODEX, GEMINI] = ['.cursor/mcp.json', '.codex/config.toml', '.gemini/settings.json'];
const file = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);

async function inventoryPage(servers, files, prepare) {
  const box = await served({ servers });
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  await prepare?.(box);
  const page = await openPage(box.link);
  await follow(page, 'Inventory');
  return { box, page, dialog: topDialog(page), bar: page.locator('.pending-bar') };
}

const applied = (box) => box.cli(['apply', '--write']);
const heading = (dialog) => dialog.locator('.stack[role=status] > .note').first();

async function expectSound(page) {
  expect(await topDialog(page).locator('.note, .question').allInnerTexts()).not.toContainEqual(
    expect.stringMatching(/\s--[a-z]/),
  );
  expect(await faultsOf(page)).toEqual([]);
}

browserTest('a conflict is overwritten by its button, and a partial apply is not green', async () => {
  const theirs = file({ notes: { command: 'another' } });
  const files = { [CURSOR]: theirs, [GEMINI]: theirs, [CODEX]: '[broken' };
  const { box, page, dialog, bar } = await inventoryPage({ notes: { command: 'notes-server' } }, files);
  await shows(bar, '2 changes cannot be applied');
  await click(page, 'Review diff');
  await shows(dialog, 'Overwrite all 2');
  await expectSound(page);
  await click(dialog, 'Replace notes in cursor');
  await shows(dialog, 'This changes 1 file');
  await click(dialog, 'Apply');
  await shows(heading(dialog), 'Changed 1 file, but 1 change failed and 1 conflict remains');
  expect(await heading(dialog).getAttribute('class')).toBe('note bad');
  expect(box.read(CURSOR)).not.toContain('another');
  expect(box.read(GEMINI)).toBe(theirs);
  await expectSound(page);
});

browserTest('import all, with a choice among copies that differ', async () => {
  const files = {
    [CURSOR]: file({ db: { command: 'db', args: ['one'] }, web: { command: 'web' } }),
    [GEMINI]: file({ db: { command: 'db', args: ['two'] } }),
  };
  const { box, page, dialog } = await inventoryPage({}, files);
  await click(page, 'Import all');
  await dialog.getByLabel('Take the copy of gemini').click();
  await shows(dialog, 'puts this copy in place of that of cursor');
  await expectSound(page);
  await click(dialog, 'Import');
  await shows(heading(dialog), 'Changed 1 file.');
  expect(box.inventory()).toMatchObject({ db: { args: ['two'] }, web: { command: 'web' } });
});

browserTest('a tracked file and a switched-off entry are adopted by their buttons', async () => {
  const files = {
    [CURSOR]: file({ notes: { command: 'notes' } }),
    [CODEX]: '[mcp_servers.off]\ncommand = "off"\nenabled = false\n',
  };
  const track = ({ userHome }) => {
    for (const args of [['init'], ['add', 'mcp.json']])
      execFileSync('git', args, { cwd: join(userHome, '.cursor'), stdio: 'ignore' });
  };
  const { box, page, dialog } = await inventoryPage({}, files, track);
  await click(page, 'Adopt all');
  await click(dialog, 'Include synced files');
  await click(dialog, 'Adopt');
  await shows(heading(dialog), '1 entry was skipped');
  expect(await heading(dialog).getAttribute('class')).toBe('note warn');
  await click(dialog, 'Adopt off anyway');
  await click(dialog, 'Adopt');
  await shows(heading(dialog), 'Changed 1 file.');
  for (const path of [CURSOR, CODEX]) expect(box.read(path)).toContain('mcp-manager');
});

browserTest('an undo that cannot be made is skipped', async () => {
  const { box, page, dialog } = await inventoryPage({ notes: { command: 'notes' } }, { [CURSOR]: file({}) }, applied);
  box.write(CURSOR, '{ broken');
  await click(page, 'Undo…');
  await click(dialog, 'Skip this change…');
  await click(dialog, 'Skip');
  await shows(dialog, 'There is no earlier change');
  await click(dialog, 'Done');
  await click(page, 'Undo…');
  await shows(dialog, 'There is nothing to undo');
});

browserTest('remove names what it touches, takes any server, and a taken name is asked for again', async () => {
  const files = { [CURSOR]: file({ theirs: { command: 'theirs' } }) };
  const { box, page, dialog } = await inventoryPage({ notes: { command: 'notes' } }, files, applied);
  await click(page, 'Remove theirs');
  await shows(dialog, 'This takes the server “theirs” out of cursor.');
  await click(dialog, 'Remove');
  await click(dialog, 'Done');
  await click(page, 'Remove notes');
  await shows(dialog, 'out of your inventory and cursor.');
  await expectSound(page);
  expect(box.read(CURSOR)).toContain('notes');
  await click(dialog, 'Remove');
  await click(dialog, 'Done');
  expect(box.read(CURSOR)).not.toMatch(/notes|theirs/);

  box.configure({ servers: { notes: { command: 'newer' } } });
  await click(panel(page, 'Trash'), 'Restore notes');
  await dialog.getByLabel('Name').fill('older');
  await expectSound(page);
  await click(dialog, 'Restore under this name');
  await expect
    .poll(box.inventory, { timeout: 20_000 })
    .toEqual({ notes: { command: 'newer' }, older: { command: 'notes' } });
});

browserTest('a paste is asked for its name once, and a disabled server is exported by its button', async () => {
  const { box, page, dialog } = await inventoryPage({ off: { command: 'off-server', enabled: false } }, {});
  await click(page, 'Paste to import');
  await dialog.getByLabel('Config').fill('{"command": "npx", "args": ["-y", "example-notes-mcp"]}');
  await click(dialog, 'Preview');
  await shows(dialog, 'has no name');
  await dialog.getByLabel('Name').fill('mine');
  await click(dialog, 'Use this name');
  await click(dialog, 'Import');
  await click(dialog, 'Yes, go ahead');
  await click(dialog, 'Done');
  expect(box.inventory().mine).toMatchObject({ command: 'npx' });

  await click(page, 'Export');
  await click(dialog, 'Export off anyway');
  await shows(dialog, 'off-server');
  await expectSound(page);
});

browserTest('a missing secret is set from the preview that tells of it', async () => {
  const notes = { command: 'notes', env: { KEY: '${secret:NOTES_KEY}' } };
  const { box, page, dialog } = await inventoryPage({ notes }, { [CURSOR]: file({}) });
  await click(page, 'Review diff');
  await click(dialog, 'Set NOTES_KEY…');
  await dialog.getByLabel('Value').fill('FAKE-key-0123456789');
  await click(dialog, 'Save');
  await expect.poll(() => page.getByRole('dialog').first().innerText(), { timeout: 20_000 }).not.toContain('NOTES_KEY');
  expect(box.read('.mcp-manager/secrets.json')).toContain('FAKE-key-0123456789');
});

browserTest('a tick that slides under the pointer takes no click', async () => {
  const entry = { command: 'x', clients: [] };
  const { box, page } = await inventoryPage({ b: entry }, { [CURSOR]: file({}) });
  await page.getByLabel('b in Cursor').hover();
  const { x, y } = await page.getByLabel('b in Cursor').boundingBox();
  // With the clock held, the click comes at once however busy the machine is.
  await page.evaluate(() => {
    performance.now = () => 0;
  });
  box.configure({ servers: { a: entry, b: entry } });
  await page.getByLabel('a in Cursor').waitFor();
  await page.mouse.click(x + 8, y + 8);
  expect(await page.getByLabel('a in Cursor').isChecked()).toBe(false);
  await page.getByLabel('b in Cursor').check();
  await expect.poll(box.inventory, { timeout: 20_000 }).toEqual({ a: entry, b: { ...entry, clients: ['cursor'] } });
});

browserTest('another server with a taken name is imported under a free one, and the same server is not', async () => {
  const servers = { db: { command: 'db', args: ['one'] }, 'db-2': { command: 'other' }, same: { command: 'same' } };
  const { box, page, dialog } = await inventoryPage(servers, {});
  await click(page, 'Paste to import');
  await dialog.getByLabel('Config').fill(file({ db: { command: 'db', args: ['two'] }, same: servers.same }));
  await click(dialog, 'Preview');
  await shows(dialog, 'The inventory has this name already.');
  expect(await dialog.getByRole('button', { name: /^Import it as/ }).allInnerTexts()).toEqual(['Import it as db-3']);
  await click(dialog, 'Import it as db-3');
  await click(dialog, 'Import');
  await click(dialog, 'Yes, go ahead');
  await shows(dialog, 'Changed 1 file');
  expect(box.inventory()).toEqual({ ...servers, 'db-3': { command: 'db', args: ['two'] } });
});

browserTest("an export that is still loading offers no earlier format's text to copy", async () => {
  const { page, dialog } = await inventoryPage({ notes: { command: 'notes' } }, {});
  await click(page, 'Export');
  await shows(dialog, '"mcpServers"');
  const held = [];
  await page.route('**/api/export?format=codex', (route) => held.push(route));
  await dialog.getByLabel('Format').selectOption('codex');
  await expect.poll(() => held.length).toBe(1);
  expect(await dialog.getByRole('button', { name: 'Copy' }).count()).toBe(0);
  await held[0].continue();
  await shows(dialog, '[mcp_servers.notes]');
});
