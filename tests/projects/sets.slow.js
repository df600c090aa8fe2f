// @module-tag posix
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isAlive, peer, textOf } from '../support/peer.js';
import { projectsBox, runs } from './support.js';

const [CURSOR, CLAUDE] = ['.cursor/mcp.json', '.claude.json'];
const CHANGED = 'notifications/tools/list_changed';
const WAIT = { timeout: 30_000 };
const states = ({ servers }) => Object.fromEntries(servers.map(({ name, enabled }) => [name, enabled]));

test('one command gives a folder its servers and tools, wherever they are defined, and one undo takes it back', async () => {
  const box = projectsBox();
  box.configure({ servers: { spare: box.entry('spare') } });
  box.write(CURSOR, { mcpServers: { db: box.entry('db'), chat: box.entry('chat') } });
  box.write(CLAUDE, { mcpServers: { chat: box.entry('chat'), far: { type: 'http', url: 'http://127.0.0.1:1/mcp' } } });
  const files = () => [CURSOR, CLAUDE, '.mcp-manager/mcp-manager.config.json'].map(box.text);
  const before = files();
  const change = ['projects', '--only', 'db,spare', '--tools', 'db:echo,sta*'];
  expect(await box.json(change)).toMatchObject({ outcome: 'needs-consent' });
  expect(files()).toEqual(before);

  const { ok, set } = await box.json([...change, '--yes']);
  expect([ok, states(set)]).toEqual([true, { db: true, spare: true, chat: false, far: false }]);
  expect(states(await box.json(['projects', box.other]))).toEqual({ db: true, spare: false, chat: true, far: true });
  expect(box.read(CLAUDE).projects[box.cwd].disabledMcpServers).toEqual(['chat', 'far']);
  const { db, chat, spare } = box.read(CURSOR).mcpServers;
  const below = join(box.cwd, 'src');
  mkdirSync(below);
  const tools = async (entry, cwd) => (await box.start(entry, { cwd })).toolNames();
  expect([await tools(db, below), await tools(chat, below), await tools(spare, box.other)]).toEqual([
    ['echo', 'state'],
    [],
    [],
  ]);
  expect([box.hasRun('chat'), box.hasRun('spare')]).toEqual([false, false]);
  for (const [entry, cwd] of [
    [db, box.other],
    [chat, box.other],
    [spare, below],
  ])
    expect(await tools(entry, cwd)).toContain('crash');
  expect((await box.cli(['call', 'db', 'crash'])).stderr).toMatch(/hid/);
  expect(await box.json([...change, '--yes'])).toMatchObject({ outcome: 'unchanged' });

  const exported = JSON.parse((await box.cli(['export', '--format', 'mcp-manager', 'db'])).stdout);
  expect(Object.keys(exported.servers.db.byProject)).toEqual(['~/project']);

  await box.cli(['undo', '--write']);
  expect(files()).toEqual(before);
});

