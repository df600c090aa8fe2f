import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const PROBE = fileURLToPath(new URL('footprint-probe.cjs', import.meta.url));
const HELLO = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'chaos', version: '1' } };

function tryParse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** One of the product's processes, and the client's end of its pipes. */
export class Peer {
  /** Whether we have closed or killed it, so that its end is no surprise. */
  dismissed = false;
  #asks = new Map();

  /** `onAnswer` gets each answer that is not to an `ask`, and `{}` for a line that is no JSON. */
  constructor(world, words, onAnswer, { isMeasured = true } = {}) {
    if (world.isOver) throw new Error('The run is over.');
    this.world = world;
    // A relay that parks would lose the probe's pipe.
    const flags = isMeasured ? ['--expose-gc', '--require', PROBE] : [];
    this.child = spawn(process.execPath, [...flags, world.bin, ...words], {
      cwd: world.folder,
      env: world.env,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (chunk) => {
      this.lastStderr = chunk;
      world.fallBacks.noteStderr(chunk);
    });
    this.ended = new Promise((resolve) => this.child.on('close', (code, signal) => resolve(code ?? signal)));
    void this.ended.then((how) => {
      if (!this.dismissed)
        world.deaths.push(`${words.slice(0, 2).join(' ')} ended with ${how}: ${this.lastStderr?.subarray(-600)}`);
    });
    createInterface({ input: this.child.stdout }).on('line', (line) => this.#hear(line, onAnswer));
  }

  get isRunning() {
    return !this.dismissed && this.child.exitCode === null && this.child.signalCode === null;
  }

  send(message) {
    const { stdin } = this.child;
    stdin.cork();
    stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    process.nextTick(() => stdin.uncork());
  }

  /** Resolves to undefined if the process ends first. */
  ask(method, params) {
    const id = `ask-${this.#asks.size}`;
    this.send({ id, method, params });
    return Promise.race([new Promise((resolve) => this.#asks.set(id, resolve)), this.ended.then(() => undefined)]);
  }

  async greet() {
    await this.ask('initialize', HELLO);
    this.send({ method: 'notifications/initialized' });
  }

  /** With a signal, or else by closing its input. */
  dismiss(signal) {
    if (this.isRunning) this.world.census.noteChildrenOf(this.child.pid);
    this.dismissed = true;
    for (const output of this.child.stdio.slice(1)) output.resume();
    if (signal) this.child.kill(signal);
    else this.child.stdin.end();
    return this.ended;
  }

  #hear(line, onAnswer) {
    const message = tryParse(line);
    // Only a process that we killed may leave half a line.
    if (!message && this.child.killed) return;
    if (!message) onAnswer({});
    else if (message.method === undefined) (this.#asks.get(message.id) ?? onAnswer)(message);
  }
}
