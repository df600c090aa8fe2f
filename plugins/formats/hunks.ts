import type { Span } from '../../src/core/json-spans.ts';
import { PatchedText } from './patched-text.ts';
import type { Splice } from './text.ts';

/** One splice, with enough of its surroundings to be found again after other edits. */
export interface Hunk {
  offset: number;
  before: string;
  removed: string;
  inserted: string;
  after: string;
}

const CONTEXT = 40;

/** Applies splices one by one, from the end of the text, and gives the hunk of each. */
export function applied(original: PatchedText, splices: readonly Splice[]): { text: PatchedText; hunks: Hunk[] } {
  let text = original;
  const hunks = splices.toReversed().map((splice) => {
    const { start, end } = splice;
    const from = Math.max(start - CONTEXT, 0);
    const around = text.slice(from, end + CONTEXT);
    text = text.with(splice);
    return {
      offset: start,
      before: around.slice(0, start - from),
      removed: around.slice(start - from, end - from),
      inserted: splice.text,
      after: around.slice(end - from),
    };
  });
  // A slice would keep the whole of each version of a large text in memory.
  return { text, hunks: structuredClone(hunks) };
}

/** Takes over the hunks that were made in a copy of `span`, in one splice, and gives each its surroundings in the text. */
export function replayed(text: PatchedText, span: Span, made: readonly Hunk[]): ReturnType<typeof applied> {
  const from = Math.max(span.start - CONTEXT, 0);
  const lead = span.start - from;
  const around = PatchedText.of(text.slice(from, span.end + CONTEXT));
  const splices = made.map(({ offset, removed, inserted }) => ({
    start: lead + offset,
    end: lead + offset + removed.length,
    text: inserted,
  }));
  const { text: edited, hunks } = applied(around, splices.toReversed());
  const source = edited.slice(lead, span.end - from + edited.length - around.length);
  return {
    text: text.with({ ...span, text: source }),
    hunks: hunks.map((hunk) => ({ ...hunk, offset: from + hunk.offset })),
  };
}

function nearest(text: PatchedText, wanted: string, offset: number, from = 0, to = text.length): number | undefined {
  const [part, near] = [text.slice(from, to), offset - from];
  const found = [part.indexOf(wanted, near), part.lastIndexOf(wanted, near)].filter((at) => at !== -1);
  return found.map((at) => from + at).sort((a, b) => Math.abs(a - offset) - Math.abs(b - offset))[0];
}

/** Which surroundings of a hunk must still be the same. */
type Anchor = (hunk: Hunk) => { before: string; after: string };

export const ANCHORS: readonly Anchor[] = [
  ({ before, after }) => ({ before, after }),
  ({ before }) => ({ before, after: '' }),
  ({ after }) => ({ before: '', after }),
];

/** The text with the hunks taken back, or undefined where one is not found. Entries look alike, so `likely` goes first. */
export function reversed(
  text: PatchedText,
  hunks: readonly Hunk[],
  anchor: Anchor,
  likely: Span,
): PatchedText | undefined {
  let result = text;
  for (const hunk of hunks.toReversed()) {
    const { inserted, removed } = hunk;
    const { before, after } = anchor(hunk);
    const wanted = before + inserted + after;
    const from = Math.max(likely.start - before.length - inserted.length, 0);
    const end = likely.end + result.length - text.length;
    // A short context means the end of the text, however far that has moved. An empty one may have been erased.
    const offset = hunk.after && hunk.after.length < CONTEXT ? end : Math.min(hunk.offset, end);
    const found =
      nearest(result, wanted, offset - before.length, from, end + inserted.length + after.length) ??
      nearest(result, wanted, end - before.length);
    if (found === undefined) return undefined;
    const start = found + before.length;
    result = result.with({ start, end: start + inserted.length, text: removed });
  }
  return result;
}
