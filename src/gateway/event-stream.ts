import type { CancelTimer, Clock } from '../core/clock.ts';
import { MIB } from '../core/limits.ts';
import type { Message } from '../protocol/message.ts';
import { withoutLineBreaks } from './incoming.ts';

const UNREAD_LIMIT_BYTES = 8 * MIB;
/** A reader that stays this far behind for this long is cut off, as it holds up all who share its process. */
const STALL_LIMIT_MS = 10_000;
/** HTTP clients give up on a silent response after some minutes. */
const KEEP_ALIVE_MS = 15_000;

/** Where events come from. `hold` stops the flow until the function that it returns is called. */
export interface EventFeed {
  readonly clock: Clock;
  hold(): () => void;
}

/** One HTTP response of server-sent events. */
export class EventStream {
  readonly response: Response;
  private controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  private cancelKeepAlive: CancelTimer = () => {};
  private endHold: (() => void) | undefined;

  /** `lost` is called when the reader leaves or is cut off, and never after `close`. */
  constructor(
    private readonly source: EventFeed,
    gone: AbortSignal,
    private readonly lost: () => void,
  ) {
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.controller = controller;
        },
        pull: () => this.release(),
        cancel: () => this.lose(),
      },
      new ByteLengthQueuingStrategy({ highWaterMark: UNREAD_LIMIT_BYTES }),
    );
    this.response = new Response(body, {
      headers: { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-store' },
    });
    this.keepAlive();
    gone.addEventListener('abort', () => this.lose());
    if (gone.aborted) queueMicrotask(() => this.lose());
  }

  send({ bytes }: Message, id?: string): void {
    const head = `${id === undefined ? '' : `id: ${id}\n`}event: message\ndata: `;
    this.write(Buffer.concat([Buffer.from(head), withoutLineBreaks(bytes.subarray(0, -1)), Buffer.from('\n\n')]));
  }

  /** Gives the client an id to resume from before there is any message. */
  prime(id: string): void {
    this.write(Buffer.from(`id: ${id}\nretry: 1000\ndata: \n\n`));
  }

  close(): void {
    this.detach()?.close();
  }

  private write(bytes: Buffer): void {
    if (!this.controller) return;
    this.controller.enqueue(bytes);
    if (this.endHold || (this.controller.desiredSize ?? 0) > 0) return;
    const letGo = this.source.hold();
    const cancelCut = this.source.clock.after(STALL_LIMIT_MS, () => {
      this.close();
      this.lost();
    });
    this.endHold = () => {
      cancelCut();
      letGo();
    };
  }

  private keepAlive(): void {
    this.write(Buffer.from(':\n\n'));
    this.cancelKeepAlive = this.source.clock.after(KEEP_ALIVE_MS, () => this.keepAlive());
  }

  private release(): void {
    this.endHold?.();
    this.endHold = undefined;
  }

  private detach(): ReadableStreamDefaultController<Uint8Array> | undefined {
    const { controller } = this;
    this.controller = undefined;
    this.cancelKeepAlive();
    this.release();
    return controller;
  }

  private lose(): void {
    if (this.detach()) this.lost();
  }
}
