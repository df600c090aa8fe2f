// A load generator on plain sockets. Node's own HTTP client costs more for a request than a server does, and would be
// what the row measures.
import { once } from 'node:events';
import { connect } from 'node:net';

const END_OF_HEAD = '\r\n\r\n';
const LAST_CHUNK = '\r\n0\r\n\r\n';

/** Whether this is a whole response. A connection has one request open, so nothing follows it. */
function isWhole(text) {
  const headEnd = text.indexOf(END_OF_HEAD);
  if (headEnd === -1) return false;
  const length = /\r\ncontent-length: (\d+)/i.exec(text.slice(0, headEnd))?.[1];
  return length === undefined
    ? text.endsWith(LAST_CHUNK)
    : text.length >= headEnd + END_OF_HEAD.length + Number(length);
}

let lastId = 1_000_000;

/** Makes `echo` calls on one connection until the deadline. Each must come back with its own id and text. */
function keepCalling(socket, { url, headers, params }, deadline) {
  const fields = Object.entries({ host: url.host, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  const head = `POST ${url.pathname} HTTP/1.1\r\n${fields.join('')}content-length: `;
  const call = JSON.stringify({ name: 'echo', arguments: { text: 'hello' }, ...params });
  let [calls, id, text] = [0, 0, ''];
  const send = () => {
    [id, text] = [++lastId, ''];
    const body = `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${call}}`;
    socket.write(`${head}${body.length}${END_OF_HEAD}${body}`, 'latin1');
  };
  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('close', () => reject(new Error(`${url} hung up.`)));
    socket.on('data', (chunk) => {
      text += chunk.toString('latin1');
      if (!isWhole(text)) return;
      const isRight = text.startsWith('HTTP/1.1 200') && text.includes(`"id":${id}`) && text.includes('"text":"hello"');
      if (!isRight) return reject(new Error(`${url} answered:\n${text}`));
      calls++;
      return performance.now() < deadline ? send() : resolve(calls);
    });
    send();
  });
}

/** `endpoint` has a `url`, `headers`, and any further `params` of a call. */
export async function httpCallsPerSecond(endpoint, connections, ms) {
  const { hostname: host, port } = endpoint.url;
  const sockets = Array.from({ length: connections }, () => connect({ host, port, noDelay: true }));
  try {
    await Promise.all(sockets.map((socket) => once(socket, 'connect')));
    const start = performance.now();
    const counts = await Promise.all(sockets.map((socket) => keepCalling(socket, endpoint, start + ms)));
    return (counts.reduce((sum, count) => sum + count) * 1000) / (performance.now() - start);
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}
