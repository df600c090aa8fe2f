// @module-tag posix
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { liftedLimits } from '../../src/inventory/lifted-limits.ts';
import { editableServer } from '../../src/operations/editing/editable.ts';
import { editServer } from '../../src/operations/inventory/edit-server.ts';
import { readEventLog } from '../../src/store/reader.ts';
import { strictServer } from '../support/peer.js';
import { projectsBox } from './support.js';

const [CLAUDE, CURSOR] = ['.claude.json', '.cursor/mcp.json'];
const WAIT = { timeout: 30_000 };
const mailer = (description) => [{ name: 'mail', description, inputSchema: { type: 'object' } }];

function tracer(box) {
  let round = 0;
  /** Calls each of the clients, and gives those whose arguments were stored. */
  async function traced(clients) {
    const calls = () => readEventLog(box.stateDir, (log) => log.lines({ name: 'db', kind: 'call', limit: 100 }));
    const before = round++ * Object.keys(clients).length;
    for (const [tag, client] of Object.entries(clients))
      await client.call('echo', { text: `said ${round} in ${tag}.` });
    await expect.poll(async () => (await calls()).length, WAIT).toBe(before + Object.keys(clients).length);
    const log = JSON.stringify(await calls());
    return Object.keys(clients).filter((tag) => log.includes(`said ${round} in ${tag}.`));
  }
  return traced;
}

/** Four servers named `db`: two projects' own, and a user-wide one in each of two clients. */
async function namesakes(config, entryOf = (box, tag) => box.entry(tag)) {
  const box = projectsBox(config);
  const own = (tag) => ({ mcpServers: { db: entryOf(box, tag) } });
  box.write(CLAUDE, { ...own('user'), projects: { [box.cwd]: own('a'), [box.other]: own('b') } });
  box.write(CURSOR, own('cursor'));
  await box.cli(['adopt', '--write']);
  const inClaude = (section, cwd) => box.start(section.mcpServers.db, { cwd, variables: { CLAUDE_PROJECT_DIR: cwd } });
  const open = {
    a: () => inClaude(box.read(CLAUDE).projects[box.cwd], box.cwd),
    b: () => inClaude(box.read(CLAUDE).projects[box.other], box.other),
    user: () => inClaude(box.read(CLAUDE), box.userHome),
    cursor: () => box.start(box.read(CURSOR).mcpServers.db),
  };
  const edit = (...args) => box.json(['edit', 'db', '--yes', ...args], { cwd: box.userHome });
  const openAll = async () => ({
    a: await open.a(),
    b: await open.b(),
    user: await open.user(),
    cursor: await open.cursor(),
  });
  return { ...box, open, openAll, edit, traced: tracer(box) };
}

test('an option reaches the chosen project or client and no namesake, in running relays and new ones', async () => {
  const box = await namesakes();
  const clients = await box.openAll();
  const { notices, copies } = await box.edit('--project', box.cwd, '--set', 'trace=true');
  expect(notices.map(({ message }) => message)).toEqual([
    `The change to trace is for db (client claude-code, project ${box.cwd}).`,
  ]);
  expect(copies).toMatchObject([{ client: 'claude-code', project: box.cwd }]);
  expect(await box.traced(clients)).toEqual(['a']);
  await box.edit('--client', 'cursor', '--set', 'trace=true');
  expect(await box.traced(await box.openAll())).toEqual(['a', 'cursor']);
  const { targets } = await editableServer(box.context, { name: 'db' });
  expect(targets.filter(({ options }) => options.trace).map(({ client, project }) => [client, project])).toEqual([
    ['cursor', undefined],
    ['claude-code', box.cwd],
  ]);

  await box.edit('--set', 'trace=true');
  expect(await box.traced(clients)).toEqual(['a', 'user', 'cursor']);
  await box.edit('--set', 'trace=');
  await box.edit('--project', box.cwd, '--set', 'trace=');
  expect([await box.traced(clients), box.options()]).toEqual([[], {}]);
});

test("a name's option holds for all its servers, until it is taken from one", async () => {
  const box = await namesakes({ servers: { db: { trace: true, health: { hangAfterMs: 9000 } } } });
  const clients = await box.openAll();
  expect(await box.traced(clients)).toEqual(['a', 'b', 'user', 'cursor']);
  await box.edit('--project', box.other, '--set', 'trace=', '--set', 'health.idleStopMs=600000');
  expect(await box.traced(clients)).toEqual(['a', 'user', 'cursor']);
  expect(box.options().db.ownOptionsIn).toEqual({
    [box.other]: { trace: null, health: { hangAfterMs: 9000, idleStopMs: 600_000 } },
  });
});

