import { listAt, stringAt, valueAt } from '../core/json.ts';
import type { Redactor } from '../core/redaction/redactor.ts';
import { printable, truncate } from '../core/text.ts';
import type { Message } from '../protocol/message.ts';
import type { FinishedCall, LogLine } from './events.ts';

/** Of each sort, the latest this many wait for the next write. Good calls never push out failed ones. */
const MAX_PENDING = { good: 200, failed: 200, stderr: 500 };
const MAX_STORED_CHARACTERS = { error: 500, stderr: 2000, trace: 4000, tool: 200 };
/** Text is cut to its stored length only once it is redacted, since a secret cut short can no longer be recognised. */
const MAX_RAW_CHARACTERS = 16_000;
const MAX_CHUNK_BYTES = 32 * 1024;
const MAX_STDERR_BYTES = 128 * 1024;
/** Writes this close together are redacted as one text, as a key may span lines. */
const SAME_BURST_MS = 20;
/** An unfinished line waits this long for its end. */
export const LINE_WAIT_MS = 500;
const LINE_FEED = 10;

export type StoredLine = Omit<LogLine, 'time'> & { time: number };

interface StderrChunk {
  time: number;
  lastAt: number;
  parts: Buffer[];
  bytes: number;
  endsLine: boolean;
}

/** A copy, since a slice would keep the whole of a large message alive. */
const startOf = (text: string): string => Buffer.from(text.slice(0, MAX_RAW_CHARACTERS)).toString();

function errorText({ body }: Message): string {
  const texts = listAt(body, 'result', 'content').flatMap((block) => stringAt(block, 'text') ?? []);
  return stringAt(body, 'error', 'message') ?? texts.join('\n');
}

function keepLatest<T>(items: T[], limit: number): void {
  // Trimmed in bulk, so that a call pays for one push.
  if (items.length >= 2 * limit) items.splice(0, items.length - limit);
}

/** The calls and stderr that a relay has yet to write. Adding is cheap; redacting waits for `take`. */
export class PendingLines {
  private good: StoredLine[] = [];
  private failed: StoredLine[] = [];
  private chunks: StderrChunk[] = [];
  private stderrBytes = 0;

  get isEmpty(): boolean {
    return this.good.length + this.failed.length + this.chunks.length === 0;
  }

  addCall({ tool, ms, ok, request, response, refused, diagnosis }: FinishedCall, traced: boolean, time: number): void {
    const text = ok ? '' : startOf(errorText(response));
    const line: StoredLine = { time, kind: 'call', text, tool, ok, ms, bytes: response.bytes.length };
    if (refused) Object.assign(line, { refused, diagnosis });
    if (traced) {
      line.arguments = startOf(JSON.stringify(valueAt(request.body, 'params', 'arguments') ?? {}));
      line.result = startOf(JSON.stringify(response.body.result ?? response.body.error ?? null));
    }
    const calls = ok ? this.good : this.failed;
    calls.push(line);
    keepLatest(calls, ok ? MAX_PENDING.good : MAX_PENDING.failed);
  }

  addStderr(bytes: Buffer, time: number): void {
    let chunk = this.chunks.at(-1);
    let rest = bytes;
    if (chunk && !chunk.endsLine && chunk.bytes >= MAX_CHUNK_BYTES) {
      // The rest of a line this long would not be stored.
      const end = bytes.indexOf(LINE_FEED);
      chunk.endsLine = end >= 0;
      rest = bytes.subarray(chunk.endsLine ? end + 1 : bytes.length);
      chunk.lastAt = time;
    }
    if (rest.length === 0) return;
    const waitMs = chunk?.endsLine ? SAME_BURST_MS : LINE_WAIT_MS;
    if (!chunk || chunk.bytes >= MAX_CHUNK_BYTES || time - chunk.lastAt > waitMs) {
      chunk = { time, lastAt: time, parts: [], bytes: 0, endsLine: true };
      this.chunks.push(chunk);
    }
    chunk.parts.push(rest);
    chunk.bytes += rest.length;
    chunk.lastAt = time;
    chunk.endsLine = rest.at(-1) === LINE_FEED;
    this.stderrBytes += rest.length;
    while (this.chunks.length > 1 && (this.stderrBytes > MAX_STDERR_BYTES || this.chunks.length > MAX_PENDING.stderr))
      this.stderrBytes -= this.chunks.shift()?.bytes ?? 0;
  }

  /** It goes before an unfinished line of stderr, which may end in half a secret. */
  addLine(text: string, time: number): void {
    const unfinished = this.chunks.at(-1)?.endsLine === false ? this.chunks.splice(-1) : [];
    this.addStderr(Buffer.from(`${text}\n`), time);
    this.chunks.push(...unfinished);
  }

  /** The lines that are whole at `now`, redacted and in time order. */
  take(redactor: Redactor, now: number): StoredLine[] {
    const clean = (text: string): string => redactor.text(printable(redactor.text(text)));
    const last = this.chunks.at(-1);
    const unfinished = last && !last.endsLine && now - last.lastAt < LINE_WAIT_MS ? this.chunks.splice(-1) : [];
    const stderr = this.chunks.flatMap(({ time, parts }) =>
      clean(Buffer.concat(parts).toString())
        .split('\n')
        .filter((text) => text.trim() !== '')
        .map((text) => truncate(text, MAX_STORED_CHARACTERS.stderr))
        .map((text): StoredLine => ({ time, kind: 'stderr', text, tool: null, ok: null, ms: null })),
    );
    const cut = (text: string, length: number): string => text && truncate(clean(text), length);
    const calls = [...this.good.slice(-MAX_PENDING.good), ...this.failed.slice(-MAX_PENDING.failed)].map((line) => ({
      ...line,
      text: cut(line.text, MAX_STORED_CHARACTERS.error),
      tool: truncate(printable(line.tool ?? ''), MAX_STORED_CHARACTERS.tool),
      ms: Math.round((line.ms ?? 0) * 100) / 100,
      arguments: line.arguments && cut(line.arguments, MAX_STORED_CHARACTERS.trace),
      result: line.result && cut(line.result, MAX_STORED_CHARACTERS.trace),
    }));
    this.good = [];
    this.failed = [];
    this.chunks = unfinished;
    this.stderrBytes = unfinished[0]?.bytes ?? 0;
    return [...stderr.slice(-MAX_PENDING.stderr), ...calls].sort((a, b) => a.time - b.time);
  }
}
