import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { locationOf } from '../../src/relay/host/location.ts';
import { HealthMonitor } from '../../supervisor/health-monitor.ts';
import { manualClock } from '../support/clock.js';

const MINUTE = 60_000;

/** A silent server under the default policy. `first` has the second of each thing's first occurrence. */
function watched(traits) {
  const clock = manualClock();
  const first = {};
  const counts = { check: 0, sample: 0 };
  const note = (what) => {
    first[what] ??= Math.floor(clock.now() / 1000);
  };
  const server = {
    inHand: 'nothing',
    isAwaited: false,
    isWorking: false,
    suspended: false,
    location: 'local',
    ...traits,
  };
  const target = {
    location: server.location,
    inHand: () => server.inHand,
    isAwaited: () => server.isAwaited,
    check() {
      note('check');
      return ++counts.check > 0;
    },
    async sample() {
      counts.sample++;
      return server.isHidden ? undefined : { suspended: server.suspended, work: server.isWorking ? clock.now() : 0 };
    },
    slow: () => note('slow'),
    hung: () => note('hung'),
  };
  return { clock, first, counts, server, monitor: new HealthMonitor(target, DEFAULT_SETTINGS.health, clock) };
}

test.each([
  [{}, { check: 60, slow: 68 }],
  [{ suspended: true }, { check: 60, slow: 61 }],
  [{ inHand: 'unseen' }, { check: 60, slow: 68 }],
  [{ inHand: 'start' }, {}],
  [{ location: 'remote' }, {}],
])('a silent server that no request waits for is never replaced: %j', async (traits, expected) => {
  const { clock, first } = watched(traits);
  await clock.advance(11 * MINUTE);
  expect(first).toEqual(expected);
});

test.each([
  [{ inHand: 'call', suspended: true }, 8],
  [{ inHand: 'start', suspended: true }, 8],
  [{ inHand: 'call' }, 300],
  [{ inHand: 'start' }, 300],
  [{ inHand: 'call', isWorking: true }, undefined],
  [{ inHand: 'start', isWorking: true }, undefined],
  [{ inHand: 'excused', suspended: true }, undefined],
])('with a request written to it, %j is replaced after %s s', async (traits, expected) => {
  const { clock, first } = watched({ ...traits, isAwaited: true });
  await clock.advance(11 * MINUTE);
  expect(first.hung).toBe(expected);
});

test.each([
  [{}, 8],
  [{ isWorking: true }, 300],
  [{ isHidden: true }, 300],
  [{ inHand: 'unseen' }, 300],
])('with a check unanswered, %j is replaced after a request has waited %s s', async (traits, expected) => {
  const { clock, first, server, monitor } = watched(traits);
  await clock.advance(2 * MINUTE);
  server.isAwaited = true;
  monitor.watchClosely();
  await clock.advance(6 * MINUTE);
  expect(first.hung - 120).toBe(expected);
});

test('the waits of a client that gives up each minute add up', async () => {
  const { clock, first, server, monitor } = watched({ inHand: 'unseen', isWorking: true });
  monitor.check();
  for (let attempt = 1; attempt <= 6; attempt++) {
    expect(first.hung).toBeUndefined();
    for (const [isAwaited, ms] of [
      [true, 55_000],
      [false, 5000],
    ]) {
      server.isAwaited = isAwaited;
      if (isAwaited) monitor.watchClosely();
      await clock.advance(ms);
    }
  }
  expect(first.hung).toBeDefined();
});

test('a call is asked about only just before the limit, and an answer or a message starts that afresh', async () => {
  const { clock, first, counts, monitor } = watched({ inHand: 'call', isAwaited: true });
  await clock.advance(295_000);
  expect([first.check, counts.check]).toEqual([292, 1]);
  monitor.replied();
  await clock.advance(200_000);
  monitor.worked();
  await clock.advance(6 * MINUTE);
  expect(first.hung).toBe(795);
});

test('a pause of a few seconds late in a long call is no hang', async () => {
  const { clock, first, server } = watched({ inHand: 'call', isAwaited: true, isWorking: true });
  for (let round = 0; round < 10; round++) {
    Object.assign(server, { suspended: round % 2 === 1, isWorking: round % 2 === 0 });
    await clock.advance(round % 2 === 1 ? 7000 : 30_000);
  }
  expect(first.hung).toBeUndefined();
});

test('a server that answers is checked once a minute, and the process table is left alone', async () => {
  const { clock, counts, monitor } = watched({});
  for (let tick = 0; tick < 1220; tick++) {
    await clock.advance(500);
    if (monitor.hasOpenCheck) monitor.replied();
  }
  expect(counts).toEqual({ check: 10, sample: 0 });
});

test('an idle server is looked at four times a minute, and closely again once a request waits', async () => {
  const { clock, first, server, monitor } = watched({});
  let ticks = 0;
  const { after } = clock;
  clock.after = (delayMs, action) =>
    after(delayMs, () => {
      ticks++;
      action();
    });
  for (let step = 0; step < 1200; step++) {
    await clock.advance(500);
    if (monitor.hasOpenCheck) monitor.replied();
  }
  expect(ticks).toBeLessThanOrEqual(41);

  await clock.advance(5000);
  Object.assign(server, { isAwaited: true, inHand: 'call', suspended: true });
  monitor.watchClosely();
  await clock.advance(10_000);
  expect(first.hung).toBe(613);
});

test('a wake brings a check, and hours of sleep with one open are no hang', async () => {
  const { clock, first, counts, server, monitor } = watched({});
  clock.jump(60 * MINUTE);
  await clock.advance(500);
  expect(counts.check).toBe(1);
  server.isAwaited = true;
  monitor.watchClosely();
  await clock.advance(2000);
  clock.jump(480 * MINUTE);
  await clock.advance(3000);
  expect(first.hung).toBeUndefined();
});

test.each([
  ['npx -y server-files /home/me', 'local'],
  ['npx -y mcp-remote@latest https://mcp.example/mcp', 'remote'],
  ['uvx mcp-proxy', 'remote'],
  ['node bridge.js --url=wss://mcp.example', 'remote'],
  ['/usr/bin/ssh host server', 'remote'],
  ['docker run -i image', 'contained'],
  ['C:\\Windows\\wsl.exe server', 'contained'],
])('`%s` is %s', (line, expected) => {
  const [command, ...args] = line.split(' ');
  expect(locationOf({ transport: 'stdio', command, args })).toBe(expected);
});
