import type { ProcessRow, Usage } from './row.ts';

export async function pidUsage(rows: readonly ProcessRow[]): Promise<Map<number, Usage>> {
  const { default: pidusage } = await import('pidusage');
  // It fails only when none of them is left.
  const stats = await pidusage(rows.map(({ pid }) => pid)).catch(() => ({}));
  const living = Object.values(stats).filter(Boolean);
  return new Map(
    living.map(({ pid, memory, cpu, elapsed }) => [pid, { memoryBytes: memory, cpuPercent: cpu, uptimeMs: elapsed }]),
  );
}
