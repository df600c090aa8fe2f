import type { Socket } from 'node:net';
import type { Clock } from '../../core/clock.ts';
import type { Message, RequestId } from '../../protocol/message.ts';
import { isRealRequest } from '../../protocol/methods.ts';
import type { Ending } from '../../protocol/upstream.ts';
import { type HostNote, type HostTerms, isNote, type RelayNote } from '../../share/link.ts';
import type { Misfit } from '../../share/multiplexer/member.ts';
import { checkForLook } from '../routing/commands.ts';
import { Seat } from './seat.ts';
import { WatchedServer, type WatchedServerOptions } from './watched-server.ts';

/** The relay that started a host joins it at once, unless it has been killed. */
const FIRST_JOIN_MS = 30_000;
/** How long a relay has to read the host's last note. */
const LAST_READ_MS = 30_000;
const LINE_FEED = 10;

export interface HostOptions {
  clock: Clock;
  serverFor(terms: HostTerms): Omit<WatchedServerOptions, 'clock'>;
  /** Nobody else may connect from now on. */
  closing(): void;
  /** The server is gone, and its relays have been told. */
  finished(): void;
  /** The server is being started, used or looked at. */
  occasion(): void;
}

/** Runs one process of a server for the relays that join it, and ends with that process or with its last relay. */
export class Host {
  server: WatchedServer | undefined;
  /** Those on which a relay has joined, and that have not been left. */
  readonly seats = new Set<Seat>();
  private readonly startedAt = Date.now();
  /** The requests, by the ids that the server would have seen, that a dying server did not take. */
  private readonly unwritten = new Set<RequestId>();
  /** Connections that have yet to read their last bytes. */
  private readonly parting = new Set<Promise<void>>();
  /** The relay that has the start of an unfinished line of stderr. */
  private midLine: Seat | undefined;
  private toldPid: number | undefined;
  private isClosing = false;
  private ending: Promise<void> | undefined;

  constructor(private readonly options: HostOptions) {
    options.clock.after(FIRST_JOIN_MS, () => this.server || this.end('last'));
  }

  accept(socket: Socket): void {
    const seat: Seat = new Seat(socket, this.options.clock, {
      items: (items) => {
        for (const item of items) this.receive(seat, item);
        seat.flush();
        this.flush();
      },
      drained: () => seat.flush(),
      closed: () => {
        this.leave(seat, 'last');
        this.flush();
      },
    });
  }

  /** The host has been told to stop. */
  quit(): void {
    this.end('graceful', (seat) => ({ note: 'ended', symptom: { hostLost: 'gone' }, written: this.written(seat) }));
  }

  private receive(seat: Seat, item: Message | RelayNote): void {
    const { joined } = seat;
    if (!isNote(item)) {
      seat.activeAt = this.options.clock.now();
      if (isRealRequest(item.method)) this.options.occasion();
      if (joined && !this.ending) this.server?.multiplexer.fromMember(joined.member, item);
    } else if (item.note === 'probe') seat.tell({ note: 'alive' });
    else if (item.note === 'output') seat.tell({ note: 'output', ...this.server?.connection?.upstream.output() });
    else if (item.note === 'look') void this.account(seat, item.passive);
    // It looks for another host once this one's server is out of the way.
    else if (item.note === 'join' && this.isClosing) this.release(seat);
    else if (item.note === 'join') this.join(seat, item);
    else if (item.note === 'identity' && joined) joined.who = item.who;
    else if (item.note === 'leave') this.leave(seat, item.manner);
    else if (item.note === 'replace') this.replace(seat, item.force);
  }

  private join(seat: Seat, { terms, relay, who }: RelayNote & { note: 'join' }): void {
    this.server ??= this.start(terms);
    const { multiplexer, connection } = this.server;
    const member = multiplexer.join({
      send: (message) => this.deliver(seat, message),
      dismiss: (why) => this.dismiss(seat, why),
    });
    seat.joined = { relay, who, member };
    seat.activeAt = this.options.clock.now();
    this.seats.add(seat);
    if (connection) this.welcome(seat);
    this.options.occasion();
  }

  private start(terms: HostTerms): WatchedServer {
    const { clock, serverFor } = this.options;
    const server = new WatchedServer(
      { ...serverFor(terms), clock },
      {
        launched: () => {
          for (const seat of this.seats) this.welcome(seat);
          this.flush();
        },
        stirred: () => this.flush(),
        stderr: (chunk) => this.passStderr(chunk),
        output: (note, text) => void this.passOutput({ note, text }),
        answering: (isAnswering) => this.tellAll({ note: 'news', news: isAnswering ? 'responsive' : 'slow' }),
        failed: (symptom) => this.fail(symptom),
      },
    );
    server.supervisor.dispatch({ type: 'demand' });
    return server;
  }

  private welcome(seat: Seat): void {
    this.toldPid = this.server?.connection?.upstream.pid;
    seat.tell({ note: 'joined', pid: this.toldPid, startedAt: this.startedAt });
  }

