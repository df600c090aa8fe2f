import type { CancelTimer, Clock } from '../src/core/clock.ts';
import { symptomOf } from '../src/core/launch-error.ts';
import type { RestartPolicy } from '../src/core/settings.ts';
import type { Connect, Upstream, UpstreamListener } from '../src/protocol/upstream.ts';
import { INITIAL_STATUS, type SupervisorEvent, type SupervisorStatus, transition } from './transition.ts';

export interface SupervisorOptions {
  connect: Connect;
  clock: Clock;
  random(): number;
  policy(): RestartPolicy;
  /** Hears from the current server only. Its `ended` is expected to dispatch `down`. */
  listener: UpstreamListener;
  launched(upstream: Upstream): void;
  changed(status: SupervisorStatus, previous: SupervisorStatus, input: SupervisorEvent): void;
}

/** Carries out the state machine's steps, with one server at a time: the next starts when the last is wholly gone. */
export class Supervisor {
  private current = INITIAL_STATUS;
  private generation = 0;
  private upstream: Upstream | undefined;
  private work: Promise<void> = Promise.resolve();
  private cancelRetry: CancelTimer | undefined;

  constructor(private readonly options: SupervisorOptions) {}

  get status(): SupervisorStatus {
    return this.current;
  }

  /** Resolves when every start and stop ordered so far is over. */
  get settled(): Promise<void> {
    return this.work;
  }

  dispatch(input: SupervisorEvent): void {
    const { clock, random, policy, changed } = this.options;
    const previous = this.current;
    const { status, effect } = transition(previous, input, { now: clock.now(), chance: random(), policy: policy() });
    if (status === previous) return;
    this.current = status;

    this.cancelRetry?.();
    if ('retryAt' in status && status.retryAt !== null) {
      this.cancelRetry = clock.after(status.retryAt - clock.now(), () => this.dispatch({ type: 'due' }));
    }
    if (effect) this.halt(input, previous);
    if (effect === 'launch') this.launch();
    changed(status, previous, input);
  }

  private halt({ type }: SupervisorEvent, { state }: SupervisorStatus): void {
    // At the very end, a server may still deliver its last answers.
    if (type !== 'stop') this.generation++;
    // One that does not answer would not notice the end of its input either.
    const isDeaf = type === 'down' || (type === 'restart' && state !== 'connected');
    this.work = this.work.then(async () => {
      await this.upstream?.stop(isDeaf ? 'urgent' : 'graceful');
      this.upstream = undefined;
    });
  }

  private launch(): void {
    const { generation } = this;
    const wanted = (): boolean => generation === this.generation && this.current.state !== 'stopped';
    const listener = this.listenerFor(generation);
    this.work = this.work.then(async () => {
      if (!wanted()) return;
      try {
        this.upstream = await this.options.connect(listener);
      } catch (error) {
        listener.ended(symptomOf(error), []);
        return;
      }
      if (wanted()) this.options.launched(this.upstream);
    });
  }

  private listenerFor(generation: number): UpstreamListener {
    const { listener } = this.options;
    const whileCurrent =
      <Args extends unknown[]>(handler: (...args: Args) => void) =>
      (...args: Args): void => {
        if (generation === this.generation) handler(...args);
      };
    return {
      messages: whileCurrent(listener.messages),
      stray: whileCurrent(listener.stray),
      stderr: listener.stderr,
      drained: whileCurrent(listener.drained),
      news: listener.news && whileCurrent(listener.news),
      requestFailed: whileCurrent(listener.requestFailed),
      ended: whileCurrent(listener.ended),
    };
  }
}
