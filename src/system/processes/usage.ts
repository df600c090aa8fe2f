import { type ProcessRow, tableReader, withDescendants } from './table.ts';

export interface Usage {
  /** Resident memory, summed over the tree. */
  memoryBytes: number;
  /** Of one core, since this process last measured it, or else since it started. */
  cpuPercent: number;
  uptimeMs: number;
}

/** A server that its client started itself leads no group, and is found with its descendants. */
function treeOf(table: readonly ProcessRow[], root: number): number[] {
  const own = table.filter(({ pid, group }) => pid === root || group === root);
  return withDescendants(own, table).map(({ pid }) => pid);
}

/** What each of these servers uses, with all that it has started. One that has ended, or cannot be seen, is left out. */
export async function measureTrees(
  pids: readonly number[],
  platform: NodeJS.Platform,
  known?: readonly ProcessRow[],
): Promise<Map<number, Usage>> {
  const usage = new Map<number, Usage>();
  if (pids.length === 0) return usage;
  const { default: pidusage } = await import('pidusage');
  const table = known ?? (await tableReader(platform)().catch(() => []));
  const trees = pids.map((root) => ({ root, members: treeOf(table, root) }));
  const everyone = trees.flatMap(({ members }) => members);
  // It fails only when none of them is left.
  const stats = await pidusage(everyone).catch(() => undefined);
  for (const { root, members } of trees) {
    const measured = members.flatMap((pid) => stats?.[pid] ?? []);
    if (measured.length === 0) continue;
    usage.set(root, {
      memoryBytes: measured.reduce((sum, { memory }) => sum + memory, 0),
      cpuPercent: Math.round(measured.reduce((sum, { cpu }) => sum + cpu, 0) * 10) / 10,
      uptimeMs: Math.round(Math.max(...measured.map(({ elapsed }) => elapsed))),
    });
  }
  return usage;
}
