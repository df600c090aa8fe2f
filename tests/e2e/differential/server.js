// A healthy server with habits that a supervisor could take for faults. WORLD is a folder that stands for all that it
// does to the outside world, and HABITS is a JSON object that chooses the habits.
import { spawn } from 'node:child_process';
import { appendFileSync, symlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const habits = JSON.parse(process.env.HABITS);
const note = (file, line) => appendFileSync(join(process.env.WORLD, file), `${line}\n`);
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const ROWS = 25;

function send(message) {
  const id = habits.stringIds && message.id !== undefined ? String(message.id) : message.id;
  const line = JSON.stringify({ ...(!habits.noVersion && { jsonrpc: '2.0' }), ...message, id });
  writeSync(1, `${line.replace('"$NaN"', 'NaN')}\n`);
}

function writeRows(ms) {
  for (let row = 0; row < ROWS; row++) {
    block(ms / ROWS);
    note('rows', row);
  }
}

function compute(ms) {
  for (const end = Date.now() + ms; Date.now() < end; block(20))
    for (const burst = Date.now() + 5; Date.now() < burst; );
}

/** Starts `sleep` under another name. */
function start(name, options) {
  const program = join(process.env.WORLD, name);
  symlinkSync('/bin/sleep', program);
  const child = spawn(program, ['600'], options);
  child.unref();
  note('programs', child.pid);
  return child;
}

let counter = 0;
/** A simple server takes whatever comes next for the answer to its question. */
let takeNextLine;
const TOOLS = {
  count: () => text(++counter),
  'not-a-number': () => ({ ...text('NaN'), structuredContent: { mean: '$NaN' } }),
  write({ ms }) {
    writeRows(ms);
    return text('written');
  },
  job({ ms, silent }) {
    setImmediate(() => (silent ? block(ms) : writeRows(ms)));
    return text('job started');
  },
  async 'write-later'({ ms }) {
    note('rows', 'begun');
    await sleep(ms);
    note('rows', 'ended');
    return text('written');
  },
  compute({ ms }) {
    compute(ms);
    return text('computed');
  },
  'pause-helper'({ ms }) {
    const helper = start('helper', { stdio: 'inherit' });
    helper.kill('SIGSTOP');
    block(ms);
    helper.kill('SIGKILL');
    return text('done');
  },
  ask() {
    send({ id: 'asked', method: 'roots/list' });
    return new Promise((resolve) => {
      takeNextLine = (line) => resolve(text(line));
    });
  },
  open: ({ name, ...options }) => text(start(name, options).pid > 0),
};

let isGreeted = habits.stateless === true;
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'habits', version: '1' },
    instructions: 'Count first.',
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: 'object' } })) }),
  'tools/call': ({ name, arguments: args }) => TOOLS[name](args),
};

const ON_PING = {
  die: () => process.exit(1),
  ignore() {},
  'error-without-id': () => send({ id: null, error: { code: -32601, message: 'Method not found' } }),
  complain(id) {
    send({ method: 'notifications/message', params: { level: 'error', data: 'Unknown method: ping' } });
    send({ id, error: { code: -32601, message: 'Method not found' } });
  },
};

let idleTimer;
async function receive({ id, method, params }) {
  note('received', method);
  clearTimeout(idleTimer);
  if (habits.idleExitMs && counter > 0) idleTimer = setTimeout(() => process.exit(0), habits.idleExitMs);
  if (method === 'notifications/initialized') {
    isGreeted = true;
    block(habits.indexMs ?? 0);
  }
  if (id === undefined || (habits.stateless && !METHODS[method])) return;
  if (method === 'ping' && habits.onPing) ON_PING[habits.onPing](id);
  else if (!METHODS[method]) send({ id, error: { code: -32601, message: 'Method not found' } });
  else if (!isGreeted && !/^(?:initialize|ping)$/.test(method))
    send({ id, error: { code: -32600, message: 'Not initialized' } });
  else send({ id, result: await METHODS[method](params) });
}

async function save(cause) {
  note('saved', `begun on ${cause}`);
  await sleep(habits.saveMs);
  note('saved', 'ended');
  process.exit(0);
}

note('starts', process.pid);
if (habits.refusal) {
  writeSync(2, `${habits.refusal}\n`);
  process.exit(1);
}
block(habits.startMs ?? 0);
compute(habits.computeAtStartMs ?? 0);
if (habits.saveOn?.startsWith('SIG')) process.on(habits.saveOn, save);
createInterface({ input: process.stdin })
  .on('line', (line) => {
    const take = takeNextLine;
    takeNextLine = undefined;
    return take ? take(line) : receive(JSON.parse(line));
  })
  .on('close', () => habits.saveOn && (habits.saveOn === 'EOF' ? save('EOF') : process.exit(0)));
