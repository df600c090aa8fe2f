import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Books } from './books.js';
import { Client } from './client.js';
import { FallBacks } from './fall-backs.js';
import { Peer } from './peer.js';
import { Census, MARK } from './processes.js';

/** Its relays park between one share of the calls and the next. */
const SHARED = { share: true, health: { parkAfterMs: 200 } };
/** Waits are shortened, and no server is given up on, so that a relay can take a fault every few seconds. */
const CONFIG = {
  dashboardPort: 0,
  restart: { initialDelayMs: 20, maxDelayMs: 200, maxFailures: 1_000_000 },
  health: { checkAfterMs: 500, hangAfterMs: 1500, stopGraceMs: 1000 },
  servers: { 'shared-handshake': SHARED, 'shared-stateless': SHARED },
};
const POLL_MS = 5;
/** A server with a call in hand is sent SIGKILL after three and a half times the grace. */
const ORPHAN_WAIT_MS = 12_000;

/** A scratch user with its clients and its manager. */
export class World {
  books = new Books();
  fallBacks = new FallBacks();
  /** How each process of the product ended that we had not dismissed. */
  deaths = [];
  logsNotKept = 0;
  isOver = false;
  /** Rejects when `abort` is called. */
  aborted = new Promise((_resolve, reject) => {
    this.abort = reject;
  });

  constructor({ seed, relays, bin }) {
    this.seed = seed;
    this.bin = bin;
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'mm-chaos-')));
    this.home = join(this.folder, '.mcp-manager');
    this.ledgers = join(this.folder, 'ledgers');
    for (const folder of [this.home, this.ledgers]) mkdirSync(folder, { mode: 0o700 });
    writeFileSync(join(this.home, 'mcp-manager.config.json'), JSON.stringify(CONFIG));
    this.env = { HOME: this.folder, PATH: process.env.PATH, [MARK]: this.folder };
    this.census = new Census(this.folder);
    this.clients = Array.from({ length: relays }, (_, index) => new Client(this, index, index >= (2 * relays) / 3));
    this.longLived = this.clients.slice(0, Math.floor(relays / 2));
  }

  async start() {
    await this.startManager();
    for (const client of this.clients) {
      await client.connect();
      // The run is watched for served calls from its start.
      client.nudge();
    }
  }

  async startManager() {
    this.manager = new Peer(this, ['serve'], () => this.books.breaches.crossed++);
    this.managerReady = this.manager.greet();
    await this.managerReady;
  }

  /** Has the manager ask every relay, which makes each write to the log, and then read the log. */
  async status() {
    await this.managerReady;
    await this.manager.ask('tools/call', { name: 'mcp_status', arguments: {} });
  }

  /** Rejects once the run is over, which ends whatever is still waiting. */
  async pause() {
    await sleep(POLL_MS);
    if (this.isOver) throw new Error('The run is over.');
  }

  async until(isDone) {
    while (!isDone()) await this.pause();
  }

  /** Closes every client's end, and resolves to the number of processes that outlive that. They are then killed. */
  async end() {
    this.isOver = true;
    for (const peer of [this.manager, ...this.clients.map(({ relay }) => relay)]) void peer?.dismiss();
    const deadline = Date.now() + ORPHAN_WAIT_MS + 200 * this.clients.length;
    while (this.census.living().length > 0 && Date.now() < deadline) await sleep(200);
    const left = this.census.living();
    for (const pid of left) this.census.signal(pid, 'SIGKILL');
    return left.length;
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
