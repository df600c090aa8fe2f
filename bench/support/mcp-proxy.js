import { connectHttp, HOST, startHttpServer } from './http.js';
import { inRepository } from './scratch.js';

/** Starts `mcp-proxy` before a command, and opens a session with it. */
export async function connectMcpProxy(user, command) {
  const proxy = [process.execPath, inRepository('node_modules/.bin/mcp-proxy')];
  const options = ['--host', HOST, '--server', 'stream', '--no-eventStore'];
  const server = await startHttpServer(user, (port) => [...proxy, '--port', port, ...options, '--', ...command]);
  const client = await connectHttp(new URL('/mcp', server.origin));
  return {
    ...client,
    close() {
      client.close();
      return server.close();
    },
  };
}
