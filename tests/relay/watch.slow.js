import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { peer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

const CHANGED = 'notifications/tools/list_changed';
const SETTLED_MS = 900;
const SOON = { timeout: 15_000 };

const server = ({ atStart = '', onCall = '', answer = 'version' } = {}) => `
const fs = require('fs');
const write = (name) => fs.writeFileSync(__dirname + '/' + name, '// ' + Math.random());
fs.appendFileSync(process.env.HOME + '/starts', 'x');
const version = require('./lib/version.js');
${atStart}
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = (result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (method === 'initialize') answer({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'w', version: '1' } });
  else if (method === 'tools/list') answer({ tools: [{ name: version, inputSchema: { type: 'object' } }] });
  else if (method === 'tools/call') {
    ${onCall}
    setTimeout(() => answer({ content: [{ type: 'text', text: ${answer} }] }), params.arguments.ms ?? 20);
  } else if (id !== undefined) answer({});
}).on('close', () => process.exit());`;

function project(options, behaviour) {
  const box = sandbox({ servers: { notes: options } });
  const save = (version) => box.write('notes/dist/lib/version.js', `module.exports = '${version}';`);
  const build = (version) => [save(version), box.write('notes/dist/index.js', server(behaviour))];
  box.write('notes/package.json', {});
  const [, script] = build('v1');
  const log = box.write('starts', '');
  const starts = () => readFileSync(log, 'utf8').length;
  async function open() {
    const client = peer(box, ['run', 'notes', '--', process.execPath, script]);
    await client.greet();
    await client.toolNames();
    return { ...client, version: async (ms) => textOf(await client.call('any', { ms })) };
  }
  return { box, save, build, starts, open, path: (name) => join(box.userHome, 'notes', name) };
}

test('each save by renaming restarts it once, and the client and the history are told', async () => {
  const { box, open, starts, path } = project({ watch: true, restart: { maxFailures: 1 } });
  const client = await open();
  for (let round = 2; round <= 7; round++) {
    for (let burst = 0; burst < 5; burst++)
      renameSync(box.write('notes/dist/lib/.draft', `module.exports = 'v${round}';`), path('dist/lib/version.js'));
    await sleep(50);
    expect(await client.version()).toBe(`v${round}`);
  }
  expect(starts()).toBe(7);
  await expect.poll(() => client.heard(CHANGED)).toHaveLength(6);
  await client.close();
  expect((await box.cli(['history', 'notes'])).stdout).toContain('because version.js changed');
});

test('what is not its source restarts nothing', async () => {
  const { box, open, starts } = project({ watch: true });
  box.write('notes/env/pyvenv.cfg', '');
  await open();
  for (const file of ['node_modules/a/index.js', '.git/hooks/a.sh', 'env/a.py', 'data.json', 'dist/index.js~'])
    box.write(`notes/${file}`, 'x');
  rmSync(box.write('notes/scratch.js', ''));
  await sleep(SETTLED_MS);
  expect(starts()).toBe(1);
});

test.each([[true], [['dist']]])('the old server serves while a build has deleted its output: %j', async (watch) => {
  const { open, build, save, starts, path } = project({ watch });
  const client = await open();
  for (const [before, after] of [
    ['v1', 'v2'],
    ['v2', 'v3'],
  ]) {
    rmSync(path('dist'), { recursive: true });
    await sleep(SETTLED_MS);
    expect(await client.version()).toBe(before);
    build(after);
    await expect.poll(client.toolNames, SOON).toEqual([after]);
  }
  rmSync(path('dist'), { recursive: true });
  build('v4');
  await expect.poll(client.version, SOON).toBe('v4');
  save('v5');
  await expect.poll(client.version, SOON).toBe('v5');
  expect(starts()).toBe(5);
});

test('a call in hand is finished by the old server', async () => {
  const { open, save } = project({ watch: true });
  const client = await open();
  const slow = client.version(1500);
  await sleep(100);
  save('v2');
  expect(await slow).toBe('v1');
  expect(await client.version()).toBe('v2');
});

test('a failed server comes back at the next save, however many were broken', async () => {
  const { box, open, save, starts } = project({ watch: true });
  const client = await open();
  for (let round = 2; round <= 6; round++) {
    box.write('notes/dist/lib/version.js', `require('absent-${round}')`);
    await expect.poll(starts, SOON).toBe(round);
    await sleep(400);
  }
  save('v2');
  await expect.poll(() => client.heard(CHANGED), SOON).toHaveLength(1);
});

test.each([
  ['data at its start', ['.'], { atStart: 'write("state.json")' }, 3],
  ['data all the time', ['.'], { atStart: 'setInterval(write, 100, "state.json")' }, 2],
  ['code at its start', true, { atStart: 'write("made.js")' }, 4],
  ['new code after its start', true, { atStart: 'setTimeout(write, 200, Date.now() + ".js")' }, 4],
])('a server that writes %s does not loop', async (_what, watch, behaviour, most) => {
  const { box, open, save, starts, path } = project({}, behaviour);
  box.configure({ servers: { notes: { watch: watch === true || [path('')] } } });
  const client = await open();
  await sleep(4500);
  expect(starts()).toBeLessThanOrEqual(most);
  save('v2');
  await expect.poll(client.version, SOON).toBe('v2');
});

const PROMPT = { atStart: "const prompt = fs.readFileSync(__dirname + '/prompt.md', 'utf8');", answer: 'prompt' };

test('a file that is not code and is saved during a call restarts it', async () => {
  const { box, open } = project({ watch: ['dist'] }, PROMPT);
  box.write('notes/dist/prompt.md', 'old');
  const client = await open();
  const slow = client.version(1500);
  await sleep(300);
  box.write('notes/dist/prompt.md', 'new');
  expect([await slow, await client.version()]).toEqual(['old', 'new']);
});

test('a file that is not code and is saved during a start restarts it', async () => {
  const pause = `fs.writeFileSync(process.env.HOME + '/read', ''); while (!fs.existsSync(process.env.HOME + '/go'));`;
  const { box, open } = project({ watch: ['dist'] }, { ...PROMPT, atStart: PROMPT.atStart + pause });
  box.write('notes/dist/prompt.md', 'old');
  const opening = open();
  await expect.poll(() => existsSync(join(box.userHome, 'read')), SOON).toBe(true);
  box.write('notes/dist/prompt.md', 'new');
  await sleep(100);
  box.write('go', '');
  await expect.poll((await opening).version, SOON).toBe('new');
});

test.each(['"state.json"', 'Math.random() + ".txt"'])(
  'a tool that writes %s soon restarts it no more',
  async (name) => {
    const { box, open, starts } = project({ watch: ['dist'] }, { onCall: `write(${name})` });
    const client = await open();
    for (let round = 0; round < 6; round++) await client.version(200);
    expect(starts()).toBeLessThanOrEqual(3);
    await client.close();
    expect((await box.cli(['history', 'notes'])).stdout).toContain('The server seems to write');
  },
);

test('it is turned on and off on a live relay', async () => {
  const { box, open, save, starts } = project({});
  const client = await open();
  box.configure({ servers: { notes: { watch: true } } });
  await sleep(400);
  save('v2');
  await expect.poll(() => client.heard(CHANGED), SOON).toHaveLength(1);
  box.configure({ servers: {} });
  await sleep(400);
  save('v3');
  await sleep(SETTLED_MS);
  expect([await client.version(), starts()]).toEqual(['v2', 2]);
});

test('a save does not start a disabled server', async () => {
  const { box, open, save, starts } = project({ watch: true });
  await open();
  box.configure({ servers: { notes: { watch: true, enabled: false } } });
  await sleep(400);
  save('v2');
  await sleep(SETTLED_MS);
  expect(starts()).toBe(1);
});

test('a lazy list is stale neither after an edit between sessions nor after one within', async () => {
  const { open, save, starts } = project({ watch: true, lazy: true });
  await (await open()).close();
  save('v2');
  const second = await open();
  expect(await second.toolNames()).toEqual(['v2']);
  await second.close();
  const third = await open();
  expect(starts()).toBe(2);
  save('v3');
  await expect.poll(() => third.heard(CHANGED), SOON).toHaveLength(1);
  expect(await third.toolNames()).toEqual(['v3']);
});

test('the limit on folders is told', async () => {
  const { box, open, path } = project({ watch: true });
  for (let index = 0; index < 510; index++) mkdirSync(path(`many/${index}`), { recursive: true });
  await (await open()).close();
  expect((await box.cli(['history', 'notes'])).stdout).toContain('Only 500 folders');
});
