// Edits of single fields of a client's entry. What they do not change keeps its spelling and its comments.

import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withTags } from '../../../plugins/entries/launch.ts';
import { isEmpty } from '../../../plugins/formats/values.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { isObject, type JsonPath, listAt, valueAt } from '../../core/json.ts';
import type { Way } from '../../core/ways.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';

export function entryIn(editor: EntryEditor): ClientEntry {
  const entry = editor.entry();
  if (entry) return entry;
  throw new Declined('refused', editor.slot() ? 'It only adjusts an entry of another file.' : 'It is no longer there.');
}

/** The map that holds the command or URL: the entry itself, or one nested in it. */
export function bodyPath({ target, document }: EntryEditor, { location }: ClientEntry): JsonPath {
  const inner = [...location.entry, target.dialect.entry.nested?.field ?? ''];
  return isObject(valueAt(document.value, ...inner)) ? inner : location.entry;
}

/** Undefined removes it. */
export function setField(editor: EntryEditor, path: JsonPath, value: unknown): void {
  const { document, target } = editor;
  if (isDeepStrictEqual(valueAt(document.value, ...path), value)) return;
  editor.track(value === undefined ? document.remove(path) : document.set(path, withTags(target.dialect, value)));
}

/** Null removes a member, and a map that loses its last one goes too. */
export function setMembers(editor: EntryEditor, map: JsonPath, members: Readonly<Record<string, string | null>>): void {
  const isVacant = (): boolean => isEmpty(valueAt(editor.document.value, ...map));
  const wasVacant = isVacant();
  for (const [name, value] of Object.entries(members)) setField(editor, [...map, name], value ?? undefined);
  const isRequired = Object.hasOwn(editor.target.dialect.entry.stdio.set, map.at(-1) ?? '');
  if (!wasVacant && isVacant() && !isRequired) setField(editor, map, undefined);
}

/** Replaces only the run of items that differs. */
export function setWords(editor: EntryEditor, list: JsonPath, words: readonly string[]): void {
  const { document, target } = editor;
  const old = listAt(document.value, ...list).map(String);
  const shortest = Math.min(old.length, words.length);
  let [head, tail] = [0, 0];
  while (head < shortest && old[head] === words[head]) head++;
  while (head + tail < shortest && old.at(-1 - tail) === words.at(-1 - tail)) tail++;
  const added = words.slice(head, words.length - tail).map((word) => withTags(target.dialect, word));
  const removed = old.length - head - tail;
  if (added.length > 0) editor.track(document.insertItems(list, head, added));
  if (removed > 0) editor.track(document.removeItems(list, head + added.length, removed));
}

/** Adds names to a list and takes others out. A list that loses its last name goes too. */
export function changeList(editor: EntryEditor, list: JsonPath, add: readonly string[], drop: readonly string[]): void {
  const { document } = editor;
  const items = (): unknown[] => listAt(document.value, ...list);
  const added = add.filter((name) => !items().includes(name));
  if (added.length > 0) editor.track(document.insertItems(list, items().length, added));
  for (const name of drop) {
    const at = items().indexOf(name);
    if (at >= 0) editor.track(items().length === 1 ? document.remove(list) : document.removeItems(list, at, 1));
  }
}

/** Sets the entry's own field. `orElse` is what to say where its client has none. */
export function setOwnFlag(editor: EntryEditor, enabled: boolean, orElse: string, ...ways: Way[]): void {
  const { entry: shape } = editor.target.dialect;
  const entry = entryIn(editor);
  if (entry.enabled === enabled) return;
  const off = editor.slot()?.section.off ?? shape.off;
  if (!off) throw new Declined('refused', orElse, ...ways);
  const on = Object.hasOwn(shape.set, off.field) ? !off.value : undefined;
  setField(editor, [...entry.location.entry, off.field], enabled ? on : off.value);
}

/** A folder in the project that the entry belongs to. Null for an entry of every project. */
export function folderOfEntry({ project, target: { client, address } }: EntryEditor): string | null {
  const rule = client.files.find(({ path }) => JSON.stringify(path) === address.rule);
  return project ?? (rule?.scope === 'project' ? dirname(address.file) : null);
}
