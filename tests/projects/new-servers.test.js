import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { status } from '../../src/operations/supervision/status.ts';
import { adopt, leaveUnsupervised, release } from '../../src/operations/sync/adopt.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { projectsBox } from './support.js';

const [CURSOR, GEMINI] = ['.cursor/mcp.json', '.gemini/settings.json'];

test('only servers that came after setup are pointed out, until they are supervised or left on purpose', async () => {
  const box = projectsBox();
  const { context } = box;
  const add = (file, servers) => box.write(file, { mcpServers: { ...box.read(file).mcpServers, ...servers } });
  const pointedOut = async () => (await status(context)).newServers.map(({ name }) => name);
  box.write(CURSOR, { mcpServers: { first: { command: 'a' }, left: { command: 'b' } } });
  box.write(GEMINI, { mcpServers: {} });
  expect(await pointedOut()).toEqual([]);
  await adopt(context, { names: ['first'], write: true });
  await leaveUnsupervised(context, ['gemini']);

  add(CURSOR, {
    late: { command: 'c' },
    other: { command: 'd' },
    far: { url: 'http://127.0.0.1:1/' },
    odd: { command: 'e f' },
  });
  add(GEMINI, { elsewhere: { command: 'g' } });
  expect(await pointedOut()).toEqual(['late', 'other']);
  await release(context, { names: ['other'], write: true });
  const { files } = await adopt(context, { onlyNew: true, write: true });
  expect(files.flatMap(({ entries }) => entries.map(({ name }) => name))).toEqual(['late']);
  await undo(context, { write: true });
  expect(await pointedOut()).toEqual([]);

  // A client that adds an entry again writes it without the relay.
  await adopt(context, { names: ['late'], write: true });
  add(CURSOR, { first: { command: 'a' } });
  expect(await pointedOut()).toEqual(['first']);
  // An earlier release kept no record.
  rmSync(join(box.stateDir, 'left-alone.json'));
  expect(await pointedOut()).toEqual(['left', 'other']);
});
