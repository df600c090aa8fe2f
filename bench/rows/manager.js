import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectStdio } from '../support/client.js';
import { crowdedUser, withDashboard } from '../support/crowd.js';
import { interleaved, mapValues } from '../support/measure.js';
import { privateMib, wakeUps } from '../support/processes.js';
import { installedManager } from '../support/product.js';
import { figures, withoutTarget } from '../support/report.js';
import { BARE_SERVER } from '../support/scratch.js';

const MAX_WAKES_A_MINUTE = 12;
/** V8 returns the garbage of a launch within this time. */
const SETTLE_MS = 180_000;
const MINUTE_MS = 60_000;

async function listed(user, command) {
  const start = performance.now();
  const client = await connectStdio(user, command);
  await client.listTools();
  return { ...client, ms: performance.now() - start };
}

function isTaken(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

async function takeOver(holder, port) {
  await holder.close();
  const start = performance.now();
  while (!(await isTaken(port))) {
    if (performance.now() - start > MINUTE_MS) throw new Error('No manager took the port.');
    await sleep(5);
  }
  return performance.now() - start;
}

export async function manager({ rounds = 15, small }) {
  const command = await installedManager();
  const serve = [...command, 'serve', '--client', 'claude-code'];
  const user = await withDashboard(await crowdedUser(command, 12));
  // The window runs these itself, so that the managers have processes to check.
  const direct = await Promise.all(user.unadopted.map((server) => listed(user, server)));
  const ms = await interleaved(rounds, { 'bare server': BARE_SERVER, manager: serve }, async (argv) => {
    const client = await listed(user, argv);
    await client.close();
    return client.ms;
  });

  const holder = await listed(user, serve);
  const managers = { holder, 'stand-by': await listed(user, serve) };
  await sleep(small ? SETTLE_MS / 6 : SETTLE_MS);
  const mib = mapValues({ 'bare server': direct[0], ...managers }, ({ pid }) => privateMib([pid]));
  const before = mapValues(managers, ({ pid }) => wakeUps([pid]));
  const countedMs = small ? MINUTE_MS / 6 : MINUTE_MS;
  await sleep(countedMs);
  const wakes = Object.entries(managers).map(([name, { pid }]) => [
    name,
    ((wakeUps([pid]) - before[name]) * MINUTE_MS) / countedMs,
  ]);
  const most = Math.max(...wakes.map(([, count]) => count));
  const takeOverMs = await takeOver(holder, user.port);
  await Promise.all([managers['stand-by'], ...direct, ...user.clients].map((client) => client.close()));
  return [
    {
      measure: "A manager's launch to `tools/list`",
      medians: figures(ms, 'ms'),
      ...withoutTarget(ms.manager / ms['bare server']),
    },
    {
      measure: "An idle manager's private memory",
      medians: figures(mib, 'MiB'),
      ...withoutTarget(mib['stand-by'] / mib['bare server']),
    },
    {
      measure: "An idle manager's wake-ups a minute",
      medians: figures(Object.fromEntries(wakes), ''),
      result: String(most),
      target: `at most ${MAX_WAKES_A_MINUTE}`,
      isMet: most <= MAX_WAKES_A_MINUTE,
    },
    {
      measure: "From the holder's exit until a stand-by has the port",
      medians: figures({ 'bare server': ms['bare server'], 'take-over': takeOverMs }, 'ms'),
      ...withoutTarget(takeOverMs / ms['bare server']),
    },
  ];
}
