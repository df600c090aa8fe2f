import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readEventLog } from '../../src/store/reader.ts';
import { EventWriter } from '../../src/store/writer.ts';
import { HELLO, strict, strictServer, textOf } from '../support/peer.js';
import { root, sandbox } from '../support/sandbox.js';

function writerIn({ stateDir }, policy = { maxDays: 30, maxMegabytes: 100 }) {
  const identity = () => ({ name: 'a', client: null, project: '/p' });
  const options = { stateDir, relay: 'r', policy, identity, redactor: { text: (text) => text }, isTraced: () => false };
  const writer = new EventWriter({ ...options, warn: (problem) => expect.fail(problem) });
  onTestFinished(() => writer.close());
  return writer;
}

const eventsIn = ({ stateDir }) => readEventLog(stateDir, (log) => log.events({ limit: 100_000 }));

async function connected(box, name, options) {
  const client = strict(box, name).relay(options);
  await client.greet();
  return client;
}

test('many relays make the log and write it at once, privately, and lose nothing', { tags: 'posix' }, async () => {
  const box = sandbox();
  const names = Array.from({ length: 8 }, (_, index) => `s${index}`);
  const use = async (name) => {
    const client = await connected(box, name);
    await Promise.all([client.call('echo'), client.call('echo')]);
    await client.call('crash');
    await client.close();
  };
  await Promise.all(names.map(use));
  expect((await eventsIn(box)).flatMap(({ type, name }) => (type === 'drop' ? name : [])).sort()).toEqual(names);
  expect((await box.json(['history', 's3'])).tools).toMatchObject([
    { tool: 'echo', calls: 2, errors: 0 },
    { tool: 'crash', calls: 1, errors: 1 },
  ]);
  expect(statSync(join(box.stateDir, 'events.db')).mode & 0o777).toBe(0o600);
});

test('an event whose details are not as we write them is listed without them, among the others', async () => {
  const box = sandbox();
  const writer = writerIn(box);
  for (const message of ['first', 'second', 'third']) writer.event({ type: 'drop', message });
  writer.close();
  const database = new Database(join(box.stateDir, 'events.db'));
  database.exec(`UPDATE events SET detail = '{"diagnosis": {"evidence": 1}}' WHERE id = 1`);
  database.exec(`UPDATE events SET detail = '{"mess' WHERE id = 2`).close();
  const unread = { type: 'drop', message: 'Its details cannot be read.' };
  const events = await eventsIn(box);
  expect(events).toMatchObject([unread, unread, { message: 'third' }]);
  expect(events[0].diagnosis).toBeUndefined();
});

test('old events go, and then the oldest until the log is under its size', async () => {
  const box = sandbox();
  const writer = writerIn(box, { maxDays: 30, maxMegabytes: 1 });
  writer.event({ type: 'start' });
  writer.flush();
  new Database(join(box.stateDir, 'events.db')).exec('UPDATE events SET time = time - 31 * 86400000').close();
  for (let index = 0; index < 600; index++) {
    writer.event({ type: 'drop', message: String(index), stderr: 'x'.repeat(8000) });
    if (index % 60 === 59) writer.flush();
    if (index === 59) expect(await eventsIn(box)).toHaveLength(60);
  }
  writer.close();
  const kept = (await eventsIn(box)).map(({ message }) => Number(message));
  expect(kept.length).toBeGreaterThan(80);
  expect(kept).toEqual(kept.map((_, index) => 600 - kept.length + index));
  expect(statSync(join(box.stateDir, 'events.db')).size).toBeLessThan(1024 * 1024);
});

test('a locked log holds up no call, and gets its events afterwards', async () => {
  const box = sandbox();
  const client = await connected(box);
  await box.json(['status']);
  const locker = new Database(join(box.stateDir, 'events.db')).exec('BEGIN EXCLUSIVE');
  await client.call('crash');
  await expect.poll(() => client.stderr).toContain('locked');
  expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
  locker.close();
  expect((await box.json(['history', 'strict'])).events.map(({ type }) => type)).toContain('drop');
  expect(client.stderr.match(/event log/g)).toHaveLength(1);
});

test('a corrupt log is set aside, not deleted', async () => {
  const box = sandbox();
  const garbage = 'not a database '.repeat(100);
  box.write('.mcp-manager/events.db', garbage);
  const client = await connected(box);
  await expect.poll(() => client.stderr).toContain('set aside');
  await client.close();
  const aside = readdirSync(box.stateDir).filter((name) => name.startsWith('events.db.corrupt'));
  expect(aside.map((name) => readFileSync(join(box.stateDir, name), 'utf8'))).toEqual([garbage]);
  expect((await eventsIn(box)).map(({ type }) => type)).toEqual(['start', 'connect', 'stop']);
});

