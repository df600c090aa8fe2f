import { describe, expect, test } from 'vitest';
import { FormatError, openDocument, parseConfig, repeatedKeys, Verbatim } from '../../../plugins/formats/index.ts';

function edited(format, text, edit) {
  const document = openDocument(format, text);
  edit(document);
  return document.text;
}

describe('reading', () => {
  test.each([
    ['json', '{\n"a": 1\n"b": 2}', 'line 3: not valid JSON: comma expected'],
    ['json', '{"a": 1}\n}', 'line 2: not valid JSON'],
    ['json', '{"a":\n[,]}', 'line 2: not valid JSON'],
    ['json', '{"a": 1\n/* open', 'line 2: not valid JSON'],
    ['json', '{\n\u00a0"a": 1}', 'line 2: not valid JSON: a no-break space'],
    ['yaml', '# old Mac\ra: 1\r', 'line 1: a line ends in CR alone'],
    ['toml', 'a = 1\na = 2', 'line 2: not valid TOML'],
    ['yaml', 'a: 1\nb:\n\t- x', 'line 3: not valid YAML'],
    ['yaml', 'a: 1\nb: 2\na: 3', 'line 3: not valid YAML: the key "a" appears twice'],
    ['yaml', 'a: 1\nb: *gone', 'line 2: not valid YAML: the alias *gone has no anchor'],
    ['yaml', 'a: 1\n---\nb: 2', 'line 2: a config file holds one YAML document'],
  ])('%s names the line of a fault in %j', (format, text, message) => {
    expect(() => parseConfig(format, text)).toThrow(message);
  });

  test.each([
    ['json', '{"key": FAKE-secret-1}'],
    ['toml', 'key = "FAKE-secret-1'],
    ['yaml', 'key: "FAKE-secret-1\nb: [}'],
    ['yaml', 'key: |FAKE-secret-1'],
  ])('a %s error quotes no value', (format, text) => {
    expect(() => parseConfig(format, text)).toThrow(/^(?!.*FAKE)line/s);
  });

  test.each([
    ['json', '// nothing\n'],
    ['toml', '# nothing'],
    ['yaml', '# nothing\n---\n'],
  ])('%s without a value is undefined, and takes a first one', (format, comment) => {
    for (const text of ['', '\uFEFF', ' \r\n', comment]) {
      expect(parseConfig(format, text)).toBeUndefined();
      const document = openDocument(format, text);
      const reversal = document.set(['servers', 'a'], { command: 'x' });
      expect(parseConfig(format, document.text)).toEqual({ servers: { a: { command: 'x' } } });
      document.revert(reversal);
      expect(document.text).toBe(text);
    }
  });

  const lists = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  test.each([
    ['json', (depth) => lists(depth)],
    ['json', (depth) => `// comment\n${lists(depth)}`],
    ['toml', (depth) => `a = ${lists(depth - 1)}`],
    ['toml', (depth) => `${'a.'.repeat(depth - 1)}a = 1`],
    ['yaml', (depth) => lists(depth)],
    ['yaml', (depth) => `${'- '.repeat(depth)}x`],
  ])('%s may nest 256 deep and no deeper (%#)', (format, nest) => {
    expect(parseConfig(format, nest(256))).toBeTypeOf('object');
    for (const depth of [257, 100_000]) expect(() => parseConfig(format, nest(depth))).toThrow('limit of 256');
  });

  test('YAML aliases that multiply or loop are refused', () => {
    const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(() => parseConfig('yaml', ['a0: &a0 x', ...levels].join('\n'))).toThrow(FormatError);
    expect(() => parseConfig('yaml', 'a: &a [*a]')).toThrow(FormatError);
  });

  test('TOML gives plain data', () => {
    expect(parseConfig('toml', 'n = 9007199254740993\nd = 2026-01-02')).toEqual({ n: 2 ** 53, d: '2026-01-02' });
  });
});

describe('JSON', () => {
  test('a new entry follows the indentation and line ends, and big integers keep their digits', () => {
    const text = '\uFEFF{\r\n\t"id": 12345678901234567890,\r\n\t"servers": {}\r\n}';
    expect(edited('json', text, (file) => file.set(['servers', 'a'], { command: 'x', args: ['1', '2'] }))).toBe(
      '\uFEFF{\r\n\t"id": 12345678901234567890,\r\n\t"servers": {\r\n\t\t"a": {\r\n\t\t\t"command": "x",\r\n\t\t\t"args": ["1", "2"]\r\n\t\t}\r\n\t}\r\n}',
    );
  });

  test("removing an entry keeps its neighbours' comments", () => {
    const text = '{\n  "a": 1, // about a\n  // about b\n  "b": { /* inside */ }\n  // "c": 3\n}';
    expect(edited('json', text, (file) => file.remove(['b']))).toBe(
      '{\n  "a": 1 // about a\n  // about b\n  // "c": 3\n}',
    );
  });

  test('a repeated key reads as its last value, is reported, and cannot be edited through', () => {
    const text = '{"s": {\n"a": {"x": 1},\n"a": {"x": 2}, "b": 1}}';
    expect(parseConfig('json', text).s.a.x).toBe(2);
    expect(repeatedKeys(`\uFEFF${text}`, ['s'])).toEqual([
      expect.stringContaining('line 3: the key "a" appears twice'),
    ]);
    expect(() => edited('json', text, (file) => file.remove(['s', 'a']))).toThrow('line 3: the key "a" appears twice');
    expect(edited('json', text, (file) => file.set(['s', 'b'], 2))).toBe(text.replace('"b": 1', '"b": 2'));
  });

  test('a value of the wrong kind is not overwritten, and a failed group of edits leaves nothing', () => {
    const file = openDocument('json', '{"servers": [], "args": "x"}');
    expect(() => file.set(['servers', 'a'], 1)).toThrow('"servers" must hold names and values');
    expect(() => file.atomically(() => [file.set(['b'], 1), file.insertItems(['args'], 0, ['y'])])).toThrow(
      'not a list',
    );
    expect(file.text).toBe('{"servers": [], "args": "x"}');
  });
});