test('a server that comes after `--only` stays off until the user chooses it', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { db: box.entry('db') } });
  await box.cli(['projects', '--only', 'db', '--yes']);
  box.write(CURSOR, { mcpServers: { ...box.read(CURSOR).mcpServers, late: box.entry('late') } });
  expect((await box.cli(['projects'])).stdout).toContain('Not chosen, but on for want of a relay: late.');
  await box.cli(['adopt', '--write']);
  expect(states(await box.json(['projects']))).toEqual({ db: true, late: false });
  const { db, late } = box.read(CURSOR).mcpServers;
  const client = await box.start(late);
  expect([await client.toolNames(), box.hasRun('late')]).toEqual([[], false]);
  expect([await runs(await box.start(db)), await runs(await box.start(late, { cwd: box.other }))]).toEqual([
    true,
    true,
  ]);

  const assistant = peer(box, ['serve', '--client', 'cursor']);
  await assistant.greet({ capabilities: {} });
  for (const [tool, input] of [
    ['mcp_projects', { add: ['late'] }],
    ['mcp_projects', { only: ['late'] }],
    ['mcp_save_server', { name: 'late', project: box.cwd, enabled: true }],
    ['mcp_remove_server', { name: '*' }],
    ['mcp_apply', { action: 'release', names: ['late'], write: true }],
    ['mcp_call', { server: 'late', tool: 'echo', arguments: { text: 'x' } }],
  ])
    expect([tool, (await assistant.call(tool, input)).result.isError]).toEqual([tool, true]);
  expect(await runs(client)).toBe(false);

  await box.cli(['enable', 'late', '--project', box.cwd]);
  expect(await runs(client)).toBe(true);
  await box.cli(['undo', '--write']);
  expect(await runs(client)).toBe(false);
  box.write('moved.json', (await box.cli(['export', '--format', 'mcp-manager'])).stdout);
  const second = projectsBox();
  await second.cli(['import', '--from', join(box.userHome, 'moved.json'), '--write']);
  expect(Object.values(second.options()['*'].byProject)).toEqual([{ enabled: false }]);
  await box.cli(['projects', '--reset', '--yes']);
  expect([await runs(client), box.options()]).toEqual([true, {}]);
});

test('live connections follow, and those of other folders go on', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { db: box.entry('db') } });
  await box.cli(['adopt', '--write']);
  const { db } = box.read(CURSOR).mcpServers;
  const [here, there] = [await box.start(db), await box.start(db, { cwd: box.other })];
  const pids = [(await here.state()).pid, (await there.state()).pid];
  await box.cli(['projects', '--remove', 'db', '--yes']);
  await expect.poll(() => pids.map(isAlive), WAIT).toEqual([false, true]);
  expect([await here.toolNames(), here.heard(CHANGED).length > 0]).toEqual([[], true]);
  expect(textOf(await here.call('echo'))).toContain(`switched off in ${box.cwd}`);

  const late = await box.start(db);
  await box.cli(['projects', '--add', 'db', '--hide', 'db:crash', '--yes']);
  for (const client of [here, late]) expect([await runs(client), await runs(client, 'crash')]).toEqual([true, false]);
  await box.cli(['projects', '--reset', '--yes']);
  expect([await here.toolNames(), box.options()]).toEqual([await there.toolNames(), {}]);
  expect((await there.state()).pid).toBe(pids[1]);
});

test('a relay that is started outside the project learns it from the roots, unseen by the server', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { db: box.entry('db') } });
  await box.cli(['adopt', '--write']);
  const { db } = box.read(CURSOR).mcpServers;
  const early = await box.start(db, { cwd: box.userHome, roots: [box.cwd] });
  expect([await runs(early), early.heard('roots/list')]).toEqual([true, []]);
  await box.cli(['projects', '--tools', 'db:echo,ask', '--yes']);
  expect(await early.toolNames()).toEqual(['echo', 'ask']);

  const client = await box.start(db, { cwd: box.userHome, roots: [box.cwd] });
  expect(await client.toolNames()).toEqual(['echo', 'ask']);
  expect(textOf(await client.call('ask'))).toContain(box.cwd);
  client.roots = [box.other];
  client.send({ method: 'notifications/roots/list_changed' });
  expect(await client.toolNames()).toContain('crash');
  expect(box.text('logs/db/received')).not.toContain('mcp-manager-roots');
});

