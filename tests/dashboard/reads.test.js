import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SharedReads } from '../../dashboard/server/api/shared-reads.ts';
import { HOUR_MS } from '../../src/core/clock.ts';
import { status } from '../../src/operations/supervision/status.ts';
import { averaged, trends } from '../../src/operations/supervision/trends.ts';
import { uptimeOf } from '../../src/operations/supervision/uptime.ts';
import { Batch } from '../../src/store/batch.ts';
import { openDatabase } from '../../src/store/database.ts';
import { strict } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { connected } from './support.js';

describe('uptime over four slots of 100 ms', () => {
  const period = { from: 1000, to: 1400, slots: 4 };
  const eventOf = (text) => {
    const [relay, type, time] = text.split(' ');
    return { relay, type, time: Number(time) };
  };

  test.each([
    ['nothing on record', [], 'off off off off', null],
    ['up since before the period', ['live connect 0'], 'up up up up', 1],
    ['a short drop', ['live connect 0', 'live drop 1150', 'live connect 1160'], 'up shaky up up', 0.975],
    [
      'a long one',
      ['live connect 0', 'live drop 1110', 'live failed 1120', 'live connect 1210'],
      'up down shaky up',
      0.75,
    ],
    ['down just now', ['live connect 0', 'live hang 1396'], 'up up up down', 0.99],
    ['slow is not down', ['live connect 0', 'live degraded 1350'], 'up up up shaky', 1],
    ['a client that left', ['gone connect 1050', 'gone stop 1150'], 'up up off off', 1],
    ['a relay that was killed', ['gone connect 1050', 'live connect 1350'], 'off off off up', 1],
    [
      'one of two connections down',
      ['live connect 0', 'gone drop 1010', 'gone stop 1040'],
      'shaky up up up',
      1 - 30 / 430,
    ],
  ])('%s', (_name, events, slots, share) => {
    expect(uptimeOf(events.map(eventOf), new Set(['live']), period)).toEqual({
      slots: slots.split(' '),
      share: share && expect.closeTo(share, 6),
    });
  });
});

test('a connection that is days old has its strip, however many others came and went since', async () => {
  const box = sandbox();
  await connected(strict(box));
  const read = async () => (await trends(box.context, (await status(box.context)).servers)).trends;
  await expect.poll(read).toHaveLength(1);
  const database = openDatabase(box.stateDir, 5000);
  onTestFinished(() => database.close());
  const now = Date.now();
  database.prepare('UPDATE events SET time = ?').run(now - 72 * HOUR_MS);
  const who = database.prepare('SELECT name, client, project FROM events ORDER BY id DESC').get();
  const batch = new Batch();
  for (let count = 0; count < 200; count++) batch.addEvent({ type: 'stop' }, now - 48 * HOUR_MS);
  batch.addEvent({ type: 'drop' }, now - HOUR_MS);
  batch.addEvent({ type: 'stop' }, now - HOUR_MS + 1000);
  batch.writeTo(database, who, 'gone', now);

  const [{ uptime }] = await read();
  expect(uptime.slots).toEqual([...Array(34).fill('up'), 'shaky', 'up']);
});

test('samples are averaged by step, and a missing value is no zero', () => {
  const samples = [
    { time: 10, latencyMs: 2, memoryBytes: null },
    { time: 20, latencyMs: 4, memoryBytes: 100 },
    { time: 310, latencyMs: null, memoryBytes: 200 },
  ];
  expect(averaged(samples, 100)).toEqual([{ time: 20, latencyMs: 3, memoryBytes: 100 }, samples[2]]);
});

test('one run of a read serves every page, until it is old or something has changed', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const shared = new SharedReads();
  let runs = 0;
  const poll = () => shared.get('status', async () => ++runs);
  expect([...(await Promise.all([poll(), poll()])), await poll()]).toEqual([1, 1, 1]);
  vi.advanceTimersByTime(1000);
  expect(await poll()).toBe(2);
  shared.clear();
  expect(await poll()).toBe(3);
  vi.advanceTimersByTime(60_000);
  expect([runs, vi.getTimerCount()]).toEqual([3, 0]);
});