  private deliver(seat: Seat, message: Message): void {
    const { server } = this;
    const member = seat.joined?.member;
    // Told only with a message, as it is no reason to wake a parked relay.
    if (!seat.knowsOfUse && server && member && (server.isUsed || server.multiplexer.isGreetedOtherwise(member))) {
      seat.knowsOfUse = true;
      seat.tell({ note: 'news', news: 'used' });
    }
    seat.tell(message);
  }

  /** A line goes whole to one relay, as neither half of a secret could be recognised. */
  private passStderr(chunk: Buffer): void {
    const seat = this.passOutput({ note: 'stderr', text: chunk.toString('base64') }, this.midLine);
    this.midLine = chunk.at(-1) === LINE_FEED ? undefined : seat;
  }

  /** One relay logs it, so that it is stored once: the likely caller's, or else the last to be active. */
  private passOutput(note: HostNote, preferred?: Seat): Seat | undefined {
    const caller = this.server?.multiplexer.likelyCaller();
    const readers = [...this.seats].filter(({ isBehind }) => !isBehind).sort((a, b) => b.activeAt - a.activeAt);
    const seat =
      readers.find((it) => it === preferred) ?? readers.find(({ joined }) => joined?.member === caller) ?? readers[0];
    seat?.tell(note);
    seat?.flush();
    return seat;
  }

  private tellAll(note: HostNote): void {
    for (const seat of this.seats) {
      seat.tell(note);
      seat.flush();
    }
  }

  private flush(): void {
    const { server } = this;
    if (!this.ending) for (const { kind, id } of server?.flush() ?? []) if (kind === 'request') this.unwritten.add(id);
    // A package that is being installed has no process yet.
    const pid = server?.connection?.upstream.pid;
    if (pid !== this.toldPid) this.tellAll({ note: 'pid', pid });
    this.toldPid = pid;
    for (const seat of this.seats) seat.flush();
  }

  private async account(seat: Seat, isPassive = false): Promise<void> {
    const { server } = this;
    if (!server) return void seat.hangUp();
    if (!isPassive) {
      await checkForLook(server, () => server.multiplexer.isWorking);
      this.options.occasion();
    }
    void seat.hangUp({
      note: 'account',
      pid: server.connection?.upstream.pid,
      hostPid: process.pid,
      isAnswering: server.status.state !== 'degraded',
      latencyMs: server.latencyMs,
      lastSeen: server.seenAt === undefined ? null : new Date(server.seenAt).toISOString(),
      connections: this.seats.size,
    });
  }

  private written({ joined }: Seat): RequestId[] {
    const calls = [...(joined?.member.calls.values() ?? [])];
    return calls.flatMap(({ id, request }) => (this.unwritten.has(id) ? [] : request.id));
  }

  private dismissal(seat: Seat, why: Misfit): HostNote {
    return { note: 'dismissed', why, hasCalled: seat.joined?.member.hasCalled === true, written: this.written(seat) };
  }

  private dismiss(seat: Seat, why: Misfit): void {
    this.leave(seat, 'graceful', this.dismissal(seat, why));
  }

  private leave(seat: Seat, manner: 'graceful' | 'urgent' | 'last', last?: HostNote): void {
    const member = seat.joined?.member;
    if (member && this.seats.delete(seat)) {
      this.server?.multiplexer.leave(member);
      if (this.seats.size === 0) this.end(manner);
    }
    this.release(seat, last);
  }

  /** Whoever goes on to start another process must not find this one's port or lock still taken. */
  private release(seat: Seat, last?: HostNote): void {
    const hungUp = this.ending ? this.ending.then(() => seat.hangUp(last)) : seat.hangUp(last);
    this.parting.add(hungUp);
    void hungUp.then(() => this.parting.delete(hungUp));
  }

  private replace(asker: Seat, force: boolean): void {
    const { server } = this;
    if (force || !server?.multiplexer.isWorking) {
      const manner = server?.status.state === 'connected' ? 'graceful' : 'urgent';
      this.end(manner, (seat) => this.dismissal(seat, 'replaced'));
    } else {
      this.close();
      server.multiplexer.dismissAll('replaced');
    }
    this.leave(asker, 'graceful');
  }

  private fail(symptom: Ending): void {
    // Those that wait to be welcomed must learn why it did not start.
    if (!this.server?.connection) for (const seat of this.seats) this.welcome(seat);
    this.end('urgent', (seat) => ({ note: 'ended', symptom, written: this.written(seat) }));
  }

  private close(): void {
    if (!this.isClosing) this.options.closing();
    this.isClosing = true;
  }

  private end(manner: 'graceful' | 'urgent' | 'last', lastNote?: (seat: Seat) => HostNote): void {
    if (this.ending) return;
    const { clock, finished } = this.options;
    this.close();
    this.ending = this.server?.stop(manner) ?? Promise.resolve();
    void this.ending.then(async () => {
      const read = Promise.all([...this.parting, ...[...this.seats].map((seat) => seat.hangUp(lastNote?.(seat)))]);
      await new Promise((resolve) => {
        clock.after(LAST_READ_MS, () => resolve(undefined));
        void read.then(resolve);
      });
      finished();
    });
  }
}
