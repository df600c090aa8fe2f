import { isObject, type JsonObject, valueAt } from './json.ts';

// The schema is built from these rather than from zod, which would add 9 MiB to every relay.

export interface SchemaFault {
  path: readonly string[];
  message: string;
}

/** What a value must be. It checks one, and describes itself to editors. */
export interface Schema<T> {
  jsonSchema: JsonObject;
  faultsOf(value: unknown, path: readonly string[]): SchemaFault[];
  /** Never set. It has the compiler hold the schema to the types. */
  readonly type?: T;
}

export function leaf<T>(jsonSchema: JsonObject, expected: string, fits: (value: unknown) => boolean): Schema<T> {
  return { jsonSchema, faultsOf: (value, path) => (fits(value) ? [] : [{ path, message: `Give ${expected}` }]) };
}

export const text = leaf<string>({ type: 'string' }, 'a string in quotes', (value) => typeof value === 'string');

export const flag = leaf<boolean>({ type: 'boolean' }, 'true or false', (value) => typeof value === 'boolean');

export function matching(pattern: RegExp, expected: string): Schema<string> {
  const fits = (value: unknown): boolean => typeof value === 'string' && pattern.test(value);
  return leaf({ type: 'string', pattern: pattern.source }, expected, fits);
}

export function choice<const T extends string>(...choices: T[]): Schema<T> {
  const fits = (value: unknown): boolean => choices.some((item) => item === value);
  return leaf({ type: 'string', enum: choices }, `one of "${choices.join('", "')}"`, fits);
}

export function range(type: 'number' | 'integer', minimum: number, maximum?: number): Schema<number> {
  const isOfType = type === 'integer' ? Number.isSafeInteger : Number.isFinite;
  const bounds = maximum === undefined ? `of ${minimum} or more` : `from ${minimum} to ${maximum}`;
  return leaf(
    { type, minimum, maximum },
    `a ${type === 'integer' ? 'whole ' : ''}number ${bounds}`,
    (value) => isOfType(value) && Number(value) >= minimum && Number(value) <= (maximum ?? Infinity),
  );
}

export function listOf<T>(item: Schema<T>): Schema<T[]> {
  return {
    jsonSchema: { type: 'array', items: item.jsonSchema },
    faultsOf: (value, path) =>
      Array.isArray(value)
        ? value.flatMap((member, index) => item.faultsOf(member, [...path, String(index)]))
        : [{ path, message: 'Give a list in [ ]' }],
  };
}

export function mapOf<T>(item: Schema<T>, keys?: Schema<string>): Schema<Record<string, T>> {
  return {
    get jsonSchema() {
      return { type: 'object', additionalProperties: item.jsonSchema };
    },
    faultsOf: (value, path) =>
      isObject(value)
        ? Object.entries(value).flatMap(([key, member]) => [
            ...(keys?.faultsOf(key, [...path, key]) ?? []),
            ...item.faultsOf(member, [...path, key]),
          ])
        : [{ path, message: 'Give names and their values in { }' }],
  };
}

export type SchemaFields<T> = { [Key in keyof T]-?: readonly [rule: Schema<NonNullable<T[Key]>>, meaning: string] };

interface ObjectOptions<T> {
  required?: (keyof T & string)[];
  /** Shown to someone who wrote something else than an object. */
  example?: string;
  /** What is wrong with fields that are each sound. */
  conflict?(value: T): string | false;
}

/** An object with these fields and no others. */
export function object<T>(fields: SchemaFields<T>, { required, example, conflict }: ObjectOptions<T> = {}): Schema<T> {
  const rules: Record<string, readonly [Schema<unknown>, string]> = fields;
  const fieldFaults = (key: string, value: unknown, path: readonly string[]): SchemaFault[] => {
    if (value === undefined) return [];
    const rule = Object.hasOwn(rules, key) ? rules[key]?.[0] : undefined;
    return (
      rule?.faultsOf(value, path) ?? [
        { path, message: `There is no such key (known: ${Object.keys(rules).join(', ')})` },
      ]
    );
  };
  return {
    // Made on use, as every relay builds the config's schema and none describes it.
    get jsonSchema() {
      const properties = Object.entries(rules).map(([key, [rule, description]]) => [
        key,
        { description, ...rule.jsonSchema },
      ]);
      return { type: 'object', properties: Object.fromEntries(properties), required, additionalProperties: false };
    },
    faultsOf(value, path) {
      if (!isObject(value)) return [{ path, message: example ? `Write it as ${example}` : 'Give an object in { }' }];
      const missing = (required ?? []).filter((key) => valueAt(value, key) === undefined);
      const faults = [
        ...Object.entries(value).flatMap(([key, member]) => fieldFaults(key, member, [...path, key])),
        ...missing.map((key) => ({ path: [...path, key], message: 'It is missing' })),
      ];
      const message = faults.length === 0 && conflict?.(value as T);
      return message ? [{ path, message }] : faults;
    },
  };
}

export function faultText({ path, message }: SchemaFault): string {
  return path.length === 0 ? message : `${path.join('.')}: ${message}`;
}

export const number = leaf<number>({ type: 'number' }, 'a number', Number.isFinite);

/** For a part that is only handed on, or is checked by whoever uses it. */
export const unchecked = <T>(): Schema<T> => leaf({}, '', () => true);

export const optional = <T>(schema: Schema<T>): Schema<T | undefined> => ({
  ...schema,
  faultsOf: (value, path) => (value === undefined ? [] : schema.faultsOf(value, path)),
});

export const nullable = <T>(schema: Schema<T>): Schema<T | null> => ({
  get jsonSchema() {
    return { anyOf: [schema.jsonSchema, { type: 'null' }] };
  },
  faultsOf: (value, path) => (value === null ? [] : schema.faultsOf(value, path)),
});

/** An object that we stored ourselves. A later release may have added fields to it. */
export function stored<T>(fields: { [Key in keyof Required<T>]: Schema<T[Key]> }): Schema<T> {
  const schemas = Object.entries<Schema<unknown>>(fields);
  return {
    jsonSchema: { type: 'object' },
    faultsOf: (value, path) =>
      isObject(value)
        ? schemas.flatMap(([key, schema]) => schema.faultsOf(value[key], [...path, key]))
        : [{ path, message: 'Give an object in { }' }],
  };
}
