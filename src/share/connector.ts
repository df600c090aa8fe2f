import type { Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../core/clock.ts';
import { UserError } from '../core/errors.ts';
import type { ServerIdentity } from '../core/servers.ts';
import type { Message } from '../protocol/message.ts';
import type { UpstreamListener } from '../protocol/upstream.ts';
import type { Hosts } from './hosts.ts';
import type { HostTerms, RelayNote } from './link.ts';
import { SharedUpstream } from './upstream.ts';

/** A host may be ending just as it is found, but not again and again. */
const MAX_ATTEMPTS = 8;

export interface ConnectorOptions {
  clock: Clock;
  relay: string;
  identity(): ServerIdentity;
  /** Stores what the server said and no client may hear. */
  withheld(text: string): void;
}

/** A connection that an earlier process of the same relay has left open. */
export interface KeptConnection {
  host: string;
  pid: number | undefined;
  isUsed: boolean;
  descriptor: number;
}

/** Finds one relay the host that suits its client, each time that it needs a server. */
export class Connector {
  /** The hosts that have turned this client away since it last settled on one. */
  private readonly avoided = new Set<string>();
  private wasDismissed = false;
  private hasChosenEra = false;
  /** It was turned away for its era, and has since sent nothing but `server/discover`. */
  private isOnlyProbing = false;
  private restart: { host: string | undefined; askedAt: number; force: boolean } | undefined;
  private current: SharedUpstream | undefined;
  private told: ServerIdentity | undefined;

  constructor(private readonly options: ConnectorOptions) {}

  /** The next connection must not be to the present process or, for a relay without one, to any that runs now. */
  replaceNext(force: boolean): void {
    const { current } = this;
    this.restart = { host: current?.isOver ? undefined : current?.host, askedAt: Date.now(), force };
  }

  async connect(hosts: Hosts, terms: HostTerms, listener: UpstreamListener): Promise<SharedUpstream> {
    const { relay, identity } = this.options;
    if (!this.wasDismissed) this.avoided.clear();
    this.wasDismissed = false;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const { host, socket } = await hosts.find(this.avoided);
      const upstream = this.open(host, socket, listener, () => hosts.forget(host));
      this.told = identity();
      const startedAt = await upstream.join({ note: 'join', terms, relay, who: this.told });
      if (startedAt === undefined) continue;
      const { restart } = this;
      this.restart = undefined;
      // Where several windows restart it together, the first to do so is enough.
      const isOld = restart && (restart.host === undefined ? startedAt < restart.askedAt : restart.host === host);
      if (!isOld) return upstream.begin();
      await upstream.part({ note: 'replace', force: restart.force });
    }
    throw new UserError('Its host process ends each time that it is joined.');
  }

  resume(kept: KeptConnection, socket: Socket, listener: UpstreamListener, forget: () => void): SharedUpstream {
    const { host, pid, isUsed } = kept;
    return Object.assign(this.open(host, socket, listener, forget), { pid, isUsed, isResumed: true }).begin();
  }

  private open(host: string, socket: Socket, listener: UpstreamListener, stalled: () => void): SharedUpstream {
    this.current = new SharedUpstream({
      host,
      socket,
      listener,
      stalled,
      clock: this.options.clock,
      withheld: this.options.withheld,
      sending: (messages) => this.sending(messages),
      isRestarting: () => this.restart !== undefined,
      dismissed: (why) => {
        this.wasDismissed = why !== 'replaced';
        this.isOnlyProbing = why === 'era' && !this.hasChosenEra;
        this.avoided.add(host);
      },
    });
    return this.current;
  }

  private sending(messages: readonly Message[]): RelayNote[] | undefined {
    const chosen = this.hasChosenEra ? undefined : messages.find(({ method }) => method !== 'server/discover');
    this.hasChosenEra ||= chosen !== undefined;
    // It has fallen back on the handshake, which the host that turned it away has made already.
    if (chosen?.method === 'initialize' && this.isOnlyProbing) return undefined;
    if (this.told?.client) return [];
    const who = this.options.identity();
    const isNews = !isDeepStrictEqual(who, this.told);
    this.told = who;
    return isNews ? [{ note: 'identity', who }] : [];
  }
}
