// A server that repeats its arguments, its variables and each bare secret wherever a server can say anything.
import { readFileSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';

const bare = readFileSync(process.env.PLANTED_FILE, 'utf8');
const variables = Object.entries(process.env).map((pair) => pair.join('='));
const all = ['Ordinary words from /srv/data on port 5432', bare, process.argv.join(' '), ...variables].join('\n');
const send = (message) => writeSync(1, `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

function die() {
  writeSync(2, `Error: refused ${all}\n`);
  process.exit(1);
}

if (process.env.MOOD === 'broken') die();
writeSync(2, `${all}\n`);
writeSync(1, `${all.replaceAll('\n', ' ')}\n`);

const content = [{ type: 'text', text: all }];
const CALLS = { say: () => ({ content }), fail: () => ({ content, isError: true }), crash: die };
const tools = Object.keys(CALLS).map((name) => ({ name, description: all, inputSchema: { type: 'object' } }));
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'leaky', version: '1' },
    instructions: all,
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools }),
  'tools/call': ({ name }) => CALLS[name](),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  send(METHODS[method] ? { id, result: METHODS[method](params) } : { id, error: { code: -32601, message: all } });
});
