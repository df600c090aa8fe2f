// Drives the relay's core through random interleavings, against servers that live in memory and a clock of our own.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { Redactor } from '../../src/core/redaction/redactor.ts';
import { classify } from '../../src/diagnosis/classify.ts';
import { LineSplitter } from '../../src/protocol/lines.ts';
import { parseLine } from '../../src/protocol/message.ts';
import { checkOnDemand, restart } from '../../src/relay/routing/commands.ts';
import { Relay } from '../../src/relay/routing/relay.ts';
import { shutDown } from '../../src/relay/routing/shutdown.ts';
import { StdoutReader } from '../../supervisor/process/stdout.ts';
import { chunked } from '../support/chunks.js';
import { manualClock } from '../support/clock.js';

const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const TOOLS = [{ name: 'write' }, { name: 'read', annotations: { readOnlyHint: true } }];
const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;

/** Takes messages at once, and works on them only when the test says so. */
class ModelServer {
  inbox = [];
  calls = [];
  asked = new Map();
  greeted = 0;
  alive = true;
  frozen = false;
  congested = false;
  pid = 1;

  constructor(world, listener) {
    Object.assign(this, { world, listener });
    this.reader = new StdoutReader({
      messages: listener.messages,
      stray: (text) => world.faults.push(`stray ${text}`),
    });
  }

  send(messages) {
    if (this.alive) this.inbox.push(...messages.map(({ body }) => body));
    return this.alive;
  }

  pause() {}
  resume() {}
  output = () => ({});
  stop = async () => {
    this.alive = false;
  };

  write(message) {
    if (!this.alive || this.frozen) return;
    for (const chunk of chunked(line(message), this.world.sizes)) this.reader.push(chunk);
  }

  work() {
    while (this.alive && !this.frozen && this.inbox.length > 0) this.receive(this.inbox.shift());
  }

  receive({ id, method, params, result }) {
    const { faults, runs, stateless } = this.world;
    if (method === undefined) {
      if (this.asked.get(id) !== result.nonce) faults.push("a server got another's answer");
    } else if (method === 'initialize' || method === 'notifications/initialized') {
      if (this.greeted++ !== Number(id === undefined)) faults.push(`${method} out of turn`);
      if (id !== undefined)
        this.write({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} } } });
    } else if (!stateless && this.greeted < 2 && !/^ping|cancelled/.test(method))
      faults.push(`${method} before the handshake`);
    else if (stateless && (method === 'ping' || (id !== undefined && !params?._meta)))
      faults.push(`${method} of the other era`);
    else if (method === 'tools/call') {
      runs.push(params.arguments.nonce);
      this.calls.push({ id, result: params.arguments });
    } else if (method === 'subscriptions/listen') {
      this.listen = id;
      this.write({
        method: 'notifications/subscriptions/acknowledged',
        params: { _meta: { 'io.modelcontextprotocol/subscriptionId': id } },
      });
    } else if (id !== undefined)
      this.write({ id, result: { tools: TOOLS, supportedVersions: ['2026-07-28'], capabilities: {} } });
  }

  answer(index) {
    if (!this.frozen) for (const response of this.calls.splice(index % this.calls.length, 1)) this.write(response);
  }

  /** Its pipes close at once, and its exit is reported a little later. */
  die(stderr) {
    if (!this.alive) return;
    this.reader.push(Buffer.from('{"jsonrpc":"2.0","id":1,"resu'));
    this.alive = false;
    this.world.clock.after(5, () => this.listener.ended({ exitCode: 1, stderr }, []));
  }
}

function makeWorld(stateless, sizes) {
  const world = {
    stateless,
    sizes,
    clock: manualClock(),
    faults: [],
    runs: [],
    heard: [],
    sent: [],
    servers: [],
    nonce: 0,
  };
  const discovery = parseLine(
    Buffer.from(line({ id: 0, result: { supportedVersions: ['2026-07-28'], capabilities: {} } })),
  )[0];
  const nothing = () => undefined;
  world.relay = new Relay({
    name: 'model',
    clock: world.clock,
    random: () => 0.5,
    policy: () => ({ restart: DEFAULT_SETTINGS.restart, health: { ...DEFAULT_SETTINGS.health, hangLimitMs: 40_000 } }),
    location: () => 'local',
    startup: () => ({ limitMs: 30_000, required: false }),
    hasChanged: async () => false,
    fatalChecks: new Set(),
    client: {
      send: (messages) => world.heard.push(...messages.map(({ body }) => body)),
      setReading: nothing,
      log: nothing,
    },
    async connect(listener) {
      if (world.servers.some(({ alive }) => alive)) world.faults.push('two servers at once');
      world.server = new ModelServer(world, listener);
      world.servers.push(world.server);
      return world.server;
    },
    diagnose: (symptom, phase) => classify({ ...symptom, phase }),
    redactor: new Redactor(),
    recorder: { event: nothing, call: nothing, stderr: nothing },
    cache: {
      lookup: nothing,
      lastDiscovery: () => (stateless ? discovery : undefined),
      store: nothing,
      askedClient: nothing,
      forget: nothing,
      serverStarted: nothing,
      actsUnprompted: nothing,
    },
    tools: { judgesDefinitions: false, objection: nothing, listed: nothing },
    prepare: nothing,
  });
  const splitter = new LineSplitter(1e6, { line: (bytes) => world.relay.fromClient(parseLine(bytes)) });
  world.send = (message) => {
    for (const chunk of chunked(line(message), sizes)) splitter.push(chunk);
  };
  world.request = (method, params = {}) => {
    // Pairs of ids that differ only in their type.
    const count = world.sent.length;
    const request = {
      id: count % 2 ? String(count >> 1) : count >> 1,
      method,
      params: stateless ? { ...params, _meta: META } : params,
    };
    world.sent.push(request);
    world.send(request);
    return request;
  };
  world.answersTo = (request) => world.heard.filter(({ id, method }) => method === undefined && id === request.id);
  return world;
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
