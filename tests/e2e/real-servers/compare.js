// Runs inside the namespaces that run.js makes, and prints the table of docs/internals/measurements.md.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { execa } from 'execa';
import { eventually } from '../installation/checks.js';
import { FILES, placesIn, servers } from './servers.js';

const LISTS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
const COLUMNS = ['Server', 'Version', 'Tools', 'Call', 'Same lists', 'Same result', 'After `kill -9`', 'Left over'];
const PATIENT = { timeout: 180_000 };

const places = placesIn(process.argv[2]);
const env = { HOME: places.home, PATH: process.env.PATH, TMPDIR: process.argv[2] };
const cli = [process.execPath, fileURLToPath(new URL('../../../dist/mcp-manager.cjs', import.meta.url))];

/** Every living process of this run. A zombie has no program. */
function processesHere() {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && existsSync(`/proc/${name}/exe`))
    .map(Number);
}

async function connected([command, ...args], server, use) {
  const client = new Client({ name: 'real-servers', version: '1' });
  const launch = { command, args, env: { ...env, ...server.env }, cwd: places.project, stderr: 'ignore' };
  try {
    await client.connect(new StdioClientTransport(launch), PATIENT);
    return await use(client);
  } finally {
    await client.close();
  }
}

/** The answers are read with the loosest schema, so that the client hides no difference. */
async function observe(client, server) {
  const ask = (method, params) =>
    client.request({ method, params }, ResultSchema, PATIENT).catch(({ code, message }) => ({ code, message }));
  const lists = [];
  for (const method of LISTS) lists.push(await ask(method));
  const result = await ask('tools/call', server.call);
  assert.ok(JSON.stringify(result).includes(server.expected), `Unexpected result: ${JSON.stringify(result)}`);
  return { lists: [...lists, client.getServerVersion(), client.getInstructions()], result };
}

async function killAndAwaitRestart(name) {
  const status = async () => {
    const options = { env, extendEnv: false, cwd: places.project, reject: false };
    return JSON.parse((await execa(cli[0], [cli[1], 'status', name, '--json'], options)).stdout).servers[0];
  };
  const { pid } = await status();
  assert.ok(processesHere().includes(pid));
  process.kill(pid, 'SIGKILL');
  await eventually(async () => {
    const { state, restarts } = await status();
    assert.deepEqual({ state, restarts }, { state: 'connected', restarts: 1 });
  });
}

/** The first result after a restart also says that the server's state is gone. */
function withoutNotice(seen) {
  const { content, structuredContent } = seen.result;
  if (content) assert.match(content.pop().text, /state is gone/);
  delete structuredContent?.['mcp-manager'];
  return seen;
}

function sameness(relayed, direct) {
  try {
    assert.deepEqual(relayed, direct);
    return 'yes';
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
    return 'NO';
  }
}

async function compare(server, name) {
  const direct = await connected(server.command, server, (client) => observe(client, server));
  const before = processesHere();
  const relay = [...cli, 'run', name, '--', ...server.command];
  const [first, restarted] = await connected(relay, server, async (client) => {
    const seen = await observe(client, server);
    await killAndAwaitRestart(name);
    return [seen, withoutNotice(await observe(client, server))];
  });
  // A second connection may be answered from what the relay remembers.
  const second = await connected(relay, server, (client) => observe(client, server));

  const leftOver = () => processesHere().filter((pid) => !before.includes(pid));
  await eventually(() => assert.deepEqual(leftOver(), [])).catch(() => {
    process.exitCode = 1;
  });
  return [
    direct.lists[0].tools.length,
    `\`${server.call.name}\``,
    sameness([first.lists, second.lists], [direct.lists, direct.lists]),
    sameness([first.result, second.result], [direct.result, direct.result]),
    sameness(restarted, direct),
    leftOver().length,
  ];
}

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Start this through run.js.');
mkdirSync(places.project, { recursive: true });
for (const [path, text] of Object.entries(FILES)) writeFileSync(join(places.project, path), text);

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);
printRow(COLUMNS);
console.log(`|${'---|'.repeat(COLUMNS.length)}`);
for (const [index, server] of servers(places).entries()) {
  const cells = await compare(server, `server-${index}`).catch((error) => {
    process.exitCode = 1;
    return [`FAILED: ${error.message}`];
  });
  printRow([`\`${server.name}\`${server.python ? ' (Python)' : ''}`, server.version, ...cells]);
}
