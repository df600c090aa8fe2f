import type { Clock } from '../core/clock.ts';
import type { Machine } from '../core/machine.ts';
import { LIMIT_EXCEEDED, SERVER_UNAVAILABLE } from '../protocol/message.ts';
import type { Channel, ChannelSetup } from './channel.ts';
import { GatewayError } from './errors.ts';
import type { GatewayTarget } from './relay-process.ts';

export interface PoolLimits {
  /** Sessions and shared processes together. */
  maxChannels: number;
  idleMs: number;
  clock: Clock;
}

type ChannelClass<Kind> = new (setup: ChannelSetup) => Kind;

/** All the gateway's relays, bounded in number. */
export class Pool {
  private readonly channels = new Map<string, Channel>();
  private readonly closing = new Set<Promise<void>>();
  private closed = false;

  constructor(
    private readonly machine: Machine,
    private readonly limits: PoolLimits,
  ) {}

  /** A key finds nothing under another server's or client's address. */
  find<Kind extends Channel>(kind: ChannelClass<Kind>, target: GatewayTarget, key = ''): Kind | undefined {
    const channel = this.channels.get(addressOf(target, key));
    return channel instanceof kind ? channel : undefined;
  }

  open<Kind extends Channel>(kind: ChannelClass<Kind>, target: GatewayTarget, key = ''): Kind {
    if (this.closed) throw new GatewayError(503, SERVER_UNAVAILABLE, 'The gateway is shutting down.');
    if (this.channels.size >= this.limits.maxChannels) this.evict();
    const address = addressOf(target, key);
    const closing = (done: Promise<void>): void => {
      this.channels.delete(address);
      this.closing.add(done);
      void done.then(() => this.closing.delete(done));
    };
    const channel = new kind({ ...this.limits, machine: this.machine, target, closing });
    this.channels.set(address, channel);
    return channel;
  }

  closeAllOf({ name, client }: GatewayTarget, reason: string): void {
    for (const channel of this.channels.values()) {
      if (channel.target.name === name && channel.target.client === client) channel.close(reason);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const channel of this.channels.values()) {
      channel.close('The gateway was shut down. The outcome of this request is unknown.');
    }
    await Promise.all(this.closing);
  }

  /** Most clients leave without ending their session, so the one unused for longest gives way. */
  private evict(): void {
    const [oldest] = [...this.channels.values()]
      .filter((channel) => !channel.isInUse)
      .sort((a, b) => a.lastUsed - b.lastUsed);
    if (!oldest) {
      throw new GatewayError(503, LIMIT_EXCEEDED, `All ${this.limits.maxChannels} sessions of the gateway are in use.`);
    }
    oldest.close('The session made room for a newer one.');
  }
}

function addressOf({ name, client }: GatewayTarget, key: string): string {
  return JSON.stringify([name, client, key]);
}
