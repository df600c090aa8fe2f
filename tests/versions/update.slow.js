// @module-tag posix
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { peer as manager, textOf } from '../support/peer.js';
import { BROKEN, NEEDS_KEY, npmUser, npx } from './support.js';

const OLD = { tools: ['version', 'hold', 'old'] };
const NEW = { tools: ['version', 'hold', 'search', 'fetch'] };

test('a pinned server is listed, compared, switched in every client after its call, and taken back', async () => {
  const user = await npmUser();
  user.publish('1.0.0', OLD);
  await user.adopt(npx('demo@1.0.0', '--flag'));
  user.setEntry(npx('demo@1.0.0'), 'gemini');
  user.configure({ servers: { demo: { pin: 'enforce' } } });
  const peer = await user.connect();
  user.publish('1.1.0', NEW);
  const before = [user.fileOf('cursor'), user.fileOf('gemini')];
  expect((await user.json(['update'])).servers).toMatchObject([
    { name: 'demo', current: '1.0.0', latest: '1.1.0', outdated: true, pinned: true, clients: ['cursor', 'gemini'] },
  ]);

  const unasked = await user.cli(['update', 'demo']);
  expect(unasked.exitCode).toBe(1);
  expect(unasked.stdout).toMatch(/added search, fetch; removed old.\nBefore: 3 tools.*After: 4 tools.*\(\+\d+\)/);
  expect([user.fileOf('cursor'), user.fileOf('gemini')]).toEqual(before);

  const held = peer.call('hold');
  expect(await user.json(['update', 'demo', '--yes'])).toMatchObject({
    ok: true,
    outcome: 'updated',
    from: '1.0.0',
    to: '1.1.0',
  });
  expect([user.entry().args.slice(-2), user.entry('gemini')]).toEqual([['demo@1.1.0', '--flag'], npx('demo@1.1.0')]);
  user.write('release', '');
  expect(textOf(await held)).toBe('1.0.0');
  await expect.poll(peer.version).toBe('1.1.0');
  expect(await peer.toolNames()).toEqual(NEW.tools);
  expect((await user.status()).toolsChanged).toBeNull();

  await user.cli(['undo', '--write'], { reject: true });
  expect([user.fileOf('cursor'), user.fileOf('gemini')]).toEqual(before);
  expect([await peer.version(), await peer.toolNames()]).toEqual(['1.0.0', OLD.tools]);
  expect((await user.cli(['history', 'demo'])).stdout).not.toContain('tools-changed');
}, 240_000);

test('an unpinned server stays unpinned, and both ways back hold', async () => {
  const user = await npmUser();
  user.registry.publish({ name: 'helper', version: '1.0.0' }, { 'index.js': '' });
  user.publish('1.0.0', { ...OLD, prelude: "require('helper');", dependencies: { helper: '^1' } });
  await user.adopt(npx());
  const peer = await user.connect();
  // From now on a fresh install of the old version would not start.
  user.registry.publish({ name: 'helper', version: '1.1.0' }, { 'index.js': 'throw new Error();' });
  const unpinned = user.fileOf('cursor');
  user.publish('1.1.0', NEW);
  expect(await user.json(['update', 'demo', '--yes'])).toMatchObject({ ok: true, follows: true, files: [] });
  expect([user.fileOf('cursor'), await peer.version()]).toEqual([unpinned, '1.1.0']);
  expect(await user.json(['update', 'demo'])).toMatchObject({ ok: true, outcome: 'unchanged' });

  await user.cli(['undo', '--write'], { reject: true });
  user.nextDay();
  expect([await peer.version(), await user.versionIn()]).toEqual(['1.0.0', '1.0.0']);

  expect(await user.json(['update', 'demo', '--to', 'latest', '--yes'])).toMatchObject({ ok: true, follows: true });
  expect([user.entry().args.at(-1), await peer.version()]).toEqual(['demo@latest', '1.1.0']);
  expect(await user.json(['update', 'demo', '--to', 'previous', '--yes'])).toMatchObject({ ok: true, to: '1.0.0' });
  user.nextDay();
  expect([await peer.version(), await user.versionIn()]).toEqual(['1.0.0', '1.0.0']);
  expect((await user.cli(['history', 'demo'])).stdout).not.toContain('tools-changed');
}, 240_000);

test("the inventory's server changes once, for all its clients", async () => {
  const user = await npmUser();
  user.publish('1.0.0');
  user.publish('1.1.0');
  for (const file of ['.cursor/mcp.json', '.gemini/settings.json']) user.write(file, {});
  await user.cli(['add', 'demo', '--', 'npx', '-y', 'demo@1.0.0'], { reject: true });
  await user.cli(['apply', '--write'], { reject: true });
  const peer = await user.connect('gemini');
  const { files, clients } = await user.json(['update', 'demo', '--yes']);
  expect([files.map(({ client }) => client), clients]).toEqual([[null], ['cursor', 'gemini']]);
  expect([await peer.version(), await user.versionIn('cursor')]).toEqual(['1.1.0', '1.1.0']);
}, 240_000);

