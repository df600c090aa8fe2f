const LINE_FEED = 0x0a;
export const EDGE_BYTES = 4096;

/** The two ends of a line that was too long to keep. */
export interface LineEdges {
  head: string;
  tail: string;
}

/** The two ends of a text that could not be parsed, which may still say what it answers. */
export function edgesOf(bytes: Buffer): LineEdges {
  return { head: bytes.subarray(0, EDGE_BYTES).toString(), tail: bytes.subarray(-EDGE_BYTES).toString() };
}

export interface LineHandler {
  /** The line includes its line feed. */
  line(line: Buffer): void;
  oversized(edges: LineEdges): void;
}

/** Cuts a byte stream into lines, holding no more than `limit` bytes of one. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private size = 0;
  private overflowHead: string | undefined;

  constructor(
    private readonly limit: number,
    private readonly handler: LineHandler,
  ) {}

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start) + 1;
      const piece = start === 0 && end === chunk.length ? chunk : chunk.subarray(start, end || chunk.length);
      if (end === 0) this.hold(piece, this.limit);
      else if (this.size === 0 && piece.length <= this.limit + 1) this.handler.line(piece);
      else this.finish(piece);
      start += piece.length;
    }
  }

  /** The unfinished last line, which stays. */
  peek(): Buffer {
    return Buffer.concat(this.pieces);
  }

  /** Takes the unfinished last line. */
  rest(): Buffer {
    const rest = this.peek();
    this.pieces = [];
    this.size = 0;
    this.overflowHead = undefined;
    return rest;
  }

  private hold(piece: Buffer, limit: number): void {
    this.pieces.push(piece);
    this.size += piece.length;
    if (this.size <= limit) return;
    this.overflowHead ??= Buffer.concat(this.pieces, Math.min(this.size, EDGE_BYTES)).toString();
    let kept = 0;
    const first = this.pieces.findLastIndex(({ length }) => {
      kept += length;
      return kept >= EDGE_BYTES;
    });
    this.pieces = this.pieces.slice(Math.max(first, 0));
  }

  private finish(piece: Buffer): void {
    this.hold(piece, this.limit + 1);
    const head = this.overflowHead;
    const line = this.rest();
    if (head === undefined) this.handler.line(line);
    else this.handler.oversized({ head, tail: line.subarray(-EDGE_BYTES).toString() });
  }
}

const WORTH_COPYING_BYTES = 256 * 1024;

/** Lines joined for one system call, unless copying them would cost more than it saves. */
export function coalesce(lines: Buffer[]): Buffer[] {
  if (lines.length < 2 || lines.some((line) => line.length > WORTH_COPYING_BYTES)) return lines;
  return [Buffer.concat(lines)];
}
