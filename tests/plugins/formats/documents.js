import fc from 'fast-check';
import { stringify as stringifyToml } from 'smol-toml';
import { stringify as stringifyYaml } from 'yaml';

// Generates config files in the many ways that people write them.

const AWKWARD = [
  '',
  ' ',
  '--',
  '-y',
  'no',
  '1e3',
  '007',
  'a: b',
  'a, b',
  '#x',
  '//x',
  '/*',
  "it's",
  '"',
  'C:\\x\\',
  'é😀',
];
export const word = fc.oneof(
  fc.constantFrom(...AWKWARD, '${A}', '!!js x', 'two\nlines', '\u007f\u0085\u2028', '[', '}'),
  fc.stringMatching(/^[a-z/@.-]{1,8}$/),
);
export const key = fc.constantFrom(
  'a',
  'b',
  'c',
  'env',
  'x.y',
  'two words',
  'é',
  '__proto__',
  'constructor',
  '1',
  'on',
);
const scalar = fc.oneof(word, fc.integer({ min: -9, max: 99 }), fc.boolean());
const mapOf = (item, minLength = 0) =>
  fc.array(fc.tuple(key, item), { minLength, maxLength: 4 }).map(Object.fromEntries);
const flat = fc.oneof(scalar, fc.array(scalar, { maxLength: 4 }));
export const value = fc.oneof(flat, mapOf(flat), mapOf(fc.oneof(flat, mapOf(flat))));

const server = fc
  .tuple(word, fc.option(fc.array(word, { maxLength: 4 }), { nil: undefined }), mapOf(value), fc.boolean())
  .map(([command, args, rest, first]) =>
    first ? { command, ...(args && { args }), ...rest } : { ...rest, ...(args && { args }), command },
  );
const config = fc.tuple(mapOf(value), mapOf(server, 1)).map(([rest, servers]) => ({ servers, ...rest }));

function writeJson(data, pick) {
  const unit = pick(['  ', '    ', '\t']);
  const [comments, trailing] = [pick([true, false]), pick([true, false])];
  let serial = 0;
  const inline = () => (comments ? pick(['', '', '', ` /* note${serial++}, ] */`]) : '');
  const lineEnd = () => (comments ? pick(['', '', ` // note${serial++} "`, `\n// note${serial++}`, '\n']) : '');
  const write = (item, indent) => {
    if (typeof item !== 'object') return JSON.stringify(item);
    const [open, close] = Array.isArray(item) ? '[]' : '{}';
    const members = Object.entries(item).map(
      ([name, inner]) =>
        (Array.isArray(item) ? '' : `${JSON.stringify(name)}: `) + write(inner, indent + unit) + inline(),
    );
    const last = trailing && members.length > 0 ? pick([',', '']) : '';
    const shape = pick(['lines', 'lines', 'inline', 'tight', 'comma-first']);
    if (shape === 'inline') return `${open} ${members.join(', ')}${last} ${close}`;
    if (shape === 'tight') return open + members.join(',') + last + close;
    if (shape === 'comma-first') return `${open} ${members.join(`\n${indent}, `)}\n${indent}${close}`;
    const lines = members.map(
      (text, at) => `\n${indent}${unit}${text}${at < members.length - 1 ? ',' : last}${lineEnd()}`,
    );
    return `${open}${lineEnd()}${lines.join('')}\n${indent}${close}`;
  };
  return `${write(data, '')}\n`;
}

function writeToml(data, pick) {
  let serial = 0;
  const note = () => pick(['', '', `  # note${serial++} [x]`]);
  const isTable = (item) => typeof item === 'object' && !Array.isArray(item);
  const name = (path) => path.map((step) => (/^\w+$/.test(step) ? step : `"${step}"`)).join('.');
  const write = (item, multiline) => {
    if (isTable(item)) return `{ ${Object.entries(item).map(([k, v]) => `${name([k])} = ${write(v, false)}`)} }`;
    if (!Array.isArray(item)) {
      return /^[ -&(-~]+$/.test(item) && typeof item === 'string' && pick([true, false])
        ? `'${item}'`
        : stringifyToml({ v: item }).slice(4).trimEnd();
    }
    if (!multiline || pick([true, false])) return `[${item.map((inner) => write(inner)).join(', ')}]`;
    const comma = (at) => (at < item.length - 1 ? ',' : pick([',', '']));
    return `[${note()}${item.map((inner, at) => `\n  ${write(inner)}${comma(at)}${note()}`).join('')}\n]`;
  };
  const sections = [];
  const pairs = (table, path, dotted) =>
    Object.entries(table).flatMap(([step, item]) => {
      const shape = isTable(item) ? pick(['header', 'header', 'inline', 'dotted']) : 'inline';
      if (shape === 'dotted' && Object.keys(item).length > 0) return pairs(item, [...path, step], [...dotted, step]);
      if (shape !== 'header') return [`${name([...dotted, step])} = ${write(item, true)}${note()}`];
      const at = sections.push('') - 1;
      const body = pairs(item, [...path, step], []);
      const implied = body.length === 0 && Object.keys(item).length > 0;
      if (!implied)
        sections[at] = [`${pick(['', '\n', `# note${serial++}\n`])}[${name([...path, step])}]`, ...body].join('\n');
      return [];
    });
  return `${[...pairs(data, [], []), ...sections.filter(Boolean)].join('\n')}\n`;
}

function writeYaml(data, pick) {
  let serial = 0;
  const text = stringifyYaml(data, {
    indent: pick([2, 4]),
    indentSeq: pick([true, false]),
    collectionStyle: pick(['any', 'any', 'any', 'flow']),
    defaultStringType: pick(['PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE']),
    defaultKeyType: 'PLAIN',
    aliasDuplicateObjects: false,
  });
  // A comment inside a string of several lines would be part of it.
  if (JSON.stringify(data).includes('\\n')) return text;
  const margin = text.startsWith('{') ? ' ' : '';
  const ends = () => ['\n', '\n', ` # note${serial++}\n`, `\n${margin}# note${serial++}\n`, '\n\n'];
  return text.replace(/\n/g, () => pick(ends()));
}

const WRITERS = { json: writeJson, toml: writeToml, yaml: writeYaml };

/** A config's data, with a text that holds it. Every comment is `note` and a number. */
export function documents(format) {
  return fc.tuple(config, fc.array(fc.nat(), { minLength: 50, maxLength: 50 })).map(([data, choices]) => {
    let turn = 0;
    const pick = (options) => options[choices[turn++ % choices.length] % options.length];
    let text = WRITERS[format](data, pick);
    if (pick([false, false, true])) text = text.trimEnd();
    if (pick([false, true]) && !JSON.stringify(data).includes('\\n')) text = text.replaceAll('\n', '\r\n');
    return { data, text: pick(['', '\uFEFF']) + text };
  });
}

export function pathsIn(data, path = []) {
  if (typeof data !== 'object') return [];
  return Object.entries(data).flatMap(([name, item]) => {
    const inner = [...path, Array.isArray(data) ? Number(name) : name];
    return [inner, ...pathsIn(item, inner)];
  });
}
