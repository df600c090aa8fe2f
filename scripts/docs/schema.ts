import { isObject, type JsonObject, stringAt, valueAt } from '../../src/core/json.ts';
import { code, codes } from './markdown.ts';

export function propertiesOf(schema: unknown): [name: string, schema: JsonObject][] {
  const properties = valueAt(schema, 'properties');
  return Object.entries(isObject(properties) ? properties : {}).filter((entry): entry is [string, JsonObject] =>
    isObject(entry[1]),
  );
}

export function typeOf(schema: unknown): string {
  const choices = valueAt(schema, 'enum');
  if (Array.isArray(choices)) return codes(choices.map(String));
  const forms = valueAt(schema, 'anyOf');
  if (Array.isArray(forms)) return forms.map(typeOf).join(' or ');
  const [items, values] = [valueAt(schema, 'items', 'type'), valueAt(schema, 'additionalProperties', 'type')];
  if (items) return `list of ${items}s`;
  return values ? `map of ${values}s` : (stringAt(schema, 'type') ?? 'any');
}

export function nameOf(name: string, parent: unknown, prefix = ''): string {
  const required = valueAt(parent, 'required');
  return code(prefix + name) + (Array.isArray(required) && required.includes(name) ? ' (required)' : '');
}
