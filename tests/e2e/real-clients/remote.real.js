import { request } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../support/free-port.js';
import { peer } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';
import { event, httpServer, result } from '../../transports/support.js';
import { python } from './programs.js';

const SERVER = `
import sys
from mcp.server.fastmcp import FastMCP
app = FastMCP("counter", port=int(sys.argv[1]))
calls = []
@app.tool()
def count() -> str:
    calls.append(1)
    return str(len(calls))
app.run("streamable-http")
`;

const CLIENT = `
import asyncio, os, sys
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
async def main(first, *rest):
    route = stdio_client(StdioServerParameters(command=first, args=list(rest))) if rest else streamable_http_client(first)
    async with route as streams, ClientSession(streams[0], streams[1]) as session:
        await session.initialize()
        print(*[(await session.call_tool("count")).content[0].text for _ in range(4)])
asyncio.run(main(*sys.argv[1:]))
`;

async function pythonServer(box) {
  const port = await freePort();
  const child = execa(python, ['-c', SERVER, String(port)], { env: box.env, extendEnv: false, reject: false });
  onTestFinished(() => child.kill('SIGKILL'));
  await new Promise((resolve) => child.stderr.on('data', (chunk) => /running on/.test(chunk) && resolve()));
  return port;
}

/** Takes turns between two machines, unless a cookie names one. */
async function balancedServer(box) {
  const ports = await Promise.all([pythonServer(box), pythonServer(box)]);
  let turn = 0;
  return httpServer(({ verb: method, url: path, headers, body, response }) => {
    const machine = /machine=(\d)/.exec(headers.cookie ?? '')?.[1] ?? turn++ % ports.length;
    const onward = request({ host: '127.0.0.1', port: ports[machine], method, path, headers }, (reply) => {
      response.writeHead(reply.statusCode, { ...reply.headers, 'set-cookie': `machine=${machine}` }).flushHeaders();
      reply.on('error', () => {}).pipe(response);
    });
    onward.on('error', () => response.destroy()).end(body);
  });
}

test.each([
  ['direct', (url) => [url]],
  ['relayed', (url) => [process.execPath, bin, 'run', 'far', '--url', url]],
])("the Python SDK's client, %s, stays on one of two Python servers behind a balancer", async (_route, args) => {
  const box = sandbox();
  const server = await balancedServer(box);
  const { stdout } = await execa(python, ['-c', CLIENT, ...args(server.url)], { env: box.env, extendEnv: false });
  expect([stdout, server.sent('initialize').length]).toEqual(['1 2 3 4', 1]);
});

test('an SSE server that takes 12 s to name its endpoint is waited for', async () => {
  const greeting = { protocolVersion: '2024-11-05', capabilities: {}, serverInfo: { name: 'slow', version: '1' } };
  const server = await httpServer(async ({ verb, message, stream, reply }) => {
    if (verb === 'GET') {
      const events = stream();
      await delay(12_000);
      events.write('event: endpoint\ndata: /messages\n\n');
      return;
    }
    reply(202);
    if (message.id !== undefined) server.sent('GET')[0].response.write(event(result(message.id, greeting)));
  });
  const client = peer(sandbox(), ['run', 'far', '--transport', 'sse', '--url', server.url]);
  expect([(await client.greet()).serverInfo.name, server.sent('GET').length]).toEqual(['slow', 1]);
});
