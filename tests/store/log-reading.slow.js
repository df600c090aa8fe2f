import { expect, onTestFinished, test } from 'vitest';
import { logs, placedLogs } from '../../src/operations/supervision/logs.ts';
import { Batch } from '../../src/store/batch.ts';
import { openDatabase } from '../../src/store/database.ts';
import { sandbox } from '../support/sandbox.js';

const START = Date.now() - 3_600_000;

function storing(box) {
  const database = openDatabase(box.stateDir, 5000);
  onTestFinished(() => database.close());
  return (relay, lines, crashes = []) => {
    const batch = new Batch();
    batch.addEvent({ type: 'start' }, START);
    for (const [at, stderr] of crashes) batch.addEvent({ type: 'drop', stderr }, START + at);
    batch.addLines(
      lines.map(([at, text]) => ({ time: START + at, kind: 'stderr', text, tool: null, ok: null, ms: null })),
    );
    batch.writeTo(database, { name: 'notes', client: 'cursor', project: null }, relay, Date.now());
  };
}

const textsOf = ({ lines }) => lines.map(({ text }) => text);

test('going back gives every line once, though windows store theirs out of turn, and ends with earlier crashes', async () => {
  const box = sandbox();
  const store = storing(box);
  store('1-old', [], [[1, 'a\nb\n\nc\n']]);
  store(
    '2-one',
    [
      [10, 'd'],
      [30, 'f'],
      [50, 'h'],
    ],
    [[51, 'f\nh']],
  );
  store('3-two', [
    [20, 'e'],
    [40, 'g'],
  ]);
  expect(textsOf(await logs(box.context, { name: 'notes' }))).toEqual([...'abcdefgh']);
  expect(textsOf(await logs(box.context, { name: 'notes', grep: 'B' }))).toEqual(['b']);
  expect(textsOf(await logs(box.context, { name: 'notes', kind: 'call' }))).toEqual([]);

  const seen = [];
  for (let more = true, before; more; before = Math.min(...seen.map(({ id }) => id))) {
    const page = await placedLogs(box.context, { name: 'notes', limit: 3, before });
    seen.push(...page.lines);
    more = page.more;
  }
  expect(textsOf({ lines: seen }).sort()).toEqual([...'abcdefgh']);
});

test('a search tells nothing of a secret that became known after it was stored', async () => {
  const box = sandbox();
  storing(box)('1-one', [
    [1, 'using credit-orchard-77'],
    [2, 'using plum-meadow-88'],
  ]);
  box.write('.mcp-manager/secrets.json', { A: 'credit-orchard-77', B: 'plum-meadow-88' });
  const found = async (grep) => textsOf(await logs(box.context, { name: 'notes', grep }));
  expect(await found('orchard')).toEqual([]);
  for (const grep of ['red', 'using [']) expect(await found(grep)).toEqual(['using [redacted]', 'using [redacted]']);
});
