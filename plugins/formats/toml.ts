import { parse, TomlError } from 'smol-toml';
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { isObject, type JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { MAX_CONFIG_DEPTH } from '../../src/core/limits.ts';
import { addMembers, type Brackets, dropMembers } from './brackets.ts';
import { FormatError, tooDeep } from './errors.ts';
import type { Addition, Format, Layout } from './layout.ts';
import {
  indentAt,
  lineEnd,
  lineStart,
  linesAfter,
  linesAtEnd,
  linesBefore,
  type Splice,
  withoutLines,
} from './text.ts';
import { serializePair, serializeTable, serializeValue } from './toml-serialize.ts';
import { isEmpty, isMap, pathName, startsWith } from './values.ts';

/** A table's header with its pairs, a pair, or an array's item. */
interface Part extends Span {
  path: JsonPath;
  /** Absent for a table with a header. */
  value?: AST.TOMLContentNode;
  /** The path of the table or array that it is written in. */
  owner: JsonPath;
  inline: boolean;
}

/** Servers sit two deep, and get a header each. What lies inside them is written inline. */
const DEEPEST_HEADER = 2;

const spanOf = ({ range: [start, end] }: AST.TOMLNode): Span => ({ start, end });

function toData(value: unknown, depth: number): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_CONFIG_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return value.map((item) => toData(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toData(item, depth + 1)]));
}

function parseToml(text: string): unknown {
  try {
    const data = toData(parse(text, { integersAsBigInt: 'asNeeded', maxDepth: MAX_CONFIG_DEPTH }), 1);
    return isEmpty(data) ? undefined : data;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    if (error.message.includes('excessively nested')) throw tooDeep(error.line);
    // The rest of the message quotes the file, secrets and all.
    const [problem = ''] = error.message.replace('Invalid TOML document: ', '').split('\n');
    throw new FormatError(`not valid TOML: ${problem}.`, error.line);
  }
}

function* partsOf(node: AST.TOMLNode, owner: JsonPath, inline: boolean): Generator<Part> {
  if (node.type === 'TOMLTable') {
    yield { ...spanOf(node), path: node.resolvedKey, owner, inline };
    for (const pair of node.body) yield* partsOf(pair, node.resolvedKey, false);
  } else if (node.type === 'TOMLKeyValue') {
    const path = [...owner, ...getStaticTOMLValue(node.key)];
    yield { ...spanOf(node), path, value: node.value, owner, inline };
    yield* partsOf(node.value, path, true);
  } else if (node.type === 'TOMLArray') {
    for (const [index, value] of node.elements.entries()) {
      yield { ...spanOf(value), path: [...owner, index], value, owner, inline };
      yield* partsOf(value, [...owner, index], true);
    }
  } else if (node.type === 'TOMLInlineTable' || node.type === 'TOMLTopLevelTable') {
    for (const child of node.body) yield* partsOf(child, owner, inline);
  }
}

function outline(text: string): Part[] {
  try {
    return [...partsOf(parseTOML(text, { tomlVersion: '1.1' }).body[0], [], false)];
  } catch (error) {
    throw error instanceof ParseError ? new FormatError(`not valid TOML: ${error.message}.`, error.lineNumber) : error;
  }
}

/** The parts at and below each path, in the order of the text. */
function indexOf(parts: readonly Part[]): Map<string, Part[]> {
  const index = new Map<string, Part[]>();
  for (const part of parts) {
    for (let length = 0; length <= part.path.length; length++) {
      const key = JSON.stringify(part.path.slice(0, length));
      const below = index.get(key) ?? [];
      below.push(part);
      index.set(key, below);
    }
  }
  return index;
}

class TomlLayout implements Layout {
  private index: Map<string, Part[]> | undefined;

  constructor(readonly text: string) {}

  sourceAt(path: JsonPath): string | undefined {
    const node = this.nodeAt(path);
    return node && this.text.slice(...node.range);
  }

  spanOf(path: JsonPath): Span | undefined {
    const parts = this.partsUnder(path);
    const [first] = parts;
    const end = parts.reduce((last, part) => Math.max(last, part.end), 0);
    return first && { start: first.start, end: lineEnd(this.text, end) };
  }

