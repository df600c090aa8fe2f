// @module-tag linux
// The real servers that src/packages/fixed-lists.ts names, with a client that offers roots and lists resources.
import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { installRealServers, REAL_SERVERS } from '../../../bench/support/real-servers.js';
import { FIXED_LISTS } from '../../../src/packages/fixed-lists.ts';
import { binsOf } from '../../../src/packages/manifest.ts';
import { rawClient, textOf } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';

const FILESYSTEM = '@modelcontextprotocol/server-filesystem';
const strace = which.sync('strace', { nothrow: true });
let modules;

beforeAll(async () => {
  modules = join(await installRealServers(), 'node_modules');
}, 300_000);

const manifestOf = (name) => JSON.parse(readFileSync(join(modules, name, 'package.json'), 'utf8'));
const commandOf = (name) => [process.execPath, join(modules, name, [...binsOf(manifestOf(name)).values()][0])];
const relayed = (command) => [process.execPath, bin, 'run', 'real', '--', ...command];
const childrenOf = ({ child: { pid } }) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');

/** Opens a window in a project, as Claude Code does. The project is its one root. */
async function open(box, project, [command, ...args]) {
  const cwd = join(box.userHome, project);
  box.write(`${project}/.env`, `PROJECT=${project}`);
  const env = { ...box.env, PWD: cwd, CLAUDE_PROJECT_DIR: cwd };
  const client = rawClient(spawn(command, args, { cwd, env, detached: true }));
  onTestFinished(client.close);
  let answered = 0;
  client.child.stdout.on('data', () => {
    for (const { id } of client.heard('roots/list').slice(answered))
      client.send({ id, result: { roots: [{ uri: pathToFileURL(cwd).href }] } });
    answered = client.heard('roots/list').length;
  });
  const { capabilities, instructions } = await client.greet();
  const seen = [instructions];
  for (const list of ['tools', 'prompts', 'resources'].filter((name) => capabilities[name]))
    seen.push((await client.request(`${list}/list`)).result);
  return { client, seen, started: childrenOf(client) !== '' };
}

async function visit(...args) {
  const { client, ...rest } = await open(...args);
  // server-everything would wait a minute for the roots that it asks for after its input has ended.
  process.kill(-client.child.pid, 'SIGINT');
  await client.close();
  return rest;
}

test('the versions that are vouched for are those that are checked here', () => {
  expect([...FIXED_LISTS].map((entry) => entry.join('@'))).toEqual(Object.values(REAL_SERVERS).map(({ spec }) => spec));
});

test.each([...FIXED_LISTS.keys()])('%s is not started in a new project, and lists the same', async (name) => {
  const box = sandbox();
  const command = [...commandOf(name), ...(name === FILESYSTEM ? ['.'] : [])];
  await visit(box, 'first', relayed(command));
  const trace = join(box.userHome, 'trace');
  const tracing = strace ? [strace, '-f', '--seccomp-bpf', '-e', 'trace=file', '-o', trace] : [];
  const direct = await visit(box, 'second', [...tracing, ...command]);
  expect(await visit(box, 'second', relayed(command))).toEqual({ seen: direct.seen, started: false });
  if (!strace) return;
  const paths = [...readFileSync(trace, 'utf8').matchAll(/^\d+ +(\w+)\((?:AT_FDCWD, )?"([^"]+)"/gm)];
  const project = join(box.userHome, 'second');
  const readsProject = ([, call, path]) =>
    !path.startsWith('/') || path.startsWith(`${project}/`) || (path === project && call.startsWith('open'));
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter(readsProject).map(([line]) => line)).toEqual([]);
});

test("the first call of a server that starts late, or again, goes by the client's roots", async () => {
  const box = sandbox();
  const command = relayed([...commandOf(FILESYSTEM), box.userHome]);
  await visit(box, 'first', command);
  const { client, started } = await open(box, 'second', command);
  const allowed = async () => textOf(await client.call('list_allowed_directories'));
  const expected = `Allowed directories:\n${box.userHome}/second`;
  expect([started, await allowed()]).toEqual([false, expected]);
  const [{ pid }] = (await box.json(['status'])).servers;
  process.kill(pid, 'SIGKILL');
  expect(await allowed()).toContain(expected);
});

test('a version that was not checked is answered for in a new project once two others have agreed', async () => {
  const box = sandbox();
  const folder = join(box.userHome, 'node_modules', FILESYSTEM);
  mkdirSync(folder, { recursive: true });
  cpSync(join(modules, FILESYSTEM, 'dist'), join(folder, 'dist'), { recursive: true });
  symlinkSync(modules, join(folder, 'node_modules'));
  box.write(join(folder, 'package.json'), { ...manifestOf(FILESYSTEM), version: '2099.1.1' });
  const command = relayed([process.execPath, join(folder, 'dist/index.js'), '.']);
  const started = [];
  for (const project of ['first', 'first', 'second', 'third'])
    started.push((await visit(box, project, command)).started);
  expect(started).toEqual([true, true, true, false]);
});
