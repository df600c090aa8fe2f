// A server with a key, and clients that run it from their real entries.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { rawClient, textOf } from '../support/raw-client.js';
import { CURSOR, dataOf } from '../sync/support.js';

export const OLD_KEY = 'FAKE-old-8f3Kq1Zx7Lm2Vb9R';
export const NEW_KEY = 'FAKE-new-4Tn6Wc0Yp5Hd3Js8';

/** `who` answers with its key, once the file `until` exists. It writes the key, or `say`, to stderr as bare text. */
export const KEYED_SERVER = `
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === 'initialize')
    return send(id, { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } });
  if (method === 'tools/list') return send(id, { tools: ['who', 'drop'].map((name) => ({ name, inputSchema: { type: 'object' } })) });
  if (method !== 'tools/call') return send(id, {});
  const { until, say = process.env.API_KEY } = params.arguments;
  console.error('heard ' + say + ' just now');
  const text = JSON.stringify({ pid: process.pid, key: process.env.API_KEY, args: process.argv.slice(2) });
  const answer = () =>
    until && !require('node:fs').existsSync(until) ? setTimeout(answer, 20) : send(id, { content: [{ type: 'text', text }] });
  answer();
}).on('close', () => process.exit());`;

export function start(box, name) {
  const { command, args, env } = dataOf(box, CURSOR).mcpServers[name];
  const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
  onTestFinished(() => client.close());
  return client;
}

export async function connect(box, name) {
  const client = start(box, name);
  await client.greet();
  return client;
}

export const who = async (client, input) => JSON.parse(textOf(await client.call('who', input)));

export const storedSecrets = (box) => JSON.parse(readFileSync(join(box.stateDir, 'secrets.json'), 'utf8')).secrets;

/** Every file in the user's home that holds the text. */
export function filesWith(box, text) {
  return readdirSync(box.userHome, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file).includes(text))
    .map((file) => relative(box.userHome, file));
}
