import { join } from 'node:path';
import { expect, test } from 'vitest';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { asOneChange, changeWholeFile } from '../../src/operations/sync/one-change.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { editInventory } from '../../src/sync/edit-inventory.ts';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, edit, has, noticesOf, textOf, WRITE } from './support.js';

const CONFIG = '.mcp-manager/mcp-manager.config.json';
const LABEL = { action: 'repair', summary: 'files: remove a comma' };
const BROKEN =
  '\uFEFF{\r\n  "mcpServers": {"files": {"command": "x"},,},\r\n  "note": "far enough from the servers",\r\n  "more": "and further still",\r\n  "theme": "dark"\r\n}';

function broken() {
  const box = sandbox();
  box.write(CURSOR, BROKEN);
  const rewrite = (path, change) =>
    changeWholeFile(box.context, { file: join(box.userHome, path), client: 'cursor', edit: change }, WRITE);
  return { box, rewrite, mend: () => rewrite(CURSOR, (text) => text.replace(',,', '')) };
}

const setNotes = (box) => editInventory(box.stateDir, (config) => config.set(['servers', 'files'], { pin: 'off' }));

test('several writes, two of them to one file, are one change, which undo takes back to the byte', async () => {
  const { box, mend, rewrite } = broken();
  const config = textOf(box, CONFIG);
  await asOneChange(box.context, LABEL, async () => {
    await mend();
    await asOneChange(box.context, { action: 'edit', summary: 'inner' }, () => adopt(box.context, WRITE));
    await setNotes(box);
    await rewrite('new.txt', () => 'made');
  });
  expect(textOf(box, CURSOR)).toContain('"run"');
  expect(await undo(box.context, {})).toMatchObject({ ok: true, undoes: { action: 'repair' } });
  expect((await undo(box.context, WRITE)).ok).toBe(true);
  expect([textOf(box, CURSOR), textOf(box, CONFIG), has(box, 'new.txt')]).toEqual([BROKEN, config, false]);
  expect((await undo(box.context, WRITE)).undoes).toBeNull();
});

test('takeBack leaves no entry, keeps what a client wrote meanwhile, and when nested reaches only its own', async () => {
  const { box, mend } = broken();
  const config = textOf(box, CONFIG);
  await asOneChange(box.context, LABEL, async (outer) => {
    await mend();
    const mended = textOf(box, CURSOR);
    await asOneChange(box.context, LABEL, async (inner) => {
      await adopt(box.context, WRITE);
      await setNotes(box);
      await inner.takeBack();
    });
    expect([textOf(box, CURSOR), textOf(box, CONFIG)]).toEqual([mended, config]);
    edit(box, CURSOR, 'dark', 'light');
    await outer.takeBack();
  });
  expect(textOf(box, CURSOR)).toBe(BROKEN.replace('dark', 'light'));
  expect((await undo(box.context, WRITE)).undoes).toBeNull();
});

test('a change to a whole file stays where the same text was edited since', async () => {
  const { box, mend } = broken();
  await mend();
  edit(box, CURSOR, '"x"', '"y"');
  const edited = textOf(box, CURSOR);
  expect(noticesOf(await undo(box.context, WRITE), 'conflict')).toHaveLength(1);
  expect(textOf(box, CURSOR)).toBe(edited);
  expect((await undo(box.context, WRITE)).undoes).toBeNull();
});
