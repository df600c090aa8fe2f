import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'jsonc-parser';
import { expect, inject, onTestFinished } from 'vitest';
import { freePort } from '../../support/free-port.js';
import { rawClient, strict, strictServer } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';
import { logIn, protectedServer } from '../../transports/oauth/issuer.js';

export const KEYS = { tracker: 'tk-4f9a1c7e5b3d8a60', retired: 'rk-90b2e6d41c7f3a58' };
export const CONFIG = '.mcp-manager/mcp-manager.config.json';
export const CLIENT_FILES = ['.cursor/mcp.json', '.codex/config.toml'];

const memoryServer = join(root, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');

/** The same user, whose command is that of 0.1.0. */
function withReleasedCommand(box) {
  const cli = (args, options) =>
    execa(process.execPath, [inject('releasedBin'), ...args], {
      cwd: box.cwd,
      env: box.env,
      extendEnv: false,
      ...options,
    });
  return { cli, json: async (args) => JSON.parse((await cli([...args, '--json'], { reject: false })).stdout) };
}

function writeClients(box, notes) {
  const memory = {
    command: process.execPath,
    args: [memoryServer],
    env: { MEMORY_FILE_PATH: join(box.userHome, 'graph') },
  };
  const own = { command: process.execPath, args: [strictServer], env: notes.env };
  box.write(
    CLIENT_FILES[0],
    `{\n  // My servers\n  "mcpServers": {\n    "memory": ${JSON.stringify(memory)},\n    "notes": ${JSON.stringify(own)}\n  }\n}\n`,
  );
  box.write(
    CLIENT_FILES[1],
    `model = "any" # mine\n\n[mcp_servers.memory]\ncommand = "${process.execPath}"\nargs = ["${memoryServer}"]\n`,
  );
}

/** A user who has used 0.1.0 for everything that it stores. */
export async function releasedUser() {
  const box = sandbox();
  const old = withReleasedCommand(box);
  const [notes, tracker] = [strict(box, 'notes'), strict(box, 'tracker')];
  const [site, port] = [await protectedServer(), await freePort()];
  const read = (path) => readFileSync(join(box.userHome, path), 'utf8');
  writeClients(box, notes);
  const originals = CLIENT_FILES.map(read);

  // As its first run wrote it, with every default spelled out, and then edited by hand.
  const defaults = readFileSync(join(inject('releasedBin'), '../../mcp-manager.config.json'), 'utf8');
  box.write(
    CONFIG,
    defaults
      .replace('3131,', `${port}, // my port`)
      .replace('"maxFailures": 8', '"maxFailures": 5')
      .replace('"servers": {}', '"servers": { "notes": { "pin": "enforce", "tools": { "deny": ["big"] } } }'),
  );
  const server = ['-e', `STRICT_DIR=${tracker.env.STRICT_DIR}`, '--', process.execPath, strictServer];
  await old.cli(['adopt', '--write']);
  await old.cli(['add', 'tracker', '--why', 'Tickets', '-e', `API_TOKEN=${KEYS.tracker}`, ...server]);
  await old.cli(['add', 'retired', '-e', `API_TOKEN=${KEYS.retired}`, ...server]);
  await old.cli(['remove', 'retired']);
  await old.cli(['add', 'far', '--url', site.url]);
  await logIn(old, ['far']);
  await old.cli(['apply', '--write']);

  function start(command, args, env) {
    const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
    onTestFinished(client.close);
    return client;
  }

  /** Starts a server from its entry, as Cursor would, and lists its tools. */
  async function connect(name) {
    const { command, args, env } = parse(read(CLIENT_FILES[0])).mcpServers[name];
    const client = start(command, args, env);
    await client.greet({ capabilities: {} });
    await client.toolNames();
    return client;
  }

  async function oldManager() {
    const manager = start(process.execPath, [inject('releasedBin'), 'serve']);
    await manager.greet();
    await expect.poll(() => fetch(`http://127.0.0.1:${port}/api/states`).then(({ ok }) => ok)).toBe(true);
    return manager;
  }

  /** Runs today's command, which must succeed. */
  async function run(...args) {
    const { stdout, stderr, exitCode } = await box.cli(args);
    expect(exitCode, stdout + stderr).toBe(0);
    return stdout;
  }

  /** The changelog's upgrade step. */
  const upgrade = () => run('adopt', '--write');
  return { ...box, old, notes, site, port, originals, read, connect, oldManager, run, upgrade };
}
