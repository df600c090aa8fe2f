import { expect, test } from 'vitest';
import { call, messagesOf, saidBy, startGateway } from './support.js';

test('a body that does not declare its length is refused once it is over the limit', async () => {
  const gateway = await startGateway();
  const body = ReadableStream.from(Array(129).fill(Buffer.alloc(2 ** 20, ' ')));
  expect((await gateway.send(undefined, { body, duplex: 'half' })).status).toBe(413);
});

test('a reader that stalls is cut off, and the session goes on', async () => {
  const session = await (await startGateway()).session();
  const unread = await session(call(1, 'flood', {}, { progressToken: 1 }));
  // Its answer lies behind the flood, so it comes only once that is no longer held up.
  expect((await saidBy(session(call(2, 'who')))).held).toBe(0);
  const messages = await messagesOf(unread);
  expect(messages.length).toBeLessThan(400);
  expect(messages.map(({ params }) => params.progress)).toEqual(messages.map((_, index) => index + 1));
}, 90_000);
