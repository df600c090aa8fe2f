import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { freePort } from '../../tests/support/free-port.js';
import { mcpClient } from './client.js';
import { until } from './measure.js';
import { stop } from './scratch.js';

export const HOST = '127.0.0.1';
export const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

async function isListening(port) {
  const socket = connect(port, HOST);
  try {
    return Boolean(await once(socket, 'connect'));
  } catch (error) {
    if (error.code === 'ECONNREFUSED') return false;
    throw error;
  } finally {
    socket.destroy();
  }
}

/** Starts the command that `commandFor` gives for a free port, and waits until it listens there. */
export async function startHttpServer(user, commandFor) {
  const port = await freePort();
  const command = commandFor(String(port));
  const child = user.start(command);
  child.stdout.resume();
  child.stderr.resume();
  await until(`${command[1]} listens`, () => isListening(port));
  const close = () => {
    // It does not end with its input.
    child.kill();
    return stop(child);
  };
  return { origin: `http://${HOST}:${port}`, close };
}

/** Opens a session of Streamable HTTP over kept-alive connections. Its `headers` name that session. */
export async function connectHttp(url, ownHeaders = {}) {
  const agent = new Agent({ keepAlive: true });
  const headers = { ...POST_HEADERS, ...ownHeaders };
  const client = mcpClient(async (message) => {
    const post = request(url, { method: 'POST', agent, headers });
    const [response] = await once(post.end(JSON.stringify(message)), 'response');
    if (response.headers['mcp-session-id']) headers['mcp-session-id'] = response.headers['mcp-session-id'];
    const body = await text(response);
    const at = performance.now();
    return message.id && { message: JSON.parse(/^data: (\{.*)$/m.exec(body)?.[1] ?? body), at };
  });
  await client.initialize();
  return { ...client, url, headers, close: () => agent.destroy() };
}
