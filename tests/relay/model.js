// The stand-ins of the model tests: a server that lives in memory, and a client with its relay.
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { Redactor } from '../../src/core/redaction/redactor.ts';
import { classify } from '../../src/diagnosis/classify.ts';
import { LineSplitter } from '../../src/protocol/lines.ts';
import { parseLine } from '../../src/protocol/message.ts';
import { Relay } from '../../src/relay/routing/relay.ts';
import { StdoutReader } from '../../supervisor/process/stdout.ts';
import { chunked } from '../support/chunks.js';
import { manualClock } from '../support/clock.js';

export const HEALTH = { ...DEFAULT_SETTINGS.health, hangLimitMs: 40_000 };
const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
const TOOLS = [{ name: 'write' }, { name: 'read', annotations: { readOnlyHint: true } }];
const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;

/** Takes messages at once, and works on them only when the test says so. */
export class ModelServer {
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

export const newWorld = (stateless, sizes) => ({
  stateless,
  sizes,
  clock: manualClock(),
  faults: [],
  runs: [],
  servers: [],
  nonce: 0,
});

/** Gives `world` a relay with these further options, and the means to be its client. */
export function withClient(world, options) {
  const { stateless, sizes } = world;
  Object.assign(world, { heard: [], sent: [] });
  const discovery = parseLine(
    Buffer.from(line({ id: 0, result: { supportedVersions: ['2026-07-28'], capabilities: {} } })),
  )[0];
  const nothing = () => undefined;
  world.relay = new Relay({
    name: 'model',
    clock: world.clock,
    random: () => 0.5,
    policy: () => ({ restart: DEFAULT_SETTINGS.restart, health: HEALTH }),
    location: () => 'local',
    startup: () => ({ limitMs: 30_000, required: false }),
    hasChanged: async () => false,
    fatalChecks: new Set(),
    client: {
      send: (messages) => world.heard.push(...messages.map(({ body }) => body)),
      setReading: nothing,
      log: nothing,
    },
    ...options,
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
      params: stateless ? { ...params, _meta: { ...params._meta, ...META } } : params,
    };
    world.sent.push(request);
    world.send(request);
    return request;
  };
  world.answersTo = (request) => world.heard.filter(({ id, method }) => method === undefined && id === request.id);
  return world;
}
