import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { ProcessList } from '../../servers/processes/process-list.ts';
import { noteSurroundings } from '../../servers/surroundings.ts';
import { hostProcesses } from '../../system/processes/host-processes.ts';
import { childPidsOf } from '../../system/processes/proc.ts';
import { recordCopies } from './record-copies.ts';

/** What one look found of the servers that the caller's window runs without a relay. */
export interface Sighting {
  pids: number[];
  /** Whether one of them has no process. */
  isMissing: boolean;
  /** The window's process and its children just before the look, where the system lists those cheaply. */
  family?: { pid: number; children: number[] };
}

async function familyOf(context: Context): Promise<Sighting['family']> {
  const { caller, platform } = context;
  if (caller.pid === undefined || !childPidsOf(caller.pid)) return undefined;
  const pid = new ProcessList(await hostProcesses(platform), context).behindWrappers(caller.pid)?.pid;
  const children = pid && childPidsOf(pid);
  return children ? { pid, children } : undefined;
}

/** Records the copies of the caller's window in the event log, and its surroundings for the dashboard. It never rejects. */
export async function lookAtCopies(context: Context): Promise<Sighting> {
  noteSurroundings(context);
  try {
    const family = await familyOf(context);
    const copies = await recordCopies(context, await loadServers(context));
    const pids = copies.flatMap(({ process }) => process?.pid ?? []);
    return { pids, isMissing: pids.length < copies.length, family };
  } catch {
    // A file that cannot be read is for status to report.
    return { pids: [], isMissing: false };
  }
}
