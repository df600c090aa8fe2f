import { expect, test } from 'vitest';
import { isAlive } from '../support/peer.js';
import { sharing, WAIT } from './support.js';

test('two windows use one process with one handshake, which outlives the first and ends with the last', async () => {
  const { open, hostSockets } = sharing();
  const [a, b] = await Promise.all([open('a'), open('b')]);
  const pid = await a.pid();
  expect(await b.pid()).toBe(pid);
  expect(await b.got('initialize')).toHaveLength(1);
  expect(await b.got('notifications/initialized')).toHaveLength(1);
  await a.close();
  expect(await b.pid()).toBe(pid);
  await b.close();
  await expect.poll(() => isAlive(pid), WAIT).toBe(false);
  expect(hostSockets()).toEqual([]);
});
