import { messageOf } from '../../core/errors.ts';
import { printable } from '../../core/text.ts';
import type { Relay } from '../routing/relay.ts';
import type { SourceWatch } from '../watch/watch.ts';
import type { HostContext } from './context.ts';
import { reasonNotOffered } from './settings.ts';

/** The entry's `watch` option. Nothing of it is loaded until an entry has it. */
export class Watching {
  private watch: SourceWatch | undefined;

  constructor(
    private readonly context: HostContext,
    private readonly relay: () => Relay,
  ) {}

  /** Undefined while the option has never been on. */
  current(): SourceWatch | undefined {
    const { run, project, target, workload, writer, redactor, warn } = this.context;
    const { entry } = target.settings;
    // A save must not start a server that has been disabled.
    const option = entry.watch && reasonNotOffered(run, target, project) === undefined ? entry.watch : undefined;
    if (!option && !this.watch) return undefined;
    // Later, as a relay that is still being put together cannot say whose event it is.
    const note = (message: string): void =>
      queueMicrotask(() => writer.event({ type: 'notice', message: printable(redactor.text(message)) }));
    try {
      this.watch ??= new (workload().SourceWatch)(this.relay, note);
      this.watch.follow(option, target.launchIfPossible());
    } catch (error) {
      warn(`Its files cannot be watched: ${messageOf(error)}`);
    }
    return this.watch;
  }
}
