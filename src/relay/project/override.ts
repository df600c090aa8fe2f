import type { Message } from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import { stampOf } from '../../system/disk.ts';
import { FileChanges } from '../../system/file-changes.ts';
import { limitsChanged } from '../routing/commands.ts';
import type { Relay } from '../routing/relay.ts';
import type { ProjectTarget } from './target.ts';

/** Stops an override's server when its entry is removed or loses its approval, and offers it again when that is undone. */
export class OverrideWatch {
  private readonly watched = new Map<string, FileChanges>();
  /** Unknown at first, as the files may have changed while the relay was parked. */
  private stamps: string | undefined;

  constructor(
    private readonly relay: Relay,
    private readonly target: ProjectTarget,
  ) {
    void this.refresh();
  }

  /** Undefined where a request may go ahead. The client's own file changes all the time, so only a start reads that again. */
  pending({ method }: Message): Promise<void> | undefined {
    const mayStart =
      this.target.origin.withheld !== undefined || (this.relay.status.state === 'idle' && isRealRequest(method));
    return mayStart || this.currentStamps() !== this.stamps ? this.refresh() : undefined;
  }

  private currentStamps(): string {
    return this.target.origin.deciding.map(stampOf).join();
  }

  private watch(): void {
    for (const file of this.target.origin.deciding.filter((one) => !this.watched.has(one))) {
      const changes = new FileChanges(file, () => void this.refresh());
      this.watched.set(file, changes);
      changes.watch();
    }
  }

  private async refresh(): Promise<void> {
    const { relay, target } = this;
    const stamps = this.currentStamps();
    await target.origin.follow();
    this.stamps = stamps;
    target.reload();
    this.watch();
    if (relay.state.isOff !== (relay.options.tools.off !== undefined)) limitsChanged(relay);
  }
}
