import { brotliCompressSync, createBrotliCompress, createDeflate, createGzip, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MIB } from '../../../src/core/limits.ts';
import { LIMIT_EXCEEDED } from '../../../src/protocol/message.ts';
import { call, event, greeted, result, sessionServer } from '../support.js';

const replying = (status, type, encoding, body) => (exchange) =>
  exchange.response.writeHead(status, { 'content-type': type, 'content-encoding': encoding }).end(body);

async function called(handler) {
  const link = await greeted((await sessionServer({ 'tools/call': handler })).url);
  link.send(call(1));
  return link;
}

describe.each([
  ['gzip', gzipSync, createGzip],
  ['deflate', deflateSync, createDeflate],
  ['br', brotliCompressSync, createBrotliCompress],
])('a reply in %s', (encoding, compress, createCompressor) => {
  const answer = result(1, { text: 'grüß' });

  test('is read as JSON', async () => {
    const link = await called(replying(200, 'application/json', encoding, compress(JSON.stringify(answer))));
    expect((await link.answer(1)).body).toEqual(answer);
  });

  test('is read event by event, and its connection is closed with the session', async () => {
    const events = createCompressor();
    let response;
    const link = await called(({ stream }) => {
      response = events.pipe(stream({ 'content-encoding': encoding }));
    });
    events.write(event({ jsonrpc: '2.0', method: 'notifications/message' }));
    events.flush();
    await expect.poll(() => link.received.at(-1).method).toBe('notifications/message');
    events.write(event(answer));
    events.flush();
    expect((await link.answer(1)).body).toEqual(answer);
    await link.upstream.stop('urgent');
    await expect.poll(() => response.closed).toBe(true);
  });

  test('is quoted in clear where it is an error', async () => {
    const link = await called(replying(502, 'text/plain', encoding, compress('upstream is down')));
    expect((await link.failure(1)).symptom.httpBody).toBe('upstream is down');
  });

  test('may be empty', async () => {
    const link = await called(replying(202, 'text/plain', encoding, ''));
    expect((await link.failure(1)).symptom).toMatchObject({ httpStatus: 202, httpBody: '' });
  });

  test('that is corrupt fails its request alone, with the outcome unknown', async () => {
    const link = await called(replying(200, 'application/json', encoding, Buffer.alloc(100, 0xff)));
    expect((await link.failure(1)).unprocessed).toBe(false);
    expect(await link.ask({ id: 2, method: 'ping' })).toHaveProperty('result');
  });
});

test('an error in an encoding that we cannot read is not quoted', async () => {
  const link = await called(replying(502, 'text/plain', 'zstd', Buffer.from('28b52ffd00581100006e6f', 'hex')));
  expect((await link.failure(1)).symptom.httpBody).toBe('(binary data)');
});

test.each([
  ['application/json', '', ''],
  ['text/event-stream', 'data: ', '\n\n'],
])('a small reply in %s that decodes to over 128 MiB is refused', async (type, before, after) => {
  const filling = Array(129).fill(gzipSync(Buffer.alloc(MIB, 'x')));
  const members = [gzipSync(`${before}{"jsonrpc":"2.0","result":"`), ...filling, gzipSync(`","id":1}${after}`)];
  const link = await called(replying(200, type, 'gzip', Buffer.concat(members)));
  expect((await link.answer(1)).body.error.code).toBe(LIMIT_EXCEEDED);
  expect(await link.ask({ id: 2, method: 'ping' })).toHaveProperty('result');
});