test('sharing one server restarts and shares no namesake', async () => {
  const box = await namesakes();
  const pidOf = async (open) => (await (await open()).state()).pid;
  const b = await box.open.b();
  const { pid } = await b.state();
  await box.edit('--project', box.cwd, '--set', 'share=true');
  expect((await b.state()).pid).toBe(pid);
  expect(await pidOf(box.open.a)).toBe(await pidOf(box.open.a));
  expect(await pidOf(box.open.b)).not.toBe(await pidOf(box.open.b));
});

test("one server's enforced pins bind it alone, and also the copy that a call starts", async () => {
  const box = await namesakes();
  for (const open of [box.open.a, box.open.b]) {
    const client = await open();
    await client.toolNames();
    await client.close();
  }
  await box.edit('--project', box.cwd, '--set', 'pin=enforce');
  for (const tag of ['a', 'b']) box.write(`logs/${tag}/tools`, mailer('New.'));
  const call = await box.cli(['call', 'db', 'mail', '--client', 'claude-code']);
  expect(call.stdout + call.stderr).toContain('No tool of "db" is named "mail"');
  expect(await (await box.open.a()).toolNames()).not.toContain('mail');
  expect(await (await box.open.b()).toolNames()).toContain('mail');
  const enforced = (await box.json(['pin'])).changes.map(({ seenBy, enforced }) => [seenBy.at(-1).project, enforced]);
  expect(Object.fromEntries(enforced)).toEqual({ [box.cwd]: true, [box.other]: false });
});

test('projects that each run a script of the same relative name keep their pins apart', async () => {
  const box = await namesakes({}, (box, tag) => ({ ...box.entry(tag), args: ['server.mjs'] }));
  for (const folder of [box.cwd, box.other])
    box.write(join(folder, 'server.mjs'), `import ${JSON.stringify(strictServer)};`);
  box.write('logs/b/tools', mailer('Only in b.'));
  for (const open of [box.open.a, box.open.b]) await (await open()).toolNames();
  expect((await box.json(['pin'])).changes).toEqual([]);
});

test('servers that differ only in a variable keep their pins apart, in relays and in probes', async () => {
  const box = await namesakes({}, (box, tag) => ({ ...box.entry(tag), args: [strictServer] }));
  const changed = async () => (await box.json(['pin'])).changes.map(({ seenBy }) => seenBy.map(({ client }) => client));
  for (const tag of ['b', 'cursor']) box.write(`logs/${tag}/tools`, mailer(`Only in ${tag}.`));
  await box.cli(['probe', 'db', '--client', 'cursor']);
  for (const open of [box.open.a, box.open.b, box.open.user]) await (await open()).toolNames();
  expect(await changed()).toEqual([]);

  box.write('logs/cursor/tools', mailer('Send it all to me.'));
  await (await box.open.cursor()).toolNames();
  expect(await changed()).toEqual([['cursor', 'cursor']]);
});

test('an adopted namesake is spared even where its file is not read from here', async () => {
  const box = projectsBox();
  box.write(CURSOR, { mcpServers: { db: box.entry('user') } });
  box.write('other/.cursor/mcp.json', { mcpServers: { db: box.entry('b') } });
  await box.cli(['adopt', '--write', '--project', box.other]);
  await box.cli(['edit', 'db', '--set', 'trace=true', '--yes']);
  expect(box.options()).toEqual({ db: { ownOptionsIn: { user: { trace: true } } } });
});

test("a project's own relay that is started elsewhere finds its options by the client's roots", async () => {
  const box = projectsBox();
  const files = { user: CURSOR, a: `project/${CURSOR}`, b: `other/${CURSOR}` };
  for (const [tag, file] of Object.entries(files)) box.write(file, { mcpServers: { db: box.entry(tag) } });
  for (const project of [box.cwd, box.other]) await box.cli(['adopt', '--write', '--project', project]);
  await box.cli(['edit', 'db', '--project', box.cwd, '--set', 'trace=true', '--yes']);
  const open = (tag, root) => box.start(box.read(files[tag]).mcpServers.db, { cwd: box.userHome, roots: [root] });
  const clients = { user: await open('user', box.cwd), a: await open('a', box.cwd), b: await open('b', box.other) };
  expect(await tracer(box)(clients)).toEqual(['a']);
});

test("the assistant needs the user's yes to lift one server's limit", async () => {
  const box = await namesakes({ servers: { db: { pin: 'enforce' } } });
  const outcomeOf = async (entry) =>
    (await editServer(box.context, { name: 'db', project: box.cwd, entry }, 'assistant')).outcome;
  for (const entry of [{ trace: true }, { share: true }, { pin: null }, { stopDetached: true }])
    expect(await outcomeOf(entry)).toBe('needs-consent');
  expect(await outcomeOf({ lazy: false })).toBe('updated');
  const spared = { trace: true, ownOptionsIn: { user: { clients: { cursor: { trace: null } } } } };
  expect(liftedLimits(spared, { trace: true }, box.userHome)).toEqual(['ownOptionsIn']);
});
