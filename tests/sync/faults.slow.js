import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installLauncher } from '../../src/launcher/launcher.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { root, sandbox } from '../support/sandbox.js';
import { CODEX, CURSOR, changesOf, dataOf, has, noticesOf, snapshot, WRITE } from './support.js';

const native = (version) => ({ servers: { ours: { command: 'x', args: [version], supervise: false } } });
const OPERATIONS = { adopt, apply, undo };

/** Two clients with an entry of theirs and one of ours, and an inventory that has moved on. */
async function setUp() {
  const box = sandbox(native('1'));
  box.write(CURSOR, '{ "mcpServers": { "theirs": { "command": "y" } } } // mine\n');
  box.write(CODEX, '# mine\n[mcp_servers.theirs]\ncommand = "y"\n');
  const original = snapshot(box.userHome);
  await apply(box.context, WRITE);
  box.configure(native('2'));
  return { box, original };
}

async function undoAll(box) {
  const { ok, undoes } = await undo(box.context, WRITE);
  expect(ok).toBe(true);
  if (undoes) await undoAll(box);
}

describe.each(['kill', 'full'])('after the fault "%s" at each step', (kind) => {
  test.each(Object.keys(OPERATIONS))(
    'of %s, each file is old or new, and the work can go on',
    { timeout: 300_000 },
    async (action) => {
      const { box, original } = await setUp();
      await installLauncher(box.context);
      const old = snapshot(box.userHome);
      await OPERATIONS[action](box.context, WRITE);
      const fresh = snapshot(box.userHome);
      const halves = new Set();

      for (let step = 1, interrupted = true; interrupted; step++) {
        await undoAll(box);
        expect(snapshot(box.userHome)).toEqual(original);
        box.configure(native('1'));
        await apply(box.context, WRITE);
        box.configure(native('2'));

        const env = {
          FAULT: `${kind}:${step}`,
          NODE_OPTIONS: `--require ${JSON.stringify(join(root, 'tests/sync/fault.cjs'))}`,
        };
        const result = await box.cli([action, '--write', '--json'], { env });
        interrupted = result.failed;
        const now = snapshot(box.userHome);
        const changed = Object.keys(old).filter((path) => now[path] !== old[path]);
        expect(now).toEqual({ ...old, ...Object.fromEntries(changed.map((path) => [path, fresh[path]])) });
        if (kind === 'full')
          expect(
            JSON.parse(result.stdout)
              .files.map(({ file }) => file)
              .sort(),
          ).toEqual(changed.map((path) => join(box.userHome, path)));
        halves.add(changed.length);

        expect((await OPERATIONS[action](box.context, WRITE)).ok).toBe(true);
        expect(snapshot(box.userHome)).toEqual(fresh);
      }
      expect([...halves]).toEqual([0, 1, 2]);
    },
  );
});

test('a read-only file is named and left, the others change, and undo waits for it', async () => {
  const { box, original } = await setUp();
  const file = join(box.userHome, CODEX);
  chmodSync(file, 0o444);
  const plan = await apply(box.context, WRITE);
  expect([changesOf(plan), noticesOf(plan, 'failed')]).toEqual([
    ['update ours cursor'],
    [expect.stringContaining('is read-only')],
  ]);
  expect(changesOf(await undo(box.context, WRITE))).toEqual(['restore ours cursor']);
  expect(await undo(box.context, WRITE)).toMatchObject({ ok: false, files: [{ client: 'cursor' }] });
  chmodSync(file, 0o644);
  expect(changesOf(await undo(box.context, WRITE))).toEqual(['remove ours codex']);
  expect(snapshot(box.userHome)).toEqual(original);
});

test('commands at once take turns, and each can be undone', async () => {
  const { box, original } = await setUp();
  const commands = [['apply'], ['adopt', 'theirs'], ['apply'], ['adopt', 'theirs']];
  const plans = await Promise.all(commands.map((words) => box.json([...words, '--write'])));
  expect(plans.map(({ files }) => files.length).sort()).toEqual([0, 0, 2, 2]);
  expect(dataOf(box, CODEX).mcp_servers).toMatchObject({
    ours: { args: ['2'] },
    theirs: { args: expect.arrayContaining(['run']) },
  });
  await undoAll(box);
  expect(snapshot(box.userHome)).toEqual(original);
});

test('a damaged ledger is set aside and release still works, but one from a newer version is refused', async () => {
  const { box } = await setUp();
  const before = snapshot(box.userHome);
  await adopt(box.context, WRITE);
  box.write('.mcp-manager/backups/changes.json', '{"version": 1, "adop');
  expect((await release(box.context, WRITE)).ok).toBe(true);
  expect([snapshot(box.userHome), has(box, '.mcp-manager/backups/changes.json.damaged')]).toEqual([before, true]);
  box.write('.mcp-manager/ledger.json', { version: 1, claims: [{ name: 'without an address' }] });
  expect((await adopt(box.context, WRITE)).ok).toBe(true);
  expect(has(box, '.mcp-manager/ledger.json.damaged')).toBe(true);
  box.write('.mcp-manager/ledger.json', { version: 99 });
  await expect(apply(box.context, WRITE)).rejects.toThrow('newer mcp-manager');
});
