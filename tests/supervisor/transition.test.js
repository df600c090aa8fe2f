import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { restartDelay } from '../../supervisor/backoff.ts';
import { transition } from '../../supervisor/transition.ts';

const policy = DEFAULT_SETTINGS.restart;
const step = (status, input, now = 0, overrides = {}) =>
  transition(status, input, { now, chance: 0, policy: { ...policy, ...overrides } });
const down = (retryClass, notBeforeMs = 0) => ({ type: 'down', retryClass, notBeforeMs });

const STATUSES = {
  idle: {},
  starting: {},
  connected: { since: 0 },
  degraded: { since: 0 },
  dropped: { retryAt: 9 },
  failed: { retryAt: null },
  stopped: {},
};
const INPUTS = [
  ...['demand', 'restart', 'due', 'ready', 'slow', 'responsive', 'rest', 'stop'].map((type) => ({ type })),
  down('transient'),
];

// A row for each state, a column for each input. "+" launches a server, "!" halts one, "-" changes nothing.
test.each(
  Object.entries({
    idle: 'starting+ starting+ - - - - - stopped! -',
    starting: '- starting+ - connected - - - stopped! dropped!',
    connected: '- starting+ - - degraded - idle! stopped! dropped!',
    degraded: '- starting+ - - - connected idle! stopped! dropped!',
    dropped: '- starting+ starting+ - - - idle stopped! -',
    failed: 'starting+ starting+ starting+ - - - idle stopped! -',
    stopped: '- - - - - - - - -',
  }),
)('from %s: %s', (state, row) => {
  const before = { state, failures: 1, ...STATUSES[state] };
  const cell = ({ status, effect }) =>
    (status === before ? '-' : status.state) + ({ launch: '+', halt: '!' }[effect] ?? '');
  expect(INPUTS.map((input) => cell(step(before, input))).join(' ')).toBe(row);
});

/** The wait after each failure in a row, up to `failed`. */
function waits(overrides) {
  const seen = [];
  for (let status = { state: 'starting', failures: 0 }; ; status = { ...status, state: 'starting' }) {
    ({ status } = step(status, down('transient'), 0, overrides));
    if (status.state === 'failed') return seen;
    seen.push(status.state === 'starting' ? 0 : status.retryAt);
  }
}

describe('backoff', () => {
  test('the first restart is at once, waits double, and the eighth failure is the last', () => {
    expect(waits()).toEqual([0, 250, 500, 1000, 2000, 4000, 8000]);
    expect(waits({ maxFailures: 12 }).slice(-3)).toEqual([32_000, 45_000, 45_000]);
  });

  test('plain waits are exact, and the last repeats', () => {
    expect(waits({ delaysMs: [5000, 15_000, 45_000], maxFailures: 5 })).toEqual([5000, 15_000, 45_000, 45_000]);
  });

  test('jitter only ever shortens a wait', () => {
    expect([0, 0.5, 1].map((chance) => restartDelay(5000, policy, chance))).toEqual([45_000, 40_500, 36_000]);
  });

  test('2 s of health resets the count, and less does not', () => {
    const connected = { state: 'connected', failures: 7, since: 100 };
    expect(step(connected, down('transient'), 2099).status.state).toBe('failed');
    expect(step(connected, down('transient'), 2100).status).toEqual({ state: 'starting', failures: 1 });
  });

  test.each([4000, 10_000, 35_000])('a server that crashes every %i ms is restarted at once, every time', (everyMs) => {
    let status = { state: 'starting', failures: 0 };
    for (let now = 0; now < 100 * everyMs; now += everyMs) {
      ({ status } = step(step(status, { type: 'ready' }, now + 1000).status, down('transient'), now + everyMs));
      expect(status.state).toBe('starting');
    }
  });

  test('Retry-After is honoured', () => {
    expect(step({ state: 'starting', failures: 0 }, down('transient', 90_000)).status.retryAt).toBe(90_000);
  });
});

test.each([
  ['expected', { state: 'starting', failures: 2 }],
  ['permanent', { state: 'failed', failures: 2, retryAt: 60_000 }],
  ['needs-user', { state: 'failed', failures: 2, retryAt: null }],
])('a loss that is %s does not spend the budget', (retryClass, expected) => {
  expect(step({ state: 'starting', failures: 2 }, down(retryClass)).status).toEqual(expected);
});
