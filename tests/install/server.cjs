#!/usr/bin/env node
// A server that wants NOTES_KEY, and whose one tool tells how it was started.
const { appendFileSync } = require('node:fs');
const { createInterface } = require('node:readline');

const { NOTES_KEY, NOTES_REGION, HOME } = process.env;
appendFileSync(`${HOME}/ran`, 'started\n');
if (!NOTES_KEY?.startsWith('good-')) {
  console.error(
    NOTES_KEY ? `Error: 401 invalid API key ${NOTES_KEY}` : 'Error: NOTES_KEY environment variable is required',
  );
  process.exit(1);
}
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'about', description: 'How it runs.', inputSchema: { type: 'object' } }] }),
  'tools/call': () => {
    const text = JSON.stringify({ args: process.argv.slice(2), region: NOTES_REGION, keyLength: NOTES_KEY.length });
    return { content: [{ type: 'text', text }] };
  },
  ping: () => ({}),
};
createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: 'Unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
