import { expect, test } from 'vitest';
import { strict } from '../support/peer.js';
import { connected, served } from './support.js';

test.each([false, true])('a hidden page has no server checked, while a visible one does (share: %s)', async (share) => {
  const box = await served({ servers: { strict: { share } } });
  const server = strict(box);
  await (await connected(server)).call('echo');
  const checks = () => server.received('ping').length;
  const before = checks();
  expect((await box.get('status?passive')).servers).toMatchObject([{ state: 'connected', sharedBy: share ? 1 : null }]);
  expect(await box.get('states?passive')).toEqual({ servers: [{ name: 'strict', state: 'connected' }] });
  expect(checks()).toBe(before);
  await box.get('status');
  await expect.poll(checks).toBeGreaterThan(before);
});
