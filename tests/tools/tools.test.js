import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { peer, strict, strictServer, textOf } from '../support/peer.js';
import { bin, sandbox } from '../support/sandbox.js';

const CLAUDE = { clientInfo: { name: 'claude-code', version: '2' } };

async function manager(box, hello, options) {
  const client = peer(box, [], options);
  await client.greet(hello);
  return client;
}

async function relayed(server, hello, options) {
  const client = server.relay(options);
  await client.greet(hello);
  return client;
}

const dataOf = (response) => response.result.structuredContent;

test('our tools are these eighteen, each with all four annotations, in 10,000 characters', async () => {
  const { result } = await (await manager(sandbox())).request('tools/list');
  expect(
    result.tools
      .map(({ name }) => name.replace('mcp_', ''))
      .sort()
      .join(' '),
  ).toBe(
    'apply call config diagnose export_config find_tools history inspect install inventory probe projects remove_server repair restart restart_all save_server status',
  );
  for (const { annotations } of result.tools)
    expect(Object.values(annotations).map((hint) => typeof hint)).toEqual(Array(4).fill('boolean'));
  expect(JSON.stringify(result).length).toBeLessThanOrEqual(10_000);
});

test("a second process sees the restart and the stderr, and replaces the client's own copy", async () => {
  const box = sandbox();
  const [client, assistant] = [await relayed(strict(box)), await manager(box)];
  await client.call('crash', { stderr: 'Error: the disk is on fire' });
  const { pid } = await client.state();

  const status = await assistant.call('mcp_status');
  expect(dataOf(status).servers).toMatchObject([{ name: 'strict', state: 'connected', pid, restarts: 1, calls: 2 }]);
  const detail = await assistant.call('mcp_status', { name: 'strict' });
  expect(dataOf(detail).servers[0]).toMatchObject({ latencyMs: expect.any(Number), lastSeen: expect.any(String) });
  expect(textOf(status)).toMatch(/^Your window, 1 server: 1 connected\..*last dropped/s);
  const history = await assistant.call('mcp_history', { name: 'strict' });
  expect(dataOf(history).events.map(({ type }) => type)).toEqual([
    'start',
    'connect',
    'drop',
    'restart',
    'start',
    'connect',
  ]);
  expect(dataOf(history).events[2]).toMatchObject({ exitCode: 3 });
  expect(textOf(history)).toMatch(/untrusted.*\n> Error: the disk is on fire/);

  expect(dataOf(await assistant.call('mcp_restart', { name: 'strict' })).servers).toMatchObject([
    { outcome: 'skipped', pid },
  ]);
  const inFlight = client.call('wait');
  await client.call('echo');
  const [restarted] = dataOf(await assistant.call('mcp_restart', { name: 'strict', force: true })).servers;
  expect(restarted).toMatchObject({ outcome: 'restarted', previousPid: pid, pid: (await client.state()).pid });
  expect(restarted.pid).not.toBe(pid);
  expect(textOf(await inFlight)).toMatch(/restarted on request.*outcome unknown/s);
});

test.each(['mcp_status', 'mcp_config', 'mcp_restart', 'mcp_history'])(
  '%s answers an unknown name with the known ones',
  async (tool) => {
    const box = sandbox({ servers: { files: { command: 'a' }, tracker: { command: 'b' } } });
    const { result } = await (await manager(box)).call(tool, { name: 'fils' });
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/Did you mean "files".*files, tracker/) }],
    });
  },
);

test("one name in two projects is the caller's own, and otherwise a choice to make", async () => {
  const box = sandbox();
  const server = strict(box);
  const other = join(box.userHome, 'other');
  mkdirSync(other);
  const [here, there] = [await relayed(server, CLAUDE), await relayed(server, CLAUDE, { cwd: other })];
  const pids = async () => [(await here.state()).pid, (await there.state()).pid];
  const changedBy = async (action) => {
    const before = await pids();
    await action();
    return (await pids()).map((pid, index) => pid !== before[index]);
  };
  const assistant = await manager(box, CLAUDE);
  expect(await changedBy(() => assistant.call('mcp_restart', { name: 'strict', force: true }))).toEqual([true, false]);
  expect(await changedBy(() => assistant.call('mcp_restart', { name: 'strict', force: true, project: other }))).toEqual(
    [false, true],
  );
  expect(await changedBy(() => assistant.call('mcp_restart_all', { force: true }))).toEqual([true, false]);
  expect(await changedBy(() => box.cli(['restart', '--all']))).toEqual([false, false]);
  expect(await changedBy(() => box.cli(['restart', '--all', '--force']))).toEqual([true, true]);
  const refused = await box.cli(['restart', 'strict', '--force'], { cwd: box.userHome });
  expect(refused).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^(?=.*project \S+other)(?=.*project \S+project)/),
  });
});

