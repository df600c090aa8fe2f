// @module-tag posix
import { chmodSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { HELLO, peer, strict, strictServer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

test('a missing command fails at once, and costs the client no connection', async () => {
  const box = sandbox();
  const client = peer(box, ['run', 'gone', '--', 'no-such-program']);
  const greeting = await client.greet();
  expect(greeting).toMatchObject({
    protocolVersion: HELLO.protocolVersion,
    capabilities: { tools: { listChanged: true } },
  });
  expect(greeting.instructions).toMatch(/command-not-found.*no-such-program/s);
  expect(await client.toolNames()).toEqual([]);
  expect(textOf(await client.call('anything'))).toMatch(/did not run.*command-not-found/s);
  expect((await client.request('prompts/get', { name: 'p' })).error.data.cause).toBe('command-not-found');
  expect((await box.json(['status'])).servers).toMatchObject([
    { state: 'failed', error: expect.stringContaining('no-such-program') },
  ]);
});

test.each([
  ['a permanent cause', "Error: Cannot find module 'left-pad'\nRequire stack:\n- /app/index.js"],
  ['a cause that may pass', 'Error: something odd'],
])('a server broken at launch by %s has its tools announced once it is mended', async (_kind, stderr) => {
  const server = strict(sandbox({ restart: { failedRetryMs: 200, maxFailures: 6 } }));
  server.set('broken', stderr);
  const client = server.relay();
  expect((await client.greet()).instructions).toContain(stderr.split('\n')[0]);
  expect(await client.toolNames()).toEqual([]);
  server.unset('broken');
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
  expect(await client.toolNames()).toContain('echo');
  expect((await client.request('prompts/list')).result).toEqual({ prompts: [] });
  expect((await client.state()).hello).toEqual(HELLO);
});

test('a slow start is greeted for, not killed, and greeted only once', async () => {
  const box = sandbox({ health: { handshakeWaitMs: 200 } });
  const server = strict(box);
  server.set('start-delay', 1500);
  const client = server.relay();
  expect((await client.greet()).instructions).toContain('still starting');
  expect(await client.toolNames()).toContain('echo');
  expect(server.received('initialize')).toHaveLength(1);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'connected', restarts: 0 }]);
});

test('a server that exits on server/discover is answered for, and has not crashed', async () => {
  const box = sandbox();
  const server = strict(box);
  server.set('exit-early');
  const client = server.relay();
  expect((await client.request('server/discover', { _meta: META }, 'probe')).error.code).toBe(-32601);
  expect((await client.greet()).serverInfo.name).toBe('strict');
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'connected', restarts: 0, lastFailure: null }]);
  expect((await box.json(['history', 'strict'])).events.map(({ type }) => type)).not.toContain('drop');
});

test('input that is piped in and closed is still answered', async () => {
  const input = [
    { id: 1, method: 'initialize', params: HELLO },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'echo', arguments: { text: 'hi' } } },
    { id: 3, method: 'tools/call', params: { name: 'wait' } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const { stdout, exitCode } = await sandbox().cli(['run', 's', '--', process.execPath, strictServer], {
    input: input.join(''),
  });
  const answers = stdout.split('\n').map((line) => JSON.parse(line));
  expect(answers.map(({ id }) => id)).toEqual([1, 2, 3]);
  expect(textOf(answers[1])).toBe('hi');
  expect(exitCode).toBe(0);
});

test('the server gets the environment, folder and arguments that the relay got', async () => {
  const box = sandbox();
  const server = strict(box);
  const args = ['a b', '$HOME', '--', '--help', ''];
  const client = server.relay({
    args,
    env: { MCP_MANAGER_FALLBACK_PATH: '/unused', MCP_MANAGER_NODE_OPTIONS: '--no-warnings' },
  });
  await client.greet();
  const { env, cwd, argv } = await client.state();
  expect(env).toEqual({ ...box.env, ...server.env, NODE_OPTIONS: '--no-warnings' });
  expect([cwd, argv]).toEqual([box.cwd, args]);
});

test.each(['node', 'script'])("the recorded PATH is used when the client's lacks the %s's program", async (kind) => {
  const box = sandbox();
  const script = box.write('server.mjs', `#!/usr/bin/env node\nimport ${JSON.stringify(strictServer)};`);
  chmodSync(script, 0o755);
  const env = { PATH: box.cwd, MCP_MANAGER_FALLBACK_PATH: dirname(process.execPath) };
  const client = peer(box, ['run', 's', '--', ...(kind === 'node' ? ['node', strictServer] : [script])], { env });
  expect((await client.greet()).serverInfo.name).toBe('strict');
});

test('an inventory entry gets its references filled in, and an unset one is explained', async () => {
  const entry = { command: process.execPath, args: [strictServer], env: { A: '${env:FROM}', B: '${secret:KEPT}' } };
  const box = sandbox({ servers: { own: entry } });
  const client = peer(box, ['run', 'own'], { env: { FROM: 'outside' } });
  expect((await client.greet()).instructions).toMatch(/missing-env.*KEPT/s);
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { KEPT: 'plain-words' } });
  expect((await client.state()).env).toMatchObject({ A: 'outside', B: 'plain-words' });
  expect(textOf(await client.call('crash', { stderr: 'got plain-words' }))).toContain('got [redacted]');
});

test.each([
  [['run'], 2, 'name is missing'],
  [['run', 'x', 'node'], 2, 'Put -- before'],
  [['run', 'x', '--'], 2, 'command is missing'],
  [['run', 'x', '--lazy', '--eager', '--', 'a'], 2, 'not both'],
  [['run', 'x'], 1, 'defines no server "x"'],
])('%j is refused', async (args, exitCode, message) => {
  expect(await sandbox().cli(args, { input: '' })).toMatchObject({
    exitCode,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
