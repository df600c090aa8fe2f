import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../support/free-port.js';
import { peer, strict, strictServer } from '../support/peer.js';
import { root } from '../support/sandbox.js';
import { browserTest, click, faultsOf, follow, openPage, panel, shows, topDialog } from './browser.js';
import { connected, served } from './support.js';

const RIGHT_KEY = 'the-right-key-0123456789';
const texts = (locator) => expect.poll(() => locator.allInnerTexts(), { timeout: 40_000 });

function folder(box, name) {
  mkdirSync(join(box.userHome, name), { recursive: true });
  return join(box.userHome, name);
}

/** Starts an adopted entry of Cursor's as that client would. */
function openWindow(box, name, project) {
  const { args, env } = JSON.parse(box.read('.cursor/mcp.json')).mcpServers[name];
  const client = peer(box, args.slice(args.indexOf('run')), { cwd: folder(box, project), env });
  return Object.assign(client, { greeted: client.greet().catch(() => {}) });
}

browserTest('a server has one row and one count for all its windows, and the order lives in the address', async () => {
  const box = await served();
  const [broken, well] = [strict(box, 'broken'), strict(box, 'well')];
  const windows = await Promise.all(['a', 'b'].map((name) => connected(broken, { cwd: folder(box, name) })));
  await connected(well, { cwd: folder(box, 'a') });
  await connected(well, { cwd: folder(box, 'b'), args: ['other'] });
  broken.set('broken', 'Error: API_KEY environment variable is required');
  for (const client of windows) await client.call('crash');

  const page = await openPage(box.link);
  await shows(page.locator('h1'), '1 server needs attention');
  const names = page.locator('.servers .server th > a');
  await texts(names).toEqual(['broken', 'well', 'well']);
  await shows(page.locator('.page-head'), '1\u00a0failed · 2\u00a0connected');
  await shows(page.locator('.servers'), 'differs in args');
  expect([await page.locator('.problem').count(), await page.title()]).toEqual([1, '(1) mcp-manager']);
  expect((await (await fetch(`${box.url}/api/states`)).json()).servers).toHaveLength(3);
  await shows(page.locator('.problem'), 'We know of no automatic repair');
  expect(await page.getByRole('button', { name: /^Repair/ }).count()).toBe(0);

  await click(page, '2 windows of broken');
  await texts(page.locator('.copy th > a')).toEqual(['a', 'b']);
  await click(page, 'Memory');
  await texts(names).toEqual(['well', 'well', 'broken']);
  await click(page, 'Server');
  await texts(names).toEqual(['broken', 'well', 'well']);
  await click(page, 'Server');
  expect(await faultsOf(page)).toEqual([]);
  await page.getByLabel('Filter servers').fill('e');
  await follow(page, 'well');
  await page.goBack();
  await texts(names).toEqual(['well', 'well', 'broken']);
  expect([await page.getByLabel('Filter servers').inputValue(), await page.locator('.copy').count()]).toEqual(['e', 2]);

  broken.unset('broken');
  await click(page, 'Restart broken');
  await shows(page.locator('.page-head'), '3\u00a0connected');
});

browserTest(
  'Repair takes a key, takes a wrong one back, mends every window with the right one, and undoes',
  async () => {
    const box = await served();
    const keyed = {
      command: process.execPath,
      args: [join(root, 'tests/dashboard/keyed-server.js')],
      env: strict(box).env,
    };
    box.write('.cursor/mcp.json', { mcpServers: { keyed } });
    await box.cli(['adopt', '--write']);
    const before = box.read('.cursor/mcp.json');
    for (const project of ['a', 'b']) openWindow(box, 'keyed', project);
    const page = await openPage(box.link);
    await shows(page.locator('.problem'), '2 of 2 copies');
    const dialog = topDialog(page);
    const give = async (key) => {
      await dialog.getByLabel('API_KEY', { exact: true }).fill(key);
      await click(dialog, 'Make this repair');
    };

    await click(page, 'Repair keyed');
    await shows(dialog.locator('.diff'), '"API_KEY"');
    expect(await dialog.locator('input').getAttribute('type')).toBe('password');
    expect(await faultsOf(page)).toEqual([]);
    await give('a-wrong-key-0123456789');
    await shows(dialog, 'It was not repaired.');
    expect(box.read('.cursor/mcp.json')).toBe(before);

    await click(dialog, 'Try again');
    await give(RIGHT_KEY);
    await shows(dialog, 'watching whether it stays up');
    expect(await dialog.locator('.good').count()).toBe(0);
    await shows(dialog.locator('.good'), 'It is repaired.');
    expect((await box.get('status')).servers.map(({ state }) => state)).toEqual(['connected', 'connected']);
    expect(await page.content()).not.toContain(RIGHT_KEY);
    expect(await faultsOf(page)).toEqual([]);

    await click(dialog, 'Undo…');
    await click(topDialog(page), 'Undo');
    await expect.poll(() => box.read('.cursor/mcp.json')).toBe(before);
  },
);

