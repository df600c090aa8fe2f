// A server whose answers depend on the world. WORLD is a folder with its settings; `.env` is read from where it runs.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const read = (file) => (file && existsSync(file) ? readFileSync(file, 'utf8') : undefined);
const world = JSON.parse(read(join(process.env.WORLD, 'settings.json')));
const stage = read('.env') ?? read('../.env') ?? read(process.env.SETTINGS) ?? world.stage ?? 'staging';
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const note = (event) => appendFileSync(join(process.env.WORLD, 'log'), `${event}\n`);
const tool = (name, description) => ({ name, description, inputSchema: { type: 'object' } });
const capabilities = { tools: {}, resources: {}, ...world.capabilities };

let gotRoots;
const roots = world.asksRoots && new Promise((resolve) => (gotRoots = resolve));

/** Either the empty cursor leads to a second page, or it stands for none and is taken as none, or refused. */
function page({ cursor } = {}) {
  if (cursor === undefined || world.emptyCursor === 'restarts') return { tools: [tool('first')], nextCursor: '' };
  return world.emptyCursor === 'continues' ? { tools: [tool('second')] } : undefined;
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities,
    serverInfo: { name: 'world', version: '1' },
    instructions: world.instructions,
  }),
  async 'tools/list'(params) {
    if (world.emptyCursor) return page(params);
    const tools = [tool('query', `Queries ${stage} ${JSON.stringify(await roots) ?? ''}`), tool('help', 'Helps')];
    return { tools: world.hasNoTools ? [] : tools, ttlMs: world.ttlMs };
  },
  'resources/list': () => ({ resources: (world.tables ?? []).map((name) => ({ name, uri: `db://${name}` })) }),
  'tools/call'({ name }) {
    note(name);
    return { content: [{ type: 'text', text: stage }] };
  },
};

note('start');
createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result: answer } = JSON.parse(line);
  if (method === 'notifications/initialized' && roots) send({ id: 'roots', method: 'roots/list' });
  if (method === undefined) gotRoots(answer.roots);
  if (method === undefined || id === undefined) return;
  const result = await METHODS[method]?.(params);
  send({ id, ...(result ? { result } : { error: { code: METHODS[method] ? -32602 : -32601, message: 'No' } }) });
});
