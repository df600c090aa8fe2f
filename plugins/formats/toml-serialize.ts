import type { JsonObject, JsonPath } from '../../src/core/json.ts';
import { FormatError } from './errors.ts';
import { isMap, membersOf, Verbatim } from './values.ts';

// Every escape that JSON writes is one in TOML too, which only adds DEL to what must be escaped.
const quoted = (text: string): string => JSON.stringify(text).replaceAll('\u007f', '\\u007f');

function serializeKey(path: JsonPath): string {
  return path.map((step) => (/^[\w-]+$/.test(String(step)) ? step : quoted(String(step)))).join('.');
}

/** A string follows the quotes of the source it `replaces` where it can. */
export function serializeValue(value: unknown, replaces = ''): string {
  if (value instanceof Verbatim) return value.source;
  if (value === null) throw new FormatError('TOML has no way to write null.');
  if (Array.isArray(value)) return `[${value.map((item) => serializeValue(item)).join(', ')}]`;
  if (isMap(value)) {
    const pairs = membersOf(value).map(([key, item]) => serializePair([key], item));
    return pairs.length === 0 ? '{}' : `{ ${pairs.join(', ')} }`;
  }
  if (typeof value !== 'string') return String(value);
  return replaces.startsWith("'") && !/['\p{Cc}]/u.test(value) ? `'${value}'` : quoted(value);
}

export function serializePair(key: JsonPath, value: unknown): string {
  return `${serializeKey(key)} = ${serializeValue(value)}`;
}

/** The lines of a table, each header after a blank one. A top-level table of tables needs no header of its own. */
export function serializeTable(path: JsonPath, table: JsonObject): string[] {
  const members = membersOf(table);
  if (path.length < 2 && members.length > 0 && members.every(([, item]) => isMap(item))) {
    return members.flatMap(([key, item]) => serializeTable([...path, key], item as JsonObject));
  }
  const header = path.length === 0 ? [] : ['', `[${serializeKey(path)}]`];
  return [...header, ...members.map(([key, item]) => serializePair([key], item))];
}
