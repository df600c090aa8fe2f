import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { peer, strict, strictServer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const FILE = '.mcp-manager/mcp-manager.config.json';
const CHANGED = 'notifications/tools/list_changed';
const denying = (...deny) => ({ servers: { strict: { tools: { deny } } } });
const runs = async (client, tool = 'echo') => !(await client.call(tool, { text: 'x' })).result.isError;

async function open(server, options) {
  const client = server.relay(options);
  await client.greet();
  return client;
}

function inventoryServer(box, options) {
  const server = strict(box);
  const entry = { command: process.execPath, args: [strictServer], env: server.env, ...options };
  box.configure({ servers: { strict: entry } });
  return { ...server, entry, relay: (surroundings) => peer(box, ['run', 'strict'], surroundings) };
}

test('a tool list that is edited by hand holds from the very next call, and the client is told', async () => {
  const box = sandbox();
  const server = strict(box);
  const client = await open(server);
  const { pid } = await client.state();
  for (let round = 1; round <= 3; round++) {
    box.configure(denying('echo'));
    expect(await runs(client)).toBe(false);
    box.configure(denying('ecko'));
    expect(await runs(client)).toBe(true);
  }
  expect(client.heard(CHANGED)).toHaveLength(6);
  expect(server.received('tools/call').filter(({ params }) => params.name === 'echo')).toHaveLength(3);
  expect((await client.state()).pid).toBe(pid);
});

test('a client that makes no call is told too, through a link and across saves by renaming', {
  tags: 'posix',
}, async () => {
  const box = sandbox();
  const target = box.write('dotfiles/config', {});
  rmSync(join(box.userHome, FILE));
  symlinkSync(target, join(box.userHome, FILE));
  const client = await open(strict(box));
  await client.toolNames();
  for (const [index, tool] of ['echo', 'big'].entries()) {
    renameSync(box.write('dotfiles/draft', denying(tool)), target);
    await expect.poll(() => client.heard(CHANGED)).toHaveLength(index + 1);
    expect(await client.toolNames()).not.toContain(tool);
  }
  box.write(target, { ...denying('big'), notifications: false });
  await client.toolNames();
  await client.toolNames();
  expect(client.heard(CHANGED)).toHaveLength(2);
});

test('a slip in the config lifts no limit, in a running relay or in one that starts meanwhile', async () => {
  const box = sandbox(denying('echo'));
  const server = strict(box);
  const running = await open(server);
  box.write(FILE, '{"servers": {"strict": {"tools": {"deny": ["echo"]}}');
  for (const client of [running, await open(server)]) {
    expect([await runs(client), await runs(client, 'state')]).toEqual([false, true]);
    await expect.poll(() => client.stderr).toMatch(/line 1: .* the last good config applies/);
  }
  expect(running.heard(CHANGED)).toEqual([]);
});

test('with no good config known, a server that the broken one names has no tools until it is mended', async () => {
  const box = sandbox({ servers: { strict: { tools: { denny: ['echo'] } } } });
  const [named, other] = [await open(strict(box)), await open(strict(box, 'other'))];
  expect(await named.toolNames()).toEqual([]);
  expect(textOf(await named.call('state'))).toContain('servers.strict.tools.denny');
  expect(await runs(other)).toBe(true);
  box.configure(denying('echo'));
  await expect.poll(() => named.heard(CHANGED)).toHaveLength(1);
  expect([await runs(named), await runs(named, 'state')]).toEqual([false, true]);
});

test('a running server loses its tools when it is disabled, and keeps its limits when it is removed', async () => {
  const box = sandbox();
  const server = inventoryServer(box, { tools: { deny: ['echo'] } });
  const client = await open(server);
  box.configure({ servers: { strict: { ...server.entry, enabled: false } } });
  expect(textOf(await client.call('state'))).toContain('is disabled');
  box.configure({ servers: { strict: server.entry } });
  await client.toolNames();
  box.configure({ servers: {} });
  expect([await runs(client), await runs(client, 'state')]).toEqual([false, true]);
});

test('outside its projects a relay offers nothing and starts nothing', { tags: 'posix' }, async () => {
  const box = sandbox();
  const server = inventoryServer(box, { projects: ['~/link'] });
  symlinkSync(box.cwd, join(box.userHome, 'link'));
  const [below, sibling] = [join(box.cwd, 'src'), `${box.cwd}-2`];
  for (const folder of [below, sibling]) mkdirSync(folder);

  const outside = await open(server, { cwd: sibling });
  expect(await outside.toolNames()).toEqual([]);
  expect(textOf(await outside.call('echo'))).toContain(`it is meant for ~/link, not for ${sibling}`);
  expect(await outside.close()).toBe(0);
  expect((await box.cli(['call', 'strict', 'echo'], { cwd: sibling })).stderr).toContain('it is meant for ~/link');
  expect(server.received()).toEqual([]);

  const [inside, namesake] = [await open(server, { cwd: below }), await open(strict(box), { cwd: sibling })];
  expect([await runs(inside), await runs(namesake)]).toEqual([true, true]);
  box.configure({ servers: { strict: { ...server.entry, projects: [] } } });
  expect(await runs(inside)).toBe(false);
});

test('an inventory server that a broken config kept from starting comes up when that is mended', async () => {
  const box = sandbox();
  const server = inventoryServer(box, { lazzy: true });
  const client = await open(server);
  expect(await client.toolNames()).toEqual([]);
  box.configure({ servers: { strict: { ...server.entry, lazzy: undefined } } });
  await expect.poll(() => server.received('initialize')).toHaveLength(1);
  await expect.poll(client.toolNames).toContain('echo');
});
