import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { READS } from '../../dashboard/server/api/reads.ts';
import { peer } from '../support/peer.js';
import { dashboardBox } from './support.js';

test('every read gives the same answer, whichever manager holds the port', { timeout: 180_000 }, async () => {
  const box = await dashboardBox({ servers: { own: { command: 'own', env: { KEY: '${env:ONLY_IN_A}' } } } });
  const [a, b] = ['a', 'b'].map((name) => join(box.userHome, name));
  box.write('.cursor/mcp.json', { mcpServers: { everywhere: { command: 'everywhere' } } });
  box.write('a/.cursor/mcp.json', { mcpServers: { 'in-a': { command: 'a' }, everywhere: { command: 'other' } } });
  box.write('b/.mcp.json', { mcpServers: { 'in-b': { command: 'b' } } });
  box.write('elsewhere/config.toml', '[mcp_servers.moved]\ncommand = "moved"\n');

  const holds = () => expect.poll(() => fetch(`${box.url}/api/states`).then(({ ok }) => ok)).toBe(true);
  const noted = (project) =>
    expect.poll(() => JSON.parse(box.read('.mcp-manager/surroundings.json')).folders).toContain(project);
  const env = { CODEX_HOME: join(box.userHome, 'elsewhere'), CLAUDE_PROJECT_DIR: a, ONLY_IN_A: 'a-value' };
  const inTerminal = box.cli(['dashboard', '--no-open'], { cwd: a, env });
  onTestFinished(() => inTerminal.kill());
  await holds();
  const inWindow = peer(box, ['serve', '--client', 'claude-desktop'], { cwd: b });
  await inWindow.greet();
  await noted(b);

  const inputs = { server: '?name=in-a', config: '?name=everywhere' };
  async function answers() {
    await holds();
    const all = {};
    for (const name of Object.keys(READS)) all[name] = await box.get(name + (inputs[name] ?? ''));
    return all;
  }
  // A change ends the reuse of what was read before the second manager came.
  await box.post('leave-new', {});
  const first = await answers();
  expect(first.status.servers.map(({ name }) => name)).toEqual([
    'everywhere',
    'everywhere',
    'in-a',
    'in-b',
    'moved',
    'own',
  ]);

  inTerminal.kill();
  await inTerminal;
  expect(await answers()).toEqual(first);

  await inWindow.close();
  const atLogin = box.cli(['autostart', 'keep'], { cwd: join(box.userHome, '..') });
  onTestFinished(() => atLogin.kill());
  expect(await answers()).toEqual(first);
});
