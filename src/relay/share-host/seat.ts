import type { Socket } from 'node:net';
import type { CancelTimer, Clock } from '../../core/clock.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../../core/limits.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import type { Message } from '../../protocol/message.ts';
import { type HostNote, Link, type LinkListener, type RelayNote } from '../../share/link.ts';
import type { Member } from '../../share/multiplexer/member.ts';

/** A relay is not read while this much waits: of its requests for the server, or of their answers for it. */
const MAX_WAITING_BYTES = 4 * MIB;
/** The server is never paused for one client. A relay that leaves this much unread is cut off instead, and reconnects. */
const MAX_UNREAD_BYTES = 2 * MAX_MESSAGE_BYTES;

/** A relay that is not read cannot probe us, so it is told unasked that we are there. */
const ALIVE_EVERY_MS = 2000;

/** A host's end of one connection. */
export class Seat {
  /** Set once a relay has joined on it. */
  joined: { relay: string; who: ServerIdentity; member: Member } | undefined;
  /** It has been told that the process is no longer as a fresh one would be. */
  knowsOfUse = false;
  activeAt = 0;
  private readonly link: Link<RelayNote, HostNote>;
  private cancelAlive: CancelTimer | undefined;
  private outgoing: (Message | HostNote)[] = [];

  constructor(
    socket: Socket,
    private readonly clock: Clock,
    listener: LinkListener<RelayNote>,
  ) {
    this.link = new Link(socket, listener);
  }

  get isBehind(): boolean {
    return this.link.socket.writableLength > MAX_WAITING_BYTES;
  }

  tell(item: Message | HostNote): void {
    this.outgoing.push(item);
  }

  flush(): void {
    const { socket } = this.link;
    if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
    else if (this.outgoing.length > 0) this.link.send(this.outgoing);
    if (this.outgoing.length > 0) this.outgoing = [];
    const isFull = this.isBehind || (this.joined?.member.queuedBytes ?? 0) > MAX_WAITING_BYTES;
    if (isFull && socket.writable) this.hold();
    else if (socket.isPaused()) socket.resume();
  }

  /** Resolves when the relay has read all, or is gone. */
  hangUp(last?: HostNote): Promise<void> {
    if (last) this.tell(last);
    this.flush();
    this.link.socket.resume().end();
    return this.link.closed;
  }

  private hold(): void {
    this.link.socket.pause();
    this.cancelAlive ??= this.clock.after(ALIVE_EVERY_MS, () => {
      this.cancelAlive = undefined;
      this.tell({ note: 'alive' });
      this.flush();
    });
  }
}
