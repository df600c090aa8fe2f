import type { Span } from '../../src/core/json-spans.ts';
import {
  afterSpaces,
  beforeSpaces,
  deletion,
  indentAt,
  insertion,
  lineEnd,
  linesAfter,
  type Splice,
  skip,
  startsLine,
} from './text.ts';

// Comma-separated members between brackets, which all three formats have. Dropping members is the exact inverse of
// adding them. It keeps every comment outside them, and a trailing comma appears only where there was one.

export interface Brackets extends Span {
  members: readonly Span[];
  /** A sticky pattern for one comment. */
  comment: RegExp;
}

/** Serializes new members. `indent` is given where each gets a line of its own. */
type SerializeMembers = (indent: string | undefined) => string[];

export function afterComments(text: string, offset: number, comment: RegExp, space = /\s*/y): number {
  let at = skip(space, text, offset);
  for (let next = skip(comment, text, at); next > at; next = skip(comment, text, at)) at = skip(space, text, next);
  return at;
}

function commaAfter(text: string, member: Span, { comment }: Brackets): number | undefined {
  const at = afterComments(text, member.end, comment);
  return text[at] === ',' ? at : undefined;
}

const isLineEnd = (text: string, offset: number): boolean => skip(/\r?\n/y, text, offset) > offset;

/** The end of the line, where only comments follow `offset` on it. */
function restOfLine(text: string, offset: number, { comment }: Brackets): number | undefined {
  const at = afterComments(text, offset, comment, /[ \t]*/y);
  return isLineEnd(text, at) ? at : undefined;
}

function separator(text: string, { members: [first, second] }: Brackets): string {
  return first && second && text.slice(first.end, second.start) === ',' ? ',' : ', ';
}

function addBefore(
  text: string,
  list: Brackets,
  next: Span,
  previous: Span | undefined,
  serialize: SerializeMembers,
): Splice {
  const opening = previous ? (commaAfter(text, previous, list) ?? previous.end) : list.start;
  const lineAbove = startsLine(text, next.start) ? restOfLine(text, opening + 1, list) : undefined;
  if (lineAbove === undefined) {
    const comma = separator(text, list);
    return insertion(next.start, serialize(undefined).join(comma) + comma);
  }
  const indent = indentAt(text, next.start);
  const lines = serialize(indent).map((source) => `${indent}${source},`);
  return linesAfter(text, lineAbove, lines);
}

function addLast(text: string, list: Brackets, last: Span, serialize: SerializeMembers): Splice[] {
  const trailing = commaAfter(text, last, list);
  const end = trailing === undefined ? last.end : trailing + 1;
  const lineAbove = startsLine(text, last.start) ? restOfLine(text, end, list) : undefined;
  if (lineAbove === undefined) {
    const comma = separator(text, list);
    const sources = serialize(undefined).join(comma);
    return [insertion(end, trailing === undefined ? comma + sources : `${comma.slice(1)}${sources},`)];
  }
  const indent = indentAt(text, last.start);
  const lines = serialize(indent).map(
    (source, index, all) => indent + source + (trailing !== undefined || index < all.length - 1 ? ',' : ''),
  );
  return [...(trailing === undefined ? [insertion(last.end, ',')] : []), linesAfter(text, lineAbove, lines)];
}

export function addMembers(text: string, list: Brackets, index: number, serialize: SerializeMembers): Splice[] {
  const [previous, next] = [list.members[index - 1], list.members[index]];
  if (next) return [addBefore(text, list, next, previous, serialize)];
  if (previous) return addLast(text, list, previous, serialize);
  return [insertion(list.start + 1, serialize(undefined).join(', '))];
}

/** Members with nothing but a comma between them count as one. */
function runsOf(text: string, members: readonly Span[]): Span[] {
  const runs: Span[] = [];
  for (const { start, end } of members) {
    const last = runs.at(-1);
    if (last && text.slice(last.end, start).trim() === ',') last.end = end;
    else runs.push({ start, end });
  }
  return runs;
}

function dropRun(text: string, list: Brackets, run: Span): Splice[] {
  const comma = commaAfter(text, run, list);
  const adjoins = comma === afterSpaces(text, run.end);
  const end = adjoins ? comma + 1 : run.end;
  const farComma = comma === undefined || adjoins ? [] : [deletion(comma, comma + 1)];
  const [before, after] = [beforeSpaces(text, run.start), afterSpaces(text, end)];
  if (startsLine(text, run.start)) {
    const whole = isLineEnd(text, after);
    return [deletion(whole ? lineEnd(text, before - 1) : run.start, after), ...farComma];
  }
  const memberFollows = list.members.some(({ start }) => start === after);
  return [memberFollows ? deletion(run.start, after) : deletion(before, end), ...farComma];
}

export function dropMembers(text: string, list: Brackets, index: number, count: number): Splice[] {
  const dropped = list.members.slice(index, index + count);
  const splices = runsOf(text, dropped).flatMap((run) => dropRun(text, list, run));
  const [previous, last] = [list.members[index - 1], dropped.at(-1)];
  const endsBare = last && commaAfter(text, last, list) === undefined;
  const looseComma = previous && endsBare ? commaAfter(text, previous, list) : undefined;
  return looseComma === undefined ? splices : [deletion(looseComma, looseComma + 1), ...splices];
}
