// Real Claude Code and the real memory server, with the default settings, beside a direct connection.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isParked } from '../../support/parked.js';
import { isAlive } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';
import { scriptedModel } from './model.js';
import { program } from './programs.js';

const MEMORY = join(root, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');

test('parked relays serve a call as a direct connection does, and end with their client', async () => {
  const box = sandbox();
  const env = {
    HOME: box.userHome,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    MCP_CONNECTION_NONBLOCKING: '0',
  };
  const claude = (args, more) =>
    execa(program('claude'), args, { cwd: box.cwd, extendEnv: false, stdin: 'ignore', env: { ...env, ...more } });
  const converse = async (script) => {
    const model = await scriptedModel(script);
    onTestFinished(model.close);
    const turn = claude(['-p', 'Go on.', '--allowedTools', 'mcp__used,mcp__unused,mcp__direct'], model.env);
    return (await Promise.all([model.done, turn]))[0];
  };
  const add = (name) => {
    const file = `MEMORY_FILE_PATH=${join(box.userHome, `${name}.jsonl`)}`;
    // Servers inherit the model's address, which differs with each turn here and would miss the cache.
    const variables = ['--env', file, '--env', 'ANTHROPIC_BASE_URL=unused'];
    return claude(['mcp', 'add', name, '--scope', 'user', ...variables, '--', 'node', MEMORY]);
  };
  for (const name of ['used', 'unused']) await add(name);
  expect((await box.cli(['adopt', '--write'])).exitCode).toBe(0);
  await add('direct');
  await converse(async () => {});

  const relays = await converse(async (call) => {
    const pids = readdirSync(join(box.stateDir, 'run')).map((socket) => Number.parseInt(socket, 10));
    await expect.poll(() => pids.map(isParked), { timeout: 40_000 }).toEqual([true, true]);
    const entities = [{ name: 'Ada', entityType: 'note', observations: ['é ✓'] }];
    const direct = await call('mcp__direct__create_entities', { entities });
    expect(direct).toContain('é ✓');
    expect(await call('mcp__used__create_entities', { entities })).toBe(direct);
    expect(pids.map(isParked).sort()).toEqual([false, true]);
    return pids;
  });
  await expect.poll(() => relays.filter(isAlive)).toEqual([]);
  expect(readdirSync(join(box.stateDir, 'run'))).toEqual([]);
});