test('a reader sets aside a log whose damage no writer would meet', async () => {
  const box = sandbox();
  const writer = writerIn(box);
  writer.call({ tool: 'echo', ms: 1, ok: true, response: { bytes: Buffer.from('{}') } });
  writer.close();
  const file = join(box.stateDir, 'events.db');
  const database = new Database(file);
  const { rootpage } = database.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'calls'").get();
  database.close();
  const damaged = readFileSync(file).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096);
  writeFileSync(file, damaged);
  expect((await box.json(['status'])).problems[0].message).toContain('set aside');
  expect((await box.json(['status'])).problems).toEqual([]);
  const aside = readdirSync(box.stateDir).filter((name) => name.startsWith('events.db.corrupt'));
  expect(aside.map((name) => readFileSync(join(box.stateDir, name)))).toEqual([damaged]);
});

test.each([
  ['overwritten', ['', '-wal', '-shm'], (file) => writeFileSync(file, 'garbage')],
  ['left with an empty index', ['-shm'], (file) => writeFileSync(file, '')],
  ['deleted without its side files', [''], rmSync],
])(
  'a log that is %s under two relays ends neither, and is written again',
  { tags: 'posix' },
  async (_case, suffixes, damage) => {
    const box = sandbox();
    const [busy, quiet] = await Promise.all([connected(box, 'busy'), connected(box, 'quiet')]);
    await box.json(['status']);
    for (const suffix of suffixes) damage(join(box.stateDir, `events.db${suffix}`));
    await busy.call('write', { stdout: 'after the damage\n' });
    const logged = async () => (await box.cli(['history', 'busy'])).stdout;
    await expect.poll(logged, { timeout: 45_000, interval: 500 }).toContain('after the damage');
    expect(await Promise.all([busy.close(), quiet.close()])).toEqual([0, 0]);
  },
);

test('a log that cannot grow holds up no call, and gets its events once it can', { tags: 'linux' }, async () => {
  const box = sandbox();
  const client = await connected(box);
  const limitFileSize = (bytes) => execFileSync('prlimit', [`--pid=${client.child.pid}`, `--fsize=${bytes}:`]);
  await box.json(['status']);
  limitFileSize(0);
  await client.call('write', { stdout: 'while full\n' });
  await expect.poll(() => client.stderr).toContain('event log could not be written');
  expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
  limitFileSize('unlimited');
  expect((await box.cli(['history', 'strict'])).stdout).toContain('while full');
});

test('a relay serves without the SQLite addon, and says so once', async () => {
  const box = sandbox();
  cpSync(join(root, 'dist'), join(box.userHome, 'bare/dist'), { recursive: true });
  const input = [
    { id: 1, method: 'initialize', params: HELLO },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'echo', arguments: { text: 'served' } } },
  ].map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const words = [
    join(box.userHome, 'bare/dist/mcp-manager.cjs'),
    'run',
    'strict',
    '--',
    process.execPath,
    strictServer,
  ];
  const relay = execa(process.execPath, words, { cwd: box.cwd, env: box.env, extendEnv: false });
  relay.stdin.write(input.join(''));
  relay.stdout.on('data', (chunk) => chunk.includes('served') && relay.stdin.end());
  const { stdout, stderr } = await relay;
  expect(stdout).toContain('served');
  expect(stderr.split('\n')).toEqual([expect.stringMatching(/event log.*addon is missing/)]);
});

test('a log from a newer release is left as it is', async () => {
  const box = sandbox();
  new Database(join(box.stateDir, 'events.db')).exec('PRAGMA user_version = 99').close();
  const before = readFileSync(join(box.stateDir, 'events.db'));
  const client = await connected(box);
  await expect.poll(() => client.stderr).toContain('from a newer mcp-manager');
  expect(readFileSync(join(box.stateDir, 'events.db'))).toEqual(before);
});

test.each([
  [
    'a state folder that cannot be made',
    (box) => ['--home', join(box.write('file', ''), 'home')],
    'cannot reach this relay',
  ],
  [
    'a config that does not parse',
    (box) => box.write('.mcp-manager/mcp-manager.config.json', '{\n"restart": }') && [],
    'line 2',
  ],
  [
    'a config with a wrong type',
    (box) => box.configure({ restart: { maxFailures: 'x' } }) && [],
    'restart.maxFailures',
  ],
])('a relay serves and restarts despite %s, and says so once', async (_case, prepare, words) => {
  const box = sandbox();
  const client = await connected(box, 'strict', { flags: prepare(box) });
  await client.toolNames();
  await client.call('crash');
  expect(textOf(await client.call('echo', { text: 'served' }))).toBe('served');
  expect(await client.close()).toBe(0);
  expect(client.stderr.split(words)).toHaveLength(2);
});
