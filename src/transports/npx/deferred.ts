import type { Symptom } from '../../core/diagnosis.ts';
import { symptomOf } from '../../core/launch-error.ts';
import type { Message } from '../../protocol/message.ts';
import type { Connect, ProcessControl, Upstream, UpstreamListener } from '../../protocol/upstream.ts';

/** The work before a server can start. `signal` aborts when the server is no longer wanted, even after it started. */
export type BeforeStart = (signal: AbortSignal) => Promise<Connect | Symptom>;

/** Stands in for a server that cannot start yet, so that the supervisor is free to stop meanwhile. */
export class DeferredUpstream implements Upstream {
  private readonly stopping = new AbortController();
  private readonly started: Promise<void>;
  private waiting: Message[] = [];
  private real: Upstream | undefined;
  private failure: Symptom | undefined;
  private paused = false;

  constructor(
    prepare: BeforeStart,
    private readonly listener: UpstreamListener,
  ) {
    // The listener must hear nothing before `connect` has resolved.
    this.started = new Promise((resolve) => setImmediate(resolve))
      .then(() => this.start(prepare))
      .catch((error) => this.fail(symptomOf(error)));
  }

  get pid(): number | undefined {
    return this.real?.pid;
  }

  get process(): ProcessControl | undefined {
    return this.real?.process;
  }

  get congested(): boolean {
    return this.real?.congested ?? true;
  }

  send(messages: readonly Message[]): boolean {
    if (this.real) return this.real.send(messages);
    if (this.failure) return false;
    for (const message of messages) this.waiting.push(message);
    return true;
  }

  pause(): void {
    this.paused = true;
    this.real?.pause();
  }

  resume(): void {
    this.paused = false;
    this.real?.resume();
  }

  output(): Pick<Symptom, 'stderr' | 'stdout'> {
    return this.real?.output() ?? { stderr: this.failure?.stderr };
  }

  async stop(manner: 'graceful' | 'urgent'): Promise<void> {
    this.stopping.abort();
    await this.started;
    await this.real?.stop(manner);
  }

  private async start(prepare: BeforeStart): Promise<void> {
    const { signal } = this.stopping;
    const outcome = await prepare(signal);
    if (signal.aborted) return this.fail({});
    if (typeof outcome !== 'function') return this.fail(outcome);
    this.real = await outcome(this.listener);
    if (this.paused) this.real.pause();
    const waiting = this.waiting.splice(0);
    if (waiting.length > 0) this.real.send(waiting);
    if (!this.real.congested) this.listener.drained();
  }

  private fail(symptom: Symptom): void {
    this.failure = symptom;
    const unprocessed = this.waiting.splice(0).flatMap((message) => (message.kind === 'request' ? [message.id] : []));
    this.listener.ended(symptom, unprocessed);
  }
}
