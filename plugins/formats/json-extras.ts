// What we read in a JSON file, and a strict client does not.
import { visit } from 'jsonc-parser';
import { tryParseJson } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { withoutBom } from '../../src/core/text.ts';
import { afterSpaces, beforeSpaces, deletion, lineEnd, skip, spliced, startsLine } from './text.ts';

export interface JsonExtra extends Span {
  kind: 'bom' | 'comments' | 'trailing-commas';
  line: number;
}

/** Each byte order mark, comment and trailing comma of a JSON text that is valid but for those, in order. */
export function extrasIn(text: string): JsonExtra[] {
  const body = withoutBom(text);
  const shift = text.length - body.length;
  const found: JsonExtra[] = shift > 0 ? [{ kind: 'bom', start: 0, end: shift, line: 1 }] : [];
  if (tryParseJson(body) !== undefined) return found;
  const extra = (kind: JsonExtra['kind'], offset: number, length: number, line: number): JsonExtra => ({
    kind,
    start: shift + offset,
    end: shift + offset + length,
    line: line + 1,
  });
  let comma: JsonExtra | undefined;
  const other = (): void => {
    comma = undefined;
  };
  const close = (): void => {
    if (comma) found.push(comma);
    other();
  };
  visit(
    body,
    {
      onComment: (offset, length, line) => void found.push(extra('comments', offset, length, line)),
      onSeparator(character, offset, length, line) {
        comma = character === ',' ? extra('trailing-commas', offset, length, line) : undefined;
      },
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectBegin: other,
      onArrayBegin: other,
      onLiteralValue: other,
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return found.sort((a, b) => a.start - b.start);
}

/** A comment takes the spaces that set it off, and the lines that it has to itself. */
function reachOf(text: string, { kind, start, end }: JsonExtra): Span {
  if (kind !== 'comments') return { start, end };
  const after = afterSpaces(text, end);
  if (!startsLine(text, start)) return { start: beforeSpaces(text, start), end };
  if (after !== lineEnd(text, end)) return { start, end: after };
  return { start: beforeSpaces(text, start), end: skip(/\r?\n/y, text, after) };
}

/** The text without these of its extras, and otherwise as it was. */
export function withoutExtras(text: string, extras: readonly JsonExtra[]): string {
  const spans = extras.map((extra) => reachOf(text, extra));
  // Two comments may both claim the spaces between them.
  const apart = spans.map(({ start, end }, index) => deletion(Math.max(start, spans[index - 1]?.end ?? 0), end));
  return spliced(text, apart);
}
