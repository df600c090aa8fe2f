import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FormatError, openDocument, parseConfig } from '../../../plugins/formats/index.ts';
import { valueAt } from '../../../src/core/json.ts';
import { documents, key, pathsIn, value, word } from './documents.js';

const RUNS = { seed: 3131, numRuns: Number(process.env.PROPERTY_RUNS ?? 120) };
const check = (...parts) => fc.assert(fc.property(...parts), RUNS);
const choose = (items, index) => items[index % items.length];
const notesIn = (text) => text.match(/note\d+/g) ?? [];
const stored = (reversal) => JSON.parse(JSON.stringify(reversal));
const canonical = (data) =>
  JSON.stringify(data, (_key, item) =>
    item && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

function isSubsequence(part, whole) {
  let found = 0;
  for (let at = 0; at < whole.length; at++) if (whole[at] === part[found]) found++;
  return found === part.length;
}

describe.each(['json', 'toml', 'yaml'])('%s', (format) => {
  const files = documents(format);
  const read = (text, ...path) => canonical(valueAt(parseConfig(format, text), ...path));
  const edited = (text, edit) => {
    const document = openDocument(format, text);
    edit(document);
    return document.text;
  };

  test('reads the same data however it is written', () => {
    check(files, ({ data, text }) => void expect(read(text)).toBe(canonical(data)));
  });

  test('inserting items only adds bytes, and removing them gives the original', () => {
    check(files, fc.nat(), fc.nat(), fc.array(word, { minLength: 1 }), ({ data, text }, which, where, items) => {
      const path = choose(
        pathsIn(data).filter((found) => Array.isArray(valueAt(data, ...found))),
        which,
      );
      fc.pre(path !== undefined);
      const list = valueAt(data, ...path);
      const index = where % (list.length + 1);
      const inserted = edited(text, (document) => document.insertItems(path, index, items));
      expect(read(inserted, ...path)).toBe(canonical(list.toSpliced(index, 0, ...items)));
      expect(isSubsequence(text, inserted)).toBe(true);
      expect(edited(inserted, (document) => document.removeItems(path, index, items.length))).toBe(text);
    });
  });

  test('wrapping a command and unwrapping it keeps an edit made in between, and nothing else', () => {
    check(files, fc.nat(), ({ data, text }, which) => {
      const name = choose(Object.keys(data.servers), which);
      const [command, args] = ['command', 'args'].map((field) => ['servers', name, field]);
      const meanwhile = (document) => document.set(['later'], 'edit');
      const wrapped = edited(text, (document) => {
        document.insertItems(args, 0, ['run', '--', document.verbatim(command)]);
        document.set(command, '/my home/launcher');
      });
      expect(read(wrapped, ...args, 2)).toBe(canonical(data.servers[name].command));
      expect(notesIn(wrapped)).toEqual(notesIn(text));
      fc.pre(!data.servers[name].command.includes('\n') && !/[,[\]{}]/.test(data.servers[name].command));
      const released = edited(edited(wrapped, meanwhile), (document) => {
        document.set(command, document.verbatim([...args, 2]));
        if (data.servers[name].args) document.removeItems(args, 0, 3);
        else document.remove(args);
      });
      expect(released).toBe(edited(text, meanwhile));
    });
  });

  test('a new key keeps every comment and line end, and reverts to the original', () => {
    check(files, fc.nat(), key, value, ({ data, text }, which, inner, item) => {
      const maps = pathsIn(data).filter((path) => Object.getPrototypeOf(valueAt(data, ...path)) === Object.prototype);
      const path = [...choose([[], ...maps], which), 'new', inner];
      const document = openDocument(format, text);
      const reversal = document.set(path, item);
      expect(read(document.text, ...path)).toBe(canonical(item));
      expect(notesIn(document.text)).toEqual(notesIn(text));
      if (text.includes('\r\n')) expect(document.text).not.toMatch(/(?<!\r)\n/);
      expect(edited(document.text, (later) => later.revert(stored(reversal)))).toBe(text);
    });
  });

  test('setting a plain value changes its own bytes alone', () => {
    check(files, fc.nat(), word, ({ data, text }, which, item) => {
      const path = choose(
        pathsIn(data).filter((found) => typeof valueAt(data, ...found) !== 'object'),
        which,
      );
      const document = openDocument(format, text);
      const old = document.verbatim(path).source;
      document.set(path, item);
      const { source } = document.verbatim(path);
      expect(read(document.text, ...path)).toBe(canonical(item));
      const places = [...Array(text.length).keys()].filter((at) => text.startsWith(old, at));
      expect(places.map((at) => text.slice(0, at) + source + text.slice(at + old.length))).toContain(document.text);
    });
  });

  test('a series of removals reverts to the original, comments included', () => {
    check(files, fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), ({ text }, choices) => {
      const document = openDocument(format, text);
      const reversals = choices.flatMap((which) => {
        const path = choose(pathsIn(document.value ?? {}), which);
        return path ? [stored(document.remove(path))] : [];
      });
      expect(read(document.text)).toBe(canonical(document.value));
      expect(document.text).not.toBe(text);
      const undo = (later) => reversals.toReversed().map((reversal) => later.revert(reversal));
      expect(edited(document.text, undo)).toBe(text);
    });
  });

  test('a batch keeps the data and comments that its edits would one by one, and reverts to the original', () => {
    const step = fc.tuple(fc.constantFrom('set', 'add', 'remove', 'insert'), fc.nat(), key, value);
    const property = fc.property(
      files,
      fc.array(fc.array(step, { maxLength: 3 }), { minLength: 2, maxLength: 4 }),
      ({ text }, tasks) => {
        const run = (document) => (steps) =>
          steps.flatMap(([kind, which, name, item]) => {
            const path = choose(pathsIn(document.value ?? {}), which);
            if (!path) return [];
            const found = valueAt(document.value, ...path);
            if (kind === 'remove') return document.remove(path);
            if (kind === 'set' || typeof found !== 'object' || found === null) return document.set(path, item);
            if (!Array.isArray(found)) return document.set([...path, name], item);
            return document.insertItems(path, kind === 'add' ? found.length : which % (found.length + 1), [item]);
          });
        const [alone, together] = [openDocument(format, text), openDocument(format, text)];
        const attempted = (document) => (steps) => {
          try {
            return document.atomically(() => run(document)(steps));
          } catch (error) {
            if (error instanceof FormatError) return [];
            throw error;
          }
        };
        for (const steps of tasks) attempted(alone)(steps);
        const reversals = together.editEach(tasks, attempted(together)).flat().map(stored);
        expect([read(together.text), notesIn(together.text)]).toEqual([read(alone.text), notesIn(alone.text)]);
        together.editEach(reversals.toReversed(), (reversal) => together.revert(reversal));
        expect(together.text).toBe(text);
      },
    );
    fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 3) });
  });

  test('any map can be turned into any other', () => {
    check(files, files, ({ text }, { data }) => {
      const changed = edited(text, (document) => document.set(['servers'], data.servers));
      expect(read(changed, 'servers')).toBe(canonical(data.servers));
    });
  });
});

test('YAML items come and go without a trace where the line ends change', () => {
  const text = 'args:\r\n- old\n';
  const document = openDocument('yaml', text);
  document.insertItems(['args'], 0, ['new']);
  document.removeItems(['args'], 0, 1);
  expect(document.text).toBe(text);
});

test('a batch leaves no comma behind the items that it puts in place of the last', () => {
  const document = openDocument('json', '{"args": ["old"]}');
  const steps = [() => document.insertItems(['args'], 0, ['new']), () => document.removeItems(['args'], 1, 1)];
  document.editEach(steps, (step) => step());
  expect(document.text).toBe('{"args": ["new"]}');
});

test('strict JSON stays strict', () => {
  check(value, fc.nat(), fc.nat(), value, fc.constantFrom(0, 2, '\t'), (data, first, second, item, indent) => {
    const document = openDocument('json', JSON.stringify({ data, other: [1] }, null, indent));
    document.set(choose(pathsIn(document.value), first), item);
    document.remove(choose(pathsIn(document.value), second));
    expect(canonical(JSON.parse(document.text))).toBe(canonical(document.value));
  });
});
