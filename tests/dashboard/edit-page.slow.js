// @module-tag linux
import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { rawClient, strict, strictServer } from '../support/peer.js';
import { browserTest, click, faultsOf, follow, openPage, panel, shows, topDialog } from './browser.js';
import { served } from './support.js';

const FILES = { cursor: '.cursor/mcp.json', gemini: '.gemini/settings.json', 'claude-code': '.claude.json' };
const LIST_CHANGED = 'notifications/tools/list_changed';

/** The server `db` in each of these clients, adopted in the first two. */
async function withClients(clients, args = []) {
  const box = await served();
  const db = { command: process.execPath, args: [strictServer, ...args], env: strict(box).env };
  for (const client of clients) box.write(FILES[client], { mcpServers: { db } });
  await box.cli(['adopt', '--write', ...clients.slice(0, 2).flatMap((client) => ['--client', client])]);
  const entry = (client) => JSON.parse(box.read(FILES[client])).mcpServers.db;
  const connect = async (client, cwd = box.cwd) => {
    const { command, args: words, env } = entry(client);
    const peer = rawClient(spawn(command, words, { cwd, env: { ...box.env, ...env } }));
    onTestFinished(() => peer.close());
    await peer.greet();
    await peer.toolNames();
    return peer;
  };
  return { ...box, entry, connect };
}

async function openServer(box) {
  const page = await openPage(box.link);
  await page.getByRole('link', { name: 'db', exact: true }).first().click();
  return page;
}

async function saveChange(page) {
  await click(topDialog(page), 'Save the change');
  await shows(topDialog(page), 'Changed ');
  const outcome = await topDialog(page).innerText();
  await click(topDialog(page), 'Done');
  await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
  return outcome;
}

browserTest("a client's server is edited, shared and disabled from its page, on open connections", async () => {
  const odd = ['', ' two words ', 'two\nlines', '--token', 'arg-secret-1234'];
  const box = await withClients(['cursor', 'gemini'], odd);
  const peers = [await box.connect('cursor'), await box.connect('gemini')];
  const page = await openServer(box);
  const dialog = topDialog(page);
  await click(page, 'Edit db');
  await click(dialog, 'Add argument');
  await page.keyboard.type('added');
  expect(await page.content()).not.toContain('arg-secret-1234');
  expect(await faultsOf(page)).toEqual([]);
  await click(dialog, 'Review the change');
  await shows(dialog, 'Nothing is written yet');
  expect(await faultsOf(page)).toEqual([]);
  expect(box.entry('cursor').args).not.toContain('added');
  expect(await saveChange(page)).toContain('Restarted');
  for (const peer of peers) expect((await peer.state()).argv).toEqual([...odd, 'added']);

  await click(page, 'Options');
  await click(dialog, 'All windows');
  await dialog.getByLabel('Trace its calls').check();
  expect(await faultsOf(page)).toEqual([]);
  await click(dialog, 'Review the change');
  await shows(dialog, '"share": true');
  await saveChange(page);
  expect(box.inventory().db).toEqual({ share: true, trace: true });
  expect((await peers[0].state()).pid).toBe((await peers[1].state()).pid);
  await shows(panel(page, 'Config'), 'All windows');

  await click(page, 'Disable db');
  await saveChange(page);
  expect(await peers[0].toolNames()).toEqual([]);
  await shows(page.locator('main'), 'It is disabled');
  expect(await page.getByRole('button', { name: 'Try echo' }).count()).toBe(0);
  await click(page, 'Enable db');
  await saveChange(page);
  expect(await peers[0].toolNames()).toContain('echo');
});

