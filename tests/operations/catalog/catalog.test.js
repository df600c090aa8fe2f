import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { isAlive, peer, strict, strictServer, textOf } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';

const packaged = (name, ...args) => ({
  command: process.execPath,
  args: [join(root, 'node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
});
const entryOf = (server, more) => ({ command: process.execPath, args: [strictServer], env: server.env, ...more });

async function assistantIn(box, name) {
  const client = peer(box, ['serve']);
  await client.greet({ clientInfo: { name, version: '1' } });
  return client;
}

test("real servers' tools are ranked for a query, once they have been listed", async () => {
  const box = sandbox();
  const memory = { ...packaged('server-memory'), tools: { deny: ['delete_relations'] } };
  box.configure({ servers: { files: packaged('server-filesystem', box.cwd), memory } });
  expect(await box.json(['tools', 'file'])).toEqual({ tools: [], matches: 0, unlisted: ['files', 'memory'] });
  await box.cli(['probe', '--all']);

  const assistant = await assistantIn(box, 'claude-code');
  const find = async (query, more) =>
    (await assistant.call('mcp_find_tools', { query, ...more })).result.structuredContent.tools;
  for (const [query, best] of [
    ['rename a file', 'move_file'],
    ['make a new directory', 'create_directory'],
    ['deleting entities', 'delete_entities'],
    ['readGraph', 'read_graph'],
    ['read_file', 'read_file'],
  ]) {
    expect([query, (await find(query))[0].name]).toEqual([query, best]);
  }
  expect((await find('delete relations')).map(({ name }) => name)).not.toContain('delete_relations');
  expect(await find('zzz" NEAR( * : ^')).toEqual([]);
  expect((await find('move'))[0].inputSchema).toBeUndefined();
  expect((await find('move', { schemas: true }))[0].inputSchema.required).toEqual(['source', 'destination']);
});

test('a server that differs between clients is callable for the user, who can name one', async () => {
  const box = sandbox();
  box.write('.cursor/mcp.json', { mcpServers: { notes: entryOf(strict(box, 'one')) } });
  box.write('.claude.json', { mcpServers: { notes: entryOf(strict(box, 'other')) } });
  await box.cli(['probe', 'notes', '--client', 'cursor']);
  expect((await box.json(['tools', 'echo'])).tools).toMatchObject([{ name: 'echo', callable: true }]);
});

test('an unsupervised server is called through one copy, which is supervised and leaves with the manager', async () => {
  const box = sandbox();
  const server = strict(box);
  box.write('.claude.json', {
    mcpServers: { plain: entryOf(server, { env: { ...server.env, API_TOKEN: 'hunter-two-two' } }) },
  });
  const assistant = await assistantIn(box, 'claude-code');
  const call = (tool, args) => assistant.call('mcp_call', { name: 'plain', tool, arguments: args });
  const [first] = await Promise.all([call('echo', { text: 'password=as-is hunter-two-two' }), call('echo')]);
  expect(textOf(first)).toMatch(/untrusted.*\n> password=as-is \[redacted\]$/);
  expect(server.received('initialize')).toHaveLength(1);
  expect((await call('crash')).result).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('exit code 3') }],
  });
  expect(textOf(await call('ecko'))).toContain('Did you mean "echo"');

  const { servers } = await box.json(['status']);
  expect(servers.map(({ client, state }) => [client, state])).toEqual([
    ['claude-code', 'unsupervised'],
    ['mcp-manager', 'connected'],
  ]);
  expect((await box.cli(['restart', 'plain', '--force'])).stdout).toContain('Not restarted');
  await assistant.close();
  await expect.poll(() => isAlive(servers[1].pid)).toBe(false);
});

test('a call reaches only what is enabled and meant for the calling client', async () => {
  const box = sandbox();
  const server = strict(box);
  const entry = (more) => entryOf(server, more);
  box.configure({
    servers: {
      all: entry({ tools: { clients: { gemini: { deny: ['state'] } } } }),
      off: entry({ enabled: false }),
      none: entry({ clients: [] }),
      others: entry({ clients: ['cursor'] }),
    },
  });
  box.write('.cursor/mcp.json', { mcpServers: { cursors: entry() } });
  box.write('.gemini/settings.json', {
    mcp: { excluded: ['excluded'] },
    mcpServers: { own: entry({ excludeTools: ['state'] }), excluded: entry() },
  });
  box.write('project/.gemini/settings.json', { mcpServers: { cloned: entry() } });
  const assistant = await assistantIn(box, 'gemini-cli-mcp-client');
  const refusals = {
    off: 'disabled',
    none: 'not meant',
    others: 'not meant',
    cursors: 'not meant',
    excluded: 'disabled',
    cloned: 'cannot see that its client has approved it',
    own: 'hides',
    all: 'hides',
  };
  for (const [name, reason] of Object.entries(refusals)) {
    const { result } = await assistant.call('mcp_call', { name, tool: 'state', client: 'cursor' });
    expect([name, result.isError, result.content[0].text]).toEqual([name, true, expect.stringContaining(reason)]);
  }
  const stranger = await assistantIn(box, 'something-else');
  expect(textOf(await stranger.call('mcp_call', { name: 'own', tool: 'echo' }))).toContain('has not said which');
  expect(server.received()).toEqual([]);
  for (const name of ['all', 'own'])
    expect(textOf(await assistant.call('mcp_call', { name, tool: 'echo', arguments: { text: name } }))).toContain(
      `> ${name}`,
    );
});

test('the call command takes JSON or pairs, and its exit code follows the result', async () => {
  const box = sandbox();
  box.configure({ servers: { own: entryOf(strict(box)), gone: { command: 'no-such-program' } } });
  expect(await box.cli(['call', 'own', 'echo', 'text=a=b'])).toMatchObject({ exitCode: 0, stdout: 'a=b' });
  expect((await box.cli(['call', 'own', 'big', '{"bytes": 2}'])).stdout).toBe('xx');
  expect((await box.cli(['call', 'own', 'echo', 'text=9007199254740993'])).stdout).toBe('9007199254740993');
  expect(await box.cli(['call', 'gone', 'any'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('command-not-found'),
  });
  expect((await box.cli(['call', 'own', 'echo', '{broken'])).exitCode).toBe(2);
});

test('status points out a server that is costly and unused, once it has been watched for a week', async () => {
  const box = sandbox();
  const server = strict(box);
  server.set('tools', [{ name: 'wordy', description: 'word '.repeat(1000), inputSchema: { type: 'object' } }]);
  const client = server.relay();
  await client.greet();
  await client.toolNames();
  expect((await box.cli(['status'])).stdout).not.toContain('Costly');
  new Database(join(box.stateDir, 'events.db')).exec('UPDATE events SET time = time - 7 * 86400000').close();
  expect((await box.cli(['status'])).stdout).toContain('Costly, with no calls on record: strict.');
  await client.call('echo');
  expect((await box.json(['status'])).servers).toMatchObject([
    { calls: 1, costlyAndUnused: false, tokens: expect.closeTo(1420, -2) },
  ]);
});
