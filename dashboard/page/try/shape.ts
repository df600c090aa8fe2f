import { isObject, type JsonObject, listAt, stringAt, valueAt } from '../../../src/core/json.ts';

/** References can make a small schema stand for a huge one. What lies past either limit is typed as JSON. */
const MAX_PARTS = 2000;
const MAX_DEPTH = 12;

export interface Property {
  name: string;
  isRequired: boolean;
  shape: Shape;
}

type Kind =
  | { kind: 'text' }
  | { kind: 'number'; isInteger: boolean; minimum?: number; maximum?: number }
  /** An enum, a constant or a boolean. */
  | { kind: 'choice'; options: { value: unknown; label: string }[] }
  | { kind: 'list'; item: Shape; minItems: number }
  | { kind: 'object'; properties: Property[] }
  | { kind: 'variants'; variants: Shape[] }
  | { kind: 'json'; schema: unknown };

/** A JSON Schema, reduced to what a form can show. The server still checks everything else. */
export type Shape = Kind & {
  title?: string;
  description?: string;
  format?: string;
  /** The schema's default. */
  fallback?: unknown;
  isNullable?: boolean;
};

interface Reading {
  root: unknown;
  partsLeft: number;
}

const numberAt = (schema: JsonObject, key: string): number | undefined =>
  typeof schema[key] === 'number' && Math.abs(schema[key]) < Number.MAX_SAFE_INTEGER ? schema[key] : undefined;

export const labelOf = (value: unknown): string =>
  typeof value === 'string' && value !== '' ? value : JSON.stringify(value);

export const isConstant = (shape: Shape): boolean => shape.kind === 'choice' && shape.options.length === 1;

const choiceOf = (values: readonly unknown[]): Kind => ({
  kind: 'choice',
  options: values.map((value) => ({ value, label: labelOf(value) })),
});

/** Only references within the schema are followed. */
function targetOf(root: unknown, reference: string): unknown {
  const [start, ...steps] = reference.split('/');
  const step = (at: unknown, text: string): unknown => {
    const key = text.replaceAll('~1', '/').replaceAll('~0', '~');
    return Array.isArray(at) ? at[Number(key)] : valueAt(at, key);
  };
  return start === '#' ? steps.reduce(step, root) : undefined;
}

function joined(a: JsonObject, b: JsonObject): JsonObject {
  const properties = isObject(a.properties) && isObject(b.properties) && { ...a.properties, ...b.properties };
  const required = [...listAt(a, 'required'), ...listAt(b, 'required')];
  return { ...a, ...b, ...(properties && { properties }), required };
}

/** With `$ref` and `allOf` merged in, and those schemas added to `trail`. Undefined for one that contains itself. */
function flattened(schema: unknown, reading: Reading, trail: Set<unknown>): JsonObject | undefined {
  if (!isObject(schema) || trail.has(schema) || reading.partsLeft-- <= 0) return undefined;
  trail.add(schema);
  const { $ref, allOf, ...own } = schema;
  const parts = [...(typeof $ref === 'string' ? [targetOf(reading.root, $ref)] : []), ...listAt(schema, 'allOf')];
  const flat = parts.map((part) => flattened(part, reading, trail));
  return flat.every(isObject) ? [...flat, own].reduce(joined) : undefined;
}

/** Optional values come as a union with null from pydantic, and with "nothing at all" from zod 3. */
function unionOf(all: readonly unknown[], read: (schema: unknown) => Shape): Shape {
  const isNull = (schema: unknown): boolean => valueAt(schema, 'type') === 'null';
  const isNever = (schema: unknown): boolean => JSON.stringify(schema) === '{"not":{}}';
  const variants = all.filter((schema) => !isNull(schema) && !isNever(schema)).map(read);
  const isNullable = all.some(isNull) || variants.some((variant) => variant.isNullable);
  const [only, another] = variants;
  if (!only) return choiceOf([null]);
  if (!another) return { ...only, isNullable };
  if (!variants.every((variant) => variant.kind === 'choice')) return { kind: 'variants', variants, isNullable };
  const options = variants.flatMap(({ options, title }) =>
    options.map((option) => (options.length === 1 && title ? { ...option, label: title } : option)),
  );
  return { kind: 'choice', options, isNullable };
}

function objectOf(schema: JsonObject, read: (schema: unknown) => Shape): Kind {
  const named = Object.entries(isObject(schema.properties) ? schema.properties : {});
  const takesNothing = schema.additionalProperties === false || (schema.properties && !schema.additionalProperties);
  // A map has keys of the user's own choosing.
  if (named.length === 0 && !takesNothing) return { kind: 'json', schema };
  const required = listAt(schema, 'required');
  const properties = named.map(([name, inner]) => ({ name, isRequired: required.includes(name), shape: read(inner) }));
  return { kind: 'object', properties };
}

function kindOf(schema: JsonObject, read: (schema: unknown) => Shape): Shape {
  const { type = schema.properties ? 'object' : undefined, items } = schema;
  const union = [...listAt(schema, 'anyOf'), ...listAt(schema, 'oneOf')];
  if ('const' in schema) return choiceOf([schema.const]);
  if (Array.isArray(schema.enum)) return choiceOf(schema.enum);
  // Beside properties, a union only says which of them go together.
  if (union.length > 0 && !schema.properties) return unionOf(union, read);
  if (Array.isArray(type))
    return unionOf(
      type.map((one) => ({ ...schema, type: one, title: undefined, description: undefined })),
      read,
    );
  if (type === 'string') return { kind: 'text' };
  if (type === 'boolean') return choiceOf([true, false]);
  if (type === 'number' || type === 'integer') {
    const [minimum, maximum] = [numberAt(schema, 'minimum'), numberAt(schema, 'maximum')];
    return { kind: 'number', isInteger: type === 'integer', minimum, maximum };
  }
  if (type === 'array' && isObject(items) && !schema.prefixItems)
    return { kind: 'list', item: read(items), minItems: numberAt(schema, 'minItems') ?? 0 };
  return type === 'object' ? objectOf(schema, read) : { kind: 'json', schema };
}

function read(given: unknown, reading: Reading, above: ReadonlySet<unknown>, depth: number): Shape {
  const trail = new Set(above);
  const schema = depth > MAX_DEPTH ? undefined : flattened(given, reading, trail);
  if (!schema) return { kind: 'json', schema: given, description: stringAt(given, 'description') };
  const shape = kindOf(schema, (inner) => read(inner, reading, trail, depth + 1));
  return {
    ...shape,
    title: stringAt(schema, 'title') ?? shape.title,
    description: stringAt(schema, 'description') ?? shape.description,
    format: stringAt(schema, 'format') ?? shape.format,
    fallback: schema.default ?? shape.fallback,
  };
}

export function shapeOf(inputSchema: unknown): Shape {
  // A tool without arguments often says no more than this.
  const isBare = Object.keys(inputSchema ?? {}).every((key) => ['type', '$schema', 'title', 'required'].includes(key));
  if (isBare) return { kind: 'object', properties: [] };
  return read(inputSchema, { root: inputSchema, partsLeft: MAX_PARTS }, new Set(), 0);
}
