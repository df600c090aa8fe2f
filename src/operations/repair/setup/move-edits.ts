// The edits of text that move servers to where their client looks.
import { isDeepStrictEqual } from 'node:util';
import { type ConfigDocument, openDocument, parseConfig, Verbatim } from '../../../../plugins/formats/index.ts';
import { extrasIn, withoutExtras } from '../../../../plugins/formats/json-extras.ts';
import { isEmpty } from '../../../../plugins/formats/values.ts';
import { rejectedExtras } from '../../../clients/unloaded.ts';
import { attempt } from '../../../core/attempt.ts';
import { UserError } from '../../../core/errors.ts';
import { valueAt } from '../../../core/json.ts';
import { Declined, editEntries, type Outcome, type Task } from '../../../sync/engine/editor.ts';
import { isProblem } from '../../../sync/engine/plan.ts';
import type { TargetFormat } from '../../../sync/engine/target.ts';
import type { Safeguards } from '../../../sync/safeguards/safeguards.ts';

export interface MovedEntry {
  name: string;
  /** As it stands now. */
  value: unknown;
  /** As it will stand. */
  placed: unknown;
}

export interface EntryMove {
  /** The key under which they stand now. */
  key: readonly string[];
  entries: readonly MovedEntry[];
  target: TargetFormat;
  safeguards: Safeguards;
}

function openSource({ key, entries, target }: EntryMove, text: string): ConfigDocument {
  const source = openDocument(target.dialect.format, text);
  const changed = entries.find(({ name, value }) => !isDeepStrictEqual(valueAt(source.value, ...key, name), value));
  if (changed) throw new UserError(`"${changed.name}" has changed since it was read.`);
  return source;
}

/** Only where the data alone would lose a comment or a long number's digits, since a spelling keeps its old indentation. */
function ownSpelling({ key, target }: EntryMove, source: ConfigDocument, name: string): Verbatim | undefined {
  const own = source.verbatim([...key, name]);
  if (!own || target.dialect.format !== 'json') return own;
  const text = withoutExtras(own.source, rejectedExtras(target.dialect, own.source));
  return extrasIn(text).length > 0 || /\d{16}/.test(text) ? new Verbatim(own.value, text) : undefined;
}

/** Adds the entries of `sourceText` to the client's own section of `text`. */
export function withEntries(move: EntryMove, sourceText: string, text: string | undefined): Outcome {
  const source = openSource(move, sourceText);
  const tasks = move.entries.map(
    ({ name, value, placed }): Task => ({
      name,
      run(editor) {
        if (!editor.slot()) editor.put((placed === value && ownSpelling(move, source, name)) || placed);
        else if (!isDeepStrictEqual(editor.value(), placed))
          throw new Declined('conflict', `${move.target.address.file} has a different "${name}" already.`);
        return 'add';
      },
    }),
  );
  const outcome = editEntries(move.target, text, () => tasks.map((task) => move.safeguards.guard(task)));
  const refusal = outcome.notices.find(isProblem);
  if (refusal) throw new UserError(refusal.message);
  return outcome;
}

/** Takes the entries from their old key, and that key too once it is empty. */
export function withoutEntries(move: EntryMove, text: string): string {
  const { key, entries } = move;
  const source = openSource(move, text);
  for (const { name } of entries) source.remove([...key, name]);
  if (key.length > 0 && isEmpty(valueAt(source.value, ...key))) source.remove(key);
  return source.text;
}

/** Where changing the key's name alone gives the same data, that keeps every comment and line in its place. */
function renamed({ key: [old], target }: EntryMove, text: string, moved: string): string | undefined {
  const { format, sections } = target.dialect;
  const own = sections[0]?.key[0];
  if (old === undefined || own === undefined) return undefined;
  const candidate = text.replace(new RegExp(`(?<=")${old}(?="\\s*:)|(?<=^[ \\t[]*)${old}(?=[.:\\]])`, 'gm'), own);
  const [ours, wanted] = [candidate, moved].map((it) => attempt(() => parseConfig(format, it)));
  const isNew = valueAt(parseConfig(format, text), own) === undefined;
  return isNew && isDeepStrictEqual(ours, wanted) ? candidate : undefined;
}

export function movedWithin(move: EntryMove, text: string): string {
  const moved = withoutEntries(move, withEntries(move, text, text).text ?? text);
  return renamed(move, text, moved) ?? moved;
}
