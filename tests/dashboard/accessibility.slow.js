import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { strict, strictServer } from '../support/peer.js';
import { browserTest, click, faultsOf, follow, openPage, shows, topDialog } from './browser.js';
import { connected, served } from './support.js';

const LONG_NAME = 'a-name-without-an-end'.repeat(5);

/** Something for every page to show: a failure, a recovery, changed tools, a pending change and a broken file. */
async function busyBox() {
  const box = await served({
    servers: { [LONG_NAME]: { command: 'anything', env: { KEY: '${secret:KEY}' } } },
    services: { db: { start: { command: 'no-such-program' }, probe: { process: 'no-such-program' } } },
  });
  box.write('.cursor/mcp.json', { mcpServers: { direct: { command: 'npx', args: ['-y', 'notes-mcp'] } } });
  box.write('.codex/config.toml', '[broken');
  box.write('.mcp-manager/INSTRUCTIONS.md', 'Be brief.\n');
  box.write('notes/package.json', { name: 'notes', version: '1.0.0', type: 'module', bin: 'server.js' });
  box.write('notes/server.js', `#!/usr/bin/env node\n${readFileSync(strictServer, 'utf8')}`);
  const [failing, recovering] = [strict(box, 'failing'), strict(box, 'recovering')];
  const clients = await Promise.all([connected(failing), connected(recovering)]);
  failing.set('broken', 'Error: API_KEY environment variable is required');
  recovering.set('tools', [{ name: 'extra', description: 'New.', inputSchema: { type: 'object' } }]);
  await Promise.all(clients.map((client) => client.call('crash')));
  await clients[1].toolNames();
  return box;
}

browserTest('axe-core finds no problem on any page, light and wide or dark and narrow', async () => {
  const box = await busyBox();
  const page = await openPage(box.link);
  const check = async (landmark) => {
    await shows(page.locator('body'), landmark);
    expect.soft(await faultsOf(page), landmark).toEqual([]);
  };

  await check('needs API_KEY');
  await follow(page, 'recovering');
  await check('Accept these tools');
  await follow(page, 'Inventory');
  await check('not applied');
  for (const [button, landmark] of [
    ['Review diff', 'Nothing is written yet'],
    [`Edit ${LONG_NAME}`, 'Working folder'],
  ]) {
    await click(page, button);
    await check(landmark);
    await page.keyboard.press('Escape');
  }
  await follow(page, 'Projects');
  await check('Open folder');
  await follow(page, 'Inspect');
  await page.getByLabel('Package').fill(`${box.userHome}/notes`);
  await page.keyboard.press('Enter');
  await check('it is not sandboxed');
  await click(topDialog(page), 'Yes, go ahead');
  await check('answered in protocol');
  await page.keyboard.press('Escape');
  await check('Costliest tools');
  await follow(page, 'Services');
  await check('never proven');
  await follow(page, 'Clients');
  await check('Be brief.');
  await click(page, 'Lock this browser');
  await check('This page is locked');
});