browserTest('faults of the set-up, and those that Check all finds, are repaired only after a yes', async () => {
  const box = await served();
  const whole = { command: `node ${JSON.stringify(strictServer)}`, env: strict(box).env };
  box.write('.cursor/mcp.json', { mcpServers: { whole } });
  const stray = '{ "mcpServers": {}, }';
  box.write('.claude.json', stray);
  const page = await openPage(box.link);
  const setup = panel(page, 'Repairs of the set-up').getByRole('button');
  await setup.click();
  await shows(topDialog(page), 'Make this repair?');
  await click(topDialog(page), 'Cancel');
  await setup.click();
  await shows(topDialog(page), 'Make this repair?');
  expect(box.read('.claude.json')).toBe(stray);
  await click(topDialog(page), 'Make this repair');
  await shows(topDialog(page), 'Done');
  expect(JSON.parse(box.read('.claude.json'))).toEqual({ mcpServers: {} });
  await click(topDialog(page), 'Done');
  await expect.poll(() => setup.count()).toBe(0);

  await click(page, 'Check all');
  await click(topDialog(page), 'Check them');
  await shows(topDialog(page), '0 of 1 server answered');
  expect(await faultsOf(page)).toEqual([]);
  await click(topDialog(page), 'Repair whole');
  await click(topDialog(page), 'Make this repair');
  await shows(topDialog(page), 'A fresh copy starts and answers');
  await click(topDialog(page), 'Done');
  await shows(topDialog(page).locator('.badge'), 'working');
});

browserTest('a restart is never called a success where the server dies again some seconds later', async () => {
  const box = await served();
  const client = await connected(strict(box));
  const page = await openPage(box.link);
  await click(page, 'Restart strict');
  await click(topDialog(page), 'Restart');
  await shows(page.locator('.toast.info'), 'watching whether it stays up');
  await client.call('freeze', { afterMs: 2000, exitCode: 1 });
  expect(await page.locator('.toast.good').count()).toBe(0);
  await shows(page.locator('.toast.bad'), 'It dropped again');
  expect(await page.locator('.toast').count()).toBe(1);
});

browserTest('a repair is not green where the manager goes away before it has been seen to last', async () => {
  const box = await served();
  const args = [join(root, 'tests/dashboard/keyed-server.js')];
  box.write('.cursor/mcp.json', { mcpServers: { keyed: { command: process.execPath, args, env: strict(box).env } } });
  await box.cli(['adopt', '--write']);
  openWindow(box, 'keyed', 'a');
  const page = await openPage(box.link);
  await click(page, 'Repair keyed');
  await topDialog(page).getByLabel('API_KEY', { exact: true }).fill(RIGHT_KEY);
  await click(topDialog(page), 'Make this repair');
  await shows(topDialog(page), 'watching whether it stays up');
  await box.stop();
  await shows(page.locator('main'), 'No manager answers');
  for (let reads = 0; reads < 4; reads++) await page.waitForEvent('requestfailed');
  expect(await topDialog(page).locator('.good').count()).toBe(0);
});

browserTest(
  'Adopt all stays while there is something to adopt, and a button shares what would save memory',
  async () => {
    const box = await served();
    const entry = { command: process.execPath, args: [strictServer], env: strict(box).env };
    box.write('.cursor/mcp.json', { mcpServers: { first: entry, second: entry } });
    await box.cli(['adopt', 'first', '--write']);
    for (const project of ['a', 'b']) {
      const client = openWindow(box, 'first', project);
      await client.greeted;
      await client.state();
    }
    const page = await openPage(box.link);
    await click(page, 'Adopt all');
    await click(topDialog(page), 'Adopt');
    await click(topDialog(page), 'Done');
    await expect.poll(() => page.getByRole('button', { name: 'Adopt all' }).count()).toBe(0);

    await shows(panel(page, 'Memory that you could save'), 'One process in place of 2');
    expect(await faultsOf(page)).toEqual([]);
    await click(page, 'Share: first');
    await click(topDialog(page), 'Save the change');
    await click(topDialog(page), 'Done');
    await shows(page.locator('.servers'), 'shared by 2');
  },
);

browserTest('a fix that names a command has a button: a service is started, and a server enabled', async () => {
  const box = await served();
  const port = await freePort();
  const start = { command: process.execPath, args: ['-e', `net.createServer().listen(${port}, '127.0.0.1')`] };
  const server = strict(box);
  box.configure({
    services: { db: { start, probe: { tcp: `127.0.0.1:${port}` } } },
    servers: { strict: { needsService: 'db' }, off: { command: process.execPath, enabled: false } },
  });
  onTestFinished(() => box.cli(['services', 'stop', 'db']));
  server.set('broken', 'Error: DATABASE_URL environment variable is required');
  server
    .relay()
    .greet()
    .catch(() => {});
  const page = await openPage(box.link);
  await follow(page, 'Details of strict');
  await shows(panel(page, 'Log'), 'DATABASE_URL');
  await shows(page.locator('.problem'), 'Start db');
  await page.goBack();
  await page.getByRole('link', { name: 'Details of strict' }).waitFor();
  await click(page.locator('.problem'), 'Start db');
  await expect.poll(async () => (await box.get('status')).services[0].state).toBe('up');

  await follow(page, 'off');
  await click(page, 'Diagnose');
  await click(topDialog(page), 'Enable off');
  await click(topDialog(page), 'Save the change');
  await expect.poll(() => box.inventory().off.enabled).not.toBe(false);
});
