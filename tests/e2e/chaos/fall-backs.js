import { parentOf } from './processes.js';

const WARNING = 'It cannot be shared';
/** A server starts a moment after its relay has given up on a host. */
const START_MS = 3000;

/** The times that a relay ran a shared server itself. Only a full disk justifies that, as starting a host takes a lock. */
export class FallBacks {
  justified = 0;
  /** What is known of each of the others. */
  unjustified = [];
  /** From when until when the disk was full. */
  #spells = [];

  /** Returns what to call when the disk has room again. */
  diskFilled() {
    const spell = { from: Date.now(), until: Number.POSITIVE_INFINITY };
    this.#spells.push(spell);
    return () => Object.assign(spell, { until: Date.now() });
  }

  /** A relay gives its reason only the first time. */
  noteStderr(chunk) {
    const at = chunk.indexOf(WARNING);
    const end = at === -1 ? -1 : chunk.indexOf('\n', at);
    const line = end === -1 ? '' : chunk.toString('utf8', at, end);
    if (line && !line.includes('EFBIG')) this.unjustified.push(line);
  }

  noteServer({ name, relay }, pid, startedAt) {
    if (parentOf(pid) !== relay.child.pid) return;
    if (this.#spells.some(({ from, until }) => startedAt >= from && startedAt <= until + START_MS)) this.justified++;
    else this.unjustified.push(`A relay started ${name} itself while the disk had room.`);
  }
}
