import { once } from 'node:events';
import { expect, test } from 'vitest';
import { peer, strict } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';
import { capMemory, MIB, outcome } from './support.js';

/** Less than the oversized messages below, so one that was kept whole would end the process. */
const CAP_MIB = 448;
const FAR_PAST_MIB = 512;

async function capped(client) {
  await client.greet();
  capMemory(client.child, CAP_MIB);
  return client;
}

async function sendHuge({ child: { stdin } }, mebibytes) {
  const piece = Buffer.alloc(MIB, 'x');
  stdin.write('{"jsonrpc":"2.0","id":"huge","method":"ping","params":{"_meta":{"filler":"');
  for (let sent = 0; sent < mebibytes; sent++) if (!stdin.write(piece)) await once(stdin, 'drain');
  stdin.write('"}}}\n');
}

const answersToHuge = (client) => client.messages.filter(({ id }) => id === 'huge');

const FRONTS = [
  ['a relay', () => strict(sandbox()).relay()],
  ['the manager', () => peer(sandbox(), ['serve'])],
];

test.each(FRONTS)('%s refuses a request past 128 MiB, and stays up', async (_front, start) => {
  const client = await capped(start());
  for (const mebibytes of [128, FAR_PAST_MIB]) await outcome(client, sendHuge(client, mebibytes));
  expect(await outcome(client, client.request('ping'))).toMatchObject({ result: {} });
  const refusal = { error: { code: -31001, message: expect.stringContaining('128 MiB') } };
  expect(answersToHuge(client)).toMatchObject([refusal, refusal]);
});

test.each(FRONTS)('%s takes a request of a tenth of that', async (_front, start) => {
  const client = await capped(start());
  await sendHuge(client, 13);
  await expect.poll(() => answersToHuge(client)).toMatchObject([{ result: {} }]);
});

test('a relay refuses an answer past 128 MiB, and passes one of a tenth of that', async () => {
  const client = await capped(strict(sandbox()).relay());
  const refused = await outcome(client, client.call('big', { bytes: 128 * MIB }));
  expect(refused).toMatchObject({ error: { code: -31001, message: expect.stringContaining('128 MiB') } });
  const passed = await outcome(client, client.call('big', { bytes: 13 * MIB }));
  expect(passed.result.content[0].text).toHaveLength(13 * MIB);
});

test('a line on stdout or stderr that is far past the limit costs no more than the limit', async () => {
  const client = await capped(strict(sandbox()).relay());
  client.child.stderr.destroy();
  const noise = 'x'.repeat(MIB);
  void client.call('write', { stdout: noise, times: FAR_PAST_MIB });
  await outcome(client, client.call('write', { stderr: noise, times: 32 }));
  expect(await outcome(client, client.request('ping'))).toMatchObject({ result: {} });
});