browserTest("a tool's switch reaches that client's open connection, and no other", async () => {
  const box = await withClients(['cursor', 'gemini', 'claude-code']);
  const [cursor, gemini] = [await box.connect('cursor'), await box.connect('gemini')];
  const { pid } = await cursor.state();
  const page = await openServer(box);
  const tools = panel(page, 'Tools');
  const toggle = (name) => page.getByRole('switch', { name, exact: true });
  await toggle('echo in Cursor').uncheck();
  await shows(page.locator('.toasts'), 'echo is now hidden from Cursor');
  expect(cursor.heard(LIST_CHANGED)).not.toEqual([]);
  expect(await cursor.toolNames()).not.toContain('echo');
  expect((await cursor.call('echo')).result.isError).toBe(true);
  expect(await gemini.toolNames()).toContain('echo');
  expect((await gemini.call('echo')).result.isError).toBeUndefined();
  await shows(tools, 'tokens saved in all');
  await shows(tools, 'Claude Code cannot hide tools by itself');
  expect(await toggle('echo in Claude Code').isDisabled()).toBe(true);
  expect(await faultsOf(page)).toEqual([]);

  await toggle('echo in Cursor').check();
  await expect.poll(cursor.toolNames).toContain('echo');
  expect((await cursor.state()).pid).toBe(pid);

  // A rule for all clients gives way for this one alone, and only after its diff.
  await box.cli(['edit', 'db', '--yes', '--hide', 'cra*']);
  await expect.poll(() => toggle('crash in Cursor').isChecked()).toBe(false);
  await toggle('crash in Cursor').click();
  await shows(topDialog(page), 'This drops cra*');
  await click(topDialog(page), 'Cancel');
  await expect.poll(() => toggle('crash in Cursor').isChecked()).toBe(false);
  await toggle('crash in Cursor').click();
  await saveChange(page);
  expect(await cursor.toolNames()).toContain('crash');
  expect(await gemini.toolNames()).not.toContain('crash');

  await page.getByLabel('Filter tools').fill('block');
  await page.reload();
  await click(page, 'Hide these in Cursor');
  await expect.poll(cursor.toolNames).not.toContain('block');
  expect(await cursor.toolNames()).toContain('echo');
});

browserTest(
  "without a relay, a switch and an edit from the Inventory change the client's file after a diff",
  async () => {
    const box = await served();
    box.write(FILES.gemini, { mcpServers: { db: { command: process.execPath, args: [strictServer] } } });
    await box.cli(['probe', 'db']);
    const page = await openServer(box);
    await shows(panel(page, 'Tools'), 'own list');
    await page.getByRole('switch', { name: /^echo in/ }).click();
    await shows(topDialog(page), 'excludeTools');
    expect(box.read(FILES.gemini)).not.toContain('echo');
    expect(await saveChange(page)).toContain('when its client next starts it');
    await follow(page, 'Inventory');
    await click(page, 'Edit db');
    await page.getByRole('textbox', { name: 'Command' }).fill('uvx other "a b"');
    await click(page, 'Review the change');
    expect(await saveChange(page)).toContain('It has not run with the change yet');
    const db = { command: 'uvx', args: ['other', 'a b'], excludeTools: ['echo'] };
    expect(JSON.parse(box.read(FILES.gemini)).mcpServers).toEqual({ db });
  },
);

browserTest(
  'a new server goes to the ticked clients alone, and an edit keeps the secrets that the form never saw',
  async () => {
    const box = await served();
    for (const client of ['cursor', 'gemini']) box.write(FILES[client], { mcpServers: {} });
    const page = await openPage(box.link);
    const dialog = topDialog(page);
    await follow(page, 'Inventory');
    await click(page, 'Add server');
    await page.keyboard.type('notes');
    await dialog
      .getByRole('textbox', { name: 'Command' })
      .fill('API_KEY=env-secret-1234 OLD=1 notes --token arg-secret-1234');
    await dialog.getByLabel('Cursor').check();
    expect(await faultsOf(page)).toEqual([]);
    await click(dialog, 'Save');
    await click(page, 'Yes, go ahead');
    await shows(dialog, 'Nothing is written yet');
    await click(dialog, 'Apply');
    await click(dialog, 'Done');
    expect([box.read(FILES.cursor), box.read(FILES.gemini)].map((text) => text.includes('notes'))).toEqual([
      true,
      false,
    ]);

    await click(page, 'Edit notes');
    await click(dialog, 'Remove OLD');
    await click(dialog, 'Review the change');
    await saveChange(page);
    const reference = expect.stringMatching(/^\$\{secret:/);
    const notes = { command: 'notes', args: ['--token', reference], env: { API_KEY: reference }, clients: ['cursor'] };
    expect(box.inventory()).toEqual({ notes });
    for (const secret of ['arg-secret-1234', 'env-secret-1234'])
      expect(box.read('.mcp-manager/secrets.json')).toContain(secret);
  },
);

browserTest("the count of calls is that of the chosen copy's project", async () => {
  const box = await withClients(['cursor']);
  const [here, there] = [await box.connect('cursor'), await box.connect('cursor', dirname(box.write('other/a', '')))];
  for (const peer of [here, here, there]) await peer.call('echo');
  const page = await openServer(box);
  const figures = async () => (await page.locator('.figures').innerText()).replace(/\s+/g, ' ');
  const copies = page.getByRole('navigation', { name: 'Copies of this server' }).getByRole('link');
  await copies.filter({ hasText: 'other' }).click();
  await expect.poll(figures).toContain('Calls in this project 1 ');
  await copies.filter({ hasNotText: 'other' }).click();
  await expect.poll(figures).toContain('Calls in this project 2 ');
});
