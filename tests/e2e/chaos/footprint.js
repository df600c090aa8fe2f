import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const MIB = 1024 * 1024;
const READINGS = 3;
/** Modules that are first used in the second half stay loaded, and the allocator keeps what it has freed. */
const ALLOWED_GROWTH = { live: MIB, resident: 24 * MIB, files: 0 };
/**
 * These come and go on timers, so they are held to a ceiling: the log's three files, and those that pidusage keeps for
 * the two processes of each of the last two servers that it measured.
 */
const CEILINGS = { logFiles: 3, statFiles: 4 };

/** The least of a few readings, as a pipe or a buffer may be just on its way out. */
export async function footprintOf({ child }) {
  const readings = [];
  while (readings.length < READINGS) {
    child.kill('SIGUSR2');
    readings.push(JSON.parse(await once(child.stdio[3], 'data')));
    await sleep(100);
  }
  const least = (key) => Math.min(...readings.map((reading) => reading[key]));
  return Object.fromEntries(Object.keys(readings[0]).map((key) => [key, least(key)]));
}

export function hasGrown(half, end) {
  return (
    Object.entries(CEILINGS).some(([key, most]) => end[key] > most) ||
    Object.entries(ALLOWED_GROWTH).some(([key, most]) => end[key] - half[key] > most)
  );
}

export function describeFootprints(halves, ends) {
  const line = (key, label, unit, digits) => {
    const mean = (all) => (all.reduce((sum, each) => sum + each[key], 0) / all.length / unit).toFixed(digits);
    const worst = Math.max(...ends.map((end, index) => end[key] - halves[index][key])) / unit;
    return [label, `${mean(halves)} at half way, ${mean(ends)} at the end; most growth ${worst.toFixed(digits)}`];
  };
  return [
    line('live', 'live MiB', MIB, 2),
    line('resident', 'MiB outside the heap', MIB, 1),
    line('files', 'open files', 1, 0),
  ];
}
