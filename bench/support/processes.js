import { existsSync, readdirSync, readFileSync } from 'node:fs';

const KIB_PER_MIB = 1024;
const MS_PER_TICK = 10;

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    // It has ended, or is another user's.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(error.code)) return '';
    throw error;
  }
}

const allPids = () => readdirSync('/proc').map(Number).filter(Number.isInteger);
const sum = (values) => values.reduce((total, value) => total + Number(value), 0);

/** These processes and all that descend from them. */
export function treeOf(roots) {
  const parentOf = (pid) => Number(/^PPid:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
  const parents = allPids().map((pid) => [pid, parentOf(pid)]);
  const tree = new Set(roots);
  for (const member of tree) {
    for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  }
  return [...tree];
}

/** All that runs for a scratch user, such as a shared server's host, which descends from no client. */
export function processesOf({ home }, roots = []) {
  const namesHome = (pid) => ['environ', 'cmdline'].some((file) => readProc(pid, file).includes(home));
  return treeOf([...roots, ...allPids().filter(namesHome)]);
}

function rollupMib(pids, fields) {
  const rollups = pids.map((pid) => readProc(pid, 'smaps_rollup')).join('');
  const sizes = [...rollups.matchAll(new RegExp(`^(?:${fields}):\\s+(\\d+) kB`, 'gm'))];
  return sum(sizes.map(([, kib]) => kib)) / KIB_PER_MIB;
}

/** The memory that ending these trees would free: pages that no other process shares, swapped ones too. */
export const privateMib = (roots) => rollupMib(treeOf(roots), 'Private_Clean|Private_Dirty|Swap');

/** These processes' own pages, and their share of those that others use too. */
export const proportionalMib = (pids) => rollupMib(pids, 'Pss|SwapPss');

function ofEachThread(pid, file) {
  const folder = `/proc/${pid}/task`;
  return existsSync(folder) ? readdirSync(folder).map((thread) => readProc(pid, `task/${thread}/${file}`)) : [];
}

/** The CPU time so far of these processes' threads, and of their children that have ended. */
export function cpuMs(pids) {
  const nanoseconds = pids.flatMap((pid) => ofEachThread(pid, 'schedstat')).map((text) => text.split(' ')[0]);
  const childTicks = pids.flatMap((pid) =>
    readProc(pid, 'stat')
      .replace(/^.*\) /s, '')
      .split(' ')
      .slice(13, 15),
  );
  return sum(nanoseconds) / 1e6 + sum(childTicks) * MS_PER_TICK;
}

/** How often these processes' threads have gone to sleep so far, which is how often they were woken. */
export function wakeUps(pids) {
  const statuses = pids.flatMap((pid) => ofEachThread(pid, 'status'));
  return sum(statuses.map((text) => /^voluntary_ctxt_switches:\s+(\d+)/m.exec(text)?.[1] ?? 0));
}
