#!/usr/bin/env node
// The bare Node server: no library, and as little work as MCP allows.
const tools = {
  echo: ({ text }) => text,
  pid: () => String(process.pid),
  large: ({ bytes }) => Buffer.alloc(bytes, 'The quick brown fox jumps over the lazy dog. ').toString('latin1'),
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'bare', version: '1.0.0' },
  }),
  'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }),
  ping: () => ({}),
  'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call': (call) => ({ content: [{ type: 'text', text: tools[call.name](call.arguments) }] }),
};

function answer(line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return '';
  const outcome = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  return `${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`;
}

let unfinished = '';
process.stdin.setEncoding('utf8').on('data', (text) => {
  const lines = (unfinished + text).split('\n');
  unfinished = lines.pop();
  for (const line of lines) process.stdout.write(answer(line));
});
