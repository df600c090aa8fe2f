import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { strictServer } from '../support/peer.js';
import { browserTest, click, faultsOf, follow, openPage, shows, topDialog } from './browser.js';
import { served } from './support.js';

const [CURSOR, GEMINI] = ['.cursor/mcp.json', '.gemini/settings.json'];
const real = { command: process.execPath, args: [strictServer] };

async function pageOf(box, title) {
  const page = await openPage(box.link);
  await follow(page, title);
  return { page, dialog: topDialog(page) };
}

/** A project of Claude Code's, whose approved server is in a file that git tracks. */
function teamProject(box, name, mcpServers) {
  const folder = join(box.userHome, name);
  mkdirSync(folder);
  box.write(`${name}/.mcp.json`, { mcpServers });
  for (const args of [['init'], ['add', '.mcp.json']]) execFileSync('git', args, { cwd: folder, stdio: 'ignore' });
  return { [folder]: { hasTrustDialogAccepted: true, enabledMcpjsonServers: Object.keys(mcpServers) } };
}

browserTest("a project's entry is adopted in its file, or privately", async () => {
  const box = await served();
  const projects = { ...teamProject(box, 'shop', { db: real }), ...teamProject(box, 'blog', { cms: real }) };
  box.write('.claude.json', { projects });
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Adopt all');
  await shows(dialog, 'Nothing can be changed as things stand');
  await click(dialog, 'Change the file of blog');
  await click(dialog, 'Adopt');
  await shows(dialog, '1 entry was skipped');
  await click(dialog, 'Adopt privately, and leave the file…');
  await click(dialog, 'Adopt');
  await shows(dialog, 'Changed 1 file.');
  expect(box.read('blog/.mcp.json')).toContain(box.stateDir);
  expect(box.read('shop/.mcp.json')).not.toContain(box.stateDir);
  expect(box.read('.claude.json')).toContain('--from-project');
});

browserTest("Remove asks which project's server is meant", async () => {
  const box = await served();
  const [shop, blog] = ['shop', 'blog'.repeat(20)].map((name) => dirname(box.write(`${name}/README`, '')));
  const own = (command) => ({ mcpServers: { db: { command } } });
  box.write('.claude.json', { projects: { [shop]: own('of-shop'), [blog]: own('of-blog') } });
  expect((await box.cli(['remove', 'db'])).stderr).toContain(`To choose one, add --project ${blog}`);
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Remove db');
  await shows(dialog, 'in 2 projects');
  expect(await faultsOf(page)).toEqual([]);
  await click(dialog, `The one in ${blog}`);
  await click(dialog, 'Remove');
  await shows(dialog, 'to the trash.');
  expect(box.read('.claude.json').match(/of-\w+/g)).toEqual(['of-shop']);
});

browserTest('secrets are copied only into the entry whose button was pressed', async () => {
  const native = (name) => ({ command: name, supervise: false, env: { TOKEN: `\${secret:${name}}` } });
  const box = await served({ servers: { one: native('ONE'), two: native('TWO') } });
  for (const name of ['ONE', 'TWO']) await box.post('set-secret', { name, value: `${name}-value-0123456789` });
  for (const path of [CURSOR, GEMINI]) box.write(path, {});
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Review diff');
  await shows(dialog, 'Copy them into all 2');
  expect(await faultsOf(page)).toEqual([]);
  await click(dialog, 'Copy the secrets of one into cursor');
  await click(dialog, 'Apply');
  await shows(dialog, '3 changes were refused');
  expect(await dialog.innerText()).not.toContain('-value-');
  expect([CURSOR, GEMINI].map((path) => box.read(path).match(/\w+-value/g))).toEqual([['ONE-value'], null]);
});

browserTest('an edit offers to copy secrets once it is saved', async () => {
  const db = { command: 'db', supervise: false, enabled: false, env: { TOKEN: '${secret:DB}' } };
  const box = await served({ servers: { db } });
  await box.post('set-secret', { name: 'DB', value: 'value-0123456789' });
  box.write(CURSOR, {});
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Edit db');
  await dialog.getByLabel('Enabled').check();
  await click(dialog, 'Review the change');
  await shows(dialog, 'would be copied');
  expect(await dialog.innerText()).not.toContain('Copy the secrets');
  await click(dialog, 'Save the change');
  await click(dialog, 'Copy the secrets of db into cursor');
  await click(dialog, 'Apply');
  await shows(dialog, 'Changed 1 file.');
  expect(box.read(CURSOR)).toContain('value-0123456789');
});

browserTest('an export that needs the names of tools probes the server', async () => {
  const box = await served({ servers: { db: { ...real, tools: { deny: ['cr*'] } } } });
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Export');
  await dialog.getByLabel('Format').selectOption('gemini');
  await click(dialog, 'Probe db');
  await shows(dialog, 'Probe of db');
  await page.keyboard.press('Escape');
  await shows(dialog, '"excludeTools": ["crash"]');
});

browserTest("a folder's ticks lead to the switch and the list that hold for every folder", async () => {
  const box = await served();
  box.write(GEMINI, { mcpServers: { db: { ...real, excludeTools: ['crash'] }, chat: real } });
  await box.cli(['adopt', '--write']);
  await box.cli(['probe', 'db']);
  await box.cli(['disable', 'chat', '--client', 'gemini']);
  const { page, dialog } = await pageOf(box, 'Projects');
  const save = async () => {
    await click(dialog, 'Save the change');
    await shows(dialog, 'Changed');
    await click(dialog, 'Done');
  };
  await page.getByLabel('Folder').fill(box.cwd);
  await click(page, 'Open folder');
  await page.getByLabel('chat').click();
  await click(page, 'Switch chat on…');
  await save();
  await shows(page.locator('main'), '2 of 2 servers');
  expect(await page.locator('main').innerText()).not.toContain('switched off for every project');
  await page
    .locator('li', { has: page.getByLabel('db') })
    .locator('summary')
    .click();
  await page.getByLabel('crash').first().click();
  await click(page, 'Show crash…');
  await save();
  expect(box.read(GEMINI)).not.toContain('crash');
});

browserTest('a client that starts its servers when it is asked for them is asked only after a yes', async () => {
  let calls = 0;
  const api = createServer((_request, response) => {
    calls++;
    response.end(JSON.stringify({ ok: true, servers: [{ name: 'theirs', command: 'y', enabled: true }] }));
  }).listen(0, '127.0.0.1');
  await once(api, 'listening');
  onTestFinished(() => api.close());
  const box = await served({ httpClients: { ajean: { url: `http://127.0.0.1:${api.address().port}` } } });
  const { page, dialog } = await pageOf(box, 'Inventory');
  await click(page, 'Ask ajean…');
  await shows(dialog, 'Ask it?');
  expect(calls).toBe(0);
  await click(dialog, 'Yes, go ahead');
  await shows(dialog, 'It has 1 server: theirs.');
});
