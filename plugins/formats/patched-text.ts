import type { Span } from '../../src/core/json-spans.ts';
import type { Splice } from './text.ts';

interface Piece {
  text: string;
  /** Where the original has this text. Inserted text has no origin. */
  origin?: number;
}

/** A text with splices in it, as a piece table: an edit copies none of a large text, and its old offsets stay usable. */
export class PatchedText {
  private constructor(
    private readonly pieces: readonly Piece[],
    readonly length: number,
  ) {}

  static of(text: string): PatchedText {
    return new PatchedText([{ text, origin: 0 }], text.length);
  }

  /** The part of the original that holds every splice. */
  get changed(): Span {
    return { start: this.pieces[0]?.text.length ?? 0, end: this.pieces.at(-1)?.origin ?? 0 };
  }

  slice(start = 0, end = this.length): string {
    let result = '';
    let at = 0;
    for (const { text } of this.pieces) {
      if (at >= end) break;
      if (at + text.length > start) result += text.slice(Math.max(start - at, 0), end - at);
      at += text.length;
    }
    return result;
  }

  /** Where a span of the original starts now, after any text inserted there. Undefined where a splice cuts into it. */
  offsetOf({ start, end }: Span): number | undefined {
    let found: number | undefined;
    let at = 0;
    for (const { text, origin } of this.pieces) {
      if (origin !== undefined && origin > start) break;
      if (origin !== undefined && end <= origin + text.length) found = at + start - origin;
      at += text.length;
    }
    return found;
  }

  with({ start, end, text }: Splice): PatchedText {
    const [from, to] = [this.cutAt(start), this.cutAt(end)];
    const pieces = this.pieces.toSpliced(from.index, to.index - from.index + 1, from.head, { text }, to.tail);
    return new PatchedText(pieces, this.length + text.length - (end - start));
  }

  private cutAt(offset: number): { index: number; head: Piece; tail: Piece } {
    let rest = offset;
    const index = this.pieces.findIndex((piece, at) => {
      if (rest < piece.text.length || at === this.pieces.length - 1) return true;
      rest -= piece.text.length;
      return false;
    });
    const { text = '', origin } = this.pieces[index] ?? {};
    const tail = { text: text.slice(rest), origin: origin === undefined ? undefined : origin + rest };
    return { index, head: { text: text.slice(0, rest), origin }, tail };
  }
}
