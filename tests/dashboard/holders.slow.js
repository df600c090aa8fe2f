import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { READS } from '../../dashboard/server/api/reads.ts';
import { peer, strict, strictServer } from '../support/peer.js';
import { dashboardBox, served } from './support.js';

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

test('the page is in no project, and still tries a server that is limited to one', async () => {
  const box = await served();
  const limited = { command: process.execPath, args: [strictServer], env: strict(box).env, projects: [box.cwd] };
  box.configure({ servers: { limited } });
  expect(await box.post('probe', { name: 'limited' })).toMatchObject({ result: { ok: true } });
});

test("a repair's question takes one answer, and no yes without its value", async () => {
  const box = await served();
  const keyed = {
    command: process.execPath,
    args: [join(import.meta.dirname, 'keyed-server.js')],
    env: strict(box).env,
  };
  box.configure({ servers: { keyed } });
  const { id, question } = (await box.post('repair', { servers: [{ name: 'keyed' }] })).result;
  expect(question.needs).toEqual(['API_KEY']);
  const answer = (given, API_KEY) => box.post('answer-repair', { id, answer: given, values: { API_KEY } });
  expect((await answer('yes', ' ')).error).toContain('Give a value');
  expect((await answer('stop', '')).result.repairs).toMatchObject([{ outcome: 'declined' }]);
  expect((await answer('yes', 'the-right-key-0123456789')).error).toContain('no longer waiting');
  expect(box.inventory()).toEqual({ keyed });
});

test('a fresh read sees what a shared one may not yet', async () => {
  const box = await served();
  await box.get('status');
  box.configure({ servers: { added: { command: 'added' } } });
  expect((await box.get('status?fresh')).servers).toMatchObject([{ name: 'added' }]);
});

test('a manager with a fault of its own says where, and ends', async () => {
  const box = await dashboardBox();
  const preload = box.write(
    'fault.cjs',
    `const { on } = process;
    process.on = (name, ...rest) => (name === 'SIGTERM' ? null.fault : on.call(process, name, ...rest));`,
  );
  const { stderr, exitCode } = await box.cli(['serve'], {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
  });
  expect(stderr).toMatch(/TypeError: .*'fault'.*serve\.cjs:\d+:\d+/s);
  expect(exitCode).toBe(1);
});
