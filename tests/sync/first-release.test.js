// @module-tag linux
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { restoreServer } from '../../src/operations/inventory/restore-server.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { sandbox } from '../support/sandbox.js';
import { inventoryOf, textOf, WRITE } from './support.js';

// What a build of the first release left after `import`, `remove` and `apply`, in files whose entries look alike.
const SAMPLE = readFileSync(new URL('../samples/first-release-undo.json', import.meta.url), 'utf8');

test('what the first release changed and removed is put back to the byte', async () => {
  const box = sandbox();
  const { original, left } = JSON.parse(SAMPLE.replaceAll('<home>', box.userHome));
  for (const [path, content] of Object.entries(left)) box.write(path, content);

  expect((await undo(box.context, WRITE)).notices).toEqual([]);
  for (const [path, text] of Object.entries(original)) expect(textOf(box, path)).toBe(text);
  await restoreServer(box.context, 'gone');
  expect(inventoryOf(box).gone).toEqual({ command: 'other', supervise: false });
});
