import { diffArrays, type StructuredPatchHunk } from 'diff';

const CONTEXT_LINES = 3;
/** The library's time grows with the square of the lines that differ, so more than this is shown as replaced whole. */
const MAX_AT_ONCE = 400;

/** An index into the old lines, and one into the new. */
type Point = readonly [number, number];

/** Lines that give way to others. */
interface Change {
  from: Point;
  to: Point;
}

/** Each with its line break. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Each line's index, or -1 for one that repeats. */
function indexed(lines: readonly string[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : index);
  return indexes;
}

/** Lines that each text has once, in an order that both agree on. */
function landmarks(before: readonly string[], after: readonly string[]): Point[] {
  const inAfter = indexed(after);
  const points: Point[] = [];
  for (const [line, index] of indexed(before)) {
    const twin = index === -1 ? -1 : (inAfter.get(line) ?? -1);
    if (twin === -1) continue;
    // Of two that cross, neither counts, so a line that has moved costs one landmark.
    if (twin > (points.at(-1)?.[1] ?? -1)) points.push([index, twin]);
    else points.pop();
  }
  return points;
}

function changesWithin(before: string[], after: string[], from: Point, to: Point): Change[] {
  let [[oldAt, newAt], [oldEnd, newEnd]] = [from, to];
  while (oldAt < oldEnd && newAt < newEnd && before[oldAt] === after[newAt]) [oldAt, newAt] = [oldAt + 1, newAt + 1];
  while (oldAt < oldEnd && newAt < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  }
  if (oldAt === oldEnd && newAt === newEnd) return [];
  const runs = diffArrays(before.slice(oldAt, oldEnd), after.slice(newAt, newEnd), { maxEditLength: MAX_AT_ONCE });
  if (!runs) return [{ from: [oldAt, newAt], to: [oldEnd, newEnd] }];
  return runs.flatMap(({ added, removed, count }): Change[] => {
    const start: Point = [oldAt, newAt];
    [oldAt, newAt] = [oldAt + (added ? 0 : count), newAt + (removed ? 0 : count)];
    return added || removed ? [{ from: start, to: [oldAt, newAt] }] : [];
  });
}

function signed(sign: string, lines: readonly string[]): string[] {
  return lines.flatMap((line) =>
    line.endsWith('\n') ? sign + line.slice(0, -1) : [sign + line, '\\ No newline at end of file'],
  );
}

function hunkOf(before: string[], after: string[], changes: readonly Change[]): StructuredPatchHunk {
  const [first = 0, newFirst = 0] = changes[0]?.from ?? [];
  const [last = 0, newLast = 0] = changes.at(-1)?.to ?? [];
  const [lead, tail] = [Math.min(first, CONTEXT_LINES), Math.min(before.length - last, CONTEXT_LINES)];
  const lines = changes.flatMap(({ from, to }, index) => [
    ...signed(' ', before.slice(changes[index - 1]?.to[0] ?? first - lead, from[0])),
    ...signed('-', before.slice(from[0], to[0])),
    ...signed('+', after.slice(from[1], to[1])),
  ]);
  return {
    oldStart: first - lead + 1,
    oldLines: lead + last - first + tail,
    newStart: newFirst - lead + 1,
    newLines: lead + newLast - newFirst + tail,
    lines: lines.concat(signed(' ', before.slice(last, last + tail))),
  };
}

/** The hunks of a unified diff. The texts are compared between landmarks, so the time grows with their length alone. */
export function changedLines(before: string[], after: string[]): StructuredPatchHunk[] {
  const points: Point[] = [...landmarks(before, after), [before.length, after.length]];
  const changes = points.flatMap((to, index) => changesWithin(before, after, points[index - 1] ?? [0, 0], to));
  const groups: Change[][] = [];
  for (const [index, change] of changes.entries()) {
    const isNear = change.from[0] - (changes[index - 1]?.to[0] ?? Number.NEGATIVE_INFINITY) <= 2 * CONTEXT_LINES;
    if (isNear) groups.at(-1)?.push(change);
    else groups.push([change]);
  }
  return groups.map((group) => hunkOf(before, after, group));
}
