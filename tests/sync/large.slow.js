import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dialectOf } from '../../plugins/descriptor.ts';
import { ConfigDocument } from '../../plugins/formats/document.ts';
import { FormatError, openDocument } from '../../plugins/formats/index.ts';
import { toml } from '../../plugins/formats/toml.ts';
import { loadClients } from '../../src/clients/descriptors.ts';
import { adopt, release } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { editEntries } from '../../src/sync/engine/editor.ts';
import { reverseStep } from '../../src/sync/engine/reverse.ts';
import { dispatch } from '../../tools/server/dispatch.ts';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CODEX, CONTINUE, CURSOR, changesOf, GOOSE, HARNESS, noticesOf, textOf, WRITE } from './support.js';

const many = (make, count = 40) => Array.from({ length: count }, (_, n) => make(`s${n}`, n));
const entry = (name) => ({ command: 'npx', args: ['-y', `package-${name}`] });

const row = (name) =>
  `    - id: row-${name} # why\n      name: '@deepseek-ai/dsh-mcp-client'\n      config: { serverName: ${name}, transport: stdio, command: npx }\n`;
const patch = (name, n) => (n % 4 === 0 ? `- id: row-${name}\n  disabled: false # on\n` : '');
const otherRow = (name) => `    - { id: other-${name}, name: plugin }\n`;

const aliased = (name) =>
  `  ${name}:\n    <<: *base\n    name: ${name}\n    timeout: &t${name} 3\n    cmd: *npx # why\n    args: [x]\n    wait: *t${name}\n`;

const FILES = {
  'JSON with comments': [
    CURSOR,
    `\uFEFF{\r\n\t"mcpServers": {\r\n${many((name) => `\t\t// about ${name}\r\n\t\t"${name}": ${JSON.stringify(entry(name))}, // end\r\n`).join('')}\t},\r\n\t"z": [1, 2, 3]\r\n}`,
  ],
  'minified JSON': [CLAUDE, JSON.stringify({ mcpServers: Object.fromEntries(many((name) => [name, entry(name)])) })],
  'TOML tables, far from their own sub-tables': [
    CODEX,
    `model = "m"\n${many((name) => `\n# about ${name}\n[mcp_servers.${name}]\ncommand = "npx" # why\n[profiles.${name}]\nx = 1\n`).join('')}[mcp_servers.s7.env]\nA = "b"\n`,
  ],
  'inline TOML': [
    CODEX,
    `[mcp_servers]\n${many((name) => `${name} = { command = "npx", args = ["package-${name}"] } # why\n`).join('')}`,
  ],
  'a YAML map': [
    GOOSE,
    `extensions:\n${many((name) => `  # about ${name}\n  ${name}:\n    name: ${name}\n    type: stdio\n    cmd: npx\n    args:\n    - x\n`).join('')}mode: auto\n`,
  ],
  'a YAML list': [
    CONTINUE,
    `name: c\nmcpServers:\n${many((name) => `- name: ${name} # why\n  command: npx\n  args: [package-${name}, --with-a-long-option]\n`).join('')}`,
  ],
  'YAML with aliases': [GOOSE, `base: &base\n  type: stdio\nnpx: &npx npx\nextensions:\n${many(aliased).join('')}`],
  'rows, each in a group of its own': [HARNESS, many((name) => `- insert:\n${row(name)}`).join('')],
  'rows amid those of other plugins, and patches far from them': [
    HARNESS,
    `- insert:\n${many((name) => row(name) + many((n) => otherRow(name + n), 3).join('')).join('')}${many(patch).join('')}`,
  ],
};

