import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, FIXTURE, greeted, isAlive, textOf, user } from './support.js';

test("two relays share a process, survive its crash and its host's death, and the last one ends it", async (t) => {
  const box = user(t, { config: { servers: { fixture: { share: true } } } });
  const [a, b] = await Promise.all([1, 2].map(() => greeted(box.relay('fixture', FIXTURE))));
  async function commonPid() {
    const { pid } = await a.state();
    assert.equal((await b.state()).pid, pid);
    return pid;
  }
  const first = await commonPid();
  const rows = box.json(['status', 'fixture']).servers;
  assert.deepEqual(
    rows.map(({ state, sharedBy }) => [state, sharedBy]),
    [1, 2].map(() => ['connected', 2]),
  );

  assert.match(textOf(await a.call('crash')), /exit code 3/);
  const second = await commonPid();
  assert.notEqual(second, first);

  process.kill(box.json(['status', 'fixture']).servers[0].hostPid);
  await eventually(() => !isAlive(second));
  const third = await commonPid();

  a.child.kill();
  await a.exited;
  assert.equal((await b.state()).pid, third);
  await b.close();
  await eventually(() => !isAlive(third));
});
