// A server that keeps state, asks its client, logs, and tells all that it has received.
import { appendFileSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const received = [];
const asked = new Map();
const tasks = [];
const deferred = [];
let nextId = 0;
let roots;

function ask(method, params) {
  const id = nextId++;
  send({ id, method, params });
  return new Promise((resolve) => asked.set(id, resolve));
}

const TOOLS = {
  state: () => ({ pid: process.pid, cwd: process.cwd(), env: process.env, roots, received }),
  echo: ({ text }) => text,
  async slow({ ms, text }, { progressToken } = {}) {
    if (progressToken !== undefined)
      send({ method: 'notifications/progress', params: { progressToken, progress: 1, message: text } });
    await sleep(ms);
    return text;
  },
  async ask({ method = 'sampling/createMessage', text, afterMs = 0, hangs }) {
    await sleep(afterMs);
    const { result, error } = await ask(method, { text });
    return hangs ? new Promise(() => {}) : (result ?? error);
  },
  async askTwice({ text, apartMs }) {
    const answers = await Promise.all([TOOLS.ask({ text }), TOOLS.ask({ text, afterMs: apartMs })]);
    return answers.map(({ from }) => from ?? 'refused');
  },
  askLater(given) {
    void TOOLS.ask(given).then((answer) => received.push({ method: 'answer', params: answer }));
  },
  notify: ({ method, params }) => void send({ method, params }),
  /** Stands for background work, which shows itself only during a later call of `release`. */
  defer: ({ messages }) => void deferred.push(...messages),
  release: () => deferred.splice(0).forEach(send),
  mutter: ({ text }) => void process.stderr.write(text),
  say: ({ text, variable }) => console.error(text ?? process.env[variable]),
  big: ({ bytes }) => 'x'.repeat(bytes),
  crash: () => process.exit(3),
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, logging: {}, resources: { subscribe: true } },
    serverInfo: { name: 'shared', version: '1' },
  }),
  'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {}, logging: {} } }),
  'tools/list': () => ({ tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tasks/list': () => ({ tasks }),
  async 'tools/call'({ name, arguments: given, task, _meta }) {
    if (task) return { task: tasks[tasks.push({ taskId: `task-${tasks.length}` }) - 1] };
    return { content: [{ type: 'text', text: JSON.stringify((await TOOLS[name](given, _meta)) ?? null) }] };
  },
};

const { STARTS, WANTS_ROOTS, BROKEN_WHILE, STATELESS } = process.env;
if (STARTS) appendFileSync(STARTS, `${process.pid}\n`);
if (BROKEN_WHILE && existsSync(BROKEN_WHILE)) throw new Error("Cannot find module 'gone'");

createInterface({ input: process.stdin })
  .on('close', () => process.exit())
  .on('line', async (line) => {
    const message = JSON.parse(line);
    const { id, method, params } = message;
    if (method === undefined) return asked.get(id)?.(message);
    if (method !== 'tools/call') received.push({ method, params });
    if (WANTS_ROOTS && /initialized|roots/.test(method)) roots = (await ask('roots/list')).result?.roots;
    if (params?.arguments?.error) send({ id, error: params.arguments.error });
    else if (method === 'server/discover' && !STATELESS)
      send({ id, error: { code: -32601, message: 'Method not found' } });
    else if (id !== undefined) send({ id, result: (await METHODS[method]?.(params)) ?? {} });
  });
