import type { ServerResponse } from 'node:http';
import type { CancelTimer, Clock } from '../core/clock.ts';
import { MIB } from '../core/limits.ts';
import type { Message } from '../protocol/message.ts';
import { type HttpAnswer, onHangUp, type StreamedBody } from './http.ts';
import { withoutLineBreaks } from './incoming.ts';

const UNREAD_LIMIT_BYTES = 8 * MIB;
/** A reader that stays this far behind for this long is cut off, as it holds up all who share its process. */
const STALL_LIMIT_MS = 10_000;
/** HTTP clients give up on a silent response after some minutes. */
const KEEP_ALIVE_MS = 15_000;
const HEADERS = { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-store' };

/** Where events come from. `hold` stops the flow until the function that it returns is called. */
export interface EventFeed {
  readonly clock: Clock;
  hold(): () => void;
}

/** One HTTP response of server-sent events. */
export class EventStream implements StreamedBody {
  readonly answer: HttpAnswer = { status: 200, headers: HEADERS, body: this };
  /** What the socket has not been given yet. */
  private readonly unread = new Set<Buffer>();
  private unreadBytes = 0;
  private hasBegun = false;
  private isOpen = true;
  private cancelKeepAlive: CancelTimer = () => {};
  private endHold: (() => void) | undefined;

  /** `lost` is called when the reader leaves or is cut off, and never after `close`. */
  constructor(
    private readonly source: EventFeed,
    private readonly response: ServerResponse,
    private readonly lost: () => void,
  ) {
    this.keepAlive();
    onHangUp(response, () => this.lose());
  }

  begin(): void {
    this.hasBegun = true;
    this.response.on('drain', () => this.pump());
    this.pump();
  }

  send({ bytes }: Message, id?: string): void {
    const head = `${id === undefined ? '' : `id: ${id}\n`}event: message\ndata: `;
    this.write(Buffer.concat([Buffer.from(head), withoutLineBreaks(bytes.subarray(0, -1)), Buffer.from('\n\n')]));
  }

  /** Gives the client an id to resume from before there is any message. */
  prime(id: string): void {
    this.write(Buffer.from(`id: ${id}\nretry: 1000\ndata: \n\n`));
  }

  /** The response ends once the reader has had all that was sent. */
  close(): void {
    this.isOpen = false;
    this.cancelKeepAlive();
    this.release();
    this.pump();
  }

  private write(bytes: Buffer): void {
    if (!this.isOpen) return;
    this.unread.add(bytes);
    this.unreadBytes += bytes.length;
    this.pump();
    if (this.endHold || this.unreadBytes < UNREAD_LIMIT_BYTES) return;
    const letGo = this.source.hold();
    const cancelCut = this.source.clock.after(STALL_LIMIT_MS, () => this.lose());
    this.endHold = () => {
      cancelCut();
      letGo();
    };
  }

  private pump(): void {
    const { response, unread } = this;
    if (!this.hasBegun || response.destroyed || response.writableEnded) return;
    for (const bytes of unread) {
      if (response.writableNeedDrain) break;
      unread.delete(bytes);
      this.unreadBytes -= bytes.length;
      response.write(bytes);
    }
    if (this.unreadBytes < UNREAD_LIMIT_BYTES) this.release();
    if (!this.isOpen && unread.size === 0) response.end();
  }

  private keepAlive(): void {
    this.write(Buffer.from(':\n\n'));
    this.cancelKeepAlive = this.source.clock.after(KEEP_ALIVE_MS, () => this.keepAlive());
  }

  private release(): void {
    this.endHold?.();
    this.endHold = undefined;
  }

  private lose(): void {
    if (!this.isOpen) return;
    this.close();
    this.lost();
  }
}
