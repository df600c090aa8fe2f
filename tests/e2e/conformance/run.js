// Runs the official conformance suite against our fixture server, through the built gateway.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { parse } from 'yaml';

const SUITE = '@modelcontextprotocol/conformance';
const SUITE_VERSION = '0.2.0-alpha.12';
const REQUIRED = { '2025-11-25': 30, '2026-07-28': 37 };

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function suiteNode() {
  const isNewEnough = (version) => Number.parseInt(version.slice(1), 10) >= 22;
  if (isNewEnough(process.version)) return process.execPath;
  const named = process.env.CONFORMANCE_NODE;
  if (named && isNewEnough((await execa(named, ['--version'], { reject: false })).stdout ?? '')) return named;
  throw new Error(
    'The conformance suite needs Node 22 or later. Run this with one, or set CONFORMANCE_NODE to its path.',
  );
}

/** The suite is no dependency of ours, as it does not run on every Node that we support. */
async function installSuite() {
  const prefix = here(`../../../node_modules/.cache/conformance-${SUITE_VERSION}`);
  const done = join(prefix, 'installed');
  if (!existsSync(done)) {
    await execa('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', `${SUITE}@${SUITE_VERSION}`]);
    writeFileSync(done, '');
  }
  return join(prefix, 'node_modules', SUITE);
}

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** The suite cannot send a token. This adds it, and turns its own port into the gateway's in Host and Origin. */
function tokenAdder(port, tokenFile) {
  return createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` };
    for (const name of ['host', 'origin'].filter((name) => headers[name])) {
      headers[name] = headers[name].replace(`:${incoming.socket.localPort}`, `:${port}`);
    }
    const { method, url: path } = incoming;
    const onward = request({ host: '127.0.0.1', port, method, path, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward).on('error', () => outgoing.destroy());
  });
}

async function withGateway(scratch, work) {
  const placeholder = createServer();
  const port = await listening(placeholder);
  placeholder.close();
  const servers = { fixture: { command: process.execPath, args: [here('fixture/server.js')] } };
  writeFileSync(join(scratch, 'mcp-manager.config.json'), JSON.stringify({ servers, dashboardPort: port }));
  const args = [here('../../../dist/mcp-manager.cjs'), 'dashboard', '--no-open', '--home', scratch];
  const gateway = execa(process.execPath, args, { env: { HOME: scratch }, cwd: scratch, reject: false });
  const front = tokenAdder(port, join(scratch, 'token'));
  try {
    for (let tries = 0; !(await fetch(`http://127.0.0.1:${port}/`).catch(() => false)); tries++) {
      if (tries === 300) gateway.kill();
      if (gateway.exitCode !== null || tries === 300) throw new Error(`No gateway: ${(await gateway).stderr}`);
      await sleep(100);
    }
    return await work(`http://127.0.0.1:${await listening(front)}/mcp/fixture`);
  } finally {
    front.close();
    front.closeAllConnections();
    gateway.kill();
    await gateway;
  }
}

/** The suite's exit code overlooks warnings and scenarios that checked nothing, so the checks themselves are read. */
function faultsOf(scenario, results) {
  const folder = readdirSync(results).find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
  const checks = folder ? JSON.parse(readFileSync(join(results, folder, 'checks.json'), 'utf8')) : [];
  const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
  if (faults.length > 0) return faults.map(({ id, status, errorMessage }) => `${status} ${id}: ${errorMessage}`);
  return checks.some(({ status }) => status === 'SUCCESS') ? [] : ['no check ran'];
}

async function passes(revision, { node, suite, url, scratch }) {
  const results = mkdtempSync(join(scratch, 'results-'));
  const args = ['server', '--url', url, '--requirements', revision, '-o', results];
  const { exitCode, all } = await execa(node, [join(suite, 'dist/index.js'), ...args], { reject: false, all: true });
  const required = parse(readFileSync(join(suite, 'requirements', `${revision}.yaml`), 'utf8')).server;
  const passed = required.filter((scenario) => {
    const faults = faultsOf(scenario, results);
    for (const fault of faults) console.log(`  ${scenario}: ${fault}`);
    return faults.length === 0;
  }).length;
  if (exitCode !== 0 || process.argv.includes('--verbose')) console.log(all.split('\n').slice(-100).join('\n'));
  console.log(`${revision}: ${passed}/${REQUIRED[revision]} required scenarios pass through the gateway`);
  return exitCode === 0 && passed === REQUIRED[revision] && passed === required.length;
}

const scratch = mkdtempSync(join(tmpdir(), 'mm-conformance-'));
try {
  const [node, suite] = [await suiteNode(), await installSuite()];
  await withGateway(scratch, async (url) => {
    for (const revision of Object.keys(REQUIRED)) {
      if (!(await passes(revision, { node, suite, url, scratch }))) process.exitCode = 1;
    }
  });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
