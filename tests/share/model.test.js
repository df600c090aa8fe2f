// Drives three relays and their host through random interleavings, with sockets and servers that live in memory.
import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { restart } from '../../src/relay/routing/commands.ts';
import { shutDown } from '../../src/relay/routing/shutdown.ts';
import { Host } from '../../src/relay/share-host/host.ts';
import { Connector } from '../../src/share/connector.ts';
import { HEALTH, ModelServer, newWorld, withClient } from '../relay/model.js';

afterEach(() => vi.restoreAllMocks());

/** What is written arrives a moment later, and is lost if the reader has gone by then. */
class ModelSocket extends EventEmitter {
  writable = true;
  writableLength = 0;
  pause = () => this;
  resume = () => this;
  isPaused = () => false;
  end = () => this.destroy();

  constructor(clock) {
    super();
    this.later = (action) => clock.after(1, action);
  }

  write(bytes) {
    this.later(() => this.peer.writable && this.peer.emit('data', bytes));
  }

  destroy() {
    if (!this.writable) return;
    this.writable = false;
    this.later(() => this.emit('close'));
    this.later(() => this.peer.destroy());
  }
}

/** It asks within a call, even twice at once, and reports progress. A cancelled call is never answered, but may ask. */
class SharedModelServer extends ModelServer {
  receive(message) {
    const { id, method, params, result } = message;
    if (method === 'notifications/cancelled') this.cancel(params.requestId);
    if (method !== undefined) super.receive(message);
    else if (result && result.nonce !== this.asked.get(id)) this.world.faults.push("a server got another's answer");
    if (method === 'tools/call') this.calls.at(-1).token = params._meta.progressToken;
    for (const call of method === undefined ? this.calls : []) call.asks?.delete(id);
  }

  cancel(id) {
    this.cancelled = [...(this.cancelled ?? []), ...this.calls.filter((call) => call.id === id)];
    this.calls = this.calls.filter((call) => call.id !== id);
  }

  pick(index) {
    const free = this.frozen ? [] : this.calls.filter(({ asks }) => !asks?.size);
    return free[index % free.length];
  }

  answer(index) {
    const call = this.pick(index);
    this.calls = this.calls.filter((other) => other !== call);
    if (call) this.write({ id: call.id, result: call.result });
  }

  ask(index) {
    const able = this.frozen ? [] : [...this.calls, ...(this.cancelled ?? [])];
    const call = able[index % able.length];
    if (!call || this.world.stateless) return;
    const id = this.asked.size;
    call.asks = (call.asks ?? new Set()).add(id);
    this.asked.set(id, call.result.nonce);
    this.write({ id, method: 'sampling/createMessage', params: call.result });
  }

  report(index) {
    const { token: progressToken, result } = this.pick(index) ?? {};
    const params = { progressToken, progress: this.world.clock.now(), ...result };
    if (result) this.write({ method: 'notifications/progress', params });
  }
}

function startHost(world) {
  const { clock } = world;
  const record = { id: `host-${world.hosts.length}`, sockets: [], listens: true, alive: true };
  const connect = async (listener) => {
    record.server = new SharedModelServer(world, listener);
    world.servers.push(record.server);
    return record.server;
  };
  record.host = new Host({
    clock,
    serverFor: () => ({
      connect,
      health: HEALTH,
      location: 'local',
      fatalChecks: new Set(),
      asked: world.askedMethods,
    }),
    occasion: () => {},
    closing: () => Object.assign(record, { listens: false }),
    finished: () => Object.assign(record, { alive: false }),
  });
  world.hosts.push(record);
  return record;
}

function addWindow(world, name) {
  const { clock } = world;
  const hosts = {
    forget: () => world.faults.push('a host was taken for frozen'),
    async find(avoided) {
      if (avoided.size > 0 && !world.servers.some(({ asked }) => asked.size > 0))
        world.faults.push('a client that fits was turned away');
      const record = world.hosts.find(({ id, listens }) => listens && !avoided.has(id)) ?? startHost(world);
      if (avoided.size > 0) world.moved.push(name);
      const [socket, far] = [new ModelSocket(clock), new ModelSocket(clock)];
      [socket.peer, far.peer] = [far, socket];
      record.sockets.push(far);
      record.host.accept(far);
      return { host: record.id, socket };
    },
  };
  const connector = new Connector({ clock, relay: name, identity: () => ({ name, client: name }) });
  const window = withClient(Object.create(world), {
    connect: (listener) => connector.connect(hosts, {}, listener),
    replacing: (isByHand) => connector.replaceNext(isByHand),
  });
  window.name = name;
  window.relay.supervisor.dispatch({ type: 'demand' });
  const hello = { protocolVersion: '2025-11-25', capabilities: { sampling: {} } };
  window.opening = window.request(world.stateless ? 'server/discover' : 'initialize', hello);
  return window;
}

const isAnswered = (window, request) => window.answersTo(request).length > 0;
const owedTo = (window) => window.sent.filter((it) => it !== window.listen && !it.cancelled);

function isReady(window) {
  if (window.hasLeft || !isAnswered(window, window.opening)) return false;
  if (window.stateless) window.listen ??= window.request('subscriptions/listen', { notifications: {} });
  else if (!window.isOpen) window.send({ method: 'notifications/initialized' });
  window.isOpen = true;
  return true;
}

function call(window, name) {
  const nonce = `${window.name}-${window.sent.length}`;
  const params = { name, arguments: { nonce }, _meta: { progressToken: window.sent.length } };
  return isReady(window) ? window.request('tools/call', params) : undefined;
}

