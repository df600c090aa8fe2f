// Real Claude Code, with the manager added by the README's own line and nothing else set up.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, strictServer } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';
import { scriptedModel } from './model.js';
import { MEMORY_SERVER } from './npx-cache.js';
import { program } from './programs.js';

async function newUser() {
  const box = sandbox();
  const scratch = process.env.NPX_SCRATCH;
  const tarball = join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz')),
  );
  rmSync(box.stateDir, { recursive: true });
  box.write('.npmrc', readFileSync(join(scratch, 'npmrc'), 'utf8'));
  const env = {
    HOME: box.userHome,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  const run = (command, args, more) =>
    execa(command, args, { cwd: box.cwd, extendEnv: false, stdin: 'ignore', env: { ...env, ...more } });
  const claude = (args, more) => run(program('claude'), args, more);
  const [, line] = /^claude (mcp add .*npx.*)$/m.exec(readFileSync(join(root, 'README.md'), 'utf8'));
  await claude(line.split(' ').map((word) => (word === 'PACKAGE' ? tarball : word)));
  const names = ['mcp-manager'];
  return {
    ...box,
    run,
    async add(name, ...command) {
      names.push(name);
      await claude(['mcp', 'add', '--scope', 'user', name, '--', ...command]);
    },
    /** `use` gets a call as the model makes it, and a diagnosis as the model is shown it. */
    async converse(use) {
      const model = await scriptedModel((call) => {
        const manager = async (tool, input) => JSON.parse(await call(`mcp__mcp-manager__${tool}`, input));
        return use({ call, manager, diagnose: (name) => manager('mcp_diagnose', { name }) });
      });
      onTestFinished(model.close);
      const allowed = names.map((name) => `mcp__${name}`).join();
      const settings = {
        ...model.env,
        MCP_TOOL_TIMEOUT: '20000',
        MCP_TIMEOUT: '90000',
        MCP_CONNECTION_NONBLOCKING: '0',
        MCP_CONNECT_TIMEOUT_MS: '90000',
      };
      await Promise.all([model.done, claude(['-p', 'Go on.', '--allowedTools', allowed], settings)]);
    },
  };
}

function expectReconnect(report, name, cause) {
  expect(report).toMatchObject({ condition: 'broken', cause, summary: expect.stringMatching(/^Your window's copy/) });
  expect([report.fix, ...report.next].join('\n')).toMatch(
    new RegExp(`/mcp reconnect ${name}\n.*mcp_call.*\n.*prevents a repeat.*"adopt"`),
  );
}

test('a crash, a kill and a freeze each get their verdict and next step from one mcp_diagnose', async () => {
  const user = await newUser();
  for (const name of ['crashes', 'freezes', 'stopped']) await user.add(name, 'node', strictServer, name);
  await user.add('memory', 'npx', '-y', MEMORY_SERVER);
  await user.converse(async ({ call, manager, diagnose }) => {
    expect(await call('mcp__memory__read_graph')).toContain('entities');
    expect(await diagnose('memory')).toMatchObject({ condition: 'working', cause: 'healthy' });

    expect(await call('mcp__crashes__crash')).toContain('Connection closed');
    const crash = await diagnose('crashes');
    expectReconnect(crash, 'crashes', 'crash');
    expect(crash.summary).toContain('in the middle of a call to "crash"');

    const { servers } = await manager('mcp_status');
    const pidOf = (name) => servers.find((server) => server.name === name).pid;
    const childOf = (pid) => Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
    const innermost = (pid) => (childOf(pid) ? innermost(childOf(pid)) : pid);
    process.kill(innermost(pidOf('memory')), 'SIGKILL');
    await expect.poll(() => isAlive(pidOf('memory'))).toBe(false);
    const kill = await diagnose('memory');
    expectReconnect(kill, 'memory', 'crash');
    expect(kill.summary).toContain('A fresh copy starts and answers');
    expect(await call('mcp__mcp-manager__mcp_call', { name: 'memory', tool: 'read_graph' })).toContain('entities');
    expect((await manager('mcp_history', { name: 'memory' })).events).toMatchObject([
      { type: 'seen' },
      { type: 'drop' },
    ]);

    process.kill(pidOf('stopped'), 'SIGSTOP');
    expectReconnect(await diagnose('stopped'), 'stopped', 'hang');
    process.kill(pidOf('stopped'), 'SIGCONT');

    await call('mcp__freezes__freeze', { afterMs: 0 });
    expect(await call('mcp__freezes__echo')).toContain('timed out');
    expectReconnect(await diagnose('freezes'), 'freezes', 'hang');
  });
});

test('a revoked key and a missing browser get their cause, before adoption and after it', async () => {
  const user = await newUser();
  await user.add('keyed', 'node', join(root, 'tests/fixtures/keyed-server.js'), join(user.userHome, 'key'));
  await user.add('browser', program('playwright-mcp'), '--browser', 'msedge');
  const expectCauses = async ({ call, diagnose }, source) => {
    const key = user.write('key', '');
    expect(await call('mcp__keyed__search')).toContain('found');
    rmSync(key);
    for (const condition of ['unproven', 'broken']) {
      expect(await call('mcp__keyed__search')).toContain('401');
      expect(await diagnose('keyed')).toMatchObject({ condition, cause: 'auth-required' });
    }
    await call('mcp__browser__browser_navigate', { url: 'about:blank' });
    const report = await diagnose('browser');
    expect(report).toMatchObject({
      condition: 'broken',
      cause: 'missing-dependency',
      fix: expect.stringContaining('playwright install'),
    });
    expect(report.evidence).toContainEqual(expect.stringMatching(source));
  };
  await user.converse(async (turn) => {
    await expectCauses(turn, /^client log/);
    expect(await turn.manager('mcp_apply', { action: 'adopt', write: true })).toMatchObject({ ok: true });
  });
  await user.converse((turn) => expectCauses(turn, /^call log/));
});

test('a command that the manager advises works as it is printed', async () => {
  const user = await newUser();
  await user.add('notes', 'node', strictServer);
  const { command, args } = JSON.parse(readFileSync(join(user.userHome, '.claude.json'), 'utf8')).mcpServers[
    'mcp-manager'
  ];
  const { stdout } = await user.run(command, [...args.slice(0, -1), 'restart', 'notes']).catch((failure) => failure);
  const [, advised] = /run: (npx .*)/.exec(stdout);
  await user.run('sh', ['-c', advised]);
  expect(readFileSync(join(user.userHome, '.claude.json'), 'utf8')).toContain('.mcp-manager/bin/mcp-manager');
});
