export type JsonObject = Record<string, unknown>;
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An integer beyond 2^53, whose last digits parsing may have lost. */
export function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

/** What lies at `path` in untrusted data, or undefined. */
export function valueAt(value: unknown, ...path: JsonPath): unknown {
  let current = value;
  for (const step of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, step)) return undefined;
    current = (current as JsonObject)[step];
  }
  return current;
}

export function stringAt(value: unknown, ...path: JsonPath): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function listAt(value: unknown, ...path: JsonPath): unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** The parsed value, or undefined where the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy of JSON data with `change` applied to each string. Its label is its key, or in a list the text before it. */
export function mapStrings<T>(value: T, change: (text: string, label: string) => string, label = ''): T {
  if (typeof value === 'string') return change(value, label) as T;
  if (Array.isArray(value))
    return value.map((item, at) =>
      mapStrings(item, change, typeof value[at - 1] === 'string' ? value[at - 1] : ''),
    ) as T;
  if (!isObject(value)) return value;
  return mapValues(value, (item, key) => mapStrings(item, change, key)) as T;
}

export function mapValues<From, To>(
  map: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value, name)]));
}
