// A server that says what it was started with, and starts programs or misbehaves on request.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const TOOLS = {
  state: () => ({
    pid: process.pid,
    ppid: process.ppid,
    argv: process.argv.slice(2),
    cwd: process.cwd(),
    env: process.env,
  }),
  /** With `orphan`, a go-between starts it and ends. */
  async start({ command = process.execPath, args = [], options = {}, orphan = false }) {
    const argv = ['-e', 'setTimeout(() => {}, 120_000)', '--', ...args];
    if (!orphan) return spawn(command, argv, options).pid;
    const script = `const [c, a, o] = JSON.parse(process.argv[1]), child = require('child_process').spawn(c, a, o);
      process.send(child.pid, () => process.exit());`;
    const between = spawn(process.execPath, ['-e', script, JSON.stringify([command, argv, options])], {
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    });
    const pid = await new Promise((resolve) => between.once('message', resolve));
    await new Promise((resolve) => between.once('exit', resolve));
    return pid;
  },
  memory: () => process.memoryUsage(),
  crash() {
    console.error('Error: the disk is on fire');
    process.exit(3);
  },
  /** After answering, it waits or works for this long without reading. */
  block({ ms, busy }) {
    const until = Date.now() + ms + 50;
    setTimeout(() => {
      if (!busy) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      while (Date.now() < until);
    }, 50);
    return process.pid;
  },
  /** When its input ends, it takes this long to save a file and leave. */
  linger({ ms, file }) {
    process.stdin.on('end', () =>
      setTimeout(() => {
        if (file) writeFileSync(file, 'saved');
        process.exit();
      }, ms),
    );
    return process.pid;
  },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'windows-fixture', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () => ({
    tools: Object.keys(TOOLS).map((name) => ({ name, description: name, inputSchema: { type: 'object' } })),
  }),
  'tools/call': async ({ name, arguments: given }) => ({
    content: [{ type: 'text', text: JSON.stringify(await TOOLS[name](given)) }],
  }),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = METHODS[method]
    ? { result: await METHODS[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
