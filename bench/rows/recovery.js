import { setTimeout as sleep } from 'node:timers/promises';
import { connectStdio } from '../support/client.js';
import { interleaved } from '../support/measure.js';
import { relayed } from '../support/product.js';
import { figures } from '../support/report.js';
import { BARE_SERVER, scratchUser } from '../support/scratch.js';

const ALLOWANCE_MS = 50;
const SETTLE_MS = 500;
const MAX_CALLS = 10;

async function ownStart(user) {
  const start = performance.now();
  const client = await connectStdio(user, BARE_SERVER);
  await client.call('pid');
  const ms = performance.now() - start;
  await client.close();
  return ms;
}

/** A call that races the kill fails with "outcome unknown", and is made again as a model would. */
async function firstGoodCall(client, deadPid) {
  for (let calls = 0; calls < MAX_CALLS; calls++) {
    const { result } = await client.request('tools/call', { name: 'pid', arguments: {} });
    if (result && !result.isError && result.content[0].text !== deadPid) return;
  }
  throw new Error('The server did not come back.');
}

/** With a new relay each time, since repeated crashes are meant to wait. */
async function afterKill(user) {
  const client = await connectStdio(user, await relayed('bare', BARE_SERVER));
  await client.listTools();
  await sleep(SETTLE_MS);
  const { text: pid } = await client.call('pid');
  const start = performance.now();
  process.kill(Number(pid), 'SIGKILL');
  await firstGoodCall(client, pid);
  const ms = performance.now() - start;
  await client.close();
  return ms;
}

export async function recovery({ rounds = 15 }) {
  const user = scratchUser();
  const ms = await interleaved(rounds, { 'own start': ownStart, relay: afterKill }, (measure) => measure(user));
  const extraMs = ms.relay - ms['own start'];
  return [
    {
      measure: 'Good call after `kill -9`',
      medians: figures(ms, 'ms'),
      result: `${extraMs < 0 ? '' : '+'}${extraMs.toFixed(0)} ms`,
      target: `the server's own start plus ${ALLOWANCE_MS} ms`,
      isMet: extraMs <= ALLOWANCE_MS,
    },
  ];
}
