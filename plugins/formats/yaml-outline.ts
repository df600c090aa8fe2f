import { type CST, type Document, isAlias, isCollection, isMap, isScalar, isSeq, type ParsedNode, visit } from 'yaml';
import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { Obstacle } from './errors.ts';
import type { AnchorLink } from './layout.ts';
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
export function membersOf(text: string, node: ParsedNode | null, from = 0): YamlMember[] {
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

/** The members on the way to `path`, which must be written out there rather than come from an alias. */
export function trailTo(text: string, document: Document.Parsed, path: JsonPath): YamlMember[] {
  const trail: YamlMember[] = [];
  for (const step of path) {
    const parent = trail.at(-1);
    const member = membersOf(text, parent ? parent.node : document.contents).find((found) => found.step === step);
    if (!member) throw comesFromAlias(text, path, parent);
    trail.push(member);
  }
  return trail;
}

export function comesFromAlias(text: string, path: JsonPath, near: YamlMember | undefined): Obstacle {
  const problem = `${pathName(path)} comes from a YAML alias, so other places share it. Write it out here to change it.`;
  return new Obstacle(problem, text, near?.start ?? 0);
}

/** Undefined where an alias in an excerpt could mean something else: a name is anchored twice, or a key is linked. */
export function linksOf(text: string, document: Document.Parsed): AnchorLink[] | undefined {
  const links: AnchorLink[] = [];
  const anchored = new Set<string>();
  let isPlain = true;
  visit(document, {
    Node(role, node) {
      const name = isAlias(node) ? node.source : node.anchor;
      if (name === undefined) return;
      if (role === 'key' || (node.anchor && anchored.has(name))) isPlain = false;
      anchored.add(name);
      const start = node.range?.[0] ?? 0;
      links.push({ name, offset: isAlias(node) ? start : text.lastIndexOf(`&${name}`, start) });
    },
  });
  return isPlain ? links : undefined;
}

/** Refuses a change inside a value that an alias repeats, or one that deletes an anchor in use. */
export function checkUnshared(text: string, document: Document.Parsed, around: YamlMember[], deleted?: Span): void {
  const anchored = new Map<string, unknown>();
  const isDeleted = (offset = -1): boolean => deleted !== undefined && deleted.start <= offset && offset < deleted.end;
  visit(document, {
    Node(_key, node) {
      if (node.anchor) anchored.set(node.anchor, node);
      if (!isAlias(node) || isDeleted(node.range?.[0])) return;
      const target = anchored.get(node.source) as ParsedNode;
      if (!isDeleted(target.range[0]) && !around.some((member) => member.node === target)) return;
      const problem = `the YAML alias *${node.source} repeats this value and would change too. Write the value out in both places first.`;
      throw new Obstacle(problem, text, target.range[0]);
    },
  });
}
