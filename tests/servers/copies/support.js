import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { isAlive, rawClient, strictServer } from '../../support/peer.js';
import { bin, root } from '../../support/sandbox.js';

export const strictEntry = (...args) => ({ command: process.execPath, args: [strictServer, ...args] });

export const relayed = (name, { command, args, env }) => ({
  command: process.execPath,
  args: [bin, 'run', name, '--', command, ...args],
  env,
});

/** Ends a process of the test's own that would not end by itself. */
export function endAfterTest(pid) {
  onTestFinished(() => isAlive(pid) && process.kill(pid, 'SIGKILL'));
}

/** A client's window with these servers connected, and a manager that it started through a shell, as npx would. */
export async function openWindow(box, servers, { cwd = box.cwd } = {}) {
  const session = crypto.randomUUID();
  const pidFile = join(box.userHome, session);
  const manager = ['sh', '-c', '"$@"; exit', 'sh', process.execPath, bin, 'serve'];
  const env = { ...box.env, WINDOW: JSON.stringify({ servers, manager, pidFile }), CLAUDE_CODE_SESSION_ID: session };
  const child = spawn(process.execPath, [join(root, 'tests/servers/copies/claude.js')], { cwd, env });
  const assistant = rawClient(child);
  onTestFinished(assistant.close);
  const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
  const pids = () =>
    Object.fromEntries([...read(pidFile).matchAll(/(\S+) (\d+)/g)].map(([, name, pid]) => [name, Number(pid)]));
  await expect.poll(() => Object.keys(pids()).length).toBe(Object.keys(servers).length);
  await assistant.greet({ clientInfo: { name: 'claude-code', version: '1' } });
  const ask = async (tool, input) => (await assistant.call(tool, input)).result;
  return {
    pid: child.pid,
    pids,
    ask,
    data: async (tool, input) => (await ask(tool, input)).structuredContent,
    close: assistant.close,
    reconnect: () => child.kill('SIGUSR2'),
    /** What its servers have sent it since the handshake. */
    heard: () => read(`${pidFile}.heard`),
    /** Writes lines in the form of Claude Code's log, each a text or `[text, ageMs]`. */
    log(name, ...lines) {
      const path = `.cache/claude-cli-nodejs/project/mcp-logs-${name}/${session}.jsonl`;
      const file = join(box.userHome, path);
      const isNew = !existsSync(file);
      if (isNew) box.write(path, '');
      const opening = isNew
        ? ['Starting connection with timeout of 30000ms', 'Successfully connected (transport: stdio) in 9ms']
        : [];
      for (const [debug, ageMs = 0] of [...opening, ...lines].map((line) => [line].flat())) {
        const timestamp = new Date(Date.now() - ageMs).toISOString();
        appendFileSync(file, `${JSON.stringify({ debug, timestamp, sessionId: session, cwd })}\n`);
      }
    },
  };
}

export const answered = (tool) => [`Calling MCP tool: ${tool}`, `Tool '${tool}' completed successfully in 3ms`];
export const failed = (tool, error) => [`Calling MCP tool: ${tool}`, `Tool '${tool}' failed after 0s: ${error}`];

/** A tool's result with what differs from run to run made constant. */
export function steady(box, { content, structuredContent }) {
  const constant = (text) =>
    text
      .replaceAll(box.userHome, '~')
      .replaceAll(root, './')
      .replaceAll(process.execPath, 'node')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
      .replace(/[\da-f]{8}-[\da-f-]{27}/g, 'SESSION')
      .replace(/\b(pid|CONT) \d+/g, '$1 1')
      .replace(/(?:, )?\d+ seconds? ago(?=\.)/g, (age) => (age.startsWith(',') ? '' : 'just now'))
      .replace(/\d+ seconds? ago/g, 'just now')
      .replace(/dropped, just now/g, 'dropped')
      .replace(/[\d.]+ (ms|MiB)\b/g, '1 $1')
      .replace(/\| \d+ \| \d+s \|/g, '| 1 | 1s |')
      .replace(/"(pid|memoryBytes|ms|meanMs|latencyMs)": [\d.]+/g, '"$1": 1')
      .replace(/"uptime": "\d+s"/g, '"uptime": "1s"');
  return `${constant(content[0].text)}\n\n${constant(JSON.stringify(structuredContent, null, 1))}`;
}
