import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isToolShown } from '../../src/catalog/tool-lists.ts';
import { memberSpans, sourceAt, spliceAt } from '../../src/core/json-spans.ts';
import { envelopeOf } from '../../src/protocol/envelope.ts';
import { LineSplitter } from '../../src/protocol/lines.ts';
import { parseLeniently } from '../../src/protocol/message.ts';
import { StdoutReader } from '../../supervisor/process/stdout.ts';
import { chunked } from '../support/chunks.js';

const SEEDED = { seed: 20261231, numRuns: 300 };
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const lineText = fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\n', ''));

test('lines are the same however the stream is cut, and only those past the limit are refused', () => {
  const property = fc.property(fc.array(lineText), cuts, (lines, sizes) => {
    const seen = [];
    const splitter = new LineSplitter(20, {
      line: (line) => seen.push(line.toString()),
      oversized: () => seen.push(null),
    });
    for (const chunk of chunked(lines.map((line) => `${line}\n`).join(''), sizes)) splitter.push(chunk);
    expect(seen).toEqual(lines.map((line) => (Buffer.byteLength(line) > 20 ? null : `${line}\n`)));
  });
  fc.assert(property, SEEDED);
});

test('every reply comes out whole from among noise, however the stream is cut', () => {
  const noise = fc.oneof(lineText, fc.constantFrom('', '{"level":30}', '{"id":', '\uFEFF', '"', '[{'));
  const item = fc.record({
    before: noise,
    own: noise,
    result: fc.jsonValue(),
    ending: fc.constantFrom('\n', ' done\n'),
  });
  const property = fc.property(fc.array(item), cuts, (items, sizes) => {
    const replies = items.map(({ result }, id) => JSON.stringify({ result, jsonrpc: '2.0', id }));
    const seen = [];
    const reader = new StdoutReader({
      messages: (messages) => seen.push(...messages.map(({ bytes }) => bytes.toString().trim())),
      stray() {},
    });
    const stream = items.map(({ before, own, ending }, id) => `${own}\n${before}${replies[id]}${ending}`).join('');
    for (const chunk of chunked(stream, sizes)) reader.push(chunk);
    expect(seen).toEqual(replies);
  });
  fc.assert(property, SEEDED);
});

test('spans find each member of any JSON, and a splice changes that member alone', () => {
  const members = fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), fc.jsonValue(), { noNullPrototype: true });
  const property = fc.property(members, fc.constantFrom(0, 2, '\t'), (value, indent) => {
    const text = JSON.stringify(value, null, indent);
    const parsed = JSON.parse(text);
    expect([...memberSpans(text).keys()]).toEqual(Object.keys(value));
    for (const key of Object.keys(value)) expect(JSON.parse(sourceAt(text, [key]))).toEqual(parsed[key]);
    for (const key of [...Object.keys(value), 'NEW'])
      expect(JSON.parse(spliceAt(text, [key], '[7]'))).toEqual({ ...parsed, [key]: [7] });
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['{"jsonrpc":"2.0","id":9007199254740993,"result":{"id":5,"t":"xx', 'xx"}}', '9007199254740993', false],
  ['{"result":{"id":5,"t":"xx', 'xx"},"jsonrpc":"2.0","id":"a\\"b"}\n', '"a\\"b"', false],
  ['{"params":{"t":"xx', 'xx"},"id":3,"method":"tools/call"}', '3', true],
  ['{"method":"note","params":{"t":"xx', 'xx","id":3}}', 'null', true],
])('the id of an oversized message is read from its ends: %s … %s', (head, tail, id, hasMethod) => {
  expect(envelopeOf({ head, tail })).toEqual({ id, hasMethod });
});

test('a pattern of tool names matches as the same regular expression would', () => {
  const property = fc.property(fc.stringMatching(/^[ab]{0,6}$/), fc.stringMatching(/^[ab*]{0,6}$/), (name, pattern) => {
    expect(isToolShown(name, [{ allow: [pattern] }])).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['{"id":1,"result":{}}', 'response'],
  ['{"jsonrpc":"2.0","id":1}', 'response'],
  ['{"jsonrpc":"2.0","id":1,"result":{"a":"NaN \\" NaN","b":[-Infinity,NaN]}}', 'response'],
  ['{"id":1,"method":"roots/list"}', 'request'],
  ['{"method":"notifications/progress"}', 'notification'],
  ['{"level":30,"method":"GET","id":1}', 'invalid'],
  ['{"id":1,"error":"the disk is full"}', 'invalid'],
  ['Loss is NaN', 'invalid'],
])('read leniently, %s is of the kind %s', (line, kind) => {
  expect(parseLeniently(Buffer.from(line))).toMatchObject([{ kind, bytes: Buffer.from(line) }]);
});
