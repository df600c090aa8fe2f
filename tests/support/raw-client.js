import { createInterface } from 'node:readline';

export const HELLO = {
  protocolVersion: '2025-06-18',
  capabilities: { roots: {} },
  clientInfo: { name: 'test-client', version: '1' },
};

export const textOf = (response) => response.result.content[0].text;

/** A client that speaks raw JSON-RPC to a child process, and keeps all that it hears. */
export function rawClient(child) {
  const exited = new Promise((resolve) =>
    child.on('exit', (code, signal) => resolve(code ?? signal)).on('error', resolve),
  );
  const waiting = new Map();
  let nextId = 1;
  const self = {
    child,
    exited,
    lines: [],
    messages: [],
    stderr: '',
    send: (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`),
    request(method, params, id = nextId++) {
      self.send({ id, method, params });
      return new Promise((resolve) => waiting.set(id, resolve));
    },
    call: (name, toolArguments = {}, _meta = undefined) =>
      self.request('tools/call', { name, arguments: toolArguments, _meta }),
    async greet(hello = {}) {
      const response = await self.request('initialize', { ...HELLO, ...hello });
      self.send({ method: 'notifications/initialized' });
      return response.result;
    },
    toolNames: async () => (await self.request('tools/list')).result.tools.map(({ name }) => name),
    /** What the strict server says of itself. */
    state: async () => JSON.parse(textOf(await self.call('state'))),
    heard: (method) => self.messages.filter((message) => message.method === method),
    close() {
      child.stdin.end();
      child.stdout.resume();
      return exited;
    },
  };
  child.stdin.on('error', () => {});
  child.stderr.on('data', (chunk) => {
    self.stderr += chunk;
  });
  createInterface({ input: child.stdout }).on('line', (line) => {
    // As Python's parser does.
    const message = JSON.parse(line.replace(/:NaN\b/g, ':null'));
    self.lines.push(line);
    self.messages.push(message);
    if (message.method === undefined) (waiting.get(message.id) ?? waiting.get(Number(message.id)))?.(message);
  });
  return self;
}
