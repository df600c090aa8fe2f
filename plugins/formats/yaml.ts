import { type Document, isAlias, isCollection, type ParsedNode } from 'yaml';
import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { addMembers, type Brackets, dropMembers } from './brackets.ts';
import type { Addition, Format, Layout } from './layout.ts';
import {
  beforeSpaces,
  deletion,
  insertion,
  lineBreak,
  lineEnd,
  lineStart,
  linesAfter,
  linesAtEnd,
  type Splice,
  startsLine,
  withoutLines,
} from './text.ts';
import { isMap } from './values.ts';
import { isBlock, type YamlMember, YamlOutline } from './yaml-outline.ts';
import { composeYaml, dataOf } from './yaml-read.ts';
import {
  isBlockWorthy,
  serializeBlock,
  serializeBlockMembers,
  serializeFlow,
  serializeFlowMember,
} from './yaml-serialize.ts';

/** The collection that an edit happens in. */
interface Parent {
  node: ParsedNode | null;
  /** The members that lead to it. The last one holds it; the top level has none. */
  trail: YamlMember[];
  members: YamlMember[];
}

function bracketsOf({ node, members }: Parent): Brackets {
  const [start = 0, end = 0] = node?.range ?? [];
  return { start, end, members, comment: /#[^\r\n]*/y };
}

class YamlLayout implements Layout {
  private readonly outline: YamlOutline;

  constructor(
    readonly text: string,
    document: Document.Parsed,
  ) {
    this.outline = new YamlOutline(text, document);
  }

  sourceAt(path: JsonPath): string | undefined {
    const member = this.trailTo(path).at(-1);
    return member && !isBlock(member.node) ? this.text.slice(member.value.start, member.value.end) : undefined;
  }

  spanOf(path: JsonPath): Span | undefined {
    const member = this.outline.trail(path)[path.length - 1];
    return member && { start: member.start, end: lineEnd(this.text, member.end) };
  }

  replace(path: JsonPath, value: unknown): Splice[] {
    const trail = this.trailTo(path);
    const member = trail.at(-1);
    if (!member) {
      const [start = 0, end = 0] = this.outline.root?.range ?? [];
      return [{ start, end, text: serializeBlock(value, this.unit).join(lineBreak(this.text, start)) }];
    }
    this.outline.checkUnshared(trail.slice(0, -1), member.value);
    const onOneLine = !isBlock(member.node) && member.end <= lineEnd(this.text, member.opening);
    if (isBlockWorthy(value) && onOneLine && isBlock(this.parentAt(path.slice(0, -1)).node)) {
      const lines = this.indented(member, serializeBlock(value, this.unit), this.unit);
      return [deletion(member.opening, member.end), linesAfter(this.text, member.end, lines)];
    }
    const source = serializeFlow(value, this.sourceAt(path));
    if (source !== '' && member.value.start < member.value.end && !isBlock(member.node)) {
      return [{ ...member.value, text: source }];
    }
    return [{ start: member.opening, end: member.end, text: source && ` ${source}` }];
  }

  add(path: JsonPath, additions: readonly Addition[]): Splice[] {
    const parent = this.parentAt(path);
    this.outline.checkUnshared(parent.trail);
    const [step, first] = additions[0] ?? [];
    const index = typeof step === 'number' ? step : parent.members.length;
    const [previous, next] = [parent.members[index - 1], parent.members[index]];
    if (isBlock(parent.node)) {
      const lines = serializeBlockMembers(additions, this.unit);
      if (previous) return [linesAfter(this.text, previous.end, this.indented(previous, lines))];
      if (next) return [insertion(next.start, lines.map((line) => line + this.breakBefore(next)).join(''))];
    }
    // An empty `{}` or `[]` opens into a block for anything but a list of plain values.
    if (parent.members.length === 0 && typeof step === 'string')
      return this.replace(path, Object.fromEntries(additions));
    if (parent.members.length === 0 && isMap(first)) {
      const items = additions.map(([, item]) => item);
      return this.replace(path, items);
    }
    return addMembers(this.text, bracketsOf(parent), index, () => additions.map(serializeFlowMember));
  }

  drop(path: JsonPath, count: number): Splice[] {
    const parent = this.parentAt(path.slice(0, -1));
    const index = parent.members.findIndex(({ step }) => step === path.at(-1));
    const [first, last, next] = [index, index + count - 1, index + count].map((at) => parent.members[at]);
    if (!first || !last) throw this.outline.comesFromAlias(path, parent.trail.at(-1));
    this.outline.checkUnshared(parent.trail, { start: first.start, end: last.end });
    if (!isBlock(parent.node)) return dropMembers(this.text, bracketsOf(parent), index, count);
    const lines = withoutLines(this.text, parent.members.slice(index, index + count));
    const ownsLine = startsLine(this.text, first.start);
    if (next && !ownsLine) return [deletion(first.start, next.start)];
    if (next || index > 0) return lines;
    // A block cannot be empty, and without its members it would read as null.
    const empty = typeof first.step === 'number' ? '[]' : '{}';
    const holder = parent.trail.at(-1);
    if (holder && ownsLine && !parent.node?.anchor) return [insertion(holder.opening, ` ${empty}`), ...lines];
    return [{ start: first.start, end: last.end, text: empty }];
  }

  begin(value: unknown): Splice[] {
    return [linesAtEnd(this.text, serializeBlock(value, this.unit))];
  }

  after(text: string): ReturnType<Layout['after']> {
    return { ...yaml.open(text), scope: [] };
  }

  private trailTo(path: JsonPath): YamlMember[] {
    const trail = this.outline.trail(path);
    if (trail.length < path.length) throw this.outline.comesFromAlias(path, trail.at(-1));
    return trail;
  }

  private parentAt(path: JsonPath): Parent {
    const trail = this.trailTo(path);
    const holder = trail.at(-1);
    const node = holder ? holder.node : this.outline.root;
    if (isAlias(node) || !isCollection(node)) throw this.outline.comesFromAlias(path, holder);
    return { node, trail, members: this.outline.membersOf(node) };
  }

  /** One level of indentation, as the first nested map has it. */
  private get unit(): string {
    const nestedKeys = this.outline
      .membersOf(this.outline.root)
      .filter(({ step, node }) => typeof step === 'string' && isBlock(node))
      .map(({ node }) => this.outline.membersOf(node).at(-1));
    const key = nestedKeys.find((member) => typeof member?.step === 'string');
    return (key && this.text.slice(beforeSpaces(this.text, key.start), key.start)) || '  ';
  }

  private columnOf({ start }: YamlMember): string {
    return ' '.repeat(start - lineStart(this.text, start));
  }

  /** A removed line takes the break above it along, so that one must be like the new ones. */
  private breakBefore(member: YamlMember): string {
    return lineBreak(this.text, lineStart(this.text, member.start) - 1) + this.columnOf(member);
  }

  private indented(under: YamlMember, lines: readonly string[], deeper = ''): string[] {
    return lines.map((line) => this.columnOf(under) + deeper + line);
  }
}

export const yaml: Format = {
  parse: (text) => dataOf(composeYaml(text)),
  open(text) {
    const document = composeYaml(text);
    return { value: dataOf(document), layout: new YamlLayout(text, document) };
  },
};
