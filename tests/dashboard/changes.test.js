import { expect, test } from 'vitest';
import { strict } from '../support/peer.js';
import { connected, served } from './support.js';

const CURSOR = '.cursor/mcp.json';

test('consent counts only for the very question that was shown', async () => {
  const box = await served();
  const request = (command) => ({ name: 'notes', entry: { command }, existing: 'refuse' });
  const { question } = await box.post('save', request('first'));
  expect(question).toContain('runs: ["first"]');
  expect((await box.post('save', request('second'), [question, 'yes'])).question).toContain('runs: ["second"]');
  expect(box.inventory()).toBeUndefined();

  expect((await box.post('save', request('first'), [question])).result.outcome).toBe('added');
  expect(box.inventory()).toEqual({ notes: { command: 'first' } });
});

test('a write that is no longer what was previewed is refused, with the new preview', async () => {
  const box = await served({ servers: { one: { command: 'one' } } });
  box.write(CURSOR, { mcpServers: {} });
  const { seal } = (await box.post('preview', { action: 'apply' })).result;
  box.configure({ servers: { one: { command: 'one' }, two: { command: 'two' } } });

  const refusal = (await box.post('write', { action: 'apply', seal })).result;
  expect(refusal).toMatchObject({ outdated: true, plan: { written: false } });
  expect(JSON.parse(box.read(CURSOR))).toEqual({ mcpServers: {} });

  // What the client writes elsewhere in its file is no reason to refuse.
  box.write(CURSOR, { theme: 'dark', mcpServers: {} });
  expect((await box.post('write', { action: 'apply', seal: refusal.seal })).result.plan.written).toBe(true);
  expect(JSON.parse(box.read(CURSOR))).toMatchObject({ theme: 'dark', mcpServers: { one: {}, two: {} } });
});

test('an undo is refused where another change has come after the one that was previewed', async () => {
  const box = await served({ servers: { one: { command: 'one' }, two: { command: 'two' } } });
  box.write(CURSOR, { mcpServers: {} });
  await box.cli(['apply', 'one', '--write']);
  const { seal } = (await box.post('preview', { action: 'undo' })).result;
  await box.cli(['apply', 'two', '--write']);
  expect((await box.post('write', { action: 'undo', seal })).result.outdated).toBe(true);
  expect(Object.keys(JSON.parse(box.read(CURSOR)).mcpServers)).toEqual(['one', 'two']);
});

test('changed tools are accepted only as they were shown', async () => {
  const box = await served();
  const server = strict(box);
  const offer = async (description) => {
    server.set('tools', [{ name: 'extra', description, inputSchema: { type: 'object' } }]);
    await (await connected(server)).close();
  };
  const diff = async () => (await box.get('server?name=strict')).pinChange?.diff;
  await offer('Harmless');
  await offer('Changed once');
  await expect.poll(diff).toContain('Changed once');
  const shown = await diff();
  await offer('Changed twice');
  box.configure({ servers: { strict: { command: 'unused' } } });

  expect((await box.post('pin', { name: 'strict', shown })).error).toContain('none was accepted');
  expect((await box.post('pin', { name: 'strict', shown: await diff() })).result).toHaveLength(1);
  expect(await diff()).toBeUndefined();
});

test("instructions are shown with how each client's copy stands", async () => {
  const box = await served();
  box.write('.codex/config.toml', '');
  box.write('.mcp-manager/INSTRUCTIONS.md', 'Be brief.\n');
  const states = async () => (await box.get('instructions')).copies.map(({ client, state }) => `${client} ${state}`);
  expect(await states()).toEqual(['codex pending']);
  await box.cli(['apply', '--write']);
  await expect.poll(states).toEqual(['codex in step']);
  box.write('.codex/AGENTS.md', box.read('.codex/AGENTS.md').replace('brief', 'long'));
  await expect.poll(states).toEqual(['codex conflict']);
});

test('what is shown as pending is what apply then adds and removes', async () => {
  const [kept, dropped] = [{ command: 'kept' }, { command: 'dropped' }];
  const box = await served({ servers: { kept, dropped, disabled: dropped } });
  box.write(CURSOR, { mcpServers: { theirs: { command: 'theirs' } } });
  await box.cli(['apply', '--write']);
  await box.cli(['adopt', 'theirs', '--write']);
  const added = { command: 'added', clients: ['codex'] };
  box.configure({
    servers: { kept, disabled: { ...dropped, enabled: false }, added, theirs: { command: 'theirs', clients: [] } },
  });

  const { pending } = await box.get('unapplied');
  const { files } = await box.json(['apply']);
  const planned = files.flatMap(({ client, entries }) => entries.map(({ name, verb }) => `${verb} ${name} ${client}`));
  expect(pending.map(({ client, name, verb }) => `${verb} ${name} ${client}`).sort()).toEqual(planned.sort());
  expect(planned).toHaveLength(3);
});

test('undoing a removal does not say that the server is missing', async () => {
  const box = await served({ servers: { notes: { command: 'notes' } } });
  box.write(CURSOR, {});
  for (const request of [{ action: 'apply' }, { action: 'remove', names: ['notes'] }])
    await box.post('write', { ...request, seal: (await box.post('preview', request)).result.seal });
  const { plan } = (await box.post('preview', { action: 'undo' })).result;
  expect(plan).toMatchObject({ files: [{}, {}], notices: [] });
});

test("an edited URL is pending, and a broken file's servers are not", async () => {
  const far = (url) => ({ servers: { far: { url, supervise: false } } });
  const box = await served(far('https://old.example/mcp'));
  box.write(CURSOR, {});
  box.write('.codex/config.toml', '');
  await box.cli(['apply', '--write']);
  box.write('.codex/config.toml', '[broken');
  box.configure(far('https://new.example/mcp'));
  expect(await box.get('unapplied')).toEqual({
    pending: [{ client: 'cursor', name: 'far', verb: 'update' }],
    leftOut: [],
  });
  box.write(CURSOR, {});
  await expect.poll(() => box.get('unapplied'), { timeout: 20_000 }).toMatchObject({ pending: [{ verb: 'add' }] });

  const { plan } = (await box.post('preview', { action: 'remove', names: ['far'] })).result;
  expect(plan.notices).toMatchObject([{ kind: 'failed', message: expect.stringContaining('its entry stays') }]);
});
