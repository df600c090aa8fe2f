import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandLine } from '../../../src/core/text.ts';
import { browserTest, click, openPage, shows } from '../../dashboard/browser.js';
import { strict } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';
import { assistantOf, KEY, needingKey, userWith } from './support.js';

const WITH_TILDE = () => ({ command: 'node', args: ['~/notes/server.mjs'] });
const LEAVES_A_MARK = `(await import('node:fs')).writeFileSync(process.env.HOME + '/ran', '');`;

test('diagnose gives the repair as data, which is made, proved and can be undone', async () => {
  const box = userWith(WITH_TILDE);
  const before = box.text();
  expect(await box.open().exited).toBe(1);
  const { repair } = await box.json(['diagnose', 'notes']);
  expect(repair).toMatchObject({ diff: expect.stringContaining(box.script), needs: [] });
  expect(box.text()).toBe(before);

  const result = await box.json(['repair', 'notes', '--yes']);
  expect(result).toMatchObject({ ok: true, repairs: [{ outcome: 'repaired', diff: repair.diff }] });
  expect(result.repairs[0].next).toHaveLength(1);
  expect(box.text()).toBe(before.replace('~/notes/server.mjs', box.script));
  const direct = box.open();
  expect(await direct.greet()).toHaveProperty('serverInfo');
  await direct.close();
  expect(await box.json(['diagnose', 'notes'])).toMatchObject({ cause: 'healthy', repair: null });
  expect((await box.json(['repair', 'notes'])).repairs).toMatchObject([{ outcome: 'nothing-wrong' }]);

  await box.cli(['undo', '--write']);
  expect(box.text()).toBe(before);
});

test.each([
  ['a script without --yes', undefined, 'needs-consent'],
  ['a client that cannot ask', [undefined], 'needs-consent'],
  ['a user who declines', [{}, () => 'decline'], 'declined'],
])('for %s, the changed command does not run', async (_, asking, outcome) => {
  const box = userWith(WITH_TILDE, { prelude: LEAVES_A_MARK });
  const before = box.text();
  const result = asking ? await (await assistantOf(box, ...asking)).call('mcp_repair') : await box.json(['repair']);
  expect(result).toMatchObject({ ok: false, repairs: [{ outcome, diff: expect.stringContaining(box.script) }] });
  expect([box.text(), existsSync(join(box.userHome, 'ran'))]).toEqual([before, false]);
});

test('two faults of one entry are one repair and one change', async () => {
  const box = userWith(() => ({ command: 'node ~/notes/server.mjs' }));
  const before = box.text();
  expect((await box.cli(['repair', '--yes'])).exitCode).toBe(0);
  expect(box.written()).toEqual({ command: 'node', args: [box.script] });
  await box.cli(['undo', '--write']);
  expect(box.text()).toBe(before);
});

test.each([false, true])('what does not help is taken back, with a relay: %s', async (isAdopted) => {
  const box = userWith(WITH_TILDE, { prelude: `throw new TypeError('a bug of its own');` });
  if (isAdopted) {
    await box.cli(['adopt', '--write']);
    await box.open().greet();
  }
  const before = box.text();
  const { ok, repairs } = await box.json(['repair', 'notes', '--yes']);
  expect([ok, box.text()]).toEqual([false, before]);
  expect(repairs).toMatchObject([{ outcome: 'not-repaired', diff: '' }]);
  expect(repairs[0].steps[0]).toMatchObject({
    outcome: 'taken-back',
    reason: expect.stringContaining('a bug of its own'),
  });
  expect((await box.json(['undo'])).undoes?.action).toBe(isAdopted ? 'adopt' : undefined);
});

test("a supervised server works again on its client's own connection", async () => {
  const box = userWith(WITH_TILDE);
  await box.cli(['adopt', '--write']);
  const client = box.open();
  await client.greet();
  const assistant = await assistantOf(box, {}, () => 'accept');
  expect(await assistant.call('mcp_diagnose')).toMatchObject({ cause: 'bad-path', repair: { tool: 'mcp_repair' } });
  expect((await assistant.call('mcp_repair')).repairs).toMatchObject([{ outcome: 'repaired', next: [] }]);
  expect(assistant.heard[1].message).toContain(box.script);
  expect(await client.state()).toMatchObject({ initialized: true });
});

test("a repair that works here and not in the client's own environment is taken back", async () => {
  const box = userWith(WITH_TILDE, { prelude: `if (process.env.IN_CLIENT) throw new TypeError('not here');` });
  await box.cli(['adopt', '--write']);
  await box.open({ IN_CLIENT: '1' }).greet();
  const before = box.text();
  expect((await box.json(['repair', 'notes', '--yes'])).ok).toBe(false);
  expect(box.text()).toBe(before);
});

test('a key is typed at the terminal, unseen, and without one nothing changes', async () => {
  const box = needingKey();
  const before = box.text();
  expect((await box.json(['repair', 'notes', '--yes'])).repairs).toMatchObject([{ outcome: 'needs-value' }]);
  expect(box.text()).toBe(before);

  const line = commandLine([process.execPath, bin, 'repair', 'notes', '--yes']);
  const terminal = execa('script', ['-qec', `stty cols 200; ${line}`, '/dev/null'], {
    cwd: box.cwd,
    env: box.env,
    extendEnv: false,
  });
  let shown = '';
  terminal.stdout.on('data', (chunk) => {
    shown += chunk;
  });
  await expect.poll(() => shown).toContain('Value of NOTES_API_KEY');
  terminal.stdin.write(`${KEY}\r`);
  await terminal;
  expect(shown).not.toContain(KEY);
  expect(box.written().env).toEqual({ NOTES_API_KEY: KEY });
});

