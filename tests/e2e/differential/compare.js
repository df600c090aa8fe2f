import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { liveRelays } from '../../../src/control/client.ts';
import { isAlive, rawClient } from '../../support/peer.js';
import { bin, homeVariables } from '../../support/sandbox.js';

export const HABITS_SERVER = [process.execPath, fileURLToPath(new URL('server.js', import.meta.url))];

/** A scratch user who reaches its servers directly, or through relays. */
function makeWorld(isRelayed, config) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mm-')));
  const stateDir = join(folder, '.mcp-manager');
  mkdirSync(stateDir, { mode: 0o700 });
  writeFileSync(join(stateDir, 'mcp-manager.config.json'), JSON.stringify({ dashboardPort: 0, ...config }));
  const clients = [];
  const world = {
    folder,
    isRelayed,
    env: { ...homeVariables(folder), PATH: process.env.PATH, WORLD: folder },
    /** The command as the user's client would have it. */
    entry: (command, flags = []) =>
      isRelayed ? [process.execPath, bin, 'run', 'subject', ...flags, '--', ...command] : command,
    connect(habits = {}, { command = HABITS_SERVER, flags } = {}) {
      const [program, ...args] = world.entry(command, flags);
      const client = rawClient(
        spawn(program, args, { cwd: folder, env: { ...world.env, HABITS: JSON.stringify(habits) } }),
      );
      clients.push(client);
      return client;
    },
    /** A client that has done what clients do first. */
    async open(habits, options) {
      const client = world.connect(habits, options);
      await client.greet();
      await client.toolNames();
      return client;
    },
    lines(file) {
      const path = join(folder, file);
      return existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
    },
    async until(isSo) {
      for (const deadline = Date.now() + 60_000; !(await isSo()); await sleep(20)) {
        if (Date.now() > deadline) throw new Error(`Waited in vain, ${isRelayed ? 'relayed' : 'direct'}, for ${isSo}`);
      }
    },
    /** The user looks at the status, which has the server checked. Without a relay there is nothing to look at. */
    async look() {
      if (!isRelayed) return;
      const machine = { stateDir, platform: process.platform };
      await world.until(async () => (await liveRelays(machine)).relays.length > 0);
    },
    async end() {
      await Promise.all(clients.map((client) => client.close()));
      for (const pid of world.lines('programs').map(Number).filter(isAlive)) process.kill(pid, 'SIGKILL');
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return world;
}

/** Plays one scenario both ways at once. It returns what the client and the outside world saw. */
export async function bothWays(scenario, config = {}) {
  const [direct, relayed] = await Promise.all(
    [false, true].map(async (isRelayed) => {
      const world = makeWorld(isRelayed, config);
      try {
        return await scenario(world);
      } finally {
        await world.end();
      }
    }),
  );
  return { direct, relayed };
}

/** Both ways must give the same, and `expected` shows that the scenario did what it was meant to. */
export async function expectSame(expect, { scenario, config, expected }) {
  const { direct, relayed } = await bothWays(scenario, config);
  expect(direct).toMatchObject(expected);
  expect(relayed).toEqual(direct);
}
