// Drives the relay's core through random interleavings, against servers that live in memory and a clock of our own.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkOnDemand, restart } from '../../src/relay/routing/commands.ts';
import { shutDown } from '../../src/relay/routing/shutdown.ts';
import { ModelServer, newWorld, withClient } from './model.js';

function makeWorld(stateless, sizes) {
  const world = newWorld(stateless, sizes);
  return withClient(world, {
    async connect(listener) {
      if (world.servers.some(({ alive }) => alive)) world.faults.push('two servers at once');
      world.server = new ModelServer(world, listener);
      world.servers.push(world.server);
      return world.server;
    },
  });
}

const call = (world, name) => world.request('tools/call', { name, arguments: { nonce: world.nonce++ } });

const ACTIONS = {
  write: (world) => call(world, 'write'),
  read: (world) => call(world, 'read'),
  list: (world) => world.request('tools/list'),
  ping: (world) => world.request(world.stateless ? 'server/discover' : 'ping'),
  cancel(world, n) {
    const open = world.sent.filter(
      (request) => request.method === 'tools/call' && world.answersTo(request).length === 0,
    );
    const request = open[n % open.length];
    if (!request) return;
    request.cancelled = true;
    world.send({ method: 'notifications/cancelled', params: { requestId: request.id } });
  },
  work: ({ server }) => server?.work(),
  answer: ({ server }, n) => server?.answer(n),
  ask({ server, stateless, ...world }) {
    if (stateless || server?.greeted !== 2) return;
    const [id, nonce] = [server.asked.size, `${world.servers.length}-${server.asked.size}`];
    server.asked.set(id, nonce);
    server.write({ id, method: 'roots/list', params: { nonce } });
  },
  reply(world, n) {
    const open = world.heard.filter(({ method, replied }) => method === 'roots/list' && !replied);
    const request = open[n % open.length];
    if (!request) return;
    request.replied = true;
    world.send({ id: request.id, result: request.params });
  },
  crash: ({ server }) => server?.die('Error: boom'),
  break: ({ server }) => server?.die("Error: Cannot find module 'gone'"),
  freeze: ({ server }) => server && Object.assign(server, { frozen: true }),
  congest({ server }) {
    if (!server?.alive) return;
    server.congested = !server.congested;
    if (!server.congested) server.listener.drained();
  },
  restart: ({ relay }) => void restart(relay, true),
  look: ({ relay }) => void checkOnDemand(relay),
  tick: ({ clock }, n) => clock.advance(n % 20),
  wait: ({ clock }, n) => clock.advance(n * 130),
};

const WEIGHTS = { write: 4, read: 3, work: 8, answer: 3, tick: 4, crash: 2, ask: 2, reply: 2 };
const actions = fc.array(
  fc.tuple(
    fc.oneof(...Object.keys(ACTIONS).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 }))),
    fc.nat(100),
  ),
  { maxLength: 80, size: 'max' },
);

/** With no more faults, lets everything run its course. */
async function settle(world, isDone) {
  for (let second = 0; second < 200 && !isDone(); second++) {
    if (world.server?.congested) ACTIONS.congest(world);
    for (let round = 0; round < 4; round++) {
      ACTIONS.reply(world, 0);
      world.server?.work();
      world.server?.answer(0);
      await world.clock.advance(250);
    }
  }
}

async function play(stateless, script, sizes) {
  const world = makeWorld(stateless, sizes);
  const isAnswered = (request) => world.answersTo(request).length > 0;
  world.relay.supervisor.dispatch({ type: 'demand' });
  const opening = world.request(stateless ? 'server/discover' : 'initialize', { protocolVersion: '2025-11-25' });
  let listen;
  const goOn = () => {
    if (stateless) listen ??= world.request('subscriptions/listen', { notifications: { toolsListChanged: true } });
    else if (!opening.done) world.send({ method: 'notifications/initialized' });
    opening.done = true;
  };
  for (const [name, n] of script) {
    if (isAnswered(opening)) goOn();
    if (opening.done || !['write', 'read', 'list', 'ping'].includes(name)) await ACTIONS[name](world, n);
  }
  await settle(world, () => isAnswered(opening));
  goOn();
  const owed = () => world.sent.filter((request) => request !== listen && !request.cancelled);
  await settle(world, () => owed().every(isAnswered));

  // The connection is good again in the end, whatever came before.
  let last;
  for (let attempt = 0; attempt < 3 && !(last && world.answersTo(last)[0]?.result.nonce !== undefined); attempt++) {
    last = call(world, 'write');
    await settle(world, () => isAnswered(last));
  }
  expect(world.answersTo(last)).toMatchObject([{ result: last.params.arguments }]);
  if (stateless && !isAnswered(listen)) {
    expect(world.server.listen).toBe(listen.id);
    expect(world.heard.filter(({ method }) => method?.endsWith('acknowledged'))).toHaveLength(1);
  }
  const closing = shutDown(world.relay, { inputClosed: Promise.resolve(), isSignalled: () => true });
  await world.clock.advance(10);
  await closing;
  return { world, owed: owed() };
}

test.each([false, true])('one answer a request, no write twice, no foreign id (stateless: %s)', async (stateless) => {
  const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
  const property = fc.asyncProperty(actions, sizes, async (script, cuts) => {
    const { world, owed } = await play(stateless, script, cuts);
    expect(world.faults).toEqual([]);
    expect(owed.filter((request) => world.answersTo(request).length !== 1)).toEqual([]);
    for (const request of world.sent.filter(({ method }) => method === 'tools/call')) {
      const {
        name,
        arguments: { nonce },
      } = request.params;
      const [answer, second] = world.answersTo(request);
      const runs = world.runs.filter((ran) => ran === nonce).length;
      expect(second).toBeUndefined();
      expect(runs).toBeLessThanOrEqual(name === 'write' ? 1 : 2);
      if (answer && !answer.result.isError) expect(answer.result.nonce).toBe(nonce);
      if (answer?.result.content?.[0].text.includes('did not run')) expect(runs).toBe(0);
    }
    expect(
      world.heard.filter(({ id, method }) => method === undefined && !world.sent.some((request) => request.id === id)),
    ).toEqual([]);
    const askedIds = world.heard.flatMap(({ id, method }) => (method === 'roots/list' ? [id] : []));
    expect(new Set(askedIds).size).toBe(askedIds.length);
    expect(world.servers.filter(({ alive }) => alive)).toEqual([]);
  });
  await fc.assert(property, { seed: 20261231, numRuns: Number(process.env.MODEL_RUNS ?? 300) });
});
