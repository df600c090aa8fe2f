import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { parse, stringify } from 'smol-toml';
import { freePort } from '../../tests/support/free-port.js';
import { connectStdio } from './client.js';
import { echo } from './paths.js';
import { BARE_SERVER, scratchUser } from './scratch.js';

const FILES = [
  { path: '.claude.json', key: 'mcpServers', read: JSON.parse, write: JSON.stringify },
  { path: '.cursor/mcp.json', key: 'mcpServers', read: JSON.parse, write: JSON.stringify },
  { path: '.codex/config.toml', key: 'mcp_servers', read: parse, write: stringify },
];

/**
 * A user with this many servers in three clients, each with arguments and a secret of its own. Half are adopted and
 * have a live relay whose server has answered a call. `manager` is the product's command.
 */
export async function crowdedUser(manager, count) {
  const user = scratchUser();
  const [command, script] = BARE_SERVER;
  const names = Array.from({ length: count }, (_, index) => `server-${index}`);
  const entryOf = (name) => ({ command, args: [script, name], env: { API_TOKEN: `made-up-token-of-${name}-end` } });
  for (const [turn, { path, key, write }] of FILES.entries()) {
    const own = names.filter((_, index) => index % FILES.length === turn);
    mkdirSync(dirname(join(user.home, path)), { recursive: true });
    writeFileSync(join(user.home, path), write({ [key]: Object.fromEntries(own.map((it) => [it, entryOf(it)])) }));
  }
  const run = (args) =>
    execa(manager[0], [...manager.slice(1), ...args], { cwd: user.cwd, env: user.env, extendEnv: false });
  const adopted = names.filter((_, index) => index % 2 === 0);
  await run(['adopt', ...adopted, '--write']);

  const entries = FILES.flatMap(({ path, key, read }) =>
    Object.entries(read(readFileSync(join(user.home, path), 'utf8'))[key]),
  );
  const clients = [];
  for (const [, entry] of entries.filter(([name]) => adopted.includes(name))) {
    clients.push(await connectStdio(user, ['env', `API_TOKEN=${entry.env.API_TOKEN}`, entry.command, ...entry.args]));
    await clients.at(-1).listTools();
    await echo(clients.at(-1));
  }
  const unadopted = names.filter((name) => !adopted.includes(name)).map((name) => [command, script, name]);
  return { ...user, run, clients, unadopted };
}

/** Turns this user's dashboard on, at a free port. */
export async function withDashboard(user) {
  const port = await freePort();
  writeFileSync(join(user.state, 'mcp-manager.config.json'), JSON.stringify({ dashboardPort: port }));
  return { ...user, port };
}
