import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { peer, strict, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const MIB = 1024 * 1024;
const residentBytes = (pid) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024;

async function connected(options, config) {
  const box = sandbox(config);
  const client = strict(box).relay(options);
  await client.greet();
  return { box, client };
}

test('bytes pass unchanged both ways', { tags: 'posix' }, async () => {
  const box = sandbox();
  const log = join(box.userHome, 'seen');
  // Turns each request into its answer with as little change to the text as can be.
  const mirror = `tee '${log}' | sed -u 's/"method":"[^"]*","params"/"result"/g'`;
  const client = peer(box, ['run', 'mirror', '--', 'sh', '-c', mirror]);
  const sent = [
    '{"id":9007199254740993, "x-extra":1.0,"method":"a/b","params":{"n":18446744073709551615,"s":"caf\\u00e9 日本"},"jsonrpc":"2.0"}',
    '{"jsonrpc":"2.0","id":9007199254740992,"method":"a/b","params":null}',
    '{"jsonrpc":"2.0","id":"1","method":"a/b","params":{"20":1,"3":2}}',
    '{"jsonrpc":"2.0","id":1,"method":"a/b","params":[]}',
    '[{"jsonrpc":"2.0","id":0,"method":"a/b","params":{}} , {"jsonrpc":"2.0","id":-2,"method":"a/b","params":{}}]',
    '{"jsonrpc":"2.0","method":"notifications/own"}',
  ];
  client.child.stdin.write(`${sent.join('\n')}\n`);
  await expect
    .poll(() => client.lines)
    .toEqual(sent.map((line) => line.replace(/"method":"[^"]*","params"/g, '"result"')));
  expect(readFileSync(log, 'utf8')).toBe(`${sent.join('\n')}\n`);
});

test('stdout that is no JSON-RPC goes to the log, and a reply is rescued from it', async () => {
  const { box, client } = await connected();
  const echoed = 'got {"jsonrpc":"2.0","id":2,"method":"tools/call"}';
  const stdout = `\u001b[32mBanner\u001b[0m\n{"level":30,"msg":"ready"}\n\n[1,2]\n${echoed}\nLoading {index}... `;
  expect(textOf(await client.call('write', { stdout }))).toBe('written');
  expect(client.messages).toHaveLength(2);
  const { events } = await box.json(['history', 'strict']);
  expect(events.filter(({ type }) => type === 'stray-output').map(({ message }) => message)).toEqual([
    'Banner',
    '{"level":30,"msg":"ready"}',
    '[1,2]',
    'got',
    'Loading {index}...',
  ]);
});

test('a garbled answer fails its call, once', async () => {
  const { client } = await connected();
  const garbled = await client.request(
    'tools/call',
    { name: 'write', arguments: { stdout: '{"jsonrpc":"2.0","id":77,"result":{"n":}}\n' } },
    77,
  );
  expect(garbled.error.message).toContain('not valid JSON-RPC');
  await client.call('echo');
  expect(client.messages.filter(({ id }) => id === 77)).toHaveLength(1);
});

test('secrets reach the client in messages, and nowhere else', async () => {
  const [fromEnv, fromArgs] = ['hunter-two-two', 'opensesame-please'];
  const { box, client } = await connected({ env: { SERVICE_TOKEN: fromEnv }, args: ['--api-key', fromArgs] });
  expect(textOf(await client.call('echo', { text: fromEnv }))).toBe(fromEnv);
  await client.call('write', { stdout: `out ${fromEnv}\n` });
  const failure = textOf(await client.call('crash', { stderr: `Error: ${fromEnv} and ${fromArgs} were refused` }));
  const printed = await Promise.all([['status'], ['config'], ['history', 'strict']].map((args) => box.json(args)));
  await client.close();
  const said = [
    failure,
    client.stderr,
    JSON.stringify(printed),
    readFileSync(join(box.stateDir, 'events.db'), 'latin1'),
  ];
  for (const text of said) {
    expect(text).toContain('[redacted] and [redacted] were refused');
    expect(text).not.toMatch(new RegExp(`${fromEnv}|${fromArgs}`));
  }
});

test('a flood of stderr that nobody reads neither blocks the server nor grows the relay', {
  tags: 'linux',
}, async () => {
  const { client } = await connected();
  client.child.stderr.pause();
  const before = residentBytes(client.child.pid);
  await client.call('write', { stderr: `${'noise '.repeat(170)}\n`, times: 200_000 });
  expect(textOf(await client.call('echo', { text: 'alive' }))).toBe('alive');
  expect(residentBytes(client.child.pid) - before).toBeLessThan(100 * MIB);
  client.child.stderr.resume();
});

test('a client that stops reading holds the server back, and the server is not blamed', { tags: 'linux' }, async () => {
  const { client } = await connected({}, { health: { checkAfterMs: 100, hangAfterMs: 1000, hangLimitMs: 1500 } });
  const before = residentBytes(client.child.pid);
  client.child.stdout.pause();
  const flood = client.call('flood', { messages: 2000, bytes: 50_000 });
  await sleep(3000);
  expect(residentBytes(client.child.pid) - before).toBeLessThan(40 * MIB);
  client.child.stdout.resume();
  expect(textOf(await flood)).toBe('flooded');
  expect(client.heard('notifications/message')).toHaveLength(2000);
});
