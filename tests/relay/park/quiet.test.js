import { expect, test } from 'vitest';
import { afterInput, parksAt } from '../../../src/relay/park/quiet.ts';

test.each([
  ['a client that has only listed', [[1, 'list']], 11],
  ['one that lists again after a minute', [[60, 'list']], 70],
  [
    'one that pings every 30 s',
    [
      [30, 'ping'],
      [60, 'ping'],
    ],
    120,
  ],
  [
    'one that lists just after its ping',
    [
      [30, 'ping'],
      [31, 'list'],
    ],
    90,
  ],
  [
    'one that pings twice in a row',
    [
      [30, 'ping'],
      [30.1, 'ping'],
    ],
    90,
  ],
  ['one that pings once an hour', [[3600, 'ping']], 3610],
])('when the relay of %s parks', (_, inputs, seconds) => {
  let quiet = { heardAt: 0, pingOverdueAt: 0 };
  for (const [at, what] of inputs) quiet = afterInput(quiet, what === 'ping', at * 1000);
  expect(parksAt(quiet, 10_000)).toBe(seconds * 1000);
});
