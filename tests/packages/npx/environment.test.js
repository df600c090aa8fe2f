// @module-tag posix
import { spawn } from 'node:child_process';
import { expect, test } from 'vitest';
import { environmentBeforeNpx } from '../../../src/packages/npx/environment.ts';
import { npxUser } from '../../transports/npx/support.js';

/** What a shell adds by itself. */
const withoutShells = ({ PWD, OLDPWD, SHLVL, _, ...rest }) => rest;

test("what npx adds is taken away again, and the user's own settings stay", async () => {
  const user = await npxUser();
  user.publish('1.0.1', { bin: { 'mcp-manager': 'bin.js', other: 'bin.js' } });
  user.write('project/.npmrc', 'fund=false\n');
  const own = { npm_config_fetch_retries: '1', NPM_CONFIG_PROGRESS: 'false', EDITOR: 'ed' };
  const before = { ...user.env, ...own };
  const npx = spawn('npx', ['-y', '--package', 'demo', 'mcp-manager'], { cwd: user.cwd, env: before });
  const { env, parent } = await new Promise((resolve) =>
    npx.stdout.once('data', (line) => resolve(JSON.parse(line).params)),
  );
  expect(env).toMatchObject({ npm_config_package: 'demo', PATH: expect.stringContaining('_npx') });

  expect(environmentBeforeNpx(env, parent)).toEqual(before);
  npx.stdin.end();
  // Where the system does not show npm's own environment.
  expect(withoutShells(environmentBeforeNpx(env, 0))).toEqual(before);

  const ofClient = { ...env, npm_lifecycle_script: 'gemini' };
  expect(environmentBeforeNpx(ofClient, 0)).toEqual(ofClient);
});
