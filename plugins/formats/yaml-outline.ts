import {
  type Alias,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type ParsedNode,
  visit,
} from 'yaml';
import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { FormatError } from './errors.ts';
import { lineNumber } from './text.ts';
import { pathName } from './values.ts';

/** A pair or a list item, from its key or dash to the end of its value. */
export interface YamlMember extends Span {
  step: string | number;
  node: ParsedNode | null;
  /** With its tag and anchor. Empty, and right after the colon, where none is written. */
  value: Span;
  /** Just past the colon or dash. */
  opening: number;
}

export const isBlock = (node: ParsedNode | null): boolean => isCollection(node) && !node.flow;

const isProperty = ({ type }: CST.SourceToken): boolean => type === 'tag' || type === 'anchor';

/** The library's ranges run on through the line breaks and comments after a block. */
function endOf(text: string, node: ParsedNode): number {
  const last = isBlock(node) ? membersOf(text, node, -1)[0] : undefined;
  return last?.end ?? node.range[0] + text.slice(node.range[0], node.range[1]).trimEnd().length;
}

function toMember(
  text: string,
  step: string | number,
  key: ParsedNode | undefined,
  node: ParsedNode | null,
  tokens: readonly CST.SourceToken[],
): YamlMember {
  const indicator = tokens.find(({ type }) => type === 'map-value-ind' || type === 'seq-item-ind');
  const opening = indicator ? indicator.offset + 1 : (key?.range[1] ?? node?.range[0] ?? 0);
  const written = node && node.range[0] < node.range[1];
  const start = tokens.find(isProperty)?.offset ?? (written ? node.range[0] : opening);
  const value = { start, end: written ? endOf(text, node) : start };
  return { step, node, value, opening, start: key?.range[0] ?? indicator?.offset ?? start, end: value.end };
}

/** The library reads a merge key as a symbol. */
function nameOf(key: ParsedNode): string {
  if (!isScalar(key)) return String(key);
  return typeof key.value === 'symbol' ? key.source : String(key.value);
}

/** A collection's members, or with a negative `from` its last ones. */
function membersOf(text: string, node: ParsedNode | null, from = 0): YamlMember[] {
  if (isMap<ParsedNode, ParsedNode | null>(node)) {
    return node.items
      .slice(from)
      .map(({ key, value, srcToken }) => toMember(text, nameOf(key), key, value, srcToken?.sep ?? []));
  }
  if (!isSeq<ParsedNode>(node)) return [];
  const written = (node.srcToken as CST.BlockSequence | undefined)?.items.filter(
    ({ start, value }) => value ?? start.some(({ type }) => type === 'seq-item-ind'),
  );
  return [...node.items.entries()]
    .slice(from)
    .map(([index, item]) => toMember(text, index, undefined, item, written?.[index]?.start ?? []));
}

interface AliasUse {
  alias: Alias;
  target: ParsedNode;
}

function aliasesIn(document: Document.Parsed): AliasUse[] {
  const anchored = new Map<string, unknown>();
  const uses: AliasUse[] = [];
  visit(document, {
    Node(_key, node) {
      if (node.anchor) anchored.set(node.anchor, node);
      if (isAlias(node)) uses.push({ alias: node, target: anchored.get(node.source) as ParsedNode });
    },
  });
  return uses;
}

/** Finds members and aliases in a parsed text. It remembers them, since a batch of edits asks again and again. */
export class YamlOutline {
  private readonly members = new Map<ParsedNode | null, YamlMember[]>();
  private aliases: AliasUse[] | undefined;

  constructor(
    private readonly text: string,
    private readonly document: Document.Parsed,
  ) {}

  get root(): ParsedNode | null {
    return this.document.contents;
  }

  membersOf(node: ParsedNode | null): YamlMember[] {
    const members = this.members.get(node) ?? membersOf(this.text, node);
    this.members.set(node, members);
    return members;
  }

  /** The members on the way to `path`, as far as they are written out there rather than come from an alias. */
  trail(path: JsonPath): YamlMember[] {
    const trail: YamlMember[] = [];
    for (const step of path) {
      const parent = trail.at(-1);
      const member = this.membersOf(parent ? parent.node : this.root).find((found) => found.step === step);
      if (!member) break;
      trail.push(member);
    }
    return trail;
  }

  comesFromAlias(path: JsonPath, near: YamlMember | undefined): FormatError {
    const problem = `${pathName(path)} comes from a YAML alias, so other places share it. Write it out here to change it.`;
    return new FormatError(problem, lineNumber(this.text, near?.start ?? 0));
  }

  /** Refuses a change inside a value that an alias repeats, or one that deletes an anchor in use. */
  checkUnshared(around: YamlMember[], deleted?: Span): void {
    this.aliases ??= aliasesIn(this.document);
    const isDeleted = (offset = -1): boolean =>
      deleted !== undefined && deleted.start <= offset && offset < deleted.end;
    for (const { alias, target } of this.aliases) {
      if (isDeleted(alias.range?.[0])) continue;
      if (!isDeleted(target.range[0]) && !around.some((member) => member.node === target)) continue;
      const problem = `the YAML alias *${alias.source} repeats this value and would change too. Write the value out in both places first.`;
      throw new FormatError(problem, lineNumber(this.text, target.range[0]));
    }
  }
}