test("Claude Code's three scopes are read, the winner is named, and nothing claims to be connected", async () => {
  const box = sandbox();
  const entry = (tag) => ({
    mcpServers: { files: { command: 'serve', args: [tag], env: { ODD_NAME: 'not-for-show' } } },
  });
  box.write('.claude.json', { ...entry('user'), projects: { [box.cwd]: entry('local') } });
  box.write('project/.mcp.json', entry('project'));
  const assistant = await manager(box, CLAUDE);
  const config = await assistant.call('mcp_config', { name: 'files' });
  expect(
    dataOf(config)
      .servers.map(({ scope, args, overriddenBy }) => [scope, args[0], overriddenBy?.scope])
      .sort(),
  ).toEqual([
    ['local', 'local', undefined],
    ['project', 'project', 'local'],
    ['user', 'user', 'local'],
  ]);
  expect(JSON.stringify(config)).not.toContain('not-for-show');
  expect(dataOf(await assistant.call('mcp_status', { name: 'files' })).servers.map(({ state }) => state)).toEqual(
    Array(3).fill('unsupervised'),
  );
  const restart = await assistant.call('mcp_restart', { name: 'files', force: true });
  expect(restart.result.isError).toBe(true);
  expect(textOf(restart)).toMatch(/^files [^\n]*Not restarted.*\/mcp reconnect files\n.*mcp_apply.*"adopt"/);
});

test('a manual restart re-reads the entry', async () => {
  const box = sandbox();
  const words = (script) => ['run', 'strict', '--client', 'claude-code', '--', process.execPath, script];
  const configure = (script, env) =>
    box.write('.claude.json', {
      mcpServers: { strict: { command: process.execPath, args: [bin, ...words(script)], env } },
    });
  configure('/wrong/path.js', { MODE: 'old' });
  const client = peer(box, words('/wrong/path.js'), { env: { MODE: 'old', SOURCE: 'inherited' } });
  expect((await client.greet()).instructions).toContain('bad-path');
  expect((await box.cli(['restart', 'strict'])).exitCode).toBe(1);

  configure(strictServer, { MODE: 'new-${SOURCE}' });
  expect((await box.cli(['restart', 'strict'])).exitCode).toBe(0);
  expect((await client.state()).env.MODE).toBe('new-inherited');
  expect((await box.json(['status'])).servers).toMatchObject([{ scope: 'user', state: 'connected' }]);
});

test('a taken port never stops the MCP server, which takes the port once it is free', async () => {
  const squatter = createServer();
  await new Promise((resolve) => squatter.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => squatter.close());
  const { port } = squatter.address();
  const assistant = await manager(sandbox({ dashboardPort: port }));
  expect(textOf(await assistant.call('mcp_status'))).toContain('No MCP servers found.');
  squatter.close();
  await expect
    .poll(async () => (await fetch(`http://127.0.0.1:${port}/`, { signal: AbortSignal.timeout(1000) })).status)
    .toBe(200);
  expect(await assistant.close()).toBe(0);
});

test('a very long state folder works', async () => {
  const box = sandbox();
  const stateDir = join(box.userHome, 'é long folder '.repeat(12));
  const client = await relayed(strict(box), {}, { flags: ['--home', stateDir] });
  const { pid } = await client.state();
  expect((await box.json(['status', '--home', stateDir])).servers).toMatchObject([{ pid }]);
  expect((await box.json(['status'])).servers).toEqual([]);
});

test('history --follow prints events as they come', async () => {
  const box = sandbox();
  const client = await relayed(strict(box));
  const follower = box.cli(['history', 'strict', '--follow']);
  onTestFinished(() => follower.kill());
  let printed = '';
  follower.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed).toContain('connect');
  await client.call('crash', { stderr: 'Error: \u001b]0;title\u0007later' });
  await expect.poll(() => printed).toContain('    Error: later');
  expect(printed.match(/ drop /g)).toHaveLength(1);
});
