import { isDeepStrictEqual } from 'node:util';
import { withTags } from '../../../plugins/entries/launch.ts';
import { slotsOf } from '../../../plugins/entries/slots.ts';
import { FormatError, type Reversal } from '../../../plugins/formats/index.ts';
import { isObject, type JsonPath, valueAt } from '../../core/json.ts';
import { MASK } from '../../core/redaction/redactor.ts';
import { Declined, type EntryEditor, hashAt } from './editor.ts';
import type { LedgerStep } from './ledger.ts';

/** `current` without the change from `before` to `after`, keeping every other change since. */
function withoutChange(before: unknown, after: unknown, current: unknown): unknown {
  if (isDeepStrictEqual(before, after) || isDeepStrictEqual(before, current)) return current;
  if (isDeepStrictEqual(after, current)) return before;
  if (!isObject(before) || !isObject(after) || !isObject(current)) {
    throw new Declined('conflict', 'It has been edited since, so it stays as it is.');
  }
  const keys = new Set([before, after, current].flatMap(Object.keys));
  const members = [...keys].map((key) => [
    key,
    withoutChange(valueAt(before, key), valueAt(after, key), valueAt(current, key)),
  ]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

/** The path of an edit, now that its entry stands at another index of its list. */
function shifted(path: JsonPath, then: JsonPath = [], now: JsonPath = []): JsonPath {
  return path.map((step, depth) => (typeof step === 'number' && step === then[depth] ? (now[depth] ?? step) : step));
}

/**
 * A removal that was recorded relative to its neighbours goes back into the list that holds them now.
 * Of places that look alike it takes the last, as any other is told apart by the name that follows it.
 */
function besideNeighbours({ target, document }: EntryEditor, beside: string[], reversal: Reversal): Reversal {
  const { path, hunks } = reversal;
  const [neighbour] = slotsOf(target.dialect, document.value, { name: beside.at(-1) ?? '', project: null }).slots;
  return {
    ...reversal,
    path: shifted(path, path.slice(0, -1), neighbour?.path),
    hunks: hunks.map((hunk) => (hunk.offset > hunk.before.length ? { ...hunk, offset: Infinity } : hunk)),
  };
}

/** Puts back the very bytes, comments included, if every value that the step wrote is still as it was left. */
function revertEdits(editor: EntryEditor, step: LedgerStep, desired: unknown): boolean {
  const { document } = editor;
  const now = editor.slot()?.path;
  try {
    return document.atomically(() => {
      for (const { reversal, left } of step.edits.toReversed()) {
        const path = reversal.wasItem ? reversal.path : shifted(reversal.path, step.path, now);
        if (!reversal.wasItem && hashAt(document, path) !== left) throw new FormatError('A value has changed.');
        document.revert(
          step.beside && step.after === undefined
            ? besideNeighbours(editor, step.beside, reversal)
            : { ...reversal, path },
        );
      }
      if (!isDeepStrictEqual(editor.value(), desired)) throw new FormatError('The edits belong to another entry.');
      return true;
    });
  } catch (error) {
    if (error instanceof FormatError) return false;
    throw error;
  }
}

const holdsMask = (value: unknown): boolean => JSON.stringify(value ?? null).includes(MASK);

/** Takes back one step. Throws a conflict where what it changed has been changed again. */
export function reverseStep(editor: EntryEditor, step: LedgerStep): void {
  const current = editor.value();
  const desired = withoutChange(step.before, step.after, current);
  if (holdsMask(desired) && !holdsMask(current)) {
    throw new Declined('conflict', 'It held a secret that has been deleted since, so it stays as it is.');
  }
  if (isDeepStrictEqual(desired, current) || revertEdits(editor, step, desired)) return;
  editor.put(withTags(editor.target.dialect, desired));
}
