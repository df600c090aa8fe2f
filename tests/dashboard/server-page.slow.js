import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import pydantic from '../fixtures/pydantic-schema.json' with { type: 'json' };
import { program } from '../services/support.js';
import { freePort } from '../support/free-port.js';
import { strict } from '../support/peer.js';
import { root } from '../support/sandbox.js';
import { browserTest, click, faultsOf, follow, openPage, panel, shows, topDialog } from './browser.js';
import { connected, dashboardBox, served, startDashboard } from './support.js';

const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');
const toEnd = (box) =>
  box.evaluate(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight);

/** Whether the last line of a scrolling box's text is within the box. */
const showsItsEnd = (box) =>
  box.evaluate(
    (one) =>
      one.scrollHeight > one.clientHeight &&
      one.lastElementChild.getBoundingClientRect().bottom <= one.getBoundingClientRect().bottom + 1,
  );

const realServer = (name, ...args) => ({
  command: process.execPath,
  args: [join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

async function openServer(box, name) {
  const page = await openPage(box.link);
  await follow(page, name);
  await panel(page, 'Log').waitFor();
  return page;
}

async function openTool(page, tool) {
  if (await page.getByRole('dialog').count()) await page.keyboard.press('Escape');
  await click(page, `Try ${tool}`);
  return page.getByRole('dialog', { name: `Try ${tool}` });
}

browserTest('the log joins restarts and windows, searches all that is stored, and follows its end', async () => {
  const box = await served({ servers: { strict: { trace: true } } });
  const server = strict(box);
  const [first, second] = await Promise.all([connected(server), connected(server)]);
  await first.call('crash', { stderr: `the disk caught fire\n${numbered('frame', 40)}Error: last words` });
  await second.call('echo', { text: 'a traced plum' });
  await first.call('write', { stderr: numbered('tick', 300) });
  const page = await openServer(box, 'strict');
  const log = panel(page, 'Log');
  const lines = log.locator('.log');
  await shows(log, 'tick 299');
  expect(await log.innerText()).not.toContain('caught fire');
  expect(await showsItsEnd(lines)).toBe(true);
  expect(await page.getByRole('navigation', { name: 'Copies of this server' }).getByRole('link').count()).toBe(2);

  const place = () =>
    log.getByText('tick 150', { exact: true }).evaluate((line) => line.offsetTop - line.closest('.log').scrollTop);
  await lines.evaluate((one) => one.scrollTo(0, 0));
  await shows(log, 'Go to the newest line');
  const before = await place();
  await click(log, 'Show older lines');
  await second.call('write', { stderr: 'from the other window\n' });
  await shows(log, 'from the other window');
  await shows(log, 'caught fire');
  expect(await log.innerText()).toMatch(/caught fire.*last words.*echo.*tick 0.*tick 299.*other window/s);
  expect(Math.abs((await place()) - before)).toBeLessThan(2);
  await click(log, 'Go to the newest line');
  await shows(log, 'New lines appear');
  await first.call('write', { stderr: numbered('tock', 30) });
  await shows(log, 'tock 29');
  expect(await toEnd(lines)).toBeLessThan(2);
  expect(await faultsOf(page)).toEqual([]);

  await click(log, 'stderr');
  await page.keyboard.press('/');
  await page.keyboard.type('CAUGHT');
  await expect.poll(() => lines.locator('pre').allInnerTexts()).toEqual(['the disk caught fire']);
  await page.reload();
  await expect.poll(() => lines.locator('mark').allInnerTexts()).toEqual(['caught']);
  await click(log, 'Calls');
  await log.getByRole('searchbox').fill('plum');
  await shows(log, '"text": "a traced plum"');
  expect(await faultsOf(page)).toEqual([]);
  await log.getByRole('searchbox').fill('');
  await click(log, 'Failed');
  await expect.poll(() => lines.locator('strong').allInnerTexts()).toEqual(['crash']);

  const ofCrash = page.getByRole('figure', { name: 'stderr at that time' });
  if ((await ofCrash.count()) === 0) await page.locator('.namesakes a[aria-current=false]').click();
  expect(await showsItsEnd(ofCrash)).toBe(true);
});

browserTest("a tool is tried in a window's copy from its form, after a warning, and can be cancelled", async () => {
  const box = await served({ servers: { strict: { tools: { deny: ['big'] } } } });
  const server = strict(box);
  server.set('tools', [{ name: 'find', description: 'Finds <b>things</b>.', inputSchema: pydantic }]);
  await connected(server);
  const page = await openServer(box, 'strict');
  const calls = () => server.received('tools/call').map(({ params }) => params.arguments);

  let dialog = await openTool(page, 'find');
  await shows(dialog, 'It runs in the copy of a window');
  await dialog.getByLabel(/^limit/).fill('many');
  await click(dialog, 'Run');
  await shows(dialog, 'This is required.');
  expect(await dialog.getByLabel(/^query/).evaluate((field) => field === document.activeElement)).toBe(true);
  await dialog.getByLabel(/^query/).fill('two\nlines');
  await dialog.getByLabel(/^pet/).selectOption('dog');
  await dialog.getByLabel(/^name/).fill('Rex');
  await click(dialog, 'Add an item to tags');
  await dialog.getByLabel(/^tags 1/).fill('old');
  expect(await faultsOf(page)).toEqual([]);
  await dialog.getByLabel(/^limit/).fill('');
  await click(dialog, 'Run');
  await click(topDialog(page), 'Cancel');
  expect(calls()).toEqual([]);
  await click(dialog, 'Run');
  await click(topDialog(page), 'Run it');
  await shows(dialog, 'The tool answered in');
  expect(calls()).toEqual([{ query: 'two\nlines', owner: null, tags: ['old'], pet: { kind: 'dog', name: 'Rex' } }]);

  await click(dialog, 'JSON');
  await dialog.getByLabel(/^arguments/).fill('{"text": "<img src=x class=injected>"}');
  await click(dialog, 'Run');
  await shows(dialog.locator('.outcome'), '<img src=x class=injected>');
  expect(await page.locator('.injected').count()).toBe(0);
  expect(await faultsOf(page)).toEqual([]);

  dialog = await openTool(page, 'wait');
  await click(dialog, 'Run');
  await click(topDialog(page), 'Run it');
  await expect.poll(calls).toHaveLength(3);
  await click(dialog, 'Cancel the call');
  await shows(dialog, 'You cancelled the call');
  await expect.poll(() => server.received('notifications/cancelled')).toHaveLength(1);
  expect(await page.locator('body').innerText()).not.toContain('No manager answers');
  await click(dialog, 'Run');
  await expect.poll(calls).toHaveLength(4);
  dialog = await openTool(page, 'big');
  await expect.poll(() => server.received('notifications/cancelled')).toHaveLength(2);

  await shows(dialog, 'Your config hides this tool');
  const [{ relay }] = (await box.json(['status', 'strict'])).servers;
  expect((await box.post('call', { name: 'strict', tool: 'big', relay, arguments: {} })).error).toContain('hides');
  expect(calls()).toHaveLength(4);
});

browserTest('tools of real servers that no window runs are tried in a separate copy, which ends', async () => {
  const box = await served();
  box.configure({ servers: { everything: realServer('everything'), files: realServer('filesystem', box.cwd) } });
  await Promise.all(['everything', 'files'].map((name) => box.cli(['probe', name])));
  const page = await openServer(box, 'everything');
  let dialog = await openTool(page, 'get-tiny-image');
  await shows(dialog, 'It runs in a separate copy');
  await expect.poll(() => dialog.locator('form:focus-within').count()).toBe(1);
  await page.keyboard.press('Control+Enter');
  await shows(dialog, 'image/png · 20 × 20');
  expect(await faultsOf(page)).toEqual([]);

  await page.goto(`${box.url}/#/server?name=files`);
  dialog = await openTool(page, 'write_file');
  await dialog.getByLabel(/^path/).fill(join(box.userHome, 'outside.txt'));
  await dialog.getByLabel(/^content/).fill('Hello');
  await click(dialog, 'Run');
  await click(topDialog(page), 'Run it');
  await shows(dialog, 'answered with an error');
  await dialog.getByLabel(/^path/).fill(join(box.cwd, 'note.txt'));
  await click(dialog, 'Run');
  await shows(topDialog(page), 'may delete or overwrite');
  expect(existsSync(join(box.cwd, 'note.txt'))).toBe(false);
  await click(topDialog(page), 'Run it');
  await shows(dialog, 'Structured content');
  expect(readFileSync(join(box.cwd, 'note.txt'), 'utf8')).toBe('Hello');
  expect(await faultsOf(page)).toEqual([]);
  expect((await box.json(['status', 'files'])).servers.map(({ relay }) => relay)).toEqual([null]);
  await page.keyboard.press('Escape');
  await shows(panel(page, 'Log'), 'write_file');
});

browserTest('a host service is added from the inventory, starts with a call, and is edited and removed', async () => {
  const box = await served({ servers: { notes: { command: 'anything' } } });
  onTestFinished(() => box.cli(['services', 'stop', 'db']));
  const client = await connected(strict(box));
  const [port, journal] = [await freePort(), join(box.userHome, 'the journal')];
  const page = await openPage(box.link);
  await follow(page, 'Inventory');
  await click(page, 'Add a host service');
  const form = page.getByRole('dialog', { name: 'Add a host service' });
  await form.getByLabel('Name', { exact: true }).fill('db');
  await form.getByLabel('Start command').fill('db | tee log');
  await form.getByLabel('Port', { exact: true }).fill(`127.0.0.1:${port}`);
  await form.getByLabel('strict').check();
  await click(form, 'Save');
  await shows(form, 'needs a shell');
  await form.getByLabel('Start command').fill(`"${process.execPath}" "${program}" ${port} "${journal}"`);
  expect(await faultsOf(page)).toEqual([]);
  await click(form, 'Save');
  await shows(topDialog(page), 'Add the host service "db"?');
  await click(topDialog(page), 'Yes, go ahead');
  await shows(page.locator('.card'), 'never proven');
  expect(box.inventory()).toEqual({ notes: { command: 'anything' }, strict: { needsService: 'db' } });
  expect(existsSync(journal)).toBe(false);

  await client.call('echo');
  await shows(page.locator('.card .badge'), 'up');
  await click(page, 'Edit db');
  await topDialog(page).getByText('More settings').click();
  await topDialog(page).getByLabel('What it is for').fill('It holds the notes.');
  expect(await faultsOf(page)).toEqual([]);
  await click(topDialog(page), 'Save');
  await shows(page.locator('.card'), 'It holds the notes.');
  expect(await faultsOf(page)).toEqual([]);

  await click(page, 'Remove db');
  await shows(topDialog(page), 'will be stopped');
  await click(topDialog(page), 'Yes, go ahead');
  await shows(page.locator('main'), 'No services yet');
  await expect(fetch(`http://127.0.0.1:${port}/`)).rejects.toThrow();
  expect(box.inventory()).toEqual({ notes: { command: 'anything' } });
  expect((await client.call('echo')).result.isError).toBeUndefined();
});

browserTest('a config with a fault, and no good one before it, leaves the inventory on its page', async () => {
  const box = await dashboardBox();
  const pasted = '"servers": {"db": {"needsService": "postgres"}}';
  box.write('.mcp-manager/mcp-manager.config.json', `{"servers": {"notes": {"command": "anything"}}, ${pasted}}`);
  const page = await openPage((await startDashboard(box, ['--port', String(box.port)])).link);
  await follow(page, 'Inventory');
  await shows(page.locator('main'), 'It appears twice');
  await shows(page.locator('.matrix'), 'notes');
  expect(await faultsOf(page)).toEqual([]);
});

browserTest("a server's page says that its client starts nothing in an untrusted folder", async () => {
  const box = await served();
  box.write('project/.gemini/settings.json', { mcpServers: { notes: { command: process.execPath } } });
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'DO_NOT_TRUST' });
  const page = await openPage(box.link);
  await follow(page, 'notes');
  const main = page.locator('main');
  await shows(main, `Gemini CLI starts no server in ${box.cwd}, because`);
  expect(await faultsOf(page)).toEqual([]);
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  await expect.poll(() => main.innerText()).not.toContain('starts no server');
});
