import { type JsonPath, stringAt, valueAt } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import type { ConfigDocument } from './document.ts';
import { FormatError } from './errors.ts';
import type { Block } from './layout.ts';

/** A block's text, up to the first block inside it. */
export interface Piece {
  /** A member's key. A piece without one is an item, or stands for members that no edit concerns. */
  name?: string;
  /** What an item is known by. Items that share a label are read together. */
  labels: readonly string[];
  /** The YAML anchors that its head defines or repeats. */
  links: readonly string[];
  head: string;
  inner: Piece[];
}

/** Pieces that an excerpt leaves out, and where they belong in it. */
export interface Gap {
  offset: number;
  /** The names of the pieces around it. */
  within: string;
  pieces: Piece[];
}

/** `<project>` in one stands for any key or index. */
export type Paths = readonly (readonly string[])[];

export interface Collections {
  /** The maps and lists whose members get edited. */
  paths: Paths;
  labelsOf(item: unknown): string[];
}

type Known = Pick<Piece, 'name' | 'labels'>;

interface Place {
  path: JsonPath;
  within: string;
  paths: Paths;
}

/** A shorter text is parsed faster than it is taken apart. */
const MIN_CUT_LENGTH = 2000;
const DEEPEST_CUT = 5;

export const textOf = ({ head, inner }: Piece): string => inner.reduce((text, piece) => text + textOf(piece), head);

/** The rest of each path that leads through the member of this name. */
export const through = (paths: Paths, name: string | undefined): string[][] =>
  paths.flatMap(([step, ...rest]) => (step !== undefined && (step === name || step === '<project>') ? [rest] : []));

/** The document in pieces, with those of the gaps back in their places. */
export function piecesOf(document: ConfigDocument, collections: Collections, gaps: readonly Gap[]): Piece {
  const { text, value } = document;
  const bom = text.startsWith('\uFEFF') ? 1 : 0;
  const staysWhole = gaps.length === 0 && text.length < MIN_CUT_LENGTH;
  const { blocks: top, links = [] } = staysWhole ? { blocks: [] } : document.outline();
  let [filled, linked] = [0, 0];
  const nextLinks = (end: number): string[] => {
    const first = linked;
    while ((links[linked]?.offset ?? end) + bom < end) linked++;
    return links.slice(first, linked).map(({ name }) => name);
  };

  const cut = (all: Block[], { start, end }: Span, { path, within, paths }: Place, known: Known): Piece => {
    const isOnPath = paths.length > 0;
    // Off the paths, everything before the last member is one piece.
    const blocks = isOnPath ? all : all.filter((_block, index) => index === 0 || index === all.length - 1);
    const starts = [...blocks.map((block) => block.start + bom), end];
    const ownLinks = nextLinks(starts[0] ?? end);
    let inner: Piece[] = [];
    for (const [index, block] of blocks.entries()) {
      const [from = end, to = end] = starts.slice(index, index + 2);
      const name = isOnPath ? stringAt(block.step) : undefined;
      const place = { path: [...path, block.step], within: `${within}/${name}`, paths: through(paths, name) };
      const labels = isOnPath && name === undefined ? collections.labelsOf(valueAt(value, ...place.path)) : [];
      const isMember = labels.length > 0 || (place.paths.length === 0 && paths.some(({ length }) => length === 0));
      const isWhole = isMember || place.path.length >= DEEPEST_CUT || (!isOnPath && to < end);
      const gap = gaps.find((candidate) => candidate.offset === from && candidate.within === within);
      if (gap) [inner, filled] = [inner.concat(gap.pieces), filled + 1];
      inner.push(cut(isWhole ? [] : block.inner(), { start: from, end: to }, place, { name, labels }));
    }
    return { name: known.name, labels: known.labels, links: ownLinks, head: text.slice(start, starts[0]), inner };
  };
  const root = cut(
    top,
    { start: 0, end: text.length },
    { path: [], within: '', paths: collections.paths },
    { labels: [] },
  );
  if (filled < gaps.length) throw new FormatError('the edit reaches past its excerpt.');
  return root;
}
