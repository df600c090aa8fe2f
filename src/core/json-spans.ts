import type { JsonPath } from './json.ts';

export interface Span {
  start: number;
  end: number;
}

function endOfString(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function trimmed(text: string, start: number, end: number): Span {
  const inner = text.slice(start, end);
  return { start: end - inner.trimStart().length, end: start + inner.trimEnd().length };
}

/**
 * Where each member of the object or array at or after `from` lies. Text that is cut short gives the members that are
 * whole. It does not recurse, as messages may nest without limit.
 */
export function memberSpans(text: string, from = 0): Map<string | number, Span> {
  const members = new Map<string | number, Span>();
  const marks = /["{}[\],:]/g;
  marks.lastIndex = from;
  let depth = 0;
  let start = from;
  let key: string | undefined;
  while (marks.test(text)) {
    const at = marks.lastIndex - 1;
    const char = text[at];
    if (char === '"') marks.lastIndex = endOfString(text, at);
    else if (char === '{' || char === '[') {
      if (++depth === 1) start = marks.lastIndex;
    } else if (depth > 1) {
      if (char === '}' || char === ']') depth--;
    } else if (char === ':') {
      key = text.slice(start, at).trim().slice(1, -1);
      start = marks.lastIndex;
    } else {
      const span = trimmed(text, start, at);
      if (span.start < span.end) members.set(key ?? members.size, span);
      if (char !== ',') break;
      start = marks.lastIndex;
    }
  }
  return members;
}

/** Where the value at `path` lies in JSON text. */
export function spanAt(text: string, path: JsonPath): Span | undefined {
  let span: Span | undefined = { start: 0, end: text.length };
  for (const step of path) {
    if (!span || !/^\s*[{[]/.test(text.slice(span.start))) return undefined;
    span = memberSpans(text, span.start).get(step);
  }
  return span;
}

/** The value at `path` as it is written, so that a large integer keeps its digits. */
export function sourceAt(text: string, path: JsonPath): string | undefined {
  const span = spanAt(text, path);
  return span && text.slice(span.start, span.end);
}

/** The text with `source` at `path` and nothing else changed. A missing last key is added to its object. */
export function spliceAt(text: string, path: JsonPath, source: string): string {
  const span = spanAt(text, path);
  if (span) return text.slice(0, span.start) + source + text.slice(span.end);
  const parent = spanAt(text, path.slice(0, -1));
  if (!parent || text[parent.end - 1] !== '}') return text;
  const comma = memberSpans(text, parent.start).size > 0 ? ',' : '';
  return `${text.slice(0, parent.end - 1)}${comma}${JSON.stringify(path.at(-1))}:${source}${text.slice(parent.end - 1)}`;
}

/** The offset just past the object or array that opens at `from`, or undefined where it never closes. */
export function endOfContainer(text: string, from: number): number | undefined {
  const marks = /["{}[\]]/g;
  marks.lastIndex = from;
  let depth = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if (mark[0] === '"') marks.lastIndex = endOfString(text, mark.index);
    else if (mark[0] === '{' || mark[0] === '[') depth++;
    else if (--depth === 0) return marks.lastIndex;
  }
  return undefined;
}
