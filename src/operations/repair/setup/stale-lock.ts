import { lstatSync } from 'node:fs';
import { messageOf, UserError } from '../../../core/errors.ts';
import { canonical } from '../../../system/folders.ts';
import { hostProcesses } from '../../../system/processes/host-processes.ts';
import { isRunning } from '../../../system/processes/is-running.ts';
import { openFilesOf, procFile } from '../../../system/processes/proc.ts';
import type { HostProcess } from '../../../system/processes/row.ts';
import { rename } from '../../../system/replace.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { type LockFile, lockOf, readLock } from './lock-file.ts';
import type { SetupSearch } from './search.ts';

/** Its owner may have left it to a child, which then has it open. */
function usersOf({ file, pid: owner }: LockFile, table: readonly HostProcess[]): number[] {
  const real = canonical(file);
  const users = table.flatMap(({ pid }) => (pid === owner || openFilesOf(pid).includes(real) ? pid : []));
  // The table may lack another user's process. On Linux it also lacks the dead ones that nobody has waited for.
  const isUnlisted = isRunning(owner) && !procFile(owner, 'stat')?.includes(') Z ');
  return isUnlisted ? [owner, ...users] : users;
}

async function setAside({ platform }: SetupSearch['context'], lock: LockFile): Promise<string | undefined> {
  const { file, pid } = lock;
  const table = await hostProcesses(platform);
  // A leftover may have removed it as it ended.
  if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
  if (usersOf(lock, table).length > 0 || readLock(file)?.pid !== pid)
    throw new UserError(`${file} is in use, so it was left alone.`);
  const aside = `${file}.stale-${pid}`;
  try {
    rename(file, aside);
  } catch (error) {
    throw new UserError(`${file} was left as it was: ${messageOf(error)}`);
  }
  return `The old lock is now ${aside}, which you may delete.`;
}

/** Sets aside the lock files of dead processes, and of those in `ending`, which earlier repairs end. */
export function staleLockRepairs(
  { context, running, diagnosed }: SetupSearch,
  ending: readonly number[],
): SetupRepair[] {
  const repairs = new Map<string, SetupRepair>();
  for (const one of diagnosed.filter(({ report }) => report.condition === 'broken')) {
    const lock = lockOf(context, one);
    if (!lock || !usersOf(lock, running.processes.all).every((pid) => ending.includes(pid))) continue;
    const owner = `its owner (pid ${lock.pid})`;
    const why = ending.includes(lock.pid) ? `if ${owner} leaves it behind` : `as ${owner} has ended`;
    repairs.set(lock.file, {
      kind: 'stale-lock',
      names: [one.server.name],
      client: one.server.client,
      summary: `Set aside the lock file ${lock.file}, ${why}.`,
      diff: '',
      apply: () => setAside(context, lock),
    });
  }
  return [...repairs.values()];
}
