import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Peer } from './peer.js';
import { randomStream } from './random.js';

const SERVER = fileURLToPath(new URL('server.js', import.meta.url));
/** The server must be able to write its ledger while its relay may not write the log. */
const WITHOUT_FILE_LIMIT = ['prlimit', '--fsize=unlimited:'];
const IN_FLIGHT = 16;
const CANCEL_ONE_IN = 200;
const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Keeps calls in flight through one relay, and starts another when that is killed. */
export class Client {
  open = new Set();
  /** Calls made behind a slow one, whose answers must not say that the server was taken for hung. */
  mustSurvive = new Set();
  /** The process that last served a call. */
  serverPid = undefined;
  isReady = false;
  /** How many calls it may yet make. */
  quota = 0;
  /** As `serverPid`, which the run may clear. */
  #notedPid;

  /** The shared clients of one era all have the same server. */
  constructor(world, index, isShared) {
    this.world = world;
    this.isShared = isShared;
    this.era = index % 2 ? 'stateless' : 'handshake';
    this.name = isShared ? `shared-${this.era}` : `server-${index}`;
    this.random = randomStream(world.seed, `server-${index}`);
  }

  get isDone() {
    return this.isReady && this.quota <= 0 && this.open.size === 0;
  }

  async connect() {
    const server = [process.execPath, SERVER, join(this.world.ledgers, this.name), this.era];
    const words = ['run', this.name, '--', ...WITHOUT_FILE_LIMIT, ...server];
    this.relay = new Peer(this.world, words, (answer) => this.#hear(answer), { isMeasured: !this.isShared });
    this.meta = this.era === 'stateless' ? { _meta: META } : {};
    await (this.era === 'stateless' ? this.relay.ask('server/discover', this.meta) : this.relay.greet());
    await this.relay.ask('tools/list', this.meta);
    this.isReady = true;
    this.#fill();
  }

  async killRelay() {
    this.isReady = false;
    await this.relay.dismiss('SIGKILL');
    for (const nonce of this.open) this.world.books.close(nonce, 'lostWithRelay');
    this.open.clear();
    await this.connect();
  }

  grant(calls) {
    this.quota += calls;
    this.#fill();
  }

  /** Makes a call if none is under way, for whoever waits to see one served. */
  nudge() {
    if (this.isReady && this.open.size === 0) this.call('write');
  }

  call(name) {
    const nonce = this.world.books.open(name, this);
    this.open.add(nonce);
    const id = nonce % 3 ? nonce : String(nonce);
    this.relay.send({ id, method: 'tools/call', params: { name, arguments: { nonce }, ...this.meta } });
    return { id, nonce };
  }

  cancel({ id, nonce }) {
    this.relay.send({ method: 'notifications/cancelled', params: { requestId: id } });
    this.world.books.close(nonce, 'cancelled');
    this.open.delete(nonce);
  }

  #fill() {
    while (this.isReady && this.quota > 0 && this.open.size < IN_FLIGHT) {
      this.quota--;
      const call = this.call(this.random.below(4) ? 'write' : 'read');
      if (this.random.below(CANCEL_ONE_IN) === 0) this.cancel(call);
    }
  }

  #hear(answer) {
    const { id, result } = answer;
    // An id of the other type is another id.
    const nonce = (typeof id === 'string') === (id % 3 === 0) ? Number(id) : undefined;
    this.world.books.answered(nonce, this, answer);
    this.open.delete(nonce);
    if (this.mustSurvive.delete(nonce) && JSON.stringify(result).includes('stopped answering'))
      this.world.books.breaches.slowKilled++;
    if (result?.content && !result.isError) this.#noteServer(result.content[0].text);
    this.#fill();
  }

  #noteServer(text) {
    const [, pid, startedAt] = text.split(' ', 3).map(Number);
    if (this.isShared && pid !== this.#notedPid) this.world.fallBacks.noteServer(this, pid, startedAt);
    this.serverPid = pid;
    this.#notedPid = pid;
  }
}
