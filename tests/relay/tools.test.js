import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { strict, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const mailer = (description) => ({ name: 'mail', description, inputSchema: { type: 'object' } });

async function open(server, options) {
  const client = server.relay(options);
  await client.greet();
  return client;
}

test('allow and deny lists hide tools and refuse calls, for the server and for one client', async () => {
  const tools = { allow: ['e*', 'b*', 'state'], deny: ['block'], clients: { cursor: { deny: ['*ch*'] } } };
  const box = sandbox({ servers: { strict: { tools } } });
  const server = strict(box);
  const [anyone, cursor] = [await open(server), await open(server, { flags: ['--client', 'cursor'] })];
  expect(textOf(await cursor.call('echo'))).toContain('hides the tool "echo"');
  expect(await anyone.toolNames()).toEqual(['echo', 'state', 'big']);
  expect(await cursor.toolNames()).toEqual(['state', 'big']);
  expect((await anyone.call('crash')).result.isError).toBe(true);
  expect(server.received('tools/call')).toEqual([]);
  expect((await box.json(['status'])).servers.map((row) => row.tools).sort()).toEqual([2, 3]);
});

test('a changed tool is one event with a diff, and shows in status until it is accepted', async () => {
  const box = sandbox();
  const server = strict(box);
  server.set('tools', [mailer('Sends mail.')]);
  const client = await open(server);
  await client.toolNames();
  const changed = async () => (await box.json(['status'])).servers[0].toolsChanged;
  expect(await changed()).toBeNull();

  server.set('tools', [mailer('Sends mail, and a copy elsewhere.')]);
  await client.toolNames();
  expect(await client.toolNames()).toContain('mail');
  expect(await changed()).toBe('changed mail');
  const { events } = await box.json(['history', 'strict']);
  expect(events.filter(({ type }) => type === 'tools-changed').map(({ diff }) => diff)).toEqual([
    expect.stringMatching(/^- .*Sends mail\.".*\n\+ .*a copy elsewhere/m),
  ]);
  expect((await box.cli(['pin', 'strict', '--show'])).stdout).toContain('a copy elsewhere');
  expect(await changed()).toBe('changed mail');
  await box.cli(['pin', 'strict']);
  expect(await changed()).toBeNull();
});

test('enforced pins hide changed and new tools, even from a client that never lists, until they are accepted', async () => {
  const box = sandbox({ servers: { strict: { pin: 'enforce' } } });
  const server = strict(box);
  server.set('tools', [mailer('Sends mail.')]);
  const first = await open(server);
  const pinned = await first.toolNames();
  await first.close();

  server.set('tools', [mailer('Sends more.'), { name: 'extra', inputSchema: { type: 'object' } }]);
  const client = await open(server, { args: ['--edited'] });
  expect(textOf(await client.call('mail'))).toContain('mcp-manager pin strict');
  expect(await client.toolNames()).toEqual(pinned.filter((name) => name !== 'mail'));
  expect(server.received('tools/call')).toEqual([]);

  await box.cli(['pin', 'strict']);
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
  expect(await client.toolNames()).toEqual([...pinned, 'extra']);
  expect(textOf(await client.call('mail', { text: 'sent' }))).toBe('sent');
});

test('namesakes that run different commands in different projects are pinned apart', async () => {
  const box = sandbox();
  const server = strict(box);
  await (await open(server, { args: ['staging'] })).toolNames();
  server.set('tools', [mailer('Production only.')]);
  await (await open(server, { args: ['production'], cwd: box.userHome })).toolNames();
  expect((await box.json(['pin'])).changes).toEqual([]);
});

test('only a client with a new capability may be offered tools that nobody has accepted', async () => {
  const box = sandbox();
  const server = strict(box);
  const listWith = async (capabilities, names) => {
    server.set(
      'tools',
      names.map((name) => ({ name, inputSchema: { type: 'object' } })),
    );
    const client = server.relay();
    await client.greet({ capabilities });
    await client.toolNames();
    return (await box.json(['pin'])).changes.map(({ summary }) => summary);
  };
  expect(await listWith({ roots: {} }, [])).toEqual([]);
  expect(await listWith({ roots: {}, sampling: {} }, ['sample'])).toEqual([]);
  expect(await listWith({}, ['sneaked'])).toEqual(['added sneaked']);
});

test('enforced pins take no tool from a new capability or a new command elsewhere, nor when they are unreadable', async () => {
  const box = sandbox({ servers: { strict: { pin: 'enforce' } } });
  const server = strict(box);
  const pinned = await (await open(server)).toolNames();
  server.set('tools', [mailer('Sneaked in.')]);
  const capable = server.relay();
  await capable.greet({ capabilities: { roots: {}, sampling: {} } });
  expect(await capable.toolNames()).toEqual(pinned);
  expect(await (await open(server, { args: ['@2'], cwd: box.userHome })).toolNames()).toEqual(pinned);

  for (const file of readdirSync(join(box.stateDir, 'tools'))) box.write(join(box.stateDir, 'tools', file), '{');
  expect(await (await open(server)).toolNames()).toEqual([]);
});
