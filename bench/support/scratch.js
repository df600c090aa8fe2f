import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const EXIT_WAIT_MS = 5000;

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const BARE_SERVER = [process.execPath, inRepository('bench/programs/server.cjs')];

const running = new Set();
const homes = new Set();

function killGroup(child) {
  try {
    process.kill(-child.pid, 'SIGKILL');
  } catch {
    // All of it has ended by itself.
  }
  running.delete(child);
}

/** Ends a process as a client would, by closing its input, and then whatever is left of its group. */
export async function stop(child, waitMs = EXIT_WAIT_MS) {
  child.stdin.end();
  const isRunning = child.exitCode === null && child.signalCode === null;
  if (isRunning) await Promise.race([once(child, 'exit'), sleep(waitMs, undefined, { ref: false })]);
  killGroup(child);
}

/** Ends every process and removes every scratch home. */
export function cleanUp() {
  for (const child of running) killGroup(child);
  for (const home of homes) rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  homes.clear();
}

/** A user with an empty home and the default config, but for the dashboard's port. */
export function scratchUser() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'mm-bench-')));
  homes.add(home);
  const [cwd, state] = [join(home, 'project'), join(home, '.mcp-manager')];
  for (const folder of [cwd, state]) mkdirSync(folder, { mode: 0o700 });
  writeFileSync(join(state, 'mcp-manager.config.json'), '{"dashboardPort": 0}');
  const env = { HOME: home, PATH: dirname(process.execPath) + delimiter + process.env.PATH };
  return {
    home,
    state,
    cwd,
    env,
    start([command, ...args], folder = cwd) {
      const child = spawn(command, args, { cwd: folder, env, detached: true });
      running.add(child);
      child.stdin.on('error', () => {});
      return child;
    },
  };
}