describe('TOML', () => {
  const text = "[s.a]\ncommand = 'x' # why\n\n[tui]\non = true\n\n[s.a.env]\nK = 'v'\n\n[last]\n";

  test('a new server goes after the others, with its maps inline', () => {
    expect(edited('toml', text, (file) => file.set(['s', 'b c'], { command: 'y', env: { K: 'v' } }))).toBe(
      text.replace('\n[last]', '\n[s."b c"]\ncommand = "y"\nenv = { K = "v" }\n\n[last]'),
    );
  });

  test('a string keeps its quotes', () => {
    expect(edited('toml', text, (file) => file.set(['s', 'a', 'command'], 'C:\\y'))).toContain(
      "command = 'C:\\y' # why",
    );
  });

  test('removing a table takes its far sub-tables too', () => {
    expect(edited('toml', text, (file) => file.remove(['s', 'a']))).toBe('\n[tui]\non = true\n\n[last]\n');
  });
});

describe('YAML', () => {
  test('a !!js tag is text, survives a move, and is written only on purpose', () => {
    const file = openDocument('yaml', '- command: !!js process.execPath\n  args: [a]\n');
    expect(file.value[0].command).toBe('!!js process.execPath');
    file.insertItems([0, 'args'], 0, [file.verbatim([0, 'command']), '!!js data']);
    file.set([0, 'command'], 'launcher');
    file.set([0, 'env'], { K: new Verbatim('!!js process.env.K', '!!js process.env.K') });
    expect(file.text).toBe(
      '- command: launcher\n  args: [!!js process.execPath, "!!js data", a]\n  env:\n    K: !!js process.env.K\n',
    );
  });

  const shared = 'a: &base\n  cmd: x\n  args: &list [1]\nb:\n  <<: *base\n  own: 1\nc:\n  args: *list\n';
  test.each([
    ['inside an anchored map', (file) => file.set(['a', 'cmd'], 'y'), 'line 2: the YAML alias *base repeats'],
    ['that removes an anchor', (file) => file.remove(['a']), 'line 2: the YAML alias *base repeats'],
    ['of a merged key', (file) => file.set(['b', 'cmd'], 'y'), '"b.cmd" comes from a YAML alias'],
    ['through an alias', (file) => file.insertItems(['c', 'args'], 0, [0]), '"c.args" comes from a YAML alias'],
  ])('an edit %s is refused', (_what, edit, message) => {
    expect(() => edited('yaml', shared, edit)).toThrow(message);
  });

  test('an edit beside an alias is fine', () => {
    expect(edited('yaml', shared, (file) => file.set(['b', 'own'], 2))).toBe(shared.replace('own: 1', 'own: 2'));
  });

  test.each(['servers:\nnext: 1\n', 'servers: {} # none\nnext: 1\n', 'servers: null\nnext: 1\n'])(
    'the first entry opens a block in %j, and reverts',
    (text) => {
      const file = openDocument('yaml', text);
      const reversal = file.set(['servers', 'a'], { args: ['no', '-y'] });
      expect(file.text).toMatch(/^servers:( # none)?\n {2}a:\n {4}args:\n {6}- "no"\n {6}- -y\nnext: 1\n$/);
      file.revert(reversal);
      expect(file.text).toBe(text);
    },
  );

  test.each(['# rows\n[]\n', '- id: first\n', 'rows: []\n'])('a row can be added to and removed from %j', (text) => {
    const file = openDocument('yaml', text);
    const path = text.startsWith('rows') ? ['rows'] : [];
    file.insertItems(path, 0, [{ insert: [{ id: 'a', name: '@x/y' }] }]);
    expect(file.text).toMatch(/- insert:\n +- id: a\n +name: "@x\/y"\n/);
    file.removeItems(path, 0, 1);
    expect(file.text).toBe(text);
  });
});

describe.each([
  ['json', '{"s": {\n  "a": {"x": "old"},\n  "b": {\n    "x": 1 // kept\n  },\n  "c": {"x": "old"}\n}}'],
  ['toml', '[s.a]\nx = "old"\n\n[s.b]\nx = 1 # kept\n\n[s.c]\nx = "old"\n'],
  ['yaml', 's:\n  a:\n    x: old\n  b:\n    x: 1 # kept\n  c:\n    x: old\n'],
])('reverting in %s', (format, text) => {
  test.each([['a'], ['c'], ['a', 'c']])(
    'brings back an entry and its comment after a change to %s %s',
    (...changed) => {
      const file = openDocument(format, text);
      const removal = file.remove(['s', 'b']);
      for (const name of changed) file.set(['s', name, 'x'], 'new');
      file.revert(removal);
      const x = (name) => ({ x: changed.includes(name) ? 'new' : 'old' });
      expect(parseConfig(format, file.text)).toEqual({ s: { a: x('a'), b: { x: 1 }, c: x('c') } });
      expect(file.text).toMatch(/1 (#|\/\/) kept/);
    },
  );

  test('keeps a parent that it made once something else lives there', () => {
    const file = openDocument(format, text);
    const addition = file.set(['t', 'ours'], { x: 1 });
    file.set(['t', 'theirs'], { x: 2 });
    file.revert(addition);
    expect(parseConfig(format, file.text).t).toEqual({ theirs: { x: 2 } });
  });
});
