// A server whose first argument is JSON that says how it misbehaves.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const how = JSON.parse(process.argv[2] ?? '{}');
const tool = (name) => ({ name, description: `Does ${name}.`, inputSchema: { type: 'object' } });
const tools = how.tools ?? ['one', 'two', 'three'].map(tool);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const asked = new Map();
let initialized = false;

const helper = how.helper && spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
if (how.starts) appendFileSync(how.starts, `${JSON.stringify({ pid: process.pid, helper: helper?.pid })}\n`);
for (const line of how.stray ?? []) console.log(line);
if (how.stderr) console.error(how.stderr.replace(/\$(\w+)/g, (_, name) => process.env[name]));
if (how.exit !== undefined) process.exit(how.exit);
if (how.stubborn) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}

function ask(method) {
  const id = asked.size;
  send({ id, method });
  return new Promise((resolve) => asked.set(id, resolve));
}

async function listTools({ cursor = '0' } = {}) {
  if (how.asks) {
    const answers = await Promise.all(how.asks.map(ask));
    return { tools: answers.map((answer, n) => ({ ...tool(`t${n}`), description: JSON.stringify(answer) })) };
  }
  if (how.pages === 'loop') return { tools, nextCursor: 'again' };
  if (how.pages === 'endless') return { tools: [], nextCursor: String(Number(cursor) + 1) };
  if (how.pages === 'deep')
    return { tools: [{ name: 'deep', inputSchema: JSON.parse('['.repeat(300) + ']'.repeat(300)) }] };
  if (how.grows && tools.length === 3) {
    const before = [...tools];
    tools.push(tool('late'));
    send({ method: 'notifications/tools/list_changed' });
    return { tools: before };
  }
  const next = Number(cursor) + 1;
  return { tools: tools.slice(next - 1, next), nextCursor: next < tools.length ? String(next) : undefined };
}

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion: how.version ?? protocolVersion,
    capabilities: how.capabilities ?? { tools: {}, prompts: {}, resources: {} },
    serverInfo: { name: 'fixture', version: '1.2.3' },
  }),
  ...(how.stateless && {
    'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }),
  }),
  'tools/list': listTools,
  'prompts/list': () => ({ prompts: [{ name: 'greet' }] }),
  'resources/list': () => ({ resources: [{ name: 'notes', uri: 'file:///notes' }] }),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result, error } = JSON.parse(line);
  if (method === undefined) return asked.get(id)(result ?? error.code);
  if (method === 'notifications/initialized') initialized = true;
  // As strict as the strictest SDK.
  if (method === how.diesOn || (!initialized && method !== 'initialize' && !how.refuses && !how.stateless))
    process.exit(3);
  if (id === undefined || how.ignores === method) return;
  if (method === 'initialize' && how.only && params.protocolVersion !== how.only) {
    return send({ id, error: { code: -32602, message: 'Unsupported version', data: { supported: [how.only] } } });
  }
  if (how.refuses?.[method]) return send({ id, error: { code: -32603, message: how.refuses[method] } });
  if (!results[method]) return send({ id, error: { code: -32601, message: 'Method not found' } });
  send({ id, result: how.results?.[method] ?? (await results[method](params)) });
});
