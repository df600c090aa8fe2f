// @module-tag posix
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { ProxyAgent } from 'undici';
import { beforeAll, describe, expect, test } from 'vitest';
import { Network } from '../../../src/transports/net/network.ts';
import { bridge, call, httpServer, listening, sessionHandler, sessionServer } from '../support.js';

const folder = mkdtempSync(join(tmpdir(), 'mm-tls-'));
const [CERTIFICATE, KEY] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];

beforeAll(async () => {
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await execa`openssl req -x509 -newkey rsa:2048 -nodes -days 1 ${subject} -keyout ${KEY} -out ${CERTIFICATE}`;
  return () => rmSync(folder, { recursive: true });
});

async function secureServer() {
  const identity = { cert: readFileSync(CERTIFICATE), key: readFileSync(KEY) };
  const server = await httpServer(sessionHandler(), createSecureServer(identity));
  return { ...server, url: server.url.replace('http:', 'https:') };
}

/** Passes everything to one port, whatever host is asked for. */
async function proxyTo(port, tunnel = (client) => client.write('HTTP/1.1 200 OK\r\n\r\n')) {
  const asked = [];
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    asked.push([url, headers['proxy-authorization']]);
    const onward = request({ host: '127.0.0.1', port, method, headers, path: new URL(url).pathname });
    incoming.pipe(onward).on('response', (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
  });
  server.on('connect', ({ url, headers }, client) => {
    asked.push([url, headers.authorization]);
    client.on('error', () => {});
    tunnel(client);
    if (client.writable) client.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  return { address: `127.0.0.1:${(await listening(server)).port}`, asked };
}

async function endOf(url, options) {
  const link = await bridge(url, options);
  link.send(call(1));
  return link.ended();
}

const ask = async (url, options) => (await bridge(url, options)).ask(call(1));

test('an idle connection is closed by us, so that no call races the server to it', async () => {
  const server = await sessionServer();
  server.server.keepAliveTimeout = 600_000;
  await ask(server.url);
  await expect.poll(() => server.seen[0].response.req.socket.closed).toBe(true);
});

describe('a redirect', () => {
  const headers = { Authorization: 'Bearer key' };

  test('within the origin is followed, with the body and the headers', async () => {
    const answer = sessionHandler();
    const server = await httpServer((seen) =>
      seen.url === '/mcp' ? seen.reply(307, '', { location: '/mcp/' }) : answer(seen),
    );
    expect(await ask(server.url, { headers })).toHaveProperty('result');
    expect(server.seen[1].headers.authorization).toBe('Bearer key');
  });

  test.each([301, 302, 307, 308])('%i to another origin is reported, and nothing goes there', async (status) => {
    const other = await sessionServer();
    const link = await bridge((await httpServer(({ reply }) => reply(status, '', { location: other.url }))).url, {
      headers,
    });
    link.send(call(1));
    expect((await link.failure(1)).symptom.httpHeaders.location).toBe(other.url);
    expect(other.seen).toEqual([]);
  });

  test('in a circle is given up', async () => {
    const link = await bridge((await httpServer(({ reply }) => reply(307, '', { location: '/mcp' }))).url);
    link.send(call(1));
    expect((await link.failure(1)).symptom.httpStatus).toBe(307);
  });
});

describe('an entry', () => {
  test.each([{ 'X-Key': 'hunter2\r\nX-Evil: 1' }, { 'X-Key: hunter2': '1' }, { 'X-Key': 'hunter2…' }])(
    'with the header %j is refused, without its value',
    async (headers) => {
      const server = await sessionServer();
      const { invalidEntry } = (await endOf(server.url, { headers })).symptom;
      expect(invalidEntry).toContain('"X-Key"');
      expect(invalidEntry).not.toContain('hunter2');
      expect(server.seen).toEqual([]);
    },
  );

  test.each(['', 'localhost:1/mcp', 'ws://127.0.0.1:1'])('with the URL %j is refused', async (url) => {
    expect((await endOf(url)).symptom.invalidEntry).toContain('http://');
  });

  test('with a password in its URL sends it as Basic', async () => {
    const server = await sessionServer();
    await ask(server.url.replace('//', '//me:p%40ss@'));
    expect(server.seen[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });
});

test('HTTPS to a plain port is reported in a few words', async () => {
  const { symptom } = await endOf((await sessionServer()).url.replace('http:', 'https:'));
  expect(symptom.connectError.message).toMatch(/^TLS: [a-z ]+$/);
});

describe('a private certificate', () => {
  test('is not trusted by default', async () => {
    const { symptom, unprocessed } = await endOf((await secureServer()).url, {
      env: { SSL_CERT_FILE: '/no/such/file' },
    });
    expect([symptom.connectError.code, unprocessed]).toEqual(['DEPTH_ZERO_SELF_SIGNED_CERT', ['1']]);
  });

  test.each(['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'])('is trusted through %s', async (name) => {
    expect(await ask((await secureServer()).url, { env: { [name]: CERTIFICATE } })).toHaveProperty('result');
  });
});

describe('a proxy', () => {
  test('forwards plain HTTP, with its own credentials', async () => {
    const server = await sessionServer();
    const proxy = await proxyTo(server.port);
    expect(await ask(server.url, { env: { http_proxy: `me:pw@${proxy.address}` } })).toHaveProperty('result');
    expect(proxy.asked).toEqual([[server.url, `Basic ${btoa('me:pw')}`]]);
  });

  test('tunnels HTTPS, and sees no token', async () => {
    const server = await secureServer();
    const proxy = await proxyTo(server.port);
    const env = { HTTPS_PROXY: `http://${proxy.address}`, SSL_CERT_FILE: CERTIFICATE };
    expect(await ask(server.url, { env, headers: { Authorization: 'Bearer key' } })).toHaveProperty('result');
    expect(proxy.asked).toEqual([[`127.0.0.1:${server.port}`, undefined]]);
  });

  test.each([
    ['refuses the tunnel', (client) => client.end('HTTP/1.1 403 Forbidden\r\n\r\n')],
    ['hangs up', (client) => client.end()],
  ])('that %s is asked once, and leaves the request unprocessed', async (_what, tunnel) => {
    const server = await secureServer();
    const proxy = await proxyTo(server.port, tunnel);
    expect((await endOf(server.url, { env: { HTTPS_PROXY: proxy.address } })).unprocessed).toEqual(['1']);
    expect(proxy.asked).toHaveLength(1);
  });

  test.each([
    ['*', 0],
    ['example.com, localhost', 0],
    ['.LOCALHOST', 0],
    ['localhost:PORT', 0],
    ['localhost:1', 1],
    ['host', 1],
  ])('with NO_PROXY=%s gets %i requests for localhost', async (exempt, requests) => {
    const { port } = await sessionServer();
    const proxy = await proxyTo(port);
    const env = { HTTP_PROXY: proxy.address, NO_PROXY: exempt.replace('PORT', port) };
    await ask(`http://localhost:${port}/mcp`, { env });
    expect(proxy.asked).toHaveLength(requests);
  });

  test.each([
    ['http://mcp.example.com', false],
    ['http://notexample.com', true],
    ['https://notexample.com', false],
  ])('in HTTP_PROXY, with NO_PROXY=example.com, is chosen for %s: %s', (url, isChosen) => {
    const network = new Network({ HTTP_PROXY: 'proxy.invalid', NO_PROXY: 'example.com' });
    expect(network.dispatcherFor(new URL(url)) instanceof ProxyAgent).toBe(isChosen);
  });

  test('of a kind that we cannot use is refused, not bypassed', async () => {
    const { symptom } = await endOf((await sessionServer()).url, { env: { HTTP_PROXY: 'socks5://127.0.0.1:1' } });
    expect(symptom.invalidEntry).toContain('HTTP_PROXY');
  });
});