test("a switch or a list for one project's server leaves its namesakes alone", async () => {
  const box = projectsBox();
  const local = (tag) => ({ mcpServers: { db: box.entry(tag) } });
  box.write(CLAUDE, { projects: { [box.cwd]: local('mine'), [box.other]: local('theirs') } });
  await box.cli(['adopt', '--write']);
  const open = (cwd) =>
    box.start(box.read(CLAUDE).projects[cwd].mcpServers.db, { cwd, variables: { CLAUDE_PROJECT_DIR: cwd } });
  const clients = [await open(box.cwd), await open(box.other)];
  const running = (tool) => Promise.all(clients.map((client) => runs(client, tool)));
  expect((await box.json(['edit', 'db', '--hide', 'state', '--yes'])).notices).toEqual([]);
  expect(await running('state')).toEqual([false, true]);
  expect((await box.json(['disable', 'db'])).notices).toEqual([]);
  expect(await running()).toEqual([false, true]);
  await box.cli(['disable', 'db', '--project', box.other]);
  await box.cli(['enable', 'db']);
  await box.cli(['edit', 'db', '--show', 'state', '--yes']);
  expect(await running('state')).toEqual([true, false]);
});

test("disabling a server of every project leaves a project's own namesake running", async () => {
  const box = projectsBox();
  box.write(CLAUDE, {
    mcpServers: { db: box.entry('wide') },
    projects: { [box.other]: { mcpServers: { db: box.entry('own') } } },
  });
  await box.cli(['adopt', '--write']);
  const { mcpServers, projects } = box.read(CLAUDE);
  const open = ({ db }, cwd) => box.start(db, { cwd, variables: { CLAUDE_PROJECT_DIR: cwd } });
  const [wide, own] = [await open(mcpServers, box.cwd), await open(projects[box.other].mcpServers, box.other)];
  const { pid } = await own.state();
  expect((await box.json(['disable', 'db'])).notices).toEqual([]);
  expect([await runs(wide), (await own.state()).pid]).toEqual([false, pid]);
  const later = [await open(mcpServers, box.other), await open(projects[box.other].mcpServers, box.other)];
  expect([await runs(later[0]), await runs(later[1])]).toEqual([false, true]);
  expect(states(await box.json(['projects', box.other]))).toEqual({ db: true });

  await box.cli(['disable', 'db', '--project', box.other]);
  expect(await runs(own)).toBe(false);
  await box.cli(['enable', 'db', '--project', box.other]);
  expect([await runs(wide), await runs(own)]).toEqual([false, true]);
  await box.cli(['enable', 'db']);
  expect([await runs(wide), box.options()]).toEqual([true, {}]);
});

test("the lists of a server of every project leave a project's own namesake as it was", async () => {
  const box = projectsBox({ servers: { db: { tools: { deny: ['wait'] } } } });
  box.write(CLAUDE, {
    mcpServers: { db: box.entry('wide') },
    projects: { [box.other]: { mcpServers: { db: box.entry('own') } } },
  });
  await box.cli(['adopt', '--write']);
  const { mcpServers, projects } = box.read(CLAUDE);
  const open = ({ db }, cwd) => box.start(db, { cwd, variables: { CLAUDE_PROJECT_DIR: cwd } });
  const both = async () => [await open(mcpServers, box.cwd), await open(projects[box.other].mcpServers, box.other)];
  const hiddenIn = (clients) =>
    Promise.all(
      clients.map(async (client) => {
        const names = await client.toolNames();
        return ['echo', 'state', 'wait'].filter((name) => !names.includes(name));
      }),
    );
  const live = await both();
  await box.cli(['edit', 'db', '--hide', 'state', '--show', 'wait', '--yes']);
  expect(await hiddenIn([...live, ...(await both())])).toEqual([['state'], ['wait'], ['state'], ['wait']]);
  expect([await runs(live[0], 'state'), await runs(live[1], 'state')]).toEqual([false, true]);
  expect((await box.json(['projects', box.other])).servers[0].lists).toEqual([{ deny: ['wait'] }]);

  // The assistant cannot lift what the namesake has kept, and the user can.
  const assistant = peer(box, ['serve', '--client', 'claude-code'], { cwd: box.other });
  await assistant.greet({ capabilities: {} });
  await assistant.call('mcp_save_server', { name: 'db', show: ['wait'], project: box.other });
  expect(await hiddenIn(live)).toEqual([['state'], ['wait']]);
  await box.cli(['edit', 'db', '--project', box.other, '--show', 'wait', '--yes']);
  await box.cli(['edit', 'db', '--hide', 'echo', '--yes'], { cwd: box.other });
  expect(await hiddenIn(live)).toEqual([['echo', 'state'], ['echo']]);
  await box.cli(['edit', 'db', '--show', 'state', '--yes']);
  expect(box.options()).toEqual({ db: { tools: { deny: ['echo'] } } });
});

