// npm run chaos [-- --full] [--seed N]. The method is in docs/internals/measurements.md.
import { cpus, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { halfLine, planFaults } from './faults.js';
import { describeFootprints, footprintOf, hasGrown } from './footprint.js';
import { World } from './world.js';

const SIZES = {
  short: { relays: 12, calls: 80_000, faults: 48, limitMs: 300_000 },
  full: { relays: 50, calls: 1_000_000, faults: 1000, limitMs: 3_600_000 },
};
/** Longer than a request may wait for a server. */
const STALL_MS = 40_000;

/** Each fault comes with the next share of the calls, so that it finds calls in flight. */
async function inflict(world, plan, calls, struck) {
  const held = new Set();
  const running = [];
  for (const { name, strike, holds, client, random } of plan) {
    await world.until(() => !held.has(client.name) && !held.has(holds) && client.quota <= 0);
    for (const each of world.clients) each.grant(calls / plan.length / world.clients.length);
    const claims = holds ? [client.name, holds] : [client.name];
    for (const claim of claims) held.add(claim);
    const release = () => {
      for (const claim of claims) held.delete(claim);
      struck.set(name, (struck.get(name) ?? 0) + 1);
    };
    running.push(strike(world, client, random).then(release, world.abort));
  }
  await Promise.all(running);
}

/** Lets every call end, has each relay serve one more, and measures those that are never killed. */
async function settle(world) {
  const isQuiet = () => world.clients.every(({ isDone }) => isDone);
  await world.until(isQuiet);
  for (const client of world.clients) client.serverPid = undefined;
  await world.until(() => {
    for (const client of world.clients) if (client.serverPid === undefined) client.nudge();
    return isQuiet();
  });
  return Promise.all(world.longLived.map(({ relay }) => footprintOf(relay)));
}

async function play(world, { calls, faults }, record) {
  const plan = planFaults(world, faults);
  await world.start();
  // A relay's first crash loads the classifier, which must not pass for growth in the second half.
  await Promise.all(world.longLived.map((client) => halfLine(world, client)));
  for (const half of [plan.slice(0, faults / 2), plan.slice(faults / 2)]) {
    await inflict(world, half, calls / 2, record.struck);
    record.footprints.push(await settle(world));
  }
}

/** Rejects when no call has been served for too long, or the whole run has taken too long. */
async function watch(world, limitMs) {
  const deadline = Date.now() + limitMs;
  let [served, servedAt] = [0, Date.now()];
  while (Date.now() - servedAt < STALL_MS && Date.now() < deadline) {
    await sleep(1000);
    if (world.books.counts.served > served) [served, servedAt] = [world.books.counts.served, Date.now()];
  }
  throw new Error(Date.now() < deadline ? `Nothing was served for ${STALL_MS / 1000} s.` : 'Time ran out.');
}

function print(title, rows) {
  console.log(`\n${title}`);
  for (const [label, value] of rows) console.log(`  ${label.padEnd(34)}${value.toLocaleString('en-US')}`);
}

/** Returns whether all is well. */
function report(world, { struck, footprints: [halves, ends], leftOver, failure }) {
  const { counts, breaches } = world.books;
  const { justified, unjustified } = world.fallBacks;
  print('Faults', [...struck].sort());
  print('Calls', [
    ['sent', counts.sent],
    ['served', counts.served],
    ['told "outcome unknown"', counts.interrupted],
    ['told "did not run"', counts.refused],
    ['cancelled by the client', counts.cancelled],
    ['in flight on a killed relay', counts.lostWithRelay],
  ]);
  print('Shared servers', [['run by a relay on a full disk', justified]]);
  if (ends) print(`Mean of ${ends.length} long-lived relays`, describeFootprints(halves, ends));
  const zeros = [
    ['calls unanswered', breaches.unanswered],
    ['calls answered twice', breaches.answeredTwice],
    ['calls crossed', breaches.crossed],
    ['calls run twice', breaches.runTwice],
    ['answers that the ledger belies', breaches.untrue],
    ['slow servers replaced', breaches.slowKilled],
    ['processes left over', leftOver],
    ['relays or managers that died', world.deaths.length],
    ['relays that grew', ends?.filter((end, index) => hasGrown(halves[index], end)).length ?? 'not measured'],
    ['corrupt logs not set aside', world.logsNotKept],
    ['hosts given up for another reason', unjustified.length],
  ];
  print('Must be 0', zeros);
  for (const trouble of [
    ...world.deaths,
    ...new Set(unjustified),
    ...(failure ? [`Stopped early: ${failure.message}`] : []),
  ])
    console.log(`\n${trouble}`);
  return !failure && zeros.every(([, value]) => value === 0);
}

const { values } = parseArgs({ options: { full: { type: 'boolean' }, seed: { type: 'string', default: '1' } } });
const size = SIZES[values.full ? 'full' : 'short'];
const bin = fileURLToPath(new URL('../../../dist/mcp-manager.cjs', import.meta.url));
const world = new World({ seed: values.seed, relays: size.relays, bin });
const record = { struck: new Map(), footprints: [] };
const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;
console.log(`Seed ${values.seed}, ${size.relays} relays, on ${machine}`);

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => world.abort(new Error(signal)));
await Promise.race([play(world, size, record), watch(world, size.limitMs), world.aborted]).catch((error) => {
  record.failure = error;
});
// A relay answers what it still owes as it leaves, which is too late to count.
world.books.countUnanswered();
record.leftOver = await world.end();
world.books.audit(world.ledgers);
world.remove();
const passed = report(world, record);
console.log(`\n${passed ? 'Passed' : 'FAILED'} in ${Math.round(process.uptime())} s.`);
process.exit(passed ? 0 : 1);
