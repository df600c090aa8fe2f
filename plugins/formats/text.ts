import type { Span } from '../../src/core/json-spans.ts';

export interface Splice extends Span {
  text: string;
}

export const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });
export const deletion = (start: number, end: number): Splice => ({ start, end, text: '' });

/** Splices come in the order of the text and do not overlap. */
export function spliced(text: string, splices: readonly Splice[]): string {
  let result = '';
  let done = 0;
  for (const splice of splices) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

export function lineNumber(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Where the line's own text ends, before its line break. */
export function lineEnd(text: string, offset: number): number {
  const feed = text.indexOf('\n', offset);
  if (feed === -1) return text.length;
  return text[feed - 1] === '\r' ? feed - 1 : feed;
}

/** The line break in use near `offset`. */
export function lineBreak(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next === -1 && text.includes('\n') ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** Where a sticky pattern's match at `offset` ends, or `offset` where there is none. */
export function skip(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}

export function afterSpaces(text: string, offset: number): number {
  return skip(/[ \t]*/y, text, offset);
}

export function beforeSpaces(text: string, offset: number): number {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  return start;
}

export function startsLine(text: string, offset: number): boolean {
  const start = beforeSpaces(text, offset);
  return start === 0 || text[start - 1] === '\n';
}

export function indentAt(text: string, offset: number): string {
  const start = lineStart(text, offset);
  return text.slice(start, afterSpaces(text, start));
}

/** Each new line brings the break before it, so a file without a final one stays so. */
export function linesAfter(text: string, offset: number, lines: readonly string[]): Splice {
  const eol = lineBreak(text, offset);
  return insertion(lineEnd(text, offset), lines.map((line) => eol + line).join(''));
}

export function linesBefore(text: string, offset: number, lines: readonly string[]): Splice {
  const eol = lineBreak(text, offset);
  return insertion(lineStart(text, offset), lines.map((line) => line + eol).join(''));
}

export function linesAtEnd(text: string, lines: readonly string[]): Splice {
  const add = text === '' || text.endsWith('\n') ? linesBefore : linesAfter;
  return add(text, text.length, lines);
}

/** The inverse of adding lines: deletes every line that the spans touch. */
export function withoutLines(text: string, spans: readonly Span[]): Splice[] {
  const runs: Span[] = [];
  for (const span of spans) {
    const [start, end] = [lineStart(text, span.start), lineEnd(text, span.end)];
    const last = runs.at(-1);
    if (last && start <= skip(/\r?\n/y, text, last.end)) last.end = end;
    else runs.push({ start, end });
  }
  return runs.map(({ start, end }) =>
    start === 0 ? deletion(0, skip(/\r?\n/y, text, end)) : deletion(lineEnd(text, start - 1), end),
  );
}
