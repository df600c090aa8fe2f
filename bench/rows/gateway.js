import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectHttp, POST_HEADERS, startHttpServer } from '../support/http.js';
import { httpCallsPerSecond } from '../support/http-load.js';
import { connectMcpProxy } from '../support/mcp-proxy.js';
import { interleaved } from '../support/measure.js';
import { installedManager } from '../support/product.js';
import { atLeast, figures } from '../support/report.js';
import { BARE_SERVER, inRepository, scratchUser } from '../support/scratch.js';

const CONNECTIONS = 32;
const ROUND_MS = 1000;
const WARM_UP_ROUNDS = 2;
const STATELESS_VERSION = '2026-07-28';

function statelessEndpoint(url, authorization) {
  const routing = { 'mcp-protocol-version': STATELESS_VERSION, 'mcp-method': 'tools/call', 'mcp-name': 'echo' };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': STATELESS_VERSION,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return { url, headers: { ...POST_HEADERS, authorization, ...routing }, params: { _meta } };
}

async function startGateway(user) {
  const [command, ...args] = BARE_SERVER;
  const config = { dashboardPort: 0, servers: { bare: { command, args } } };
  writeFileSync(join(user.state, 'mcp-manager.config.json'), JSON.stringify(config));
  const manager = await installedManager();
  const server = await startHttpServer(user, (port) => [...manager, 'dashboard', '--no-open', '--port', port]);
  const authorization = `Bearer ${readFileSync(join(user.state, 'token'), 'utf8').trim()}`;
  const url = new URL('/mcp/bare', server.origin);
  const session = await connectHttp(url, { authorization });
  return { ...server, session, stateless: statelessEndpoint(url, authorization) };
}

export async function gateway({ rounds = 9 }) {
  const user = scratchUser();
  const ours = await startGateway(user);
  const proxy = await connectMcpProxy(user, BARE_SERVER);
  const echoProgram = inRepository('bench/programs/http-echo.cjs');
  const echo = await startHttpServer(user, (port) => [process.execPath, echoProgram, port]);
  const endpoints = {
    'HTTP echo': { url: new URL(echo.origin), headers: ours.session.headers },
    'mcp-proxy': proxy,
    session: ours.session,
    stateless: ours.stateless,
  };
  const measure = (endpoint) => httpCallsPerSecond(endpoint, CONNECTIONS, ROUND_MS);
  await interleaved(WARM_UP_ROUNDS, endpoints, measure);
  const rates = await interleaved(rounds, endpoints, measure);
  await Promise.all([ours.session, ours, proxy, echo].map((subject) => subject.close()));
  const line = (how, era, baseline, limit, what) => ({
    measure: `Calls a second through the gateway, ${how}`,
    medians: figures({ [baseline]: rates[baseline], gateway: rates[era] }, ''),
    ...atLeast(limit, what, rates[era] / rates[baseline]),
  });
  return [
    line('in a session', 'session', 'HTTP echo', 0.4, 'a bare Node HTTP echo'),
    line('stateless', 'stateless', 'HTTP echo', 0.4, 'a bare Node HTTP echo'),
    line('in a session', 'session', 'mcp-proxy', 2, '`mcp-proxy`'),
  ];
}