test('a copy that apply wrote without a relay changes with the inventory, and apply still owns it', async () => {
  const user = await npmUser();
  user.publish('1.0.0');
  user.publish('1.1.0');
  user.write('.cursor/mcp.json', {});
  user.configure({ servers: { demo: { ...npx('demo@1.0.0'), supervise: false } } });
  await user.cli(['apply', '--write'], { reject: true });
  await user.cli(['update', 'demo', '--yes'], { reject: true });
  expect(user.entry()).toMatchObject(npx('demo@1.1.0'));
  expect(await user.json(['apply'])).toMatchObject({ ok: true, files: [] });
  user.configure({ servers: { demo: { ...npx('demo@1.1.0', '--flag'), supervise: false } } });
  expect(await user.json(['apply'])).toMatchObject({ ok: true, files: [{ client: 'cursor' }] });
}, 240_000);

test('a version that does not start, or is not there, changes nothing, and only its own fault is blamed on it', async () => {
  const user = await npmUser();
  user.publish('0.9.0', { prelude: NEEDS_KEY });
  user.publish('0.9.1', { prelude: NEEDS_KEY });
  user.publish('1.0.0');
  user.publish('1.1.0', { prelude: BROKEN });
  user.setEntry(npx('demo@1.0.0'));
  const update = (...args) => user.json(['update', 'demo', '--yes', ...args]);
  expect(await update()).toMatchObject({ ok: false, outcome: 'cannot-start', failsBefore: false });
  expect(await update('--to', '7.0.0')).toMatchObject({ ok: false, outcome: 'refused' });
  expect((await update('--to', 'previous')).notices[0].message).toContain('No earlier version');
  expect((await user.cli(['update', 'demo', '--to', 'github:some/one'])).exitCode).toBe(2);
  expect(user.entry()).toEqual(npx('demo@1.0.0'));

  user.setEntry(npx('demo@0.9.0'));
  expect(await update('--to', '0.9.1')).toMatchObject({ failsBefore: true, diagnosis: { cause: 'missing-env' } });
  user.registry.close();
  expect(await user.json(['update'])).toMatchObject({ ok: false, servers: [{ latest: null, outdated: false }] });
}, 240_000);

test('the assistant lists, updates and goes back, and nothing runs or changes without the user', async () => {
  const user = await npmUser();
  user.publish('1.0.0', OLD);
  user.publish('1.1.0', NEW);
  user.setEntry(npx('demo@1.0.0'));
  const client = manager(user, []);
  const [asked, answers] = [[], []];
  createInterface({ input: client.child.stdout }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method !== 'elicitation/create') return;
    asked.push(params.message);
    client.send({ id, result: { action: answers.shift() } });
  });
  await client.greet({ capabilities: { elicitation: {} } });
  const install = async (input, ...replies) => {
    answers.push(...replies);
    return (await client.call('mcp_install', input)).result.structuredContent;
  };
  expect((await install({})).message).toMatch(/demo.*1\.0\.0.*1\.1\.0/);
  expect([(await install({ name: 'demo' }, 'decline')).outcome, user.starts()]).toEqual(['declined', []]);
  expect((await install({ name: 'demo' }, 'accept', 'decline')).outcome).toBe('declined');
  expect(asked.at(-1)).toMatch(/demo@1\.1\.0.*added search, fetch; removed old.*from 1\.0\.0 to 1\.1\.0 in cursor\?/s);
  expect(user.entry()).toEqual(npx('demo@1.0.0'));
  await install({ name: 'demo', version: '1.1.0' }, 'accept', 'accept');
  expect(user.entry()).toEqual(npx('demo@1.1.0'));
  await install({ name: 'demo', version: 'previous' }, 'accept', 'accept');
  expect([user.entry(), answers]).toEqual([npx('demo@1.0.0'), []]);
}, 240_000);

test('going back after an update in one client leaves the other where it is', async () => {
  const user = await npmUser();
  for (const version of ['1.0.0', '1.1.0']) user.publish(version);
  for (const client of ['cursor', 'gemini']) user.setEntry(npx('demo@1.0.0'), client);
  const specs = () => ['cursor', 'gemini'].map((client) => user.entry(client).args[1]);
  const { stdout } = await user.cli(['update', 'demo', '--client', 'cursor', '--yes']);
  expect(stdout).toContain('update demo --to previous --client cursor');
  expect((await user.cli(['update', 'demo', '--to', 'previous', '--yes'])).stderr).toContain('gemini) at 1.0.0');
  expect(specs()).toEqual(['demo@1.1.0', 'demo@1.0.0']);
  await user.cli(['update', 'demo', '--to', 'previous', '--client', 'cursor', '--yes']);
  expect(specs()).toEqual(['demo@1.0.0', 'demo@1.0.0']);
}, 240_000);
