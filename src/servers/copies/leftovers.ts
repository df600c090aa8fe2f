import { oneLine, truncate } from '../../core/text.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import type { Context } from '../context.ts';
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

/** The largest first. */
export async function leftoversOf({ platform }: Context, { found, processes, known }: Running): Promise<Leftover[]> {
  const { redactor } = known;
  const roots = found.leftovers.map(({ root }) => root.pid);
  const usage = await measureTrees(roots, platform, processes.all);
  const leftovers = found.leftovers.flatMap(({ root: { pid, commandLine }, chain, entries }) => {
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
