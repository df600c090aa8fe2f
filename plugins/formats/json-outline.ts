import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { afterComments, type Brackets } from './brackets.ts';
import { FormatError } from './errors.ts';
import { lineNumber, skip } from './text.ts';

interface JsonMember extends Span {
  step: string | number;
  value: Span;
}

export interface JsonContainer extends Brackets {
  members: JsonMember[];
}

const COMMENT = /\/\/[^\r\n]*|\/\*[\s\S]*?\*\//y;
const BARE_WORD = /[^\s,\]}/]+/y;

function endOfString(text: string, opening: number): number {
  let quote = opening;
  let escapes: number;
  do {
    quote = text.indexOf('"', quote + 1);
    escapes = 0;
    while (text[quote - escapes - 1] === '\\') escapes++;
  } while (escapes % 2 === 1);
  return quote + 1;
}

function repeatedKey(text: string, { step, start }: JsonMember): FormatError {
  const problem = `the key "${step}" appears twice, and clients read only the last. Remove one of them.`;
  return new FormatError(problem, lineNumber(text, start));
}

/** Finds values in valid JSON text. It remembers where containers end, across edits, so a large file is scanned once. */
export class JsonOutline {
  private readonly containers = new Map<number, JsonContainer>();

  constructor(
    readonly text: string,
    private readonly ends = new Map<number, number>(),
  ) {}

  /** The values on the way to `path`, from the top one, as far as they exist. */
  trail(path: JsonPath): Span[] {
    const start = this.next(0);
    if (start === this.text.length) return [];
    let span: Span = { start, end: this.endOfValue(start) };
    const trail = [span];
    for (const step of path) {
      const [member, twin] = this.container(span).members.filter((candidate) => candidate.step === step);
      if (twin) throw repeatedKey(this.text, twin);
      if (!member) break;
      span = member.value;
      trail.push(span);
    }
    return trail;
  }

  container(span: Span): JsonContainer {
    const container = this.containers.get(span.start) ?? this.scan(span);
    this.containers.set(span.start, container);
    return container;
  }

  /** The outline of a text that differs from this one only within `changed`. */
  after(text: string, changed: Span): JsonOutline {
    const moved = (offset: number): number =>
      offset >= changed.end ? offset + text.length - this.text.length : offset;
    const kept = [...this.ends].filter(([start]) => start < changed.start || start >= changed.end);
    return new JsonOutline(text, new Map(kept.map(([start, end]) => [moved(start), moved(end)])));
  }

  private scan({ start, end }: Span): JsonContainer {
    const { text } = this;
    const members: JsonMember[] = [];
    let at = this.isContainer(start) ? this.next(start + 1) : end;
    while (at < end - 1) {
      const keyEnd = text[start] === '{' ? endOfString(text, at) : undefined;
      const valueStart = keyEnd === undefined ? at : this.next(this.next(keyEnd) + 1);
      const value = { start: valueStart, end: this.endOfValue(valueStart) };
      const step: string | number = keyEnd === undefined ? members.length : JSON.parse(text.slice(at, keyEnd));
      members.push({ step, start: at, end: value.end, value });
      at = this.next(value.end);
      if (text[at] === ',') at = this.next(at + 1);
    }
    return { start, end, members, comment: COMMENT };
  }

  private next(offset: number): number {
    return afterComments(this.text, offset, COMMENT);
  }

  private isContainer(offset: number): boolean {
    return this.text[offset] === '{' || this.text[offset] === '[';
  }

  private endOfValue(start: number): number {
    if (this.text[start] === '"') return endOfString(this.text, start);
    if (!this.isContainer(start)) return skip(BARE_WORD, this.text, start);
    const end = this.ends.get(start) ?? this.endOfContainer(start);
    this.ends.set(start, end);
    return end;
  }

  private endOfContainer(start: number): number {
    const { text } = this;
    let at = start;
    let depth = 0;
    do {
      const char = text[at];
      if (char === '{' || char === '[') depth++;
      else if (char === '}' || char === ']') depth--;
      if (char === '"') at = endOfString(text, at);
      else at = char === '/' ? this.next(at) : at + 1;
    } while (depth > 0);
    return at;
  }
}

/** A message for each key that appears twice on the way to `path`, or directly in the object there. */
export function repeatedKeys(text: string, path: JsonPath): string[] {
  const outline = new JsonOutline(text);
  const messages: string[] = [];
  let [span] = outline.trail([]);
  for (let depth = 0; span; depth++) {
    const lastOf = new Map<string | number, JsonMember>();
    for (const member of outline.container(span).members) {
      const matters = depth === path.length || member.step === path[depth];
      if (matters && lastOf.has(member.step)) messages.push(repeatedKey(text, member).message);
      lastOf.set(member.step, member);
    }
    const step = path[depth];
    span = step === undefined ? undefined : lastOf.get(step)?.value;
  }
  return messages;
}
