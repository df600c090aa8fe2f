import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { call, handshake, messagesOf, rpc, startGateway } from './support.js';

/** Writes a request as no HTTP client would, and resolves to the status. */
async function rawStatus(gateway, fields, body = '') {
  const { hostname, port, pathname } = gateway.url('test');
  const socket = connect(port, hostname);
  onTestFinished(() => socket.destroy());
  socket.write(
    `${[`POST ${pathname} HTTP/1.1`, 'Content-Type: application/json', ...fields].join('\r\n')}\r\n\r\n${body}`,
  );
  return Number(String((await once(socket, 'data'))[0]).split(' ')[1]);
}

test('the guards hold on the head of a request, before its body', async () => {
  const gateway = await startGateway();
  const [host, token] = [`Host: ${gateway.url('').host}`, `Authorization: ${gateway.authorization}`];
  const statuses = await Promise.all(
    [
      ['Host: localhost:1', token],
      [host, 'Host: localhost:1', token],
      [host, 'Origin: null', token],
      [host],
      [host, token, 'Authorization: Bearer other'],
      [host, token],
    ].map((fields) => rawStatus(gateway, [...fields, `Content-Length: ${2 ** 27 + 1}`])),
  );
  expect(statuses).toEqual([403, 403, 403, 401, 401, 413]);
});

test('a changed token counts from the next request', async () => {
  const gateway = await startGateway();
  const statusWith = async (authorization) =>
    (await gateway.send(rpc(1, 'ping'), { headers: { authorization } })).status;
  let last = gateway.authorization;
  for (const token of ['aaaa', 'bbbb', 'cccc']) {
    gateway.box.write('.mcp-manager/token', token);
    expect([await statusWith(last), await statusWith(`Bearer ${token}`)]).toEqual([401, 400]);
    last = `Bearer ${token}`;
  }
});

test('a body may come in pieces, with a BOM, and an answer as events to a client that takes no JSON', async () => {
  const gateway = await startGateway();
  const opened = await gateway.send(handshake(), { headers: { accept: 'text/event-stream' } });
  const headers = { 'mcp-session-id': opened.headers.get('mcp-session-id') };
  expect((await messagesOf(opened))[0].result.serverInfo.name).toBe('test');

  const text = 'é'.repeat(100_000);
  const bytes = Buffer.from(`\ufeff${JSON.stringify(call(1, 'echo', { text }))}\r\n`);
  const body = ReadableStream.from([bytes.subarray(0, 1001), bytes.subarray(1001, 1002), bytes.subarray(1002)]);
  const [answer] = await messagesOf(gateway.send(undefined, { headers, body, duplex: 'half' }));
  expect(answer.result.got.params.arguments.text).toBe(text);
});
