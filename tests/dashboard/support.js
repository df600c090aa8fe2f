import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Grants } from '../../dashboard/server/access/grants.ts';
import { linkTo } from '../../dashboard/server/access/link.ts';
import { freePort } from '../support/free-port.js';
import { sandbox } from '../support/sandbox.js';

/** A sandbox whose config names a free port. `configure` keeps that port. */
export async function dashboardBox(config = {}) {
  const port = await freePort();
  const box = sandbox({ dashboardPort: port, ...config });
  const url = `http://127.0.0.1:${port}`;
  const read = (path) => readFileSync(join(box.userHome, path), 'utf8');
  const token = () => read('.mcp-manager/dashboard-token').trim();
  const request = (path, init) => fetch(url + path, { headers: { Authorization: `Bearer ${token()}` }, ...init });
  return {
    ...box,
    port,
    url,
    read,
    token,
    request,
    configure: (settings) => box.configure({ dashboardPort: port, ...settings }),
    inventory: () => JSON.parse(read('.mcp-manager/mcp-manager.config.json')).servers,
    get: async (name) => (await request(`/api/${name}`)).json(),
    post: async (name, input, agreed) =>
      (await request(`/api/${name}`, { method: 'POST', body: JSON.stringify({ input, agreed }) })).json(),
  };
}

/** Runs `mcp-manager dashboard` until the test ends, and resolves once it has printed its link. */
export async function startDashboard(box, args = []) {
  const child = box.cli(['dashboard', ...args]);
  const stop = (signal) => {
    child.kill(signal);
    return child;
  };
  onTestFinished(() => stop());
  const ended = child.then(({ stderr }) => [`The dashboard ended: ${stderr}`]);
  const [printed] = await Promise.race([once(child.stdout, 'data'), ended]);
  const link = /^Dashboard: (\S+)/.exec(printed)?.[1];
  if (!link) throw new Error(String(printed));
  return { link, stop };
}

/** A link works once, so each read of `link` makes a new one. */
export async function served(config) {
  const box = await dashboardBox(config);
  const { stop } = await startDashboard(box);
  return {
    ...box,
    stop,
    get link() {
      return linkTo(box.port, new Grants(box.stateDir, box.port).issueTicket(600_000));
    },
  };
}

/** A client that is connected to a server through a relay, and has listed its tools. */
export async function connected(server, options) {
  const client = server.relay(options);
  await client.greet();
  await client.toolNames();
  return client;
}
