// @module-tag linux
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseLeniently } from '../../src/protocol/message.ts';
import { linuxReader } from '../../src/system/processes/linux.ts';
import { connectProcess } from '../../supervisor/process/connect.ts';

const ANSWERS_ALL = `require('readline').createInterface({ input: process.stdin })
  .on('line', (line) => console.log(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(line).id, result: {} })))`;

test('processes are listed after a start and a call, and not after a check or a list', async () => {
  const listings = vi.spyOn(linuxReader, 'readTable');
  let answered;
  const launch = { transport: 'stdio', command: process.execPath, args: ['-e', ANSWERS_ALL], env: {}, cwd: '/' };
  const server = await connectProcess(launch)({ messages: () => answered(), ended() {} });
  onTestFinished(() => server.stop('urgent'));
  const listed = {};
  for (const method of ['initialize', 'ping', 'tools/list', 'tools/call']) {
    listings.mockClear();
    server.send(parseLeniently(Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', id: method, method })}\n`)));
    await new Promise((resolve) => {
      answered = resolve;
    });
    await sleep(700);
    listed[method] = listings.mock.calls.length;
  }
  expect(listed).toEqual({ initialize: 1, ping: 0, 'tools/list': 0, 'tools/call': 1 });
});
