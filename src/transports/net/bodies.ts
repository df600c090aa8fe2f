import type { Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { type LineEdges, LineSplitter } from '../../protocol/lines.ts';
import { type Message, parseLeniently } from '../../protocol/message.ts';

// Latin-1 maps bytes to characters one to one, so text handling changes no byte of a message.
const BYTES = 'latin1';
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const DATA_FIELD = 'data: ';

/** The messages in a body or an event, each on one line. JSON allows a line break only where a space will do. */
export function messagesIn(payload: Buffer): Message[] {
  const text = payload.toString(BYTES).replace(BYTE_ORDER_MARK, '');
  const line = `${text.trim().replace(/[\r\n]/g, ' ')}\n`;
  return parseLeniently(Buffer.from(line, BYTES)).filter(({ kind }) => kind !== 'invalid');
}

/** Reads no further than the chunk that passes `limit`. */
export async function readBody(body: Readable, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(chunks);
}

/** How far an event stream has got, for taking it up again. */
export interface StreamPosition {
  lastEventId?: string;
  retryMs?: number;
}

export interface EventHandler {
  event(type: string, data: Buffer): void;
  oversized(edges: LineEdges): void;
  /** Resolves when more may be read. */
  wanted(): Promise<void>;
}

/** Turns CR and CRLF into LF, also where a chunk ends between the two. */
function lineEndNormaliser(): (chunk: Buffer) => Buffer {
  let afterReturn = false;
  return (chunk) => {
    const rest = afterReturn && chunk[0] === 0x0a ? chunk.subarray(1) : chunk;
    afterReturn = chunk.at(-1) === 0x0d;
    return rest.includes(0x0d) ? Buffer.from(rest.toString(BYTES).replace(/\r\n?/g, '\n'), BYTES) : rest;
  };
}

/** Resolves at the stream's end and rejects if it breaks. An event over the limit is skipped, and the stream goes on. */
export async function readEvents(body: Readable, position: StreamPosition, handler: EventHandler): Promise<void> {
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent: ({ id, event, data }) => {
      if (id !== undefined) position.lastEventId = id || undefined;
      if (data !== '') handler.event(event ?? 'message', Buffer.from(data, BYTES));
    },
    onRetry: (retryMs) => {
      position.retryMs = retryMs;
    },
    onError: ({ type }) => {
      if (type !== 'max-buffer-size-exceeded') return;
      parser.reset();
      handler.oversized({ head: '', tail: '' });
    },
  });
  // The parser would drop an overlong line whole, but its two ends say which request it answers.
  const lines = new LineSplitter(MAX_MESSAGE_BYTES + DATA_FIELD.length, {
    line: (line) => parser.feed(line.toString(BYTES)),
    oversized: ({ head, tail }) => handler.oversized({ head: head.replace(/^data: ?/, ''), tail }),
  });
  const normalise = lineEndNormaliser();
  for await (const chunk of body as AsyncIterable<Buffer>) {
    lines.push(normalise(chunk));
    await handler.wanted();
  }
}
