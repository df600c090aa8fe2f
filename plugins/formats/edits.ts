import { isDeepStrictEqual } from 'node:util';
import { type JsonObject, type JsonPath, valueAt } from '../../src/core/json.ts';
import { attempt, type Draft, editedWithin, locate, replacing } from './draft.ts';
import { FormatError } from './errors.ts';
import type { Addition } from './layout.ts';
import { isEmpty, isMap, membersOf, nested, pathName, plain, Verbatim, withValue } from './values.ts';

function refuse(path: JsonPath): never {
  throw new FormatError(`${pathName(path)} is written in a way that cannot be changed safely. Edit it by hand.`);
}

/** Writes `value` with its own spelling or, where that does not fit the place, with ours. */
function write<T>(path: JsonPath, value: T, attemptWith: (value: T) => Draft | undefined): Draft {
  return attemptWith(value) ?? attemptWith(plain(value) as T) ?? refuse(path);
}

/** Adds neighbouring members, of which the first gets the path `first`. */
function add(draft: Draft, first: JsonPath, values: readonly unknown[], expected: unknown): Draft | undefined {
  // New members are laid out like the one before them, which may be gone.
  const located = locate(draft, first, ({ removed, added }) => removed > added);
  const step = located.at(-1) ?? '';
  const additions = values.map((value, offset): Addition => [typeof step === 'number' ? step + offset : step, value]);
  const splices = draft.layout.add(located.slice(0, -1), additions);
  // Further members can follow these only where they went in at one point.
  const isAtOnePoint = splices.every(({ end }) => end === splices[0]?.start);
  const change = isAtOnePoint ? { path: first, removed: 0, added: values.length } : replacing(first.slice(0, -1));
  return attempt(draft, change, splices, [expected]);
}

/** `endsParent` says that no member follows, which changes what becomes of the commas and brackets. */
function drop(
  draft: Draft,
  path: JsonPath,
  count: number,
  endsParent: boolean,
  expected: unknown[],
): Draft | undefined {
  const located = locate(draft, path, ({ removed, added }) => endsParent && removed !== added);
  return attempt(draft, { path, removed: count, added: 0 }, draft.layout.drop(located, count), expected);
}

/** `root`, then the same without each map above `path` that is left empty, keeping the first `kept` steps. */
export function withEmptyParentsGone(root: unknown, path: JsonPath, kept = -1): unknown[] {
  const parent = path.slice(0, -1);
  if (path.length === 0 || parent.length <= kept || !isEmpty(valueAt(root, ...parent))) return [root];
  return [root, ...withEmptyParentsGone(withValue(root, parent, undefined), parent, kept)];
}

/** How many steps of `path` lead to a value, or -1 where the text holds none. */
export function existingDepth(root: unknown, path: JsonPath): number {
  let depth = path.length;
  while (depth >= 0 && valueAt(root, ...path.slice(0, depth)) === undefined) depth--;
  return depth;
}

function listAt({ value }: Draft, path: JsonPath): unknown[] {
  const list = valueAt(value, ...path);
  if (!Array.isArray(list)) throw new FormatError(`${pathName(path)} is not a list.`);
  return list;
}

export function insertItems(draft: Draft, path: JsonPath, index: number, items: readonly unknown[]): Draft {
  const list = listAt(draft, path);
  if (index > list.length) throw new FormatError(`${pathName(path)} has no item ${index}.`);
  if (items.length === 0) return draft;
  const expected = withValue(draft.value, path, list.toSpliced(index, 0, ...items.map(plain)));
  return write(path, items, (values) => add(draft, [...path, index], values, expected));
}

/** Inserts an item at `path`, or last in a list that has become too short for that. */
export function insertNear(draft: Draft, path: JsonPath, item: unknown): Draft {
  const list = path.slice(0, -1);
  return insertItems(draft, list, Math.min(Number(path.at(-1)), listAt(draft, list).length), [item]);
}

export function removeItems(draft: Draft, path: JsonPath, index: number, count: number): Draft {
  const list = listAt(draft, path);
  if (index + count > list.length) throw new FormatError(`${pathName(path)} has no item ${index + count - 1}.`);
  if (count === 0) return draft;
  const expected = withValue(draft.value, path, list.toSpliced(index, count));
  return drop(draft, [...path, index], count, index + count === list.length, [expected]) ?? refuse(path);
}

