// Each file in set-ups/ exports `setUps`: by title, a function that breaks a server in a world (world.js) and gives
// its entry. Beside the entry's own keys it may give:
//   kinds    the repairs that must be kept, in order
//   stays    a pattern of the true explanation, for one that no repair can mend
//   client   a key of CLIENTS, for another than Claude Desktop
//   after    a function of the client's file, for what happens once the entry is written
import { spawn } from 'node:child_process';
import { lstatSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parse, stringify } from 'smol-toml';
import { expect, test, vi } from 'vitest';
import { HELLO } from '../../support/raw-client.js';
import { bin } from '../../support/sandbox.js';
import { makeWorld } from './world.js';

const CLIENTS = {
  'claude-desktop': { file: '.config/Claude/claude_desktop_config.json', folder: '/', readsCwd: false },
  gemini: { file: '.gemini/settings.json', folder: 'project', readsCwd: true },
  'claude-code': { file: '.claude.json', folder: 'project', readsCwd: false },
  cursor: { file: '.cursor/mcp.json', folder: '.', readsCwd: false },
  vscode: { file: '.config/Code/User/mcp.json', folder: '.', readsCwd: true, key: 'servers' },
  codex: {
    file: '.codex/config.toml',
    folder: 'project',
    readsCwd: true,
    key: 'mcp_servers',
    format: { parse, stringify },
  },
};
const LEAST_RATE = 0.85;
const ANSWER_WAIT_MS = 60_000;
/** What any start of a server may write to. */
const NOT_THE_USERS = /^(?:\.mcp-manager|\.npm|\.cache|\.local\/share\/uv|__pycache__)$|\/__pycache__$/;

const files = import.meta.glob('./set-ups/*.js', { eager: true });
const setUps = Object.values(files).flatMap((file) => Object.entries(file.setUps));
const repaired = [];

function loadedEntry(world, { file, key = 'mcpServers', format = JSON }) {
  try {
    return format.parse(readFileSync(world.path(file), 'utf8'))[key]?.notes;
  } catch {
    return undefined;
  }
}

/** Whether the entry in the file answers a greeting, started as its client would and with none of our code. */
async function answers(world, client) {
  const { folder, readsCwd } = client;
  const { command, args = [], env, cwd } = loadedEntry(world, client) ?? {};
  if (!command) return false;
  const options = { cwd: world.path(folder, (readsCwd && cwd) || '.'), env: { ...world.env, ...env } };
  const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'], timeout: ANSWER_WAIT_MS });
  const closed = new Promise((resolve) => child.on('close', resolve).on('error', resolve));
  child.stdin.on('error', () => {});
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: HELLO })}\n`);
  let greeted = false;
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, result } = line.startsWith('{') ? JSON.parse(line) : {};
    if (id !== 1) return;
    // A relay also greets under the name of a server that does not start.
    greeted = result?.serverInfo?.name === 'notes' && result.serverInfo.version !== 'unavailable';
    child.stdin.end();
  });
  await closed;
  return greeted;
}

function snapshot(world, name = '') {
  const stats = lstatSync(world.path(name));
  if (stats.isSymbolicLink()) return readlinkSync(world.path(name));
  if (!stats.isDirectory()) return [stats.mode, readFileSync(world.path(name), 'latin1')];
  const inside = readdirSync(world.path(name)).filter((each) => !NOT_THE_USERS.test(join(name, each)));
  return Object.fromEntries(inside.map((each) => [each, snapshot(world, join(name, each))]));
}

vi.setConfig({ maxConcurrency: 3 });

test.concurrent.for(setUps)('%s', async ([title, build], { onTestFinished }) => {
  const world = await makeWorld(realpathSync(mkdtempSync(join(tmpdir(), 'mm-'))));
  onTestFinished(() => {
    world.close();
    rmSync(world.home, { recursive: true, force: true, maxRetries: 5 });
  });
  const { kinds, stays, after, client: id = 'claude-desktop', ...entry } = await build(world);
  const client = CLIENTS[id];
  const content = { [client.key ?? 'mcpServers']: { notes: entry } };
  const file = world.write(client.file, client.format?.stringify(content) ?? content);
  await after?.(file);
  expect(await answers(world, client), 'it is broken').toBe(false);
  const before = snapshot(world);

  const options = { cwd: world.path('project'), reject: false };
  const { stdout, stderr, exitCode } = await world.run(
    process.execPath,
    [bin, 'repair', 'notes', '--yes', '--json'],
    options,
  );
  const told = stdout + stderr;
  expect(exitCode, told).toBe(stays ? 1 : 0);
  expect(await answers(world, client), told).toBe(!stays);
  if (stays) {
    expect(snapshot(world)).toEqual(before);
    expect(stdout).toMatch(stays);
    return;
  }
  const kept = JSON.parse(stdout).repairs.flatMap(({ steps }) => steps.filter(({ outcome }) => outcome === 'kept'));
  if (kinds)
    expect(
      kept.map(({ kind }) => kind),
      told,
    ).toEqual(kinds);
  repaired.push(title);
});

test('most set-ups are repaired', () => {
  console.log(`${repaired.length} of ${setUps.length} set-ups were repaired.`);
  expect(repaired.length / setUps.length).toBeGreaterThanOrEqual(LEAST_RATE);
});
