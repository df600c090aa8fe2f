import { processReader } from './reader.ts';
import { type ProcessRow, type Usage, withDescendants } from './row.ts';

/** A server that its client started itself leads no group, and is found with its descendants. */
function treeOf(table: readonly ProcessRow[], root: number): ProcessRow[] {
  const own = table.filter(({ pid, group }) => pid === root || group === root);
  return withDescendants(own, table);
}

/** What each of these servers uses, with all that it has started. One that has ended, or cannot be seen, is left out. */
export async function measureTrees(
  pids: readonly number[],
  platform: NodeJS.Platform,
  known?: readonly ProcessRow[],
): Promise<Map<number, Usage>> {
  const usage = new Map<number, Usage>();
  if (pids.length === 0) return usage;
  const reader = processReader(platform);
  const table = known ?? (await reader.readTable().catch(() => []));
  const trees = pids.map((root) => ({ root, members: treeOf(table, root) }));
  const byPid = await reader.usage(trees.flatMap(({ members }) => members));
  for (const { root, members } of trees) {
    const measured = members.flatMap(({ pid }) => byPid.get(pid) ?? []);
    if (measured.length === 0) continue;
    usage.set(root, {
      memoryBytes: measured.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
      cpuPercent: Math.round(measured.reduce((sum, { cpuPercent }) => sum + cpuPercent, 0) * 10) / 10,
      uptimeMs: Math.round(Math.max(...measured.map(({ uptimeMs }) => uptimeMs))),
    });
  }
  return usage;
}