for (const [kind, elicitation] of Object.entries({ opens: { form: {}, url: {} }, shows: {} })) {
  browserTest(`a key is typed on a page that the client ${kind}, and never passes through the client`, async () => {
    const box = needingKey();
    let typed;
    const type = async (url) => {
      expect(
        (await fetch(url, { method: 'POST', headers: { origin: 'http://localhost:1' }, body: 'value-0=x' })).status,
      ).toBe(403);
      expect((await fetch(new URL('/other', url))).status).toBe(404);
      const page = await openPage(url);
      await page.getByLabel('NOTES_API_KEY').fill(KEY);
      await click(page, 'Save and try');
      await shows(page.locator('main'), 'You can close this page');
    };
    const assistant = await assistantOf(box, elicitation, ({ message, url = /http:\S+/.exec(message)?.[0] }) => {
      if (url) typed = type(url);
      return 'accept';
    });
    const result = await assistant.call('mcp_repair');
    await typed;
    expect(result.repairs).toMatchObject([{ outcome: 'repaired' }]);
    expect(box.written().env).toEqual({ NOTES_API_KEY: KEY });
    expect(JSON.stringify(assistant.heard)).not.toContain(KEY);
    expect(JSON.stringify(result)).not.toContain('http://127.0.0.1');
  });
}

test('a key is not written into a file that git tracks', async () => {
  const box = needingKey();
  for (const args of [['init'], ['add', box.file]]) await execa('git', args, { cwd: box.userHome });
  const assistant = await assistantOf(box, {}, () => 'accept');
  const [{ outcome, steps }] = (await assistant.call('mcp_repair')).repairs;
  expect([outcome, steps[0].outcome, assistant.heard.length]).toEqual(['not-repaired', 'not-tried', 1]);
});

test("an inventory server's key goes to the secrets, where a wrong one does not stay", async () => {
  const box = needingKey();
  for (const args of [
    ['import', '--write'],
    ['apply', '--write'],
  ])
    await box.cli(args);
  const client = box.open();
  await client.greet();
  const secretsAfter = async (key) => {
    const assistant = await assistantOf(box, { url: {}, form: {} }, async ({ url }) => {
      if (url) await fetch(url, { method: 'POST', body: `value-0=${key}` });
      return 'accept';
    });
    await assistant.call('mcp_repair');
    return (await box.json(['secret'])).secrets.length;
  };
  expect([await secretsAfter('a-wr0ng-key-56473829'), await secretsAfter(KEY)]).toEqual([0, 1]);
  expect((await client.state()).env.NOTES_API_KEY).toBe(KEY);
});

test('undo does not reach past a repair that wrote no text', async () => {
  const box = userWith((script) => ({ command: 'node', args: [script] }));
  await box.cli(['adopt', '--write']);
  const adopted = box.text();
  rmSync(join(box.stateDir, 'bin'), { recursive: true });
  expect((await box.json(['repair', '--yes'])).ok).toBe(true);
  expect(await box.json(['undo', '--write'])).toMatchObject({
    undoes: { action: 'repair' },
    earlier: { action: 'adopt' },
  });
  expect(box.text()).toBe(adopted);
  expect((await box.json(['undo'])).undoes.action).toBe('adopt');
});

test('a sound namesake in another client is neither changed nor called repaired', async () => {
  const box = userWith(WITH_TILDE);
  box.write('.claude.json', { mcpServers: { notes: { command: 'node', args: [box.script] } } });
  const { repairs } = await box.json(['repair', 'notes', '--yes']);
  expect(repairs.map(({ client, outcome }) => `${client} ${outcome}`)).toEqual([
    'cursor repaired',
    'claude-code nothing-wrong',
  ]);
});

test('a restart is not offered while the relay retries, and repair says that it tried one', async () => {
  const box = userWith((script) => ({ command: 'node', args: [script] }), {
    prelude: `console.error('Error: connect ECONNREFUSED 127.0.0.1:5432'); process.exit(1);`,
  });
  box.configure({ restart: { maxFailures: 2, failedRetryMs: 600_000 } });
  await box.cli(['adopt', '--write']);
  await box.open().greet();
  await expect.poll(async () => (await box.json(['status'])).servers[0].state).toBe('failed');
  expect(await box.json(['diagnose', 'notes'])).toMatchObject({ cause: 'unreachable', repair: null });
  const { repairs } = await box.json(['repair', 'notes', '--yes']);
  expect(repairs).toMatchObject([{ outcome: 'not-repaired', steps: [{ kind: 'restart' }] }]);
});

test('a restart is no repair of a server that keeps crashing', async () => {
  const box = sandbox({ restart: { maxFailures: 3, stableAfterMs: 600_000, failedRetryMs: 0 } });
  const client = strict(box).relay();
  await client.greet();
  for (let crashes = 0; crashes < 3; crashes++) {
    await client.state();
    await client.call('crash');
  }
  await expect
    .poll(() => box.json(['diagnose', 'strict']))
    .toMatchObject({ summary: expect.stringContaining('keeps dropping'), repair: null });
  expect((await box.json(['repair', 'strict', '--yes'])).repairs).toMatchObject([
    { outcome: 'not-repaired', steps: [] },
  ]);
});