test.each(Object.entries(FILES))(
  '%s: every change to many entries is taken back to the byte',
  async (_, [path, text]) => {
    const box = sandbox();
    const { context } = box;
    box.write(path, text);
    expect(changesOf(await adopt(context, WRITE))).toHaveLength(40);
    await release(context, WRITE);
    expect(textOf(box, path)).toBe(text);

    await importServers(context, WRITE);
    const kept = many((name, n) => [name, { command: `other-${n}` }]).filter((_server, n) => n % 3 === 1);
    box.configure({ servers: Object.fromEntries([...kept, ...many((name) => [`new-${name}`, entry(name)], 5)]) });
    const applied = await apply(context, WRITE);
    expect([applied.ok, changesOf(applied).length]).toEqual([true, 45]);
    expect((await apply(context, WRITE)).files).toEqual([]);
    await undo(context, WRITE);
    expect(textOf(box, path)).toBe(text);
  },
);

test('many entries are changed, removed, added and put back with a few parses', () => {
  const [, text] = FILES['TOML tables, far from their own sub-tables'];
  let parses = 0;
  const counted = ({ layout, ...rest }) => {
    const after = layout.after.bind(layout);
    parses++;
    return { ...rest, layout: Object.assign(layout, { after: (...args) => counted(after(...args)) }) };
  };
  const document = new ConfigDocument({ open: (source) => counted(toml.open(source)) }, text);
  const changes = [
    ...many((name, n) => [name, n % 2 ? entry(name) : undefined]),
    ...many((name) => [`new-${name}`, entry(name)]),
  ];
  const reversals = document.editEach(changes, ([name, value]) => document.set(['mcp_servers', name], value));
  expect(Object.keys(document.value.mcp_servers)).toHaveLength(60);
  document.editEach(reversals.toReversed(), (reversal) => document.revert(reversal));
  expect(document.text).toBe(text);
  expect(parses).toBeLessThan(6);
});

