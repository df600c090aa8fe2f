import type { ConfigDocument } from './document.ts';
import { FormatError, Obstacle } from './errors.ts';
import { type Collections, type Gap, type Paths, type Piece, piecesOf, textOf, through } from './pieces.ts';
import { insertion, spliced } from './text.ts';

/** The members of maps at these paths, and the items with these labels. */
export interface ExcerptQuery {
  paths: Paths;
  labels: readonly string[];
}

interface Excerpt {
  text: string;
  gaps: Gap[];
  /** Those of the pieces in it. */
  labels: Set<string>;
  links: Set<string>;
}

/** A removed member is put back by the text before it, which an unrelated one may part from the next. */
const NEIGHBOURS = [-2, -1, 0, 1];
/** It brings other members into a YAML map. */
const MERGE_KEY = '<<';
/** How much text on each side finds a gap again. It is short, to lie within the neighbour that parts it from an edit. */
const CONTEXT = 24;

/**
 * The way down to each piece that an excerpt cannot be read or checked without: every item with one of its labels,
 * and each anchor with its last alias, which shows that the value is shared.
 */
function trailsTo(root: Piece, { labels, links }: Pick<Excerpt, 'labels' | 'links'>): Piece[][] {
  const trails: Piece[][] = [];
  const lastAliases = new Map<string, Piece[]>();
  const visit = (piece: Piece, above: Piece[]): void => {
    for (const label of piece.labels) if (labels.has(label)) trails.push([...above, piece]);
    for (const link of piece.links) {
      if (!links.has(link)) continue;
      if (!lastAliases.has(link)) trails.push([...above, piece]);
      lastAliases.set(link, [...above, piece]);
    }
    if (piece.inner.length === 0) return;
    const trail = [...above, piece];
    for (const inner of piece.inner) visit(inner, trail);
  };
  if (labels.size + links.size > 0) visit(root, []);
  return [...trails, ...lastAliases.values()];
}

/** Keeps the wanted members, their neighbours, the ends of `trails`, and each last member, which closes its collection. */
function excerptWith(root: Piece, wanted: ExcerptQuery, trails: Piece[][]): Excerpt {
  const excerpt: Excerpt = { text: '', gaps: [], labels: new Set(wanted.labels), links: new Set() };
  const ends = new Set(trails.map((trail) => trail.at(-1)));
  const has = (piece: Piece | undefined, labels: readonly string[]): boolean =>
    labels.some((label) => piece?.labels.includes(label));
  // An item that shares a label with a wanted one may be edited with it.
  const asked = [...ends].flatMap((piece) => (piece && has(piece, wanted.labels) ? piece.labels : []));

  const keptIn = (parent: Piece, paths: Paths): number[] => {
    const { inner } = parent;
    const names = new Set(paths.map(([name]) => name));
    // A new member is spaced like the last two.
    const kept = [inner.length - 1, inner.length - (paths.length > 0 ? 2 : 1)];
    const keep = (index: number, around: number[]): void => void kept.push(...around.map((near) => index + near));
    inner.forEach(({ name }, index) => {
      if (name !== undefined && names.has(name)) keep(index, NEIGHBOURS);
    });
    for (const trail of trails) {
      const child = trail.includes(parent) && trail[trail.indexOf(parent) + 1];
      if (child) keep(inner.indexOf(child), has(trail.at(-1), asked) ? NEIGHBOURS : [0]);
    }
    return [...new Set(kept)].sort((a, b) => a - b);
  };

  const add = (parent: Piece, paths: Paths, within: string): void => {
    const { head, inner, labels, links } = parent;
    excerpt.text += head;
    for (const label of labels) excerpt.labels.add(label);
    for (const link of links) excerpt.links.add(link);
    if (ends.has(parent) || paths.some(({ length }) => length === 0)) {
      for (const piece of inner) add(piece, [[]], within);
      return;
    }
    const withMerges = paths.length > 0 ? [...paths, [MERGE_KEY]] : paths;
    let done = 0;
    for (const index of keptIn(parent, withMerges)) {
      const piece = inner[index];
      if (!piece) continue;
      if (done < index) excerpt.gaps.push({ offset: excerpt.text.length, within, pieces: inner.slice(done, index) });
      add(piece, through(withMerges, piece.name), `${within}/${piece.name}`);
      done = index + 1;
    }
  };
  add(root, wanted.paths, '');
  return excerpt;
}

/** Grows an excerpt until it refers to nothing outside itself. */
function excerptOf(root: Piece, wanted: ExcerptQuery): Excerpt {
  let known = { labels: new Set(wanted.labels), links: new Set<string>() };
  for (;;) {
    const excerpt = excerptWith(root, wanted, trailsTo(root, known));
    if (excerpt.labels.size === known.labels.size && excerpt.links.size === known.links.size) return excerpt;
    known = excerpt;
  }
}

/** Where an offset lies after an edit. One amid the changes is found by the text around it, or is nowhere. */
function follow(offset: number, before: string, after: string): number {
  if (after.startsWith(before.slice(0, offset))) return offset;
  if (after.endsWith(before.slice(offset))) return offset + after.length - before.length;
  const start = Math.max(offset - CONTEXT, 0);
  const around = before.slice(start, offset + CONTEXT);
  const isUnique = [before, after].every((text) => text.split(around).length === 2);
  return isUnique ? after.indexOf(around) + offset - start : -1;
}

function moved({ text, gaps }: Pick<Excerpt, 'text' | 'gaps'>, after: string): Gap[] {
  return gaps.map((gap) => ({ ...gap, offset: follow(gap.offset, text, after) }));
}

/** The same obstacle, on its line of the whole text. */
function inWhole({ problem, text, offset }: Obstacle, excerpt: Excerpt): Obstacle {
  const bom = excerpt.text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const start = bom + text.slice(0, offset);
  const before = moved(excerpt, bom + text).filter((gap) => gap.offset !== -1 && gap.offset <= start.length);
  const upToIt = spliced(
    start,
    before.map((gap) => insertion(gap.offset, gap.pieces.map(textOf).join(''))),
  );
  return new Obstacle(problem, upToIt, upToIt.length);
}

/**
 * A text whose members are edited one by one, each in an excerpt that leaves out most of the others.
 * Every edit is parsed and checked, and this keeps the cost of that from growing with the text.
 */
export class Excerpts {
  private root: Piece;
  private latest: ConfigDocument;

  constructor(
    whole: ConfigDocument,
    private readonly collections: Collections,
  ) {
    this.latest = whole;
    this.root = piecesOf(whole, collections, []);
  }

  get text(): string {
    return textOf(this.root);
  }

  /** Runs `edit` on an excerpt with the wanted members. Where the excerpt may be why it fails, it runs on the whole. */
  edit<T>(wanted: ExcerptQuery, edit: (document: ConfigDocument) => T): T {
    const excerpt = excerptOf(this.root, wanted);
    try {
      return this.editIn(excerpt, edit);
    } catch (error) {
      if (!(error instanceof FormatError) || excerpt.gaps.length === 0) throw error;
      if (error instanceof Obstacle) throw inWhole(error, excerpt);
      return this.editIn({ text: this.text, gaps: [] }, edit);
    }
  }

  private editIn<T>(excerpt: Pick<Excerpt, 'text' | 'gaps'>, edit: (document: ConfigDocument) => T): T {
    if (excerpt.text !== this.latest.text) this.latest = this.latest.withText(excerpt.text);
    const result = edit(this.latest);
    const { text } = this.latest;
    if (text !== excerpt.text) this.root = piecesOf(this.latest, this.collections, moved(excerpt, text));
    return result;
  }
}
