import { isDeepStrictEqual } from 'node:util';
import { type JsonPath, valueAt } from '../../src/core/json.ts';
import { FormatError } from './errors.ts';
import { applied, type Hunk, replayed } from './hunks.ts';
import type { Layout } from './layout.ts';
import { PatchedText } from './patched-text.ts';
import type { Splice } from './text.ts';
import { startsWith, withValue } from './values.ts';

/** From `path` on, so many members gave way to so many others. */
export interface MemberChange {
  path: JsonPath;
  removed: number;
  added: number;
}

export const replacing = (path: JsonPath): MemberChange => ({ path, removed: 1, added: 1 });

/** A text under edit, the data that it should hold, and the hunks that led to it. */
export interface Draft {
  /** Of the text as it was last parsed. */
  layout: Layout;
  text: PatchedText;
  value: unknown;
  hunks: readonly Hunk[];
  /** In a batch, the changes since the last parse. Outside one, every step is parsed and compared at once. */
  pending?: readonly MemberChange[];
}

/** A step of a batch depends on an earlier one, which the layout does not show. */
export class StaleLayout extends Error {}

export function draftOf(layout: Layout, value: unknown): Draft {
  return { layout, text: PatchedText.of(layout.text), value, hunks: [] };
}

/** The path that an unchanged member has in the layout. `clashes` names the changes to its siblings that matter too. */
export function locate({ pending = [] }: Draft, path: JsonPath, clashes?: (change: MemberChange) => boolean): JsonPath {
  return pending.reduceRight((located, change) => {
    const depth = change.path.length - 1;
    if (!startsWith(located, change.path, Math.min(depth, path.length))) return located;
    if (depth === -1 || depth >= path.length) throw new StaleLayout();
    if (depth === path.length - 1 && clashes?.(change)) throw new StaleLayout();
    const [step, first] = [located[depth], change.path[depth]];
    if (typeof step !== 'number' || typeof first !== 'number') {
      if (step === first) throw new StaleLayout();
      return located;
    }
    if (step < first) return located;
    if (step < first + change.added) throw new StaleLayout();
    return located.with(depth, step - change.added + change.removed);
  }, path);
}

/** The draft parsed afresh, provided that it holds one of the `expected` values. `path` is near what changed. */
export function verified(draft: Draft, path: JsonPath, expected: unknown[]): Draft | undefined {
  try {
    const { layout, scope, value } = draft.layout.after(draft.text.slice(), draft.text.changed, path);
    const match = expected.findIndex((candidate) => isDeepStrictEqual(valueAt(candidate, ...scope), value));
    return match === -1 ? undefined : { ...draftOf(layout, expected[match]), hunks: draft.hunks };
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

/** Takes a step that has changed the draft's text. A batch assumes the first of the `expected` values, until its end. */
export function accept(draft: Draft, change: MemberChange, expected: unknown[]): Draft | undefined {
  if (!draft.pending) return verified(draft, change.path, expected);
  return { ...draft, value: expected[0], pending: [...draft.pending, change] };
}

/** Edits the value at `path` as a text of its own, so that steps which depend on one another parse only that value. */
export function editedWithin(draft: Draft, path: JsonPath, edit: (part: Draft) => Draft): Draft | undefined {
  const located = locate(draft, path);
  const layout = draft.layout.within?.(located);
  const span = layout && draft.layout.spanOf(located);
  const start = span && draft.text.offsetOf(span);
  if (!layout || start === undefined) return undefined;
  try {
    const part = edit(draftOf(layout, valueAt(draft.value, ...path)));
    const { text, hunks } = replayed(draft.text, { start, end: start + layout.text.length }, part.hunks);
    const expected = withValue(draft.value, path, part.value);
    return accept({ ...draft, text, hunks: [...draft.hunks, ...hunks] }, replacing(path), [expected]);
  } catch (error) {
    // A refusal must name its line and path in the whole text.
    throw error instanceof FormatError ? new StaleLayout() : error;
  }
}

/** The draft after splices that its layout proposed, provided that it then holds one of the `expected` values. */
export function attempt(draft: Draft, change: MemberChange, splices: Splice[], expected: unknown[]): Draft | undefined {
  const moved = splices.map((splice) => {
    const start = draft.text.offsetOf(splice);
    if (start === undefined) throw new StaleLayout();
    return { start, end: start + splice.end - splice.start, text: splice.text };
  });
  const { text, hunks } = applied(draft.text, moved);
  return accept({ ...draft, text, hunks: [...draft.hunks, ...hunks] }, change, expected);
}