test.each([
  ['indented', (value) => JSON.stringify(value, null, '\t').replaceAll('\n', '\r\n')],
  ['minified', (value) => JSON.stringify(value)],
  ['commented', (value) => JSON.stringify(value, null, 4).replaceAll(/(?<=["},])\n/g, ' // why\n')],
])('%s JSON entries that lose their last fields share a parse, and end as if edited one by one', (_, print) => {
  const remote = (name, n) => [name, { url: `https://${name}.test`, ...(n % 2 && { headers: { A: name } }) }];
  const text = print({ servers: Object.fromEntries(many(remote)) });
  const [alone, together] = [openDocument('json', text), openDocument('json', text)];
  let runs = 0;
  const change = (document) => (name) => {
    runs++;
    return document.set(['servers', name], { ...entry(name), env: { A: name } });
  };
  const reversals = together.editEach(many(String), change(together));
  expect(runs).toBe(40);
  expect(reversals).toEqual(many(change(alone)));
  expect(together.text).toBe(alone.text);
  together.editEach(reversals.toReversed(), (reversal) => together.revert(reversal));
  expect(together.text).toBe(text);
});

test("a refusal names the line in the whole file, and costs no other entry's change", async () => {
  const box = sandbox();
  const members = [...many((name) => `"${name}": ${JSON.stringify(entry(name))}`), '"s20": {"command": "twin"}'];
  box.write(CURSOR, `{"mcpServers": {\n${members.join(',\n')}\n}}`);
  const plan = await adopt(box.context, {});
  expect(noticesOf(plan, 'refused')).toEqual([expect.stringMatching(/^s20 cursor: line 42: .*twice/)]);
  expect(changesOf(plan)).toHaveLength(39);
});

test.each([
  ['YAML with aliases', 'goose'],
  ['a YAML list', 'continue'],
  ['rows, each in a group of its own', 'deepseek-harness'],
  ['rows amid those of other plugins, and patches far from them', 'deepseek-harness'],
])('%s: entries are removed and put back to the byte', (file, id) => {
  const [, text] = FILES[file];
  const client = loadClients(sandbox().context).clients.find((candidate) => candidate.id === id);
  const target = { address: {}, client, dialect: dialectOf(client) };
  const task = (about, work) => ({
    ...about,
    run: work,
  });
  const property = fc.property(fc.shuffledSubarray(many(String), { minLength: 6, maxLength: 12 }), (names) => {
    const removed = editEntries(target, text, () => names.map((name) => task({ name }, (editor) => editor.put())));
    for (const name of names) expect(removed.text).not.toMatch(new RegExp(`(name: |Name: |row-)${name}\\b`));
    const back = removed.steps.toReversed().map((step) => task(step, (editor) => reverseStep(editor, step)));
    expect(editEntries(target, removed.text, () => back).text).toBe(text);
  });
  fc.assert(property, { seed: 7, numRuns: 4 });
});

test('a value that a distant alias repeats or brings in is refused, with its line in the whole file', async () => {
  const box = sandbox();
  const server = (name, args) => `  ${name}: { name: ${name}, type: stdio, cmd: npx, args: ${args} }\n`;
  const servers = many((name, n) => server(name, { 10: '&shared [x]', 30: '*shared' }[n] ?? '[x]'));
  box.write(GOOSE, `more: &more\n${server('merged', '[x]')}extensions:\n  <<: *more\n${servers.join('')}`);
  const plan = await adopt(box.context, {});
  expect(noticesOf(plan, 'refused')).toEqual([
    expect.stringMatching(/^merged goose: line 3: .*comes from a YAML alias/),
    expect.stringMatching(/^s10 goose: line 15: .*\*shared repeats/),
    expect.stringMatching(/^s30 goose: line 35: .*comes from a YAML alias/),
  ]);
  expect(changesOf(plan)).toHaveLength(38);
});

test("with many servers, the tools' data stays short and says what comes next", async () => {
  const servers = Object.fromEntries(many((name) => [name, entry(name)], 250));
  const box = sandbox({ servers });
  box.write(CURSOR, { mcpServers: servers });
  const dataOf = async (tool, input) => (await dispatch(tool, input, box.context)).structuredContent;
  const [listed, adopted] = [await dataOf('mcp_inventory', {}), await dataOf('mcp_apply', { action: 'adopt' })];
  expect(listed.omitted.join()).toContain(`${500 - listed.servers.length - listed.own.length} more are left out`);
  expect(adopted.message).toMatch(/write: true.* 50 more/);
  for (const data of [listed, adopted]) expect(JSON.stringify(data).length).toBeLessThan(50_000);
});

test('however YAML values are shared, a batch does and refuses what its edits would one by one', () => {
  const sharing = fc.array(fc.tuple(fc.nat(5), fc.nat()), { minLength: 40, maxLength: 40 });
  const edits = fc.array(fc.tuple(fc.nat(39), fc.constantFrom([], ['args'], ['args', 0], ['cmd']), fc.boolean()), {
    minLength: 6,
  });
  const property = fc.property(sharing, edits, (choices, changes) => {
    const anchors = { map: [], list: [] };
    const anchor = (kind, name) => anchors[kind].push(name) && `&${name}`;
    const members = many((name, n) => {
      const [way, which] = choices[n];
      const alias = (kind) => anchors[kind][which % anchors[kind].length];
      const merge = way === 0 && alias('map') ? `    <<: *${alias('map')}\n` : '';
      const args = way === 1 && alias('list') ? `*${alias('list')}` : `${way === 2 ? anchor('list', name) : ''} [x]`;
      return `  ${name}: ${way === 3 ? anchor('map', name) : ''} # about ${name}\n${merge}    cmd: npx\n    args: ${args}\n`;
    });
    const text = `servers:\n${members.join('')}`;
    const [alone, together] = [openDocument('yaml', text), openDocument('yaml', text)];
    const change =
      (document) =>
      ([n, inner, removes]) => {
        try {
          return void document.set(['servers', `s${n}`, ...inner], removes ? undefined : 'new');
        } catch (error) {
          if (!(error instanceof FormatError)) throw error;
          // A batch counts lines as they were at its start.
          return error.message.replace(/^line \d+/, '');
        }
      };
    expect(together.editEach(changes, change(together))).toEqual(changes.map(change(alone)));
    expect(together.text).toBe(alone.text);
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 8) });
});
