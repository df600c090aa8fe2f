import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { strict } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { capMemory, outcome } from './support.js';

const CAP_MIB = 256;

async function connected() {
  const server = strict(sandbox({ restart: { queueWaitMs: 60_000 }, health: { hangAfterMs: 60_000 } }));
  const client = server.relay();
  await client.greet();
  const { pid } = await client.state();
  capMemory(client.child, CAP_MIB);
  return { server, client, pid };
}

function burst(client, calls) {
  client.child.stdin.cork();
  const answers = Promise.all(Array.from({ length: calls }, () => client.call('echo')));
  client.child.stdin.uncork();
  return outcome(client, answers);
}

const refusalsIn = (answers) => answers.filter(({ error }) => error?.message.includes('10000 requests')).length;
const servedIn = (answers) => answers.filter(({ result }) => result && !result.isError).length;

test.each([
  [1000, 0],
  [50_000, 40_000],
])('of %i requests for a server that is away, %i are refused and the rest wait', async (calls, refused) => {
  const { server, client } = await connected();
  server.set('gate', 'shut');
  await client.call('crash');
  const answers = burst(client, calls);
  await expect.poll(() => client.child.stdin.writableLength === 0 && refusalsIn(client.messages)).toBe(refused);
  server.unset('gate');
  expect(servedIn(await answers)).toBe(calls - refused);
});

test('requests for a server that has stopped reading are refused past the limit too', async () => {
  const { client, pid } = await connected();
  void client.call('wait');
  await client.call('echo');
  process.kill(pid, 'SIGSTOP');
  const answers = burst(client, 20_000);
  try {
    await expect.poll(() => refusalsIn(client.messages)).toBeGreaterThan(0);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  expect(servedIn(await answers)).toBeGreaterThanOrEqual(10_000);
  expect(servedIn(await answers) + refusalsIn(await answers)).toBe(20_000);
});

test('a burst at a sound server is slowed, and none of it refused', async () => {
  const { client, pid } = await connected();
  // Any server may take a moment to read.
  process.kill(pid, 'SIGSTOP');
  const answers = burst(client, 15_000);
  await sleep(700);
  process.kill(pid, 'SIGCONT');
  expect(servedIn(await answers)).toBe(15_000);
});
