// A scratch user and a raw client, for tests that run under Windows' Node.
import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { rawClient } from '../../support/raw-client.js';

export { textOf } from '../../support/raw-client.js';

export const root = fileURLToPath(new URL('../../..', import.meta.url));
export const bin = join(root, 'dist/mcp-manager.cjs');
export const server = fileURLToPath(new URL('server.js', import.meta.url));

/** What the TypeScript SDK's clients pass on of the system's variables. ComSpec and PATHEXT are not among them. */
const PASSED_ON = ['PATH', 'PROCESSOR_ARCHITECTURE', 'SYSTEMDRIVE', 'SYSTEMROOT', 'USERNAME', 'PROGRAMFILES'];

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const FIXTURE = { command: 'node', args: [server] };

export async function greeted(client) {
  await client.greet();
  return client;
}

/** Resolves to the first truthy result of `look`, and fails after `limitMs`. */
export async function eventually(look, limitMs = 40_000) {
  for (const deadline = Date.now() + limitMs; ; await sleep(100)) {
    const seen = await look();
    if (seen) return seen;
    if (Date.now() > deadline) throw new Error(`This never became true: ${look}`);
  }
}

/** A user with a home and a project. The dashboard is off unless `config` says so. */
export function user(t, { name = 'Ann Lee', config = {} } = {}) {
  const home = join(mkdtempSync(join(tmpdir(), 'mm-')), name);
  const [stateDir, cwd, temp] = ['.mcp-manager', 'project', 'AppData/Local/Temp'].map((path) => join(home, path));
  for (const folder of [stateDir, cwd, temp]) mkdirSync(folder, { recursive: true });
  const env = {
    ...Object.fromEntries(PASSED_ON.map((variable) => [variable.replace(/^PATH$/, 'Path'), process.env[variable]])),
    USERPROFILE: home,
    APPDATA: join(home, 'AppData/Roaming'),
    LOCALAPPDATA: join(home, 'AppData/Local'),
    TEMP: temp,
  };
  const box = {
    home,
    stateDir,
    cwd,
    env,
    /** Writes text, or a value as JSON, to a path under the user's home. */
    write(path, content) {
      const file = resolve(home, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
      return file;
    },
    read: (path) => readFileSync(resolve(home, path), 'utf8'),
    configure: (settings) => box.write('.mcp-manager/mcp-manager.config.json', { dashboardPort: 0, ...settings }),
    /** Runs the built command, or with `program` another way to it. It never throws: check `status`. */
    cli: (args, { program: [command, ...first] = [process.execPath, bin], ...options } = {}) =>
      spawnSync(command, [...first, ...args], { cwd, encoding: 'utf8', ...options, env: { ...env, ...options.env } }),
    json(args, options) {
      const { stdout, stderr } = box.cli([args[0], '--json', ...args.slice(1)], options);
      if (!stdout) throw new Error(stderr);
      return JSON.parse(stdout);
    },
    /** A raw client of a command, which `start` spawns. */
    connect({ command, args = [], env: own }, start = spawn) {
      const client = rawClient(start(command, args, { cwd, env: { ...env, ...own }, windowsHide: true }));
      t.after(client.close, { timeout: 30_000 });
      return client;
    },
    /** A raw client of a relay in front of a command. */
    relay: (serverName, { command, args = [], env: own }, flags = []) =>
      box.connect({
        command: process.execPath,
        args: [bin, 'run', serverName, ...flags, '--', command, ...args],
        env: own,
      }),
  };
  box.configure(config);
  return box;
}
