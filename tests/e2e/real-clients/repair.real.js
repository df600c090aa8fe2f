// Real Claude Code, whose model goes from a broken server to a working one in two calls.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { bin, root, sandbox } from '../../support/sandbox.js';
import { scriptedModel } from './model.js';
import { program } from './programs.js';

const MEMORY = join(root, 'node_modules/@modelcontextprotocol/server-memory');
/** A hook stands in for the user, who is asked by elicitation. */
const ACCEPT = JSON.stringify({ hookSpecificOutput: { hookEventName: 'Elicitation', action: 'accept', content: {} } });

test('a supervised server with a wrong path works after mcp_diagnose and mcp_repair, with no reconnect', async () => {
  const box = sandbox();
  const env = {
    HOME: box.userHome,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const claude = (args, more) =>
    execa(program('claude'), args, { cwd: box.cwd, extendEnv: false, stdin: 'ignore', env: { ...env, ...more } });
  const add = (name, ...command) => claude(['mcp', 'add', '--scope', 'user', name, '--', ...command]);
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  await add('mcp-manager', 'node', bin, 'serve');
  await add('memory', 'node', join(MEMORY, 'build/index.js'));
  expect((await claude(['mcp', 'list'])).stdout).toMatch(/^memory: .*Failed to connect/m);
  expect((await box.cli(['adopt', 'memory', '--write'])).exitCode).toBe(0);
  const asked = join(box.userHome, 'asked.json');
  const hooks = { Elicitation: [{ hooks: [{ type: 'command', command: `cat >>'${asked}'; echo '${ACCEPT}'` }] }] };
  box.write('.claude/settings.json', { hooks });

  const relayPids = async () => (await box.json(['history', 'memory'])).events.map(({ relay }) => relay);
  const model = await scriptedModel(async (call) => {
    const manager = async (tool) => JSON.parse(await call(`mcp__mcp-manager__${tool}`, { name: 'memory' }));
    expect(await call('mcp__memory__read_graph')).not.toContain('entities');
    const diagnosis = await manager('mcp_diagnose');
    expect(diagnosis).toMatchObject({
      cause: 'bad-path',
      repair: { summary: expect.stringContaining('dist/index.js') },
    });
    expect(await manager('mcp_repair')).toMatchObject({ ok: true, repairs: [{ outcome: 'repaired' }] });
    expect(await call('mcp__memory__read_graph')).toContain('entities');
    expect(new Set(await relayPids()).size).toBe(1);
  });
  onTestFinished(model.close);
  const allowed = ['--allowedTools', 'mcp__mcp-manager,mcp__memory'];
  await Promise.all([
    model.done,
    claude(['-p', 'Go on.', ...allowed], { ...model.env, MCP_CONNECTION_NONBLOCKING: '0' }),
  ]);
  expect(JSON.parse(readFileSync(asked, 'utf8')).message).toContain(join(MEMORY, 'dist/index.js'));
});
