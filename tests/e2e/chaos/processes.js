import { readdirSync, readFileSync } from 'node:fs';

/** Every process of a run inherits this variable, with the run's own folder for its value. */
export const MARK = 'CHAOS_RUN';

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // It has ended, or is another user's.
    return '';
  }
}

const allPids = () => readdirSync('/proc').map(Number).filter(Number.isInteger);

const statOf = (pid) => readProc(pid, 'stat').split(') ').at(-1).split(' ');

/** Tells a process from a later one with the same pid. A zombie has none. */
function birthOf(pid) {
  const fields = statOf(pid);
  return fields[0] === 'Z' ? undefined : fields[19];
}

export const parentOf = (pid) => Number(statOf(pid)[1]);

const childrenOf = (pid) => allPids().filter((other) => parentOf(other) === pid);

/** Knows which processes are this run's, so that no other is ever signalled or counted. */
export class Census {
  /** Watchdogs get an empty environment, so they are noted while their relays live. */
  #children = new Map();

  constructor(folder) {
    this.mark = `${MARK}=${folder}\0`;
  }

  noteChildrenOf(pid) {
    for (const child of childrenOf(pid)) this.#children.set(child, birthOf(child));
  }

  isOurs(pid) {
    const birth = birthOf(pid);
    return birth !== undefined && (this.#children.get(pid) === birth || readProc(pid, 'environ').includes(this.mark));
  }

  living() {
    return allPids().filter((pid) => this.isOurs(pid));
  }

  /** Returns whether the process was there to be signalled. */
  signal(pid, signal) {
    try {
      return this.isOurs(pid) && process.kill(pid, signal);
    } catch (error) {
      if (error.code === 'ESRCH') return false;
      throw error;
    }
  }
}
