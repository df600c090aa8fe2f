import { expect, onTestFinished } from 'vitest';
import { freePort } from '../support/free-port.js';
import { strict } from '../support/peer.js';
import { browserTest, click, follow, openPage, panel, shows, topDialog } from './browser.js';
import { connected, served } from './support.js';

browserTest('a crash appears live with its stderr, and the server page follows and searches new output', async () => {
  const box = await served();
  const client = await connected(strict(box));
  const page = await openPage(box.link);
  await shows(page.locator('h1'), 'No supervised server shows a fault');
  expect(page.url()).not.toContain(box.token());

  await client.call('crash', { stderr: 'Error: the disk caught fire' });
  await shows(page.locator('.remarks'), 'the disk caught fire');
  await page.getByRole('img', { name: /(down|shaky) in 1 period/ }).waitFor();
  await follow(page, 'strict');
  await shows(panel(page, 'Timeline'), 'Error: the disk caught fire');

  await client.call('write', { stderr: 'apples\n\u001b[31mpears\n' });
  const output = panel(page, 'Log').locator('li > pre');
  await shows(output.last(), 'pears');
  await page.keyboard.press('/');
  await page.keyboard.type('PEAR');
  await expect.poll(() => output.allInnerTexts()).toEqual(['pears']);
});

browserTest('a failed server shows its cause and fix, and Restart repairs it; a healthy one asks first', async () => {
  const box = await served();
  const server = strict(box);
  const client = await connected(server);
  const page = await openPage(box.link);
  server.set('broken', 'Error: API_KEY environment variable is required');
  await client.call('crash');
  await shows(page.locator('.problem'), 'failed');
  expect(await page.locator('.problem').innerText()).toMatch(/needs API_KEY.*Fix\s+Set API_KEY/s);
  expect(await page.locator('.problem').innerText()).not.toContain('untrusted');
  expect(await page.title()).toBe('(1) mcp-manager');

  server.unset('broken');
  await click(page, 'Restart strict');
  await shows(page.locator('h1'), 'No supervised server shows a fault');
  const { pid } = await client.state();
  await click(page, 'Restart strict');
  await click(topDialog(page), 'Cancel');
  expect((await client.state()).pid).toBe(pid);
  await click(page, 'Restart strict');
  await click(topDialog(page), 'Restart');
  await expect.poll(async () => (await client.state()).pid).not.toBe(pid);
});

browserTest('HTML in a name, in stderr and in a tool description stays text', async () => {
  const markup = (place) => `<img src=x class=injected onerror=alert(1)>${place}`;
  const name = `${markup('name')}&client=x#"`;
  const box = await served({ servers: { [name]: { command: markup('command'), why: markup('why') } } });
  const server = strict(box, name);
  server.set('tools', [{ name: 'marked', description: markup('description'), inputSchema: { type: 'object' } }]);
  const client = await connected(server);
  await client.call('crash', { stderr: `Error: ${markup('crash')}` });
  await client.call('write', { stderr: `${markup('stderr')}\n` });

  const page = await openPage(box.link);
  const showsAsText = async (...places) => {
    for (const place of places) await shows(page.locator('body'), markup(place));
    expect(await page.locator('.injected').count()).toBe(0);
  };
  await showsAsText('name', 'crash');
  await follow(page, name);
  await showsAsText('name', 'crash', 'stderr', 'description', 'command');
  await follow(page, 'Inventory');
  await showsAsText('name', 'why');
  await click(page, 'Lock this browser');
  await shows(page.locator('main'), 'locked');
  await showsAsText('name');
});

browserTest('a service is started and stopped', async () => {
  const port = await freePort();
  const start = { command: process.execPath, args: ['-e', `net.createServer().listen(${port}, '127.0.0.1')`] };
  const box = await served({ services: { db: { start, probe: { tcp: `127.0.0.1:${port}` } } } });
  onTestFinished(() => box.cli(['services', 'stop', 'db']));
  const page = await openPage(box.link);
  await follow(page, 'Services');
  await click(page, 'Start db');
  await shows(page.locator('.badge'), 'up');
  await shows(page.locator('main'), 'the dashboard');
  await click(page, 'Stop db');
  await click(topDialog(page), 'Stop');
  await shows(page.locator('.badge'), 'down');
});

browserTest('adopting is explained while no client has a supervised server, whatever the inventory holds', async () => {
  const box = await served({ servers: { spare: { command: 'anything' } } });
  box.write('.cursor/mcp.json', { mcpServers: { direct: { command: 'anything' } } });
  const page = await openPage(box.link);
  await shows(page.locator('main'), 'Adopting puts a relay');
  await connected(strict(box));
  await expect.poll(() => page.locator('main').innerText()).not.toContain('Adopting puts a relay');
  await shows(page.locator('main'), 'Adopt all');
});
