// A client may write its whole JSON file afresh, after which a change to its text can be found only by its data.
import { isDeepStrictEqual } from 'node:util';
import { type ConfigDocument, FormatError, openDocument, parseConfig } from '../../../plugins/formats/index.ts';
import { attempt } from '../../core/attempt.ts';
import { isObject, type JsonPath, valueAt } from '../../core/json.ts';

/** The members in which two values differ. */
interface JsonDelta {
  before: unknown;
  after: unknown;
}

function pruned(value: unknown, other: unknown): unknown {
  if (!isObject(value) || !isObject(other)) return value;
  const differing = Object.entries(value).filter(([key, member]) => !isDeepStrictEqual(member, valueAt(other, key)));
  return Object.fromEntries(differing.map(([key, member]) => [key, pruned(member, valueAt(other, key))]));
}

/** Undefined unless both texts are JSON objects, and their data differs. */
export function jsonDelta(oldText: string, newText: string): JsonDelta | undefined {
  const [before, after] = [oldText, newText].map((text) => attempt(() => parseConfig('json', text) ?? {}));
  if (!isObject(before) || !isObject(after) || isDeepStrictEqual(before, after)) return undefined;
  return { before: pruned(before, after), after: pruned(after, before) };
}

function takeBack(document: ConfigDocument, path: JsonPath, { before, after }: JsonDelta): void {
  const current = valueAt(document.value, ...path);
  const wasThere = isObject(before) && isObject(after);
  if (!wasThere && isDeepStrictEqual(current, before)) return;
  if (!wasThere && isDeepStrictEqual(current, after)) return void document.set(path, before);
  const old = before ?? {};
  if (!isObject(old) || !isObject(after) || !isObject(current)) throw new FormatError('A value has changed.');
  for (const key of new Set([old, after].flatMap(Object.keys)))
    takeBack(document, [...path, key], { before: valueAt(old, key), after: valueAt(after, key) });
}

/** Undefined where one of the members has changed again. */
export function withoutDelta(text: string, delta: JsonDelta): string | undefined {
  try {
    const document = openDocument('json', text);
    takeBack(document, [], delta);
    return document.text;
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}