  replace(path: JsonPath, value: unknown): Splice[] {
    const node = this.nodeAt(path);
    return node ? [{ ...spanOf(node), text: serializeValue(value, this.sourceAt(path)) }] : [];
  }

  add(parent: JsonPath, additions: readonly Addition[]): Splice[] {
    const holder = parent.map((_step, depth) => parent.slice(0, depth + 1)).findLast((path) => this.nodeAt(path));
    if (!holder) return additions.map(([key, value]) => this.addToTable(parent, key, value));
    const list = this.bracketsAt(holder);
    const [step] = additions[0] ?? [];
    const sources = additions.map(([key, value]) =>
      typeof key === 'number' ? serializeValue(value) : serializePair([...parent.slice(holder.length), key], value),
    );
    return addMembers(this.text, list, typeof step === 'number' ? step : list.members.length, () => sources);
  }

  drop(path: JsonPath, count: number): Splice[] {
    const parts = this.partsUnder(path).filter((part) => !startsWith(part.owner, path));
    const [first] = parts;
    if (!first?.inline) {
      const spans = parts.map((part) => (part.value ? part : this.withBlankLineAbove(part)));
      return withoutLines(this.text, spans);
    }
    const list = this.bracketsAt(first.owner);
    const index = list.members.findIndex(({ start }) => start === first.start);
    return dropMembers(this.text, list, index, Math.max(count, parts.length));
  }

  begin(value: unknown): Splice[] {
    if (!isObject(value)) throw new FormatError('the top level of TOML must be a table.');
    const lines = serializeTable([], value).filter((line, index) => line !== '' || index > 0 || this.text !== '');
    return [linesAtEnd(this.text, lines)];
  }

  after(text: string): ReturnType<Layout['after']> {
    return { layout: new TomlLayout(text), scope: [], value: parseToml(text) };
  }

  private partsUnder(path: JsonPath): Part[] {
    this.index ??= indexOf(outline(this.text));
    return this.index.get(JSON.stringify(path)) ?? [];
  }

  private nodeAt(path: JsonPath): AST.TOMLContentNode | undefined {
    // A value comes before its members, so a table with thousands of them need not be searched.
    const [first] = this.partsUnder(path);
    return first?.path.length === path.length ? first.value : undefined;
  }

  private bracketsAt(path: JsonPath): Brackets {
    const node = this.nodeAt(path);
    if (!node || node.type === 'TOMLValue') throw new FormatError(`${pathName(path)} has no members.`);
    const members = node.type === 'TOMLArray' ? node.elements : node.body;
    return { ...spanOf(node), members: members.map(spanOf), comment: /#[^\r\n]*/y };
  }

  private addToTable(parent: JsonPath, key: string | number, value: unknown): Splice {
    const within = this.partsUnder(parent).filter(({ inline }) => !inline);
    if (isMap(value) && parent.length < DEEPEST_HEADER)
      return this.addTable(within, serializeTable([...parent, key], value));
    // The table's last pair, which may use a dotted key, or else its header.
    const last = within.findLast((part) =>
      part.value ? startsWith(parent, part.owner) : startsWith(parent, part.path),
    );
    if (last) {
      const dotted = [...parent.slice(last.value ? last.owner.length : parent.length), key];
      return linesAfter(this.text, last.end, [indentAt(this.text, last.start) + serializePair(dotted, value)]);
    }
    if (parent.length === 0) return linesBefore(this.text, 0, [serializePair([key], value)]);
    return this.addTable(within, serializeTable(parent, { [key]: value }));
  }

  private addTable(relatives: readonly Part[], lines: readonly string[]): Splice {
    const last = relatives.findLast(({ value }) => !value);
    return last ? linesAfter(this.text, last.end, lines) : linesAtEnd(this.text, lines);
  }

  private withBlankLineAbove(table: Span): Span {
    const start = lineStart(this.text, table.start);
    const above = lineStart(this.text, Math.max(start - 1, 0));
    return above < start && lineEnd(this.text, above) === above ? { start: above, end: table.end } : table;
  }
}

export const toml: Format = {
  parse: parseToml,
  open: (text) => ({ value: parseToml(text), layout: new TomlLayout(text) }),
};
