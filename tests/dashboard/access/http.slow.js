// @module-tag linux
import { cpSync, existsSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import {
  BROWSER_HEADER,
  challenge,
  NONCE_HEADER,
  SIGNATURE_HEADER,
  signed,
  signingKey,
} from '../../../dashboard/shared/proof.ts';
import { peer } from '../../support/peer.js';
import { bin, root } from '../../support/sandbox.js';
import { dashboardBox, served, startDashboard } from '../support.js';
import { fakeDesktop, postTo, stranger, ticketOf } from './support.js';

/** Does what the page does with a link. `sign` gives the headers for one request, or undefined once it is locked. */
async function unlockedWith(box, link) {
  const { id, secret } = await (await postTo(box, 'redeem', { ticket: ticketOf(link) })).json();
  const key = await signingKey(secret);
  const headersFor = async (nonce) => ({
    [BROWSER_HEADER]: id,
    [NONCE_HEADER]: nonce,
    [SIGNATURE_HEADER]: await signed(key, 'browser', box.port, nonce),
  });
  const sign = async () => {
    const proved = await challenge(box.url, key, id);
    return proved && headersFor(proved.get(NONCE_HEADER));
  };
  return { headersFor, sign };
}

const statusWith = async (box, headers) => (await fetch(`${box.url}/api/trash`, { headers })).status;
const press = async (box, body) => (await postTo(box, 'unlock', body)).json();

async function startProgram(box, command, args, env) {
  const child = execa(command, args, { cwd: box.cwd, env: { ...box.env, ...env }, extendEnv: false, reject: false });
  onTestFinished(() => {
    child.stdin.end();
    return child;
  });
  await expect.poll(async () => (await fetch(box.url).catch(() => {}))?.ok).toBe(true);
}

test('a signature counts once, with the manager that asked for it, and not after Lock', async () => {
  const box = await served();
  const [one, other] = [await unlockedWith(box, box.link), await unlockedWith(box, box.link)];
  const [used, kept] = [await one.sign(), await one.sign()];
  expect([await statusWith(box, used), await statusWith(box, used)]).toEqual([200, 401]);
  expect(await statusWith(box, await one.headersFor('made-up'))).toBe(401);
  expect(await statusWith(box, { ...(await one.sign()), [SIGNATURE_HEADER]: used[SIGNATURE_HEADER] })).toBe(401);

  await box.stop();
  const { link } = await startDashboard(box);
  expect([await statusWith(box, kept), await statusWith(box, await one.sign())]).toEqual([401, 200]);
  const early = await one.sign();
  await fetch(`${box.url}/api/lock`, { method: 'POST', headers: await one.sign() });
  expect([await statusWith(box, early), await one.sign()]).toEqual([401, undefined]);
  expect(await statusWith(box, await other.sign())).toBe(200);

  expect((await box.cli(['dashboard', '--lock'])).stdout).toContain('Every browser is locked');
  expect(await other.sign()).toBeUndefined();
  expect((await postTo(box, 'redeem', { ticket: ticketOf(link) })).status).toBe(410);
});

test('a printed link ends with its command, and a manager that finds a stranger on the port locks every browser', async () => {
  const box = await dashboardBox();
  const first = await startDashboard(box);
  await first.stop();
  const second = await startDashboard(box);
  expect((await postTo(box, 'redeem', { ticket: ticketOf(first.link) })).status).toBe(410);
  const browser = await unlockedWith(box, second.link);
  await second.stop();

  const { leave } = await stranger(box);
  peer(box, ['serve']);
  await expect.poll(() => existsSync(join(box.stateDir, 'unlocked', String(box.port)))).toBe(false);
  leave();
  await expect.poll(() => browser.sign().catch(() => 'no answer'), { timeout: 40_000 }).toBeUndefined();
});

test('Unlock finds the display of a client that stripped it, and tells the link to the browser alone', async () => {
  const box = await dashboardBox();
  const desktop = fakeDesktop(box);
  const client = ['-c', 'env -u DISPLAY "$@"; exit', 'client', process.execPath, bin, 'serve'];
  await startProgram(box, 'sh', client, { DISPLAY: ':77' });
  expect(await press(box, { page: '#/"><script>' })).toEqual({ outcome: 'opened' });
  await expect.poll(desktop.opened).toEqual([`:77 file://${box.stateDir}/unlock.html`]);
  expect(statSync(desktop.file()).mode & 0o777).toBe(0o600);
  expect(desktop.link()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#unlock=[\w-]{32}&page=%23%2F%22%3E%3Cscript%3E$/);
  expect(await statusWith(box, await (await unlockedWith(box, desktop.link())).sign())).toBe(200);
});

const SESSION = { systemctl: 'echo DISPLAY=:78' };

test.each([
  ['no-desktop', {}, {}],
  ['opened', {}, SESSION],
  ['ssh', { SSH_CONNECTION: 'any' }, SESSION],
  ['failed', { DISPLAY: ':77' }, { 'xdg-open': 'exit 3' }],
])('Unlock answers %s with %o and %o', async (outcome, env, programs) => {
  const box = await dashboardBox();
  const desktop = fakeDesktop(box);
  for (const [name, script] of Object.entries(programs)) desktop.program(name, script);
  Object.assign(box.env, env);
  await startDashboard(box);
  expect(await press(box)).toEqual({ outcome });
  await expect.poll(desktop.opened).toEqual(outcome === 'opened' ? [expect.stringMatching(/^:78 /)] : []);
});

test.each([
  ['a checkout', 'my code', undefined, /node ~\/'my code\/dist\/mcp-manager\.cjs' dashboard$/],
  [
    'npx',
    '_npx/a1/node_modules/m',
    'github:some/where',
    /^npx --yes --package github:some\/where mcp-manager dashboard$/,
  ],
  ['npx with a password', '_npx/a1/node_modules/m', 'git+https://ann:hunter2hunter2@a.example/m', /node ~\/_npx\//],
])('the HTML names a command for %s, without the home folder', async (_name, folder, spec, expected) => {
  const box = await dashboardBox();
  // Where mcp-manager is on the PATH, its bare name is the command.
  box.env.PATH = box.cwd;
  const install = join(box.userHome, folder);
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(install, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(install, 'node_modules'));
  if (spec) box.write('_npx/a1/package.json', { _npx: { packages: [spec] } });
  await startProgram(box, process.execPath, [join(install, 'dist/mcp-manager.cjs'), 'serve']);
  const page = await (await fetch(box.url)).text();
  for (const hidden of [box.userHome, 'hunter2']) expect(page).not.toContain(hidden);
  const command = /<code>(.*)<\/code>/.exec(page)[1].replaceAll('&#39;', "'");
  expect(command).toMatch(expected);
  if (command.startsWith('npx')) return;
  const { stdout } = await execa('/bin/sh', ['-c', `${command} --lock`], { env: box.env, extendEnv: false });
  expect(stdout).toContain('Every browser is locked');
});
