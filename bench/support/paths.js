import { connectStdio } from './client.js';
import { connectMcpProxy } from './mcp-proxy.js';
import { relayed } from './product.js';
import { BARE_SERVER, inRepository, scratchUser } from './scratch.js';

const through = (program) => [process.execPath, inRepository(`bench/programs/${program}`), ...BARE_SERVER];

/** The ways from a client to the bare server. */
const PATHS = {
  direct: (user) => connectStdio(user, BARE_SERVER),
  'byte pipe': (user) => connectStdio(user, through('pipe.cjs')),
  relay: async (user) => connectStdio(user, await relayed('bare', BARE_SERVER)),
  'SDK proxy': (user) => connectStdio(user, through('sdk-proxy.js')),
  'mcp-proxy': (user) => connectMcpProxy(user, BARE_SERVER),
};

/** Runs `work` with an open client for each path, by name. */
export async function withPaths(work, names = Object.keys(PATHS)) {
  const user = scratchUser();
  const clients = {};
  for (const name of names) {
    clients[name] = await PATHS[name](user);
    await clients[name].listTools();
  }
  const result = await work(clients);
  await Promise.all(Object.values(clients).map((client) => client.close()));
  return result;
}

/** One small call, checked. Resolves to its milliseconds. */
export async function echo(client) {
  const { text, ms } = await client.call('echo', { text: 'hello' });
  if (text !== 'hello') throw new Error(`The echo came back as ${text}.`);
  return ms;
}
