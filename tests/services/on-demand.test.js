// @module-tag posix
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { hostProcesses } from '../../src/system/processes/host-processes.ts';
import { call, messagesOf, rpc, saidBy, startGateway, testServer } from '../gateway/support.js';
import { freePort } from '../support/free-port.js';
import { bin } from '../support/sandbox.js';
import { isRunning, serviceBox, usersOwn } from './support.js';

const needing = (needsService) => ({ servers: { test: { ...testServer, needsService } } });

async function connect({ env, cwd }, ...command) {
  const client = new Client({ name: 'test', version: '1' });
  const args = [bin, 'run', 'test', ...command];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd }));
  onTestFinished(() => client.close());
  return client;
}

const who = (client, options) => client.callTool({ name: 'who', arguments: {} }, undefined, options);

test('calls from several relays start it once, with progress, and it outlives them', async () => {
  const box = serviceBox();
  box.declare({ web: { ...(await box.service('--delay', '2000')), label: 'The web' } }, needing('web'));
  const clients = await Promise.all([connect(box), connect(box), connect(box)]);
  await Promise.all(clients.flatMap((client) => [client.listTools(), client.ping()]));
  await box.cli(['status']);
  await box.cli(['restart', '--all']);
  expect(box.journal()).toEqual([]);

  const progress = [];
  const results = await Promise.all(
    clients.map((client) => who(client, { onprogress: (p) => progress.push(p.message) })),
  );
  expect(results.map(({ isError }) => isError)).toEqual([undefined, undefined, undefined]);
  expect(box.journal().map(({ event }) => event)).toEqual(['start', 'listen']);
  expect(progress).toContainEqual(expect.stringContaining('The web'));
  await Promise.all(clients.map((client) => client.close()));
  expect(await box.report('web')).toMatchObject({ state: 'up', startedBy: 'tools/call', neededBy: ['test'] });
});

test("an adopted server's call explains a service that fails, and the next uses its corrected entry", async () => {
  const box = serviceBox();
  const start = { command: 'sh', args: ['-c', 'echo no display >&2; exit 2'] };
  box.declare({ web: { ...(await box.service()), start } }, { servers: { test: { needsService: 'web' } } });
  const client = await connect(box, '--', testServer.command, ...testServer.args);
  const result = await who(client);
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/code 2.*> no display/s) }] });

  box.declare({ web: await box.service() }, { servers: { test: { needsService: 'web' } } });
  expect((await who(client)).isError).toBeUndefined();
});

/** A server that exits at its start unless the service is up. */
function dependingOn({ probe }) {
  const script = 'fetch(process.argv[1]).then(() => import(process.argv[2]), () => process.exit(1))';
  return { command: process.execPath, args: ['-e', script, probe.http, ...testServer.args] };
}

test("a call through the manager starts the service of a client's server that cannot run without it", async () => {
  const box = serviceBox();
  const web = await box.service();
  box.declare({ web }, { servers: { test: { needsService: 'web' } } });
  box.write('.cursor/mcp.json', { mcpServers: { test: dependingOn(web) } });
  await box.cli(['adopt', '--write']);
  expect(await box.cli(['call', 'test', 'who'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('pid') });
  expect((await box.report('web')).startedBy).toBe('tools/call');
});

test('starting it by hand brings back the servers that failed without it', async () => {
  const box = serviceBox();
  const web = await box.service();
  const servers = { test: { ...dependingOn(web), needsService: 'web' } };
  box.declare({ web }, { servers, restart: { maxFailures: 1, failedRetryMs: 0 } });
  const client = await connect(box);
  expect((await client.listTools()).tools).toEqual([]);
  expect(client.getInstructions()).toContain('mcp-manager services start web');
  await box.cli(['services', 'start', 'web']);
  await expect.poll(async () => (await client.listTools()).tools.length).toBeGreaterThan(0);
});

test('a stateless call through the gateway starts the service of a server that cannot run without it', async () => {
  const box = serviceBox();
  const services = { web: await box.service() };
  const servers = { test: { ...dependingOn(services.web), needsService: 'web' }, lost: { command: 'no-such-program' } };
  box.declare(services);
  const gateway = await startGateway({ services, servers, restart: { maxFailures: 1 } }, {}, box);
  expect((await gateway.stateless(rpc(1, 'tools/list'))).status).toBe(400);
  expect(box.journal()).toEqual([]);
  expect(await saidBy(gateway.stateless(call(2, 'who')))).toHaveProperty('pid');

  const [{ result }] = await messagesOf(gateway.stateless(call(3, 'who'), { path: 'lost' }));
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('command-not-found') }] });
});

test('one that a gateway session started outlives the gateway', async () => {
  const box = serviceBox();
  const config = { services: { web: await box.service() }, ...needing('web') };
  box.declare(config.services);
  const gateway = await startGateway(config, {}, box);
  await messagesOf(gateway.stateless(call(1, 'who', {}, { progressToken: 1 })));
  await gateway.close();
  expect((await box.report('web')).state).toBe('up');
});

const chromium = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

test('a listing leaves Chromium stopped, a call starts it, and stop spares a second one', { timeout: 180_000 }, async ({
  skip,
}) => {
  skip(!chromium && !process.env.CI, 'Chromium is not on PATH');
  expect(chromium, 'CI must have Chromium').toBeDefined();
  const box = serviceBox();
  const quiet = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);
  const flags = (profile, port) => [
    ...['--headless', '--no-first-run', ...quiet, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
    ...[`--user-data-dir=${profile}`, `--remote-debugging-port=${port}`, 'about:blank'],
  ];
  const versionUrl = (port) => `http://127.0.0.1:${port}/json/version`;
  const answers = (port) =>
    fetch(versionUrl(port)).then(
      ({ ok }) => ok,
      () => false,
    );
  const [debugPort, ownPort, profile] = [await freePort(), await freePort(), join(box.userHome, 'profile')];
  const chrome = {
    start: { command: chromium, args: flags(profile, debugPort) },
    stop: { match: `--user-data-dir=${profile}` },
    probe: { http: versionUrl(debugPort) },
  };
  box.declare({ chrome }, needing('chrome'));
  const own = usersOwn(chromium, flags(`${profile}-own`, ownPort), { env: box.env, stdio: 'ignore' });
  await expect.poll(() => answers(ownPort), { timeout: 60_000 }).toBe(true);

  const client = await connect(box);
  await client.listTools();
  expect(await box.report('chrome')).toMatchObject({ state: 'down', pids: [] });
  expect((await who(client)).isError).toBeUndefined();
  expect(await answers(debugPort)).toBe(true);

  expect((await box.cli(['services', 'stop', 'chrome'])).exitCode).toBe(0);
  const left = (await hostProcesses(process.platform)).filter(({ commandLine }) => commandLine.includes(`${profile} `));
  expect(left).toEqual([]);
  expect([await answers(debugPort), await answers(ownPort), await isRunning(own.pid)]).toEqual([false, true, true]);
});