function leave(window) {
  if (window.hasLeft) return;
  window.hasLeft = true;
  void shutDown(window.relay, { inputClosed: Promise.resolve(), isSignalled: () => true });
}

const running = ({ servers }) => servers.filter(({ alive }) => alive);
const onServer = (action) => (window, n) => running(window).forEach((server) => void action(server, n));

const ACTIONS = {
  write: (window) => call(window, 'write'),
  read: (window) => call(window, 'read'),
  list: (window) => isReady(window) && window.request('tools/list'),
  cancel(window, n) {
    const open = owedTo(window).filter((it) => it.method === 'tools/call' && !isAnswered(window, it));
    const request = open[n % open.length];
    if (!request || window.hasLeft) return;
    request.cancelled = true;
    window.send({ method: 'notifications/cancelled', params: { requestId: request.id } });
  },
  reply(window) {
    const request = window.heard.find(({ method, replied }) => method === 'sampling/createMessage' && !replied);
    if (!request || window.hasLeft) return;
    request.replied = true;
    window.send({ id: request.id, result: request.params });
  },
  work: onServer((server) => server.work()),
  answer: onServer((server, n) => server.answer(n)),
  ask: onServer((server, n) => server.ask(n)),
  report: onServer((server, n) => server.report(n)),
  crash: onServer((server) => server.die('Error: boom')),
  freeze: onServer((server) => Object.assign(server, { frozen: true })),
  killHost({ hosts }) {
    for (const record of hosts.filter(({ alive }) => alive)) {
      Object.assign(record, { alive: false, listens: false });
      for (const socket of record.sockets) socket.destroy();
      void record.server?.stop();
    }
  },
  restart: ({ relay }) => void restart(relay, true),
  leave: (window) => window.name === 'a' && leave(window),
  wait: ({ clock }, n) => clock.advance(n * 13),
};

const WEIGHTS = { write: 10, read: 4, work: 20, answer: 6, ask: 8, reply: 6, report: 3, cancel: 3, wait: 6 };
const names = Object.keys(ACTIONS).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 }));
const steps = fc.array(fc.tuple(fc.oneof(...names), fc.nat(2), fc.nat(100)), { maxLength: 100, size: 'max' });

/** With no more faults, lets everything run its course. */
async function settle(world, windows, isDone) {
  for (let round = 0; round < 2000 && !isDone(); round++) {
    for (const window of windows) ACTIONS.reply(window);
    ACTIONS.work(world);
    ACTIONS.answer(world, 0);
    await world.clock.advance(100);
  }
}

async function play(stateless, script) {
  const world = { ...newWorld(stateless, [1000]), hosts: [], moved: [], askedMethods: new Set() };
  vi.spyOn(Date, 'now').mockImplementation(() => world.clock.now());
  const windows = ['a', 'b', 'c'].map((name) => addWindow(world, name));
  for (const [name, who, n] of script) {
    await ACTIONS[name](windows[who], n);
    await world.clock.advance(2);
  }
  const present = windows.filter(({ hasLeft }) => !hasLeft);
  const isSettled = () => present.every((it) => isReady(it) && owedTo(it).every((request) => isAnswered(it, request)));
  await settle(world, present, isSettled);

  // Every connection is good again in the end, and all but those that were moved are on one process.
  for (const window of present) {
    let answer;
    for (let attempt = 0; attempt < 3 && !answer?.result.nonce; attempt++) {
      const last = call(window, 'write');
      await settle(world, present, isSettled);
      [answer] = window.answersTo(last);
    }
    expect(answer.result.nonce).toBeDefined();
  }
  expect(running(world).length).toBeLessThanOrEqual(1 + world.moved.length);
  windows.forEach(leave);
  await world.clock.advance(100);
  return { world, windows };
}

test.each([false, true])(
  'each client gets only its own, once, and nothing is left (stateless: %s)',
  async (stateless) => {
    const property = fc.asyncProperty(steps, async (script) => {
      const { world, windows } = await play(stateless, script);
      expect(world.faults).toEqual([]);
      expect([...running(world), ...world.hosts.filter(({ alive }) => alive)]).toEqual([]);
      for (const window of windows) {
        const { name, heard, sent } = window;
        const nonces = heard.flatMap(({ params, result }) => (params ?? result)?.nonce ?? []);
        expect(nonces.filter((nonce) => !nonce.startsWith(name))).toEqual([]);
        expect(owedTo(window).filter((request) => window.answersTo(request).length !== 1)).toEqual([]);
        expect(heard.filter(({ id, method }) => !method && !sent.some((request) => request.id === id))).toEqual([]);
        for (const { params } of heard.filter(({ method }) => method === 'notifications/progress'))
          expect(params.nonce).toBe(`${name}-${params.progressToken}`);
        for (const request of sent.filter(({ method }) => method === 'tools/call')) {
          const { nonce } = request.params.arguments;
          const [answer] = window.answersTo(request);
          const runs = world.runs.filter((ran) => ran === nonce).length;
          expect(runs).toBeLessThanOrEqual(request.params.name === 'write' ? 1 : 2);
          if (answer && !answer.result.isError) expect(answer.result.nonce).toBe(nonce);
          if (answer?.result.content?.[0].text.includes('did not run')) expect(runs).toBe(0);
        }
      }
    });
    await fc.assert(property, { seed: 20270102, numRuns: Number(process.env.MODEL_RUNS ?? 30) });
  },
);
