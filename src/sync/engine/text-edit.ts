import { basename } from 'node:path';
import { diffLines } from 'diff';
import { applied, type Hunk } from '../../../plugins/formats/hunks.ts';
import { PatchedText } from '../../../plugins/formats/patched-text.ts';
import type { Splice } from '../../../plugins/formats/text.ts';
import { shortHash } from '../../core/hash.ts';
import { valueAt } from '../../core/json.ts';
import type { FilePart } from '../../files/parts.ts';
import type { Outcome } from './editor.ts';
import { jsonDelta, withoutDelta } from './json-delta.ts';
import type { LedgerStep } from './ledger.ts';
import { notice } from './plan.ts';
import { partAt, type TargetAddress } from './target.ts';

/** Without what its two sides share at either end, since one line may be a whole minified file. */
function narrowed(original: string, { start, end, text }: Splice): Splice {
  const room = Math.min(end - start, text.length);
  let [head, tail] = [0, 0];
  while (head < room && original[start + head] === text[head]) head++;
  while (head + tail < room && original[end - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}

/** What it takes to find again, and take back, the differences between two texts. */
export function hunksBetween(before: string, after: string): Hunk[] {
  const splices: Splice[] = [];
  let at = 0;
  for (const { added, removed, value } of diffLines(before, after)) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const adjoining = splices.at(-1)?.end === start ? splices.pop() : undefined;
    splices.push({ start: adjoining?.start ?? start, end: at, text: (adjoining?.text ?? '') + (added ? value : '') });
  }
  const narrow = splices.map((splice) => narrowed(before, splice));
  return applied(PatchedText.of(before), narrow).hunks;
}

/** A change that is not to one entry. Its step holds the hashes of the two texts, and their differences. */
export function textOutcome(address: TargetAddress, before: string | undefined, text: string): Outcome {
  if (text === (before ?? '')) return { text: before, steps: [], claims: [], notices: [] };
  const left = shortHash(text);
  const edits = [{ reversal: { path: [], depth: 0, hunks: hunksBetween(before ?? '', text) }, left }];
  const delta = jsonDelta(before ?? '', text);
  const sides = {
    before: { hash: shortHash(before ?? ''), data: delta?.before },
    after: { hash: left, data: delta?.after },
  };
  const [file, part] = [basename(address.file), partAt(address)];
  const step: LedgerStep = {
    name: part ? `the ${part} of ${file}` : file,
    project: null,
    verb: 'update',
    ...sides,
    edits,
  };
  return { text, steps: [step], claims: [], notices: [] };
}

const without = (text: string, at: number, { inserted, removed }: Hunk): string =>
  text.slice(0, at) + removed + text.slice(at + inserted.length);

/** In a text that has changed since, a hunk must stand between the same words, and in only one place. */
function withoutHunk(text: string | undefined, hunk: Hunk): string | undefined {
  const wanted = hunk.before + hunk.inserted + hunk.after;
  const at = text?.indexOf(wanted) ?? -1;
  return text && at !== -1 && at === text.lastIndexOf(wanted)
    ? without(text, at + hunk.before.length, hunk)
    : undefined;
}

function textBefore(
  part: FilePart | undefined,
  text: string,
  step: LedgerStep,
  hunks: readonly Hunk[],
): string | undefined {
  if (shortHash(text) === valueAt(step.after, 'hash'))
    return hunks.reduceRight((rest, hunk) => without(rest, hunk.offset, hunk), text);
  // Half of a mode, of a link's target or of a text's line ends means nothing.
  if (part !== undefined && part !== 'bytes') return undefined;
  const [before, after] = [step.before, step.after].map((side) => valueAt(side, 'data'));
  return before === undefined ? hunks.reduceRight(withoutHunk, text) : withoutDelta(text, { before, after });
}

export function undoTextEdit(address: TargetAddress, text: string | undefined, step: LedgerStep): Outcome {
  const unchanged = { text, steps: [], claims: [], notices: [] };
  const conflict = (message: string): Outcome => ({
    ...unchanged,
    notices: [notice('conflict', message, { ...address, name: step.name })],
  });
  if (shortHash(text ?? '') === valueAt(step.before, 'hash')) return unchanged;
  const [edit] = step.edits;
  if (!edit) return conflict('It held a secret that has been deleted since, so it stays as it is.');
  const before = text === undefined ? undefined : textBefore(partAt(address), text, step, edit.reversal.hunks);
  if (before === undefined) return conflict('It has been edited since, so it stays as it is.');
  return { ...unchanged, text: before, steps: [{ ...step, verb: 'restore' }] };
}
