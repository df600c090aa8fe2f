import { setTimeout as sleep } from 'node:timers/promises';
import { corruptDatabase, fillDatabase, lockDatabase } from './database-faults.js';
import { parentOf } from './processes.js';
import { randomStream } from './random.js';

/** A fault is over when the client is served by another process than this one. */
async function replaced(world, client, pid) {
  await world.until(() => {
    client.nudge();
    return client.serverPid !== pid;
  });
}

async function signalServer(world, client, signal, aim = (pid) => pid) {
  let pid;
  // The server that last answered may have gone since, as after a restart.
  await world.until(() => {
    client.nudge();
    pid = client.serverPid;
    return world.census.signal(aim(pid), signal);
  });
  await replaced(world, client, pid);
}

/** A server that the relay runs itself is killed first, after which the relay must join a host again. */
async function killHost(world, client) {
  let isOwn;
  const hostOrOwn = (pid) => {
    const parent = parentOf(pid);
    isOwn = parent === client.relay.child.pid;
    return isOwn ? pid : parent;
  };
  do await signalServer(world, client, 'SIGKILL', hostOrOwn);
  while (isOwn);
}

export async function halfLine(world, client) {
  const { nonce } = client.call('half-line');
  await world.until(() => !client.open.has(nonce));
}

/** Slow is not dead. Half the time the call is cancelled, and the next one waits behind it. */
async function blockInCall(world, client, random) {
  const blocking = client.call('block');
  if (random.below(2)) client.cancel(blocking);
  const { nonce } = client.call('write');
  client.mustSurvive.add(nonce);
  await world.until(() => !client.open.has(nonce));
}

async function floodStderr(world, client, random) {
  const { stderr } = client.relay.child;
  if (random.below(2)) stderr.pause();
  const { nonce } = client.call('stderr-flood');
  await world.until(() => !client.open.has(nonce));
  stderr.resume();
}

/** Asks for more than the pipe holds, so that the relay really has to hold the server back. */
async function stopReading(_world, client, random) {
  const { stdout } = client.relay.child;
  stdout.pause();
  for (let calls = 0; calls < 8; calls++) client.call('large');
  await sleep(200 + random.below(2500));
  stdout.resume();
}

/** Half the time its server is stopped first, and so cannot notice that its input has ended. */
async function killRelay(world, client, random) {
  if (random.below(2)) world.census.signal(client.serverPid, 'SIGSTOP');
  await client.killRelay();
}

/** The manager dies at some point of restarting a server. */
async function killManager(world, client, random) {
  const { manager } = world;
  void manager.ask('tools/call', { name: 'mcp_restart', arguments: { name: client.name, force: true } });
  await sleep(random.below(200));
  await manager.dismiss('SIGKILL');
  await world.startManager();
}

/** `share` is out of 24. Faults that name the same `holds` take turns, as do those on one server. */
const KINDS = [
  { name: 'SIGKILL of a server', share: 4, strike: (world, client) => signalServer(world, client, 'SIGKILL') },
  { name: 'SIGSTOP of a server', share: 3, strike: (world, client) => signalServer(world, client, 'SIGSTOP') },
  { name: 'blocking call', share: 1, strike: blockInCall },
  { name: 'half-written line', share: 3, strike: halfLine },
  { name: 'stderr flood', share: 2, strike: floodStderr },
  { name: 'client stops reading', share: 3, strike: stopReading },
  { name: 'SIGKILL of a relay', share: 2, strike: killRelay, sparesLongLived: true },
  { name: 'SIGKILL of a host', share: 2, strike: killHost, needsHost: true },
  { name: 'SIGKILL of a manager', share: 1, strike: killManager, holds: 'manager' },
  { name: 'locked database', share: 1, strike: lockDatabase, holds: 'database' },
  { name: 'corrupt database', share: 1, strike: corruptDatabase, holds: 'database' },
  { name: 'full database', share: 1, strike: fillDatabase, holds: 'database' },
];

/** Deals from a deck with every kind in it, and aims each kind at the two eras in turn. */
export function planFaults({ seed, clients, longLived }, count) {
  const random = randomStream(seed, 'plan');
  const deck = KINDS.flatMap((kind) => Array(kind.share).fill(kind));
  const kinds = Array.from({ length: Math.ceil(count / deck.length) }, () => random.shuffled(deck)).flat();
  const dealt = new Map();
  return kinds.slice(0, count).map((kind, index) => {
    dealt.set(kind, (dealt.get(kind) ?? 0) + 1);
    const { era } = clients[dealt.get(kind) % 2];
    const isTarget = (client) =>
      client.era === era &&
      (client.isShared || !kind.needsHost) &&
      !(kind.sparesLongLived && longLived.includes(client));
    return { ...kind, client: random.pick(clients.filter(isTarget)), random: randomStream(seed, `fault ${index}`) };
  });
}
