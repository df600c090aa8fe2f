import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { rawClient, textOf } from '../support/raw-client.js';
import { startRegistry } from '../support/registry.js';
import { sandbox } from '../support/sandbox.js';

/** A server whose tool `version` says its version. `hold` answers once the file `release` is in the home. */
const source = (version, tools, prelude) => `#!/usr/bin/env node
const fs = require('fs');
fs.appendFileSync(process.env.HOME + '/starts', '${version}\\n');
let before = () => {};
${prelude}
const tools = ${JSON.stringify(tools)}.map((name) => ({ name, description: 'Does ' + name, inputSchema: { type: 'object' } }));
require('readline').createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  const refusal = await before(method);
  while (params?.name === 'hold' && !fs.existsSync(process.env.HOME + '/release')) await new Promise((go) => setTimeout(go, 50));
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'demo', version: '1' } },
    'tools/list': { tools },
    'tools/call': { content: [{ type: 'text', text: require('./package.json').version }] },
    ping: {},
  }[method];
  const reply = result && !refusal ? { result } : { error: { code: -32601, message: refusal ?? 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
`;

export const BROKEN = "require('left-out-of-the-package');";
export const NEEDS_KEY =
  "if (!process.env.DEMO_API_KEY) { console.error('Error: DEMO_API_KEY is required'); process.exit(1); }";

const FILES = { cursor: '.cursor/mcp.json', gemini: '.gemini/settings.json' };

/** Adds clients' files, and connections as those clients would make them, to a scratch user. */
export function withClients(box) {
  const read = (path) => (existsSync(join(box.userHome, path)) ? readFileSync(join(box.userHome, path), 'utf8') : '');
  const user = {
    ...box,
    fileOf: (client) => read(FILES[client]),
    entry: (client = 'cursor') => JSON.parse(user.fileOf(client)).mcpServers.demo,
    setEntry: (entry, client = 'cursor') => box.write(FILES[client], { mcpServers: { demo: entry } }),
    async adopt(entry, client = 'cursor') {
      user.setEntry(entry, client);
      await box.cli(['adopt', 'demo', '--client', client, '--write'], { reject: true });
    },
    open(client = 'cursor') {
      const { command, args, env } = user.entry(client);
      const peer = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
      onTestFinished(() => peer.close());
      return Object.assign(peer, { version: async () => textOf(await peer.call('version')) });
    },
    async connect(client) {
      const peer = user.open(client);
      await peer.greet();
      await peer.toolNames();
      return peer;
    },
    /** The version that a new connection gets. */
    async versionIn(client) {
      const peer = await user.connect(client);
      const version = await peer.version();
      await peer.close();
      return version;
    },
    starts: () => read('starts').split('\n').filter(Boolean),
    kept() {
      const root = join(box.stateDir, 'versions/kept');
      const files = existsSync(root)
        ? readdirSync(root).flatMap((one) => readdirSync(join(root, one)).map((id) => join(root, one, id, 'kept.json')))
        : [];
      return files
        .filter((file) => existsSync(file) && !/[\\/]\.[^\\/]+[\\/]kept.json$/.test(file))
        .map((file) => JSON.parse(readFileSync(file, 'utf8')).release)
        .sort();
    },
    status: async () => (await box.json(['status', 'demo'])).servers[0],
    /** The next start asks the registry again, and waits for it however busy the machine is. */
    nextDay() {
      const then = new Date(Date.now() - 25 * 3_600_000);
      for (const folder of ['npx', 'runners'].map((name) => join(box.stateDir, name)).filter(existsSync))
        for (const file of readdirSync(folder).map((name) => join(folder, name))) {
          if (file.endsWith('.json'))
            writeFileSync(file, readFileSync(file, 'utf8').replace(/"(?:current|postponed)"/, '"outdated"'));
          utimesSync(file, then, then);
        }
    },
  };
  return user;
}

/** A scratch user whose npm knows only a registry on loopback. */
export async function npmUser(box = sandbox()) {
  const registry = await startRegistry();
  onTestFinished(() => registry.close());
  const prefix = join(box.userHome, 'global');
  box.write(
    '.npmrc',
    `registry=${registry.url}\nprefix=${prefix}\nupdate-notifier=false\naudit=false\nfetch-retries=0\n`,
  );
  const publish = (version, { tools = ['version'], prelude = '', dependencies } = {}) =>
    registry.publish(
      { name: 'demo', version, bin: { demo: 'bin.js' }, dependencies },
      { 'bin.js': source(version, tools, prelude) },
    );
  return { ...withClients(box), registry, publish };
}

export const npx = (spec = 'demo', ...args) => ({ command: 'npx', args: ['-y', spec, ...args] });
