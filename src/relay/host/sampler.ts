import type { Sample } from '../../store/events.ts';
import { releaseMemory } from '../../system/allocator.ts';
import type { measureTrees } from '../../system/processes/usage.ts';
import type { Checked } from '../routing/commands.ts';

/** A sample follows its occasion by this long, so that it shows what a start or a call has led to. */
const DELAY_MS = 5000;
/** By then the sample is written, the event log closed, and V8 has collected what a start or a call left. */
const RELEASE_AFTER_MS = 13_000;
const EVERY_MS = { used: 60_000, unused: 600_000 };

export interface SamplerOptions {
  writer: { sample(sample: Sample): void };
  workload(): { measureTrees: typeof measureTrees };
}

/** Logs a running server's latency and memory, for the dashboard's charts. Each sample reads the process table. */
export class Sampler {
  private timer: NodeJS.Timeout | undefined;
  private lastOccasionAt = 0;
  private nextOccasionAt = 0;

  constructor(
    private readonly context: SamplerOptions,
    private readonly relay: () => Checked,
    private readonly latencyMs: () => number | null,
  ) {}

  /** The server is being started, used or looked at. */
  occasion(): void {
    const { status, options } = this.relay();
    const now = options.clock.now();
    this.lastOccasionAt = now;
    if (now < this.nextOccasionAt || status.state === 'idle') return;
    this.nextOccasionAt = now + EVERY_MS.used;
    this.sampleAfter(DELAY_MS);
  }

  private sampleAfter(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.sample(), delayMs).unref();
  }

  private async sample(): Promise<void> {
    const { connection, status } = this.relay();
    if (status.state !== 'idle') this.sampleAfter(EVERY_MS.unused);
    // A shared server is sampled by its host.
    if (!connection || connection.upstream.shared) return;
    const { pid } = connection.upstream;
    const { writer, workload } = this.context;
    const [usage] = (await workload().measureTrees(pid === undefined ? [] : [pid], process.platform)).values();
    writer.sample({ latencyMs: this.latencyMs(), memoryBytes: usage?.memoryBytes ?? null });
    this.releaseWhenQuiet();
  }

  /** That takes some milliseconds, which no call should wait for. */
  private releaseWhenQuiet(): void {
    const release = (): void => {
      if (this.relay().options.clock.now() - this.lastOccasionAt > DELAY_MS) releaseMemory();
    };
    setTimeout(release, RELEASE_AFTER_MS).unref();
  }
}
