import type { RelayParts } from './control.ts';

const FIRST_SAMPLE_MS = 5000;
const SAMPLE_EVERY_MS = 60_000;

/** Logs a running server's latency and memory, for the dashboard's charts. */
export function keepSampling({ relay, writer, workload }: RelayParts): void {
  let measured: { pid?: number; usedAt?: number } = {};
  const sample = async (): Promise<void> => {
    setTimeout(sample, SAMPLE_EVERY_MS).unref();
    if (!relay.connection) return;
    const { pid } = relay.connection.upstream;
    const { usedAt } = relay.state;
    // Only Linux lists processes so cheaply that a server which has had no call since is worth it.
    const isDue = process.platform === 'linux' || pid !== measured.pid || usedAt !== measured.usedAt;
    measured = { pid, usedAt };
    const [usage] = (await workload().measureTrees(pid !== undefined && isDue ? [pid] : [], process.platform)).values();
    writer.sample({ latencyMs: relay.journal.facts.latencyMs, memoryBytes: usage?.memoryBytes ?? null });
  };
  setTimeout(sample, FIRST_SAMPLE_MS).unref();
}
