import { toJsonSchemaCompat } from '@modelcontextprotocol/sdk/server/zod-json-schema-compat.js';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import * as z3 from 'zod/v3';
import { fieldValue } from '../../dashboard/page/try/draft.ts';
import { shapeOf } from '../../dashboard/page/try/shape.ts';
import pydantic from '../fixtures/pydantic-schema.json' with { type: 'json' };

const kindsOf = (schema) => Object.fromEntries(shapeOf(schema).properties.map(({ name, shape }) => [name, shape.kind]));

/** What is sent when these fields are filled in, or else the messages. A string is typed text. */
function sent(schema, fields) {
  const shape = shapeOf(schema);
  const parts = shape.properties.map(({ name }) =>
    typeof fields[name] === 'string' ? { text: fields[name] } : fields[name],
  );
  const faults = new Map();
  const value = fieldValue({ parts }, shape, faults);
  return faults.size > 0 ? [...faults.values()] : value;
}

describe('a schema that pydantic made', () => {
  test('gives a field for all but a map and a tuple', () => {
    expect(kindsOf(pydantic)).toEqual({
      ...{ query: 'text', owner: 'text', limit: 'number', exact: 'choice', color: 'choice', tags: 'list' },
      ...{ pet: 'variants', tree: 'object', labels: 'json', point: 'json', id: 'variants' },
    });
  });

  test('sends no optional field that is empty, and null for an empty one that must be there', () => {
    expect(sent(pydantic, { query: 'q', limit: ' ', tags: { parts: [{}] }, tree: { parts: [{ text: '' }] } })).toEqual({
      query: 'q',
      owner: null,
    });
  });

  test('sends each value as its own type', () => {
    const fields = {
      ...{ query: '007', owner: ' ', limit: '07', exact: { chosen: 1 }, color: { chosen: 1 }, labels: '{"a": "b"}' },
      tags: { parts: [{ text: 'a' }, {}, { text: 'true' }] },
      pet: { chosen: 0 },
      tree: { parts: [{ text: 'top' }, { parts: [{ text: '{"label": "leaf"}' }] }] },
      id: { chosen: 1, parts: [{ text: '1' }, { text: '2' }] },
    };
    expect(sent(pydantic, fields)).toEqual({
      ...{ query: '007', owner: ' ', limit: 7, exact: false, color: 'blue', labels: { a: 'b' }, tags: ['a', 'true'] },
      ...{ pet: { kind: 'cat' }, tree: { label: 'top', children: [{ label: 'leaf' }] }, id: '2' },
    });
  });

  test.each([
    [{ query: '' }, /required/],
    [{ pet: { chosen: 1 } }, /required/],
    [{ limit: '1,5' }, /Give a number/],
    [{ limit: '0x10' }, /Give a number/],
    [{ limit: '1.5' }, /whole/],
    [{ limit: '51' }, /50 or less/],
    [{ id: { chosen: 0, parts: [{ text: '9007199254740993' }] } }, /too large/],
    [{ point: '[1, 9007199254740993]' }, /too large/],
    [{ labels: '{a: 1}' }, /not valid JSON/],
  ])('refuses %j', (fields, message) => {
    expect(sent(pydantic, { query: 'q', ...fields })).toEqual([expect.stringMatching(message)]);
  });
});

test.each([
  ['3', z3],
  ['4', z],
])('what the form sends passes the zod %s schema that it was made from', (_version, zod) => {
  const place = zod.object({ x: zod.number(), y: zod.number().default(0) });
  const schema = zod.object({
    from: place,
    to: place.optional(),
    mode: zod.union([zod.literal('walk'), zod.literal(2)]),
    note: zod.string().nullable(),
    via: zod.array(place),
    extra: zod.record(zod.string(), zod.number()).optional(),
  });
  const json = toJsonSchemaCompat(schema);
  expect(kindsOf(json)).toEqual({
    from: 'object',
    to: 'object',
    mode: 'choice',
    note: 'text',
    via: 'list',
    extra: 'json',
  });
  const value = sent(json, { from: { parts: [{ text: '-1.5' }] }, mode: { chosen: 1 } });
  expect(value).toEqual({ from: { x: -1.5 }, mode: 2, note: null, via: [] });
  expect(schema.safeParse(value).success).toBe(true);
});

test('references that loop, lead nowhere or multiply end in a JSON field', () => {
  const level = (next) => ({
    properties: Object.fromEntries([...'abcdefgh'].map((name) => [name, { $ref: `#/$defs/${next}` }])),
  });
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [index, level(index + 1)]));
  const properties = { self: { $ref: '#' }, lost: { $ref: 'other.json' }, odd: 7, huge: { $ref: '#/$defs/0' } };
  expect(kindsOf({ $defs, properties })).toEqual({ self: 'json', lost: 'json', odd: 'json', huge: 'object' });
});
