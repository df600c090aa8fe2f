import type { EventWriter } from '../../store/writer.ts';
import type { Relay } from '../routing/relay.ts';
import type { Workload } from './workload.ts';

const FIRST_SAMPLE_MS = 5000;
const SAMPLE_EVERY_MS = 60_000;

/** Logs a running server's latency and memory, for the dashboard's charts. */
export function keepSampling(
  relay: Relay,
  writer: EventWriter,
  workload: () => Workload,
  delayMs = FIRST_SAMPLE_MS,
): void {
  const sample = async (): Promise<void> => {
    keepSampling(relay, writer, workload, SAMPLE_EVERY_MS);
    if (!relay.connection) return;
    const { pid } = relay.connection.upstream;
    const [usage] = (await workload().measureTrees(pid === undefined ? [] : [pid], process.platform)).values();
    writer.sample({ latencyMs: relay.journal.facts.latencyMs, memoryBytes: usage?.memoryBytes ?? null });
  };
  setTimeout(sample, delayMs).unref();
}
