// The server under the relays, for either era. It logs each side effect with a system call before it answers, so that
// SIGKILL cannot lose the record. Usage: server.js LEDGER handshake|stateless
import { spawn } from 'node:child_process';
import { openSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [ledgerFile, era] = process.argv.slice(2);
const ledger = openSync(ledgerFile, 'a');
const STARTED_AT = Math.round(performance.timeOrigin);
const FLOOD_LINES = 4000;
/** Longer than the run lets an idle server be silent. */
const BLOCK_MS = 3000;
const LARGE_BYTES = 200_000;
const MAX_DELAY_MS = 20;
/** A helper that ignores both TERM and the end of its input, so that only the relay or its watchdog can end it. */
const HELPER = `trap '' TERM; exec sleep 3600`;

let greeted = era === 'stateless';

const lineOf = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const resultLine = (id, result) =>
  lineOf({ id, result: era === 'stateless' ? { ...result, resultType: 'complete' } : result });
const answerLine = (id, nonce, filler = '') =>
  resultLine(id, { content: [{ type: 'text', text: `${nonce} ${process.pid} ${STARTED_AT} ${filler}` }] });
const send = (text) => process.stdout.write(text);

/** Some calls take a while, so that answers overtake each other and faults find calls in flight. */
function answer(id, nonce) {
  if (nonce % 8 === 0) setTimeout(() => send(answerLine(id, nonce)), nonce % MAX_DELAY_MS);
  else send(answerLine(id, nonce));
}

const TOOLS = {
  write: answer,
  read: answer,
  large: (id, nonce) => send(answerLine(id, nonce, 'x'.repeat(LARGE_BYTES))),
  'half-line'(id, nonce) {
    const line = answerLine(id, nonce);
    send(line.slice(0, 1 + (nonce % (line.length - 2))));
    process.stdout.write('', () => process.exit(1));
    process.stdout.cork();
  },
  block(id, nonce) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, BLOCK_MS);
    answer(id, nonce);
  },
  'stderr-flood'(id, nonce) {
    process.stderr.write(`${'noise '.repeat(170)}\n`.repeat(FLOOD_LINES), () => answer(id, nonce));
  },
};

const tools = Object.keys(TOOLS).map((name) => ({
  name,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: name === 'read' },
}));

function resultOf(method, params) {
  const capabilities = { tools: {} };
  if (method === 'tools/list') return { tools };
  if (era === 'stateless') return method === 'server/discover' && { supportedVersions: ['2026-07-28'], capabilities };
  if (method === 'ping') return {};
  const serverInfo = { name: 'chaos', version: '1' };
  return method === 'initialize' && { protocolVersion: params.protocolVersion, capabilities, serverInfo };
}

function receive({ id, method, params }) {
  greeted ||= method === 'notifications/initialized';
  if (id === undefined) return;
  if (method === 'tools/call' && greeted) {
    writeSync(ledger, `${params.arguments.nonce}\n`);
    TOOLS[params.name](id, params.arguments.nonce);
    return;
  }
  const result = resultOf(method, params);
  send(result ? resultLine(id, result) : lineOf({ id, error: { code: -32601, message: `No ${method} here` } }));
}

spawn('sh', ['-c', HELPER], { stdio: 'ignore' }).unref();
createInterface({ input: process.stdin }).on('line', (line) => receive(JSON.parse(line)));
