import { expect, test } from 'vitest';
import { sharing } from '../share/support.js';
import { peer, textOf } from '../support/peer.js';

test('mcp_status names each saving once in its text, and in its data too', async () => {
  const { open, box } = sharing({ share: undefined });
  for (const name of ['a', 'b', 'c']) await (await open(name)).pid();
  const assistant = peer(box, []);
  await assistant.greet();
  const answer = await assistant.call('mcp_status');
  const { savings } = answer.result.structuredContent;
  expect(savings).toMatch(/^one: one process in place of 3 .* share=true\none: stopping it .* health\.idleStopMs=\d+$/);
  for (const line of savings.split('\n')) expect(textOf(answer).split(line)).toHaveLength(2);
});
