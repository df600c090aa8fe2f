import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { bin, root } from './sandbox.js';

export const strictServer = join(root, 'tests/fixtures/strict-server.js');

export const HELLO = {
  protocolVersion: '2025-06-18',
  capabilities: { roots: {} },
  clientInfo: { name: 'test-client', version: '1' },
};

export const textOf = (response) => response.result.content[0].text;

export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A client that speaks raw JSON-RPC to a child process, and keeps all that it hears. */
export function rawClient(child) {
  const exited = new Promise((resolve) => child.on('exit', (code, signal) => resolve(code ?? signal)));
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

/** A raw client of the built command. */
export function peer(box, args, { env, cwd = box.cwd } = {}) {
  const client = rawClient(spawn(process.execPath, [bin, ...args], { cwd, env: { ...box.env, ...env } }));
  onTestFinished(client.close);
  return client;
}

/** The strict server's folder in this sandbox, and a way to start a relay in front of it. */
export function strict(box, name = 'strict') {
  const dir = join(box.userHome, `${name}-state`);
  mkdirSync(dir, { recursive: true });
  return {
    env: { STRICT_DIR: dir },
    set: (setting, value = '') =>
      writeFileSync(join(dir, setting), typeof value === 'object' ? JSON.stringify(value) : String(value)),
    unset: (setting) => rmSync(join(dir, setting)),
    received(method) {
      const log = join(dir, 'received');
      const lines = existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
      return lines
        .map((line) => JSON.parse(line))
        .filter((message) => method === undefined || message.method === method);
    },
    relay: ({ flags = [], args = [], env, cwd } = {}) =>
      peer(box, ['run', name, ...flags, '--', process.execPath, strictServer, ...args], {
        cwd,
        env: { STRICT_DIR: dir, ...env },
      }),
  };
}

/** Kills a server, and resolves once the relay has noticed and has another connected. */
export async function killAndAwaitRestart(box, pid, name = 'strict') {
  process.kill(pid, 'SIGKILL');
  for (;;) {
    const { servers } = await box.json(['status', name]);
    if (servers.some((row) => row.state === 'connected' && row.restarts > 0 && row.pid !== pid)) return;
  }
}
