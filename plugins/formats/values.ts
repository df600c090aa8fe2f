import { isObject, type JsonObject, type JsonPath, valueAt } from '../../src/core/json.ts';

/** A value with the source text that spells it, for writing it exactly so. */
export class Verbatim {
  constructor(
    readonly value: unknown,
    readonly source: string,
  ) {}
}

export function isMap(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof Verbatim);
}

/** A map's members. As in JSON, one that is undefined does not exist. */
export function membersOf(map: JsonObject): [string, unknown][] {
  return Object.entries(map).filter(([, value]) => value !== undefined);
}

/** The data alone, without spellings. */
export function plain(value: unknown): unknown {
  if (value instanceof Verbatim) return value.value;
  if (Array.isArray(value)) return value.map(plain);
  return isObject(value) ? Object.fromEntries(membersOf(value).map(([key, item]) => [key, plain(item)])) : value;
}

/** `value` inside the containers that `path` names. */
export function nested(path: JsonPath, value: unknown): unknown {
  return path.reduceRight((inner, step) => (typeof step === 'number' ? [inner] : { [step]: inner }), value);
}

/** A copy with `value` at `path`, or with nothing there for undefined. Whatever lies off the path is shared. */
export function withValue(root: unknown, path: JsonPath, value: unknown): unknown {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  const inner = withValue(valueAt(root, step), rest, value);
  if (Array.isArray(root)) return root.toSpliced(Number(step), 1, ...(inner === undefined ? [] : [inner]));
  const copy: JsonObject = { ...(isObject(root) ? root : {}), [step]: inner };
  if (inner === undefined) delete copy[step];
  return copy;
}

/** Every copy with `item` inserted at a place like `path`, whatever the indexes on the way have become. */
export function withItemAnywhere(root: unknown, [step, ...rest]: JsonPath, item: unknown): unknown[] {
  const list = Array.isArray(root) ? root : undefined;
  if (rest.length === 0) return list ? [...list.keys(), list.length].map((at) => list.toSpliced(at, 0, item)) : [];
  return [...(list?.keys() ?? [step ?? ''])].flatMap((next) =>
    withItemAnywhere(valueAt(root, next), rest, item).map((inner) => withValue(root, [next], inner)),
  );
}

export function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}

export function startsWith(path: JsonPath, prefix: JsonPath, length = prefix.length): boolean {
  for (let depth = length - 1; depth >= 0; depth--) if (path[depth] !== prefix[depth]) return false;
  return true;
}

export function pathName(path: JsonPath): string {
  return path.length === 0 ? 'the top level' : `"${path.join('.')}"`;
}