test("a client that is in no project is named when a folder's limits are set, and when they are listed", {
  tags: 'linux',
}, async () => {
  const box = projectsBox();
  const desktop = '.config/Claude/claude_desktop_config.json';
  for (const file of [CLAUDE, desktop]) box.write(file, { mcpServers: { db: box.entry('db') } });
  expect((await box.json(['projects'])).unreached).toEqual([]);
  const said = "Claude Desktop has no project folder, so a folder's limits do not hold in it.";
  const { notices } = await box.json(['projects', '--hide', 'db:state', '--yes']);
  expect(notices).toMatchObject([{ client: 'claude-desktop', message: said }]);
  expect((await box.cli(['projects'])).stdout).toContain(said);
  expect(await runs(await box.start(box.read(desktop).mcpServers.db, { cwd: '/' }), 'state')).toBe(true);
});

test('what cannot be limited is refused, and a committed file stays as it is', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { far: { url: 'http://127.0.0.1:1/mcp' } } });
  box.write('project/.cursor/mcp.json', { mcpServers: { team: box.entry('team') } });
  await execa('sh', ['-c', 'git init -q && git add -A'], { cwd: box.cwd });
  const before = box.text('project/.cursor/mcp.json');
  const { ok, notices, set } = await box.json(['projects', '--only', '', '--yes']);
  expect([ok, states(set)]).toEqual([false, { far: true, team: true }]);
  expect(notices.filter(({ kind }) => kind === 'refused').map(({ name }) => name)).toEqual(['far', 'team']);
  expect(box.text('project/.cursor/mcp.json')).toBe(before);
  for (const args of [['--add', 'nope'], ['--hide', 'far'], ['missing'], ['--add', 'far', '--remove', 'far']])
    expect((await box.cli(['projects', ...args, '--yes'])).exitCode).toBeGreaterThan(0);
});

test('the assistant may narrow a set, and only the user widens it', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { db: box.entry('db'), chat: box.entry('chat') } });
  box.write(CLAUDE, { mcpServers: { far: { type: 'http', url: 'http://127.0.0.1:1/mcp' } } });
  const assistant = peer(box, ['serve', '--client', 'cursor']);
  await assistant.greet({ capabilities: {} });
  const call = async (tool, input) => (await assistant.call(tool, input)).result;
  expect((await call('mcp_projects', { only: ['db'] })).isError).toBeFalsy();
  expect((await call('mcp_save_server', { name: 'db', project: box.cwd, hide: ['crash'] })).isError).toBeFalsy();
  const limits = box.options();
  expect(limits.db).toEqual({ byProject: { [box.cwd]: { enabled: true, tools: { deny: ['crash'] } } } });
  for (const [tool, input] of [
    ['mcp_projects', { only: ['db', 'chat'] }],
    ['mcp_projects', { only: ['db', 'far'] }],
    ['mcp_save_server', { name: 'chat', project: box.cwd, enabled: true }],
    ['mcp_save_server', { name: 'db', project: box.cwd, show: ['crash'] }],
    ['mcp_apply', { action: 'undo', write: true }],
    ['mcp_apply', { action: 'release', write: true }],
    ['mcp_call', { server: 'chat', tool: 'echo' }],
  ])
    expect([tool, (await call(tool, input)).isError]).toEqual([tool, true]);
  expect([box.options(), box.hasRun('chat')]).toEqual([limits, false]);
});