export function remove(draft: Draft, path: JsonPath): Draft {
  if (valueAt(draft.value, ...path) === undefined) return draft;
  // A TOML table without a header of its own exists only through its members.
  const expected = withEmptyParentsGone(withValue(draft.value, path, undefined), path);
  return drop(draft, path, 1, expected.length > 1, expected) ?? refuse(path);
}

function create(draft: Draft, path: JsonPath, value: unknown): Draft {
  const depth = existingDepth(draft.value, path);
  const parentPath = path.slice(0, Math.max(depth, 0));
  const parent = valueAt(draft.value, ...parentPath);
  if (depth === -1) {
    const root = nested(path, value);
    return write(path, root, (first) =>
      attempt(draft, replacing(locate(draft, [])), draft.layout.begin(first), [plain(root)]),
    );
  }
  if (parent === null) return set(draft, parentPath, nested(path.slice(depth), value));
  const [step = '', ...rest] = path.slice(depth);
  const inner = nested(rest, value);
  if (typeof step === 'number') return insertItems(draft, parentPath, step, [inner]);
  if (!isMap(parent)) throw new FormatError(`${pathName(parentPath)} must hold names and values, but does not.`);
  const withMember = withValue(draft.value, [...parentPath, step], plain(inner));
  return write(path, inner, (member) => add(draft, [...parentPath, step], [member], withMember));
}

function mergeMap(draft: Draft, path: JsonPath, old: JsonObject, desired: JsonObject): Draft {
  const updated = membersOf(desired).reduce((next, [key, item]) => set(next, [...path, key], item), draft);
  const surplus = Object.keys(old).filter((key) => valueAt(desired, key) === undefined);
  const trimmed = surplus.reduce((next, key) => remove(next, [...path, key]), updated);
  return valueAt(trimmed.value, ...path) === undefined ? create(trimmed, path, desired) : trimmed;
}

/** Losing the last member moves commas that the map's other edits touch too, which one parse cannot serve. */
function setMap(draft: Draft, path: JsonPath, old: JsonObject, desired: JsonObject): Draft {
  const last = Object.keys(old).at(-1);
  const isTangled = draft.pending && last !== undefined && valueAt(desired, last) === undefined;
  const apart = isTangled && editedWithin(draft, path, (part) => mergeMap(part, [], old, desired));
  return apart || mergeMap(draft, path, old, desired);
}

function mergeList(draft: Draft, path: JsonPath, old: unknown[], desired: unknown[]): Draft {
  const shorter = Math.min(old.length, desired.length);
  let tail = 0;
  while (tail < shorter && isDeepStrictEqual(old.at(-1 - tail), plain(desired.at(-1 - tail)))) tail++;
  const head = shorter - tail;
  const updated = desired.slice(0, head).reduce<Draft>((next, item, index) => set(next, [...path, index], item), draft);
  if (old.length > desired.length) return removeItems(updated, path, head, old.length - desired.length);
  return insertItems(updated, path, head, desired.slice(head, desired.length - tail));
}

/** Makes the value at `path` equal to `value`, touching only the parts that differ. */
export function set(draft: Draft, path: JsonPath, value: unknown): Draft {
  const old = valueAt(draft.value, ...path);
  if (value === undefined) return remove(draft, path);
  if (old === undefined) return create(draft, path, value);
  const differsInSource = value instanceof Verbatim && value.source !== draft.layout.sourceAt(locate(draft, path));
  if (!differsInSource && isDeepStrictEqual(old, plain(value))) return draft;
  if (isMap(old) && isMap(value)) return setMap(draft, path, old, value);
  if (Array.isArray(old) && Array.isArray(value)) return mergeList(draft, path, old, value);
  const located = locate(draft, path);
  if (draft.layout.replace(located, value).length === 0) return create(remove(draft, path), path, value);
  const expected = withValue(draft.value, path, plain(value));
  return write(path, value, (next) => attempt(draft, replacing(path), draft.layout.replace(located, next), [expected]));
}
