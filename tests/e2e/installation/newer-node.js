// Runs the tests in a scratch copy with the Node given as argument and better-sqlite3 13, and shares one event log
// between that copy and the built checkout, which has better-sqlite3 12.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { check, eventually, reportChecks } from './checks.js';
import { copyCheckout, killAndRecover, root, User } from './user.js';

if (process.argv.length !== 3) throw new Error('Give the path of a Node 22.14 or later.');
const node = resolve(process.argv[2]);

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mm-newer-node-')));
const copy = join(scratch, 'copy');

const mainOf = (folder) => join(folder, 'dist/mcp-manager.cjs');
const sqliteOf = (folder) => JSON.parse(readFileSync(join(folder, 'node_modules/better-sqlite3/package.json'))).version;

try {
  const user = new User(join(scratch, 'home'), { CI: process.env.CI }, node);
  await copyCheckout(copy);
  await user.run(['npm', 'install', '--no-save', '--ignore-scripts', 'better-sqlite3@13'], { cwd: copy });
  await user.run(['npm', 'run', 'build'], { cwd: copy });
  assert.match(`${sqliteOf(root)} ${sqliteOf(copy)}`, /^12\.\S+ 13\./);
  const [with12, with13] = [
    [process.execPath, mainOf(root)],
    [node, mainOf(copy)],
  ];

  await check('13 continues an event log written by 12, and 12 continues after it', async () => {
    for (const [kills, cli] of [with12, with13, with12].entries()) await user.survivesKill(cli, 'shared', kills);
  });
  if (Number(process.versions.napi) < 10) {
    await check(`13 does not crash a relay in Node ${process.versions.node}`, () =>
      user.connected([process.execPath, mainOf(copy), 'run', 'old', '--', ...user.server], async (client, stderr) => {
        await eventually(() => assert.match(stderr(), /needs Node\.js 22\.14/));
        await killAndRecover(client);
      }),
    );
  }
  await check(`the tests pass in Node ${await user.run([node, '--version'])} with ${sqliteOf(copy)}`, () =>
    user.run(['npx', 'vitest', 'run'], { cwd: copy, stdout: 'inherit', stderr: 'inherit', timeout: 1_800_000 }),
  );
  reportChecks();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
