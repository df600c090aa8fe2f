import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../services/support.js';
import { strict } from '../support/peer.js';
import { browserTest, click, follow, openPage, panel, shows, topDialog } from './browser.js';
import { connected, served, startDashboard } from './support.js';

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
  const output = panel(page, 'Live stderr').locator('pre');
  await shows(output, 'apples\npears');
  await page.keyboard.press('/');
  await page.keyboard.type('PEAR');
  await expect.poll(() => output.innerText()).toBe('pears');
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
  await click(page, 'Lock this tab');
  await shows(page.locator('main'), 'locked');
  await showsAsText('name');
});

browserTest('the locked view shows live names and states and how to unlock; the link unlocks it in place', async () => {
  const box = await served();
  const server = strict(box);
  const client = await connected(server);
  const page = await openPage(box.url);
  await shows(page.locator('main'), 'This page is locked');
  server.set('broken', 'Error: PRIVATE_KEY environment variable is required');
  await client.call('crash');
  await shows(page.locator('.states'), 'failed');
  const text = await page.locator('body').innerText();
  expect(text).toContain('mcp-manager dashboard');
  expect(text).not.toMatch(/PRIVATE_KEY|Restart|Inventory/);

  await page.goto(`${box.url}/#token=wrong`);
  await shows(page.locator('main'), 'does not know your token');
  await page.goto(box.link);
  await shows(page.locator('main'), 'PRIVATE_KEY');
  await page.reload();
  await shows(page.locator('main'), 'PRIVATE_KEY');
});

browserTest(
  'an open page keeps its token from a stranger on the port, and reconnects to the next manager',
  async () => {
    const box = await served();
    const page = await openPage(box.link);
    await shows(page.locator('main'), 'Get started');
    await box.stop('SIGKILL');
    await shows(page.locator('header'), 'Reconnecting');

    const heard = [];
    const stranger = createServer((request, response) => {
      heard.push(request.url, ...request.rawHeaders);
      response.end('{"servers": []}');
    });
    onTestFinished(() => stranger.close());
    await once(stranger.listen(box.port, '127.0.0.1'), 'listening');
    await shows(page.locator('main'), 'does not know your token');
    expect(heard.join()).not.toContain(box.token());
    stranger.close().closeAllConnections();

    box.configure({ servers: { newcomer: { command: 'anything' } } });
    await startDashboard(box);
    await shows(page.locator('.servers'), 'newcomer');
  },
);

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

browserTest('adopting is offered while no client has a supervised server, whatever the inventory holds', async () => {
  const box = await served({ servers: { spare: { command: 'anything' } } });
  box.write('.cursor/mcp.json', { mcpServers: { direct: { command: 'anything' } } });
  const page = await openPage(box.link);
  await shows(page.locator('main'), 'Adopt all');
  await connected(strict(box));
  await expect.poll(() => page.locator('main').innerText()).not.toContain('Adopt all');
});
