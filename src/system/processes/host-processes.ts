import type { RunCommand } from '../run.ts';
import { processReader } from './reader.ts';
import { type HostProcess, type ProcessIdentity, withDescendants } from './row.ts';

export async function hostProcesses(platform: NodeJS.Platform, run?: RunCommand): Promise<HostProcess[]> {
  const { readTable, describe } = processReader(platform, run);
  return describe(await readTable());
}

/** Those of the known processes that still run. */
export function survivors(table: readonly HostProcess[], known: readonly ProcessIdentity[]): HostProcess[] {
  const starts = new Map(known.map(({ pid, started }) => [pid, started]));
  return table.filter(({ pid, started }) => starts.get(pid) === started);
}

/** The processes in these groups, and all their descendants. */
export function inGroups(table: readonly HostProcess[], groups: readonly number[]): HostProcess[] {
  const grouped = table.filter(({ group }) => groups.includes(group));
  const members = new Set(withDescendants(grouped, table));
  return table.filter((process) => members.has(process));
}

/** What is left of a run: the recorded processes, the rest of their groups, and all their descendants. */
export function familyOf(table: readonly HostProcess[], recorded: readonly ProcessIdentity[]): HostProcess[] {
  const groups = survivors(table, recorded).map(({ group }) => group);
  return inGroups(table, groups);
}
