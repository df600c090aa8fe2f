import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endAfterTest, openWindow, strictEntry } from '../../../servers/copies/support.js';
import { freePort } from '../../../support/free-port.js';
import { isAlive, strictServer } from '../../../support/peer.js';
import { sandbox } from '../../../support/sandbox.js';
import { applyAll, kindsOf, repairsOf } from './support.js';

const SERVE = `import(${JSON.stringify(strictServer)})`;
/** Under STAY it reports its pids and outlives its input. */
const READY = `process.env.STAY ? (console.log(JSON.stringify([process.pid, ...kids])), setInterval(() => {}, 1e3)) : ${SERVE}`;

function configure(box, source) {
  const script = box.write(
    'server.cjs',
    `const fs = require('fs'), cp = require('child_process'), kids = []; ${source}`,
  );
  box.write('.claude.json', { mcpServers: { notes: { command: 'node', args: [script] } } });
  return script;
}

async function pidsFrom(child) {
  const pids = JSON.parse((await once(child.stdout, 'data'))[0]);
  for (const pid of pids) endAfterTest(pid);
  return pids;
}

/** Starts it from a program that ends at once. With `inherit`, this test still holds its input. */
async function orphan(box, script, input = 'pipe') {
  const leaves = `require('child_process').spawn('node', [${JSON.stringify(script)}], { stdio: ['${input}', 'inherit', 'ignore'] }).unref(); process.exit()`;
  const env = { ...box.env, STAY: '1' };
  const stdio = input === 'pipe' ? 'pipe' : [holder().stdout, 'pipe', 'ignore'];
  const client = spawn(process.execPath, ['-e', leaves], { env, stdio });
  const [pids] = await Promise.all([pidsFrom(client), once(client, 'exit')]);
  return pids;
}

function holder() {
  const child = spawn('sleep', ['100']);
  endAfterTest(child.pid);
  return child;
}

const listens = (port, before = '') =>
  `${before}; require('net').createServer().listen(${port}, '127.0.0.1', () => { ${READY} }).unref()`;
const locks = (file) => `fs.writeFileSync(${JSON.stringify(file)}, String(process.pid), { flag: 'wx' }); ${READY}`;

describe('leftovers', { tags: 'linux' }, () => {
  test('one that holds the port gets TERM and then KILL, with its child and without what it let go', async () => {
    const box = sandbox();
    const [port, termed] = [await freePort(), join(box.userHome, 'termed')];
    const stubborn = `if (process.env.STAY) {
      process.on('SIGTERM', () => fs.writeFileSync(${JSON.stringify(termed)}, ''));
      kids.push(cp.spawn('sleep', ['100']).pid, cp.spawn('sleep', ['100'], { detached: true, stdio: 'ignore' }).pid) }`;
    const [pid, child, released] = await orphan(box, configure(box, listens(port, stubborn)));
    const repairs = await repairsOf(box, { diagnosed: true, name: 'notes' });
    expect(repairs).toMatchObject([{ kind: 'held-by-leftover', names: ['notes'] }]);
    expect(repairs[0].summary).toContain(`(pid ${pid}, ${child}), whose client is gone and which holds port ${port}`);
    await applyAll(box, repairs);
    expect(existsSync(termed)).toBe(true);
    await expect.poll(() => [pid, child, released].map(isAlive)).toEqual([false, false, true]);
    expect((await box.cli(['doctor'])).exitCode).toBe(0);
  });

  test('a stranger on the port is left, and so is an orphan whose input is still held', async () => {
    const box = sandbox();
    const port = await freePort();
    const script = configure(box, listens(port));
    const stranger = box.write('web.cjs', readFileSync(script, 'utf8'));
    const [pid] = await orphan(box, stranger);
    expect(await repairsOf(box, { diagnosed: true })).toEqual([]);
    expect(isAlive(pid)).toBe(true);

    await orphan(box, configure(box, READY), 'inherit');
    expect(await repairsOf(box)).toEqual([]);
    const [abandoned] = await orphan(box, script);
    expect(await repairsOf(box)).toMatchObject([
      { kind: 'leftover', summary: expect.stringContaining(`(pid ${abandoned})`) },
    ]);
    expect(await repairsOf(box, { name: 'another' })).toEqual([]);
  });

  test('its lock file goes after it', async () => {
    const box = sandbox();
    await orphan(box, configure(box, locks(join(box.userHome, 'notes.lock'))));
    const repairs = await repairsOf(box, { diagnosed: true });
    expect(kindsOf(repairs)).toEqual(['held-by-leftover', 'stale-lock']);
    await applyAll(box, repairs);
    expect((await box.cli(['doctor'])).exitCode).toBe(0);
  });
});

test('a lock file is set aside only where its owner is certainly dead', async () => {
  const box = sandbox();
  const dead = spawnSync(process.execPath, ['-e', '']).pid;
  const file = join(box.userHome, 'my data', 'notes.lock');
  configure(
    box,
    `if (fs.existsSync(${JSON.stringify(file)})) { console.error('Another instance is running, see ' + ${JSON.stringify(file)} + '.'); process.exit(1) } ${READY}`,
  );
  for (const content of [String(process.pid), '', { pid: dead, hostname: 'another-host' }]) {
    box.write(file, content);
    expect(await repairsOf(box, { diagnosed: true })).toEqual([]);
  }
  box.write(file, { pid: dead });
  const repairs = await repairsOf(box, { diagnosed: true });
  box.write(file, String(process.pid));
  await expect(applyAll(box, repairs)).rejects.toThrow('is in use');
  box.write(file, `${dead}\n`);
  await applyAll(box, repairs);
  expect(readFileSync(`${file}.stale-${dead}`, 'utf8')).toBe(`${dead}\n`);
  expect((await box.cli(['doctor'])).exitCode).toBe(0);
});

test('only servers whose fault a relay cures are adopted', { tags: 'posix' }, async () => {
  const box = sandbox();
  const node = (name, source) => ({ command: 'node', args: [box.write(`${name}.cjs`, source)] });
  const open = { fine: strictEntry(), drops: node('drops', SERVE) };
  const noisy = node('noisy', `console.log('Listening'); ${SERVE}`);
  const file = box.write('.claude.json', {
    mcpServers: { ...open, noisy, dies: node('dies', 'throw new Error("no")') },
  });
  const slow = node('slow', `setTimeout(() => ${SERVE}, 1200)`);
  box.write(
    '.codex/config.toml',
    `[mcp_servers.slow]\ncommand = "node"\nargs = ${JSON.stringify(slow.args)}\nstartup_timeout_sec = 1\n`,
  );
  const window = await openWindow(box, open);
  await expect.poll(async () => (await box.json(['history', 'drops'])).events.length).toBe(1);
  process.kill(window.pids().drops, 'SIGKILL');
  const repairs = await repairsOf(box, { diagnosed: true });
  expect(repairs.map(({ kind, names }) => `${kind} ${names}`).sort()).toEqual([
    'adopt drops',
    'adopt noisy',
    'adopt slow',
  ]);
  await applyAll(box, repairs);
  const adopted = Object.entries(JSON.parse(readFileSync(file, 'utf8')).mcpServers).filter(([, { args }]) =>
    args.includes('run'),
  );
  expect(adopted.map(([name]) => name)).toEqual(['drops', 'noisy']);
});
