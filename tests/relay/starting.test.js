// What a relay says and tries for a server that does not come up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { HELLO, peer, strict, strictServer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

test.each([
  ["the client's own limit", { MCP_TIMEOUT: '600' }, {}],
  ['a wait that the user chose', {}, { handshakeWaitMs: 200 }],
])('a slow, strict server is greeted for at %s, and then gets the one greeting itself', async (_when, env, health) => {
  const box = sandbox({ health });
  const server = strict(box);
  server.set('gate');
  const client = server.relay({ flags: ['--client', 'claude-code'], env });
  expect((await client.request('server/discover', { _meta: META })).error.code).toBe(-32601);
  const { instructions } = await client.greet();
  expect(instructions).toContain('still starting');
  expect(instructions).not.toContain('Cause');
  const answer = client.call('echo', { text: 'served' });
  server.unset('gate');
  expect((await answer).result.content).toMatchObject([
    { text: 'served' },
    { text: expect.stringContaining('> Be exact.') },
  ]);
  expect(await client.toolNames()).toContain('echo');
  expect(server.received('initialize')).toHaveLength(1);
  expect((await box.json(['status'])).servers).toMatchObject([{ state: 'connected', restarts: 0 }]);
});

test('a refused login is tried again on a call, and when its secret changes', { tags: 'posix' }, async () => {
  const script = `echo >> tries; [ "$PASSWORD" = right-one ] && exec "$0" "$1"; echo 'FATAL: password authentication failed' >&2; exit 1`;
  const db = { command: 'sh', args: ['-c', script, process.execPath, strictServer], env: { PASSWORD: '${secret:DB}' } };
  const box = sandbox({ servers: { db } });
  const store = (DB) => box.write('.mcp-manager/secrets.json', { version: 1, secrets: { DB } });
  const tries = () => readFileSync(join(box.cwd, 'tries')).length;
  store('wrong-one');
  const client = peer(box, ['run', 'db']);
  await client.greet();
  expect([await client.toolNames(), tries()]).toEqual([[], 1]);
  expect([textOf(await client.call('echo')), tries()]).toEqual([expect.stringContaining('auth-required'), 2]);
  store('right-one');
  await expect.poll(() => client.heard('notifications/tools/list_changed')).toHaveLength(1);
  expect(tries()).toBe(3);
});

test('a server that prompts on the terminal is told why it cannot, and the way out', { tags: 'posix' }, async () => {
  const client = peer(sandbox(), ['run', 'asks', '--', 'sh', '-c', 'read password < /dev/tty']);
  expect((await client.greet()).instructions).toMatch(/session of its own.*release/s);
});

test("our own reason for not launching an entry is not marked as the server's", async () => {
  const box = sandbox({ servers: { own: { command: 'server', env: { KEY: '${secret:ABSENT}' } } } });
  const { instructions } = await peer(box, ['run', 'own']).greet();
  expect(instructions).toContain('ABSENT');
  expect(instructions).not.toContain('untrusted');
});

test('a required server that is broken fails the handshake, with the reason', async () => {
  const box = sandbox();
  box.write('.codex/config.toml', '[mcp_servers.gone]\ncommand = "no-such-program"\nrequired = true\n');
  expect((await box.cli(['adopt', '--write'])).exitCode).toBe(0);
  const { args } = parse(readFileSync(join(box.userHome, '.codex/config.toml'), 'utf8')).mcp_servers.gone;
  const { error } = await peer(box, args.slice(args.indexOf('run'))).request('initialize', HELLO);
  expect(error.message).toMatch(/command-not-found.*no-such-program/s);
});
