import { oneLine, truncate } from '../../core/text.ts';
import { openFilesOf } from '../../system/processes/proc.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import type { Context } from '../context.ts';
import { loads, type ServerProcess } from '../processes/server-processes.ts';
import { socketState } from '../processes/unread-input.ts';
import type { Running } from './running.ts';

const MAX_COMMAND_CHARACTERS = 120;

/** A server's process whose client is gone. */
export interface Leftover {
  pid: number;
  /** With its wrappers, outermost first. */
  pids: number[];
  /** Null where no entry has its command. */
  name: string | null;
  command: string;
  /** Of its whole process tree. */
  memoryBytes: number;
  uptimeMs: number;
}

/** Whether some program can still write to its stdin. Undefined where the system does not tell. */
async function hasWriter({ input }: ServerProcess, { processes, found }: Running): Promise<boolean | undefined> {
  if (!input?.startsWith('pipe:')) return (await socketState(input))?.hasPeer;
  const isLeft = (pid: number): boolean => found.leftovers.some(({ root }) => processes.isWithin(pid, root.pid));
  return processes.all.some(({ pid }) => !isLeft(pid) && openFilesOf(pid).includes(input));
}

/** A server that a script put in the background has lost its parent, and may not have lost its client. */
export async function mayBeInUse(orphan: ServerProcess, running: Running): Promise<boolean> {
  const { root, entries } = orphan;
  const { processes, found } = running;
  const inUse = [process.pid, ...[...found.ofWindow.keys()].map((window) => window.process.pid)];
  if (inUse.some((pid) => processes.isWithin(pid, root.pid))) return true;
  const lacksOwnCopy = [...found.ofWindow].some(
    ([window, own]) =>
      window.process.startedAt <= root.startedAt &&
      entries.some(
        (entry) => !entry.supervised && loads(window, entry) && !own.some((it) => it.entries.includes(entry)),
      ),
  );
  return (await hasWriter(orphan, running)) ?? lacksOwnCopy;
}

/** The largest first. */
export async function leftoversOf({ platform }: Context, running: Running): Promise<Leftover[]> {
  const { found, processes, known } = running;
  const { redactor } = known;
  const inUse = await Promise.all(found.leftovers.map((orphan) => mayBeInUse(orphan, running)));
  const abandoned = found.leftovers.filter((_, index) => !inUse[index]);
  const roots = abandoned.map(({ root }) => root.pid);
  const usage = await measureTrees(roots, platform, processes.all);
  const leftovers = abandoned.flatMap(({ root: { pid, commandLine }, chain, entries }) => {
    const used = usage.get(pid);
    if (!used) return [];
    // No entry may account for it, so its arguments are all that tells its secrets.
    redactor.learnFrom({ args: commandLine.split(' ').slice(1) });
    const command = truncate(oneLine(redactor.text(commandLine)), MAX_COMMAND_CHARACTERS);
    const pids = chain.map((member) => member.pid);
    const { memoryBytes, uptimeMs } = used;
    return { pid, pids, name: entries[0]?.name ?? null, command, memoryBytes, uptimeMs };
  });
  return leftovers.sort((a, b) => b.memoryBytes - a.memoryBytes);
}
