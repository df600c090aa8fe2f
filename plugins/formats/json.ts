import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { addMembers, dropMembers } from './brackets.ts';
import { FormatError } from './errors.ts';
import { type JsonContainer, JsonOutline } from './json-outline.ts';
import { parseJson } from './json-read.ts';
import type { Addition, Format, Layout } from './layout.ts';
import { deletion, indentAt, lineBreak, linesAtEnd, type Splice, startsLine } from './text.ts';
import { isMap, membersOf, pathName, Verbatim } from './values.ts';

interface Style {
  eol: string;
  unit: string;
}

/** Without an `indent`, everything goes on one line. Lists of plain values always do. */
function serialize(value: unknown, style: Style, indent: string | undefined): string {
  if (value instanceof Verbatim) return value.source;
  if (!isMap(value) && !Array.isArray(value)) return JSON.stringify(value);
  const members: Addition[] = Array.isArray(value) ? [...value.entries()] : membersOf(value);
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  if (indent === undefined || members.length === 0 || (Array.isArray(value) && !value.some(isMap))) {
    return `${open}${members.map((member) => serializeMember(member, style, undefined)).join(', ')}${close}`;
  }
  const inner = indent + style.unit;
  const lines = members.map((member) => style.eol + inner + serializeMember(member, style, inner));
  return `${open}${lines.join(',')}${style.eol}${indent}${close}`;
}

function serializeMember([step, value]: Addition, style: Style, indent: string | undefined): string {
  return (typeof step === 'number' ? '' : `${JSON.stringify(step)}: `) + serialize(value, style, indent);
}

class JsonLayout implements Layout {
  readonly text: string;

  constructor(
    private readonly values: JsonOutline,
    /** The indentation of the file that this text is part of. */
    private readonly unit?: string,
  ) {
    this.text = values.text;
  }

  sourceAt(path: JsonPath): string {
    const { start, end } = this.spanAt(path);
    return this.text.slice(start, end);
  }

  spanOf(path: JsonPath): Span | undefined {
    return this.values.trail(path)[path.length];
  }

  replace(path: JsonPath, value: unknown): Splice[] {
    const span = this.spanAt(path);
    return [{ ...span, text: serialize(value, this.styleAt(span.start), this.indentOf(path)) }];
  }

  add(parent: JsonPath, additions: readonly Addition[]): Splice[] {
    const container = this.containerAt(parent);
    const [step] = additions[0] ?? [];
    if (typeof step === 'string' && this.holdsOnly(container, undefined)) {
      return this.replace(parent, Object.fromEntries(additions));
    }
    const style = this.styleAt(container.start);
    const index = typeof step === 'number' ? step : container.members.length;
    return addMembers(this.text, container, index, (indent) =>
      additions.map((member) => serializeMember(member, style, indent)),
    );
  }

  drop(path: JsonPath, count: number): Splice[] {
    const container = this.containerAt(path.slice(0, -1));
    const { start } = this.spanAt(path);
    const index = container.members.findIndex(({ value }) => value.start === start);
    const emptied = typeof path.at(-1) === 'string' && this.holdsOnly(container, container.members[index]);
    if (emptied) return [deletion(container.start + 1, container.end - 1)];
    return dropMembers(this.text, container, index, count);
  }

  within(path: JsonPath): Layout {
    return new JsonLayout(new JsonOutline(this.sourceAt(path)), this.styleAt(0).unit);
  }

  begin(value: unknown): Splice[] {
    return [linesAtEnd(this.text, [serialize(value, { eol: lineBreak(this.text, 0), unit: '  ' }, '')])];
  }

  after(text: string, { start: from, end: to }: Span, path: JsonPath): ReturnType<Layout['after']> {
    const trail = this.values.trail(path);
    const depth = trail.findLastIndex(({ start, end }) => start < from && to < end);
    const changed = trail[depth] ?? { start: 0, end: this.text.length + 1 };
    const outline = this.values.after(text, changed);
    const source = text.slice(changed.start, changed.end + text.length - this.text.length);
    return {
      layout: new JsonLayout(outline, this.unit),
      scope: path.slice(0, Math.max(depth, 0)),
      value: parseJson(source),
    };
  }

  private spanAt(path: JsonPath): Span {
    const span = this.spanOf(path);
    if (!span) throw new FormatError(`there is no value at ${pathName(path)}.`);
    return span;
  }

  private containerAt(path: JsonPath): JsonContainer {
    return this.values.container(this.spanAt(path));
  }

  /** Whether the container has just that member, or none, and no comment. */
  private holdsOnly({ start, end }: Span, member: Span | undefined): boolean {
    const before = this.text.slice(start + 1, member?.start ?? end - 1);
    return before.trim() === '' && (!member || /^\s*(?:,\s*)?$/.test(this.text.slice(member.end, end - 1)));
  }

  /** Undefined for a value that shares its line with its neighbours. */
  private indentOf(path: JsonPath): string | undefined {
    if (path.length === 0) return '';
    const member = this.containerAt(path.slice(0, -1)).members.find(({ step }) => step === path.at(-1));
    return member && startsLine(this.text, member.start) ? indentAt(this.text, member.start) : undefined;
  }

  private styleAt(offset: number): Style {
    const [first] = this.containerAt([]).members;
    const unit = first && startsLine(this.text, first.start) ? indentAt(this.text, first.start) : '  ';
    return { eol: lineBreak(this.text, offset), unit: this.unit ?? unit };
  }
}

export const json: Format = {
  parse: parseJson,
  open: (text) => ({ value: parseJson(text), layout: new JsonLayout(new JsonOutline(text)) }),
};
