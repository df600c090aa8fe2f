// A server that appends how it was started to ~/started.log, beside this file.
const { appendFileSync } = require('node:fs');
const { join } = require('node:path');
const { createInterface } = require('node:readline');

const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(?:X_|CLAUDE_PLUGIN_)/.test(name)));
const start = { args: process.argv.slice(2), cwd: process.cwd(), env };
appendFileSync(join(__dirname, 'started.log'), `${JSON.stringify(start)}\n`);

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'recorder', version: '1' },
  }),
  'tools/list': () => ({
    tools: ['idle_one', 'idle_two'].map((name) => ({
      name,
      description: 'Does nothing.',
      inputSchema: { type: 'object' },
    })),
  }),
  ping: () => ({}),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = RESULTS[method] ? { result: RESULTS[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
