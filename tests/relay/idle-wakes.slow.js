// @module-tag linux
import { expect, test } from 'vitest';
import { peer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

// It stops answering at its first call, and does `meanwhile` until `answerAfterMs`.
const server = (meanwhile, answerAfterMs) => `
let isStuck = false;
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const answer = (result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (isStuck || id === undefined) return;
  if (method === 'initialize') answer({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } });
  else if (method !== 'tools/call') answer({ tools: [] });
  else {
    isStuck = true;
    setInterval(() => { ${meanwhile} }, 100);
    setTimeout(answer, ${answerAfterMs}, { content: [{ type: 'text', text: 'done' }] });
  }
}).on('close', () => process.exit());`;

test.each([
  // A job of the thread pool wakes the event loop as an idle Node 24 does, under any Node.
  ['only wakes its event loop is replaced', 'require("crypto").randomBytes(1, () => {})', 40_000, /Cause \(hang\)/],
  ['reads a file is left alone', 'require("fs").readFile(__filename, () => {})', 4000, /^done$/],
])('a silent server that %s', async (_what, meanwhile, answerAfterMs, expected) => {
  const box = sandbox({ health: { hangAfterMs: 1000, hangLimitMs: 2000 } });
  const script = box.write('server.cjs', server(meanwhile, answerAfterMs));
  const client = peer(box, ['run', 'stuck', '--', process.execPath, script]);
  await client.greet();
  expect(textOf(await client.call('any'))).toMatch(expected);
});
