import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { peer, textOf } from '../support/peer.js';
import { root, sandbox } from '../support/sandbox.js';

export const sharedServer = join(root, 'tests/share/server.js');
export const ABLE = { roots: { listChanged: true }, sampling: {}, elicitation: {} };
export const WAIT = { timeout: 30_000 };

/** A scratch user whose inventory shares the test server, and a way to open a window on it. */
export function sharing(entry = {}, settings = {}) {
  const define = (more) => ({ command: process.execPath, args: [sharedServer], share: true, ...entry, ...more });
  const box = sandbox({ ...settings, servers: { one: define() } });
  const folder = (name) => {
    mkdirSync(join(box.userHome, name), { recursive: true });
    return join(box.userHome, name);
  };
  return {
    box,
    folder,
    change: (more) => box.configure({ ...settings, servers: { one: define(more) } }),
    rows: async () => (await box.json(['status', 'one'])).servers,
    hostSockets: () => readdirSync(join(box.stateDir, 'run')).filter((name) => /^s.*\.sock$/.test(name)),
    /** The client answers each request with its own name, or with `roots`, unless it is `deaf`. */
    async open(
      name,
      { project = name, env, argv = ['run', 'one'], capabilities = ABLE, greets = true, hello, ...rest } = {},
    ) {
      const client = Object.assign(peer(box, argv, { cwd: folder(project), env }), { roots: [], deaf: false }, rest);
      createInterface({ input: client.child.stdout }).on('line', (line) => {
        const { id, method } = JSON.parse(line);
        if (id === undefined || method === undefined || client.deaf) return;
        client.send({ id, result: method === 'roots/list' ? { roots: client.roots } : { from: name } });
      });
      client.use = async (...call) => JSON.parse(textOf(await client.call(...call)));
      client.pid = async () => (await client.use('state')).pid;
      client.got = async (method) => (await client.use('state')).received.filter((it) => it.method === method);
      if (greets) client.greeting = await client.greet({ capabilities, ...hello });
      return client;
    },
  };
}
