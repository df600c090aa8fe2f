import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtinClients } from '../../plugins/builtin.ts';
import { dialectOf } from '../../plugins/descriptor.ts';
import { inventoryFields, toDefinition } from '../../plugins/entries/portable.ts';
import { readEntries } from '../../plugins/entries/read.ts';
import { slotsOf } from '../../plugins/entries/slots.ts';
import { CannotExpress, encodeServer, placeEntry, removalPaths } from '../../plugins/entries/write.ts';
import { openDocument, parseConfig } from '../../plugins/formats/index.ts';
import { parseDefinition } from '../../src/core/definition.ts';

const client = (id) => builtinClients().find((each) => each.id === id);
const encode = (descriptor, name, entry, options) =>
  encodeServer(descriptor, name, { ...entry, ...parseDefinition(entry) }, options);
const FOLDERS = { userHome: '/home/sam', project: null };
const URL = 'https://a.test/mcp';
const withFiles = builtinClients().filter(({ files }) => files.length > 0);

function written(descriptor, definitions) {
  const dialect = dialectOf(descriptor);
  const document = openDocument(dialect.format, '');
  for (const [name, definition] of Object.entries(definitions)) {
    const { path, value } = placeEntry(dialect, document.value, name, encode(descriptor, name, definition));
    document.set(path, value);
  }
  return document;
}

function imported(entry) {
  const { definition, unresolved } = toDefinition(entry, FOLDERS);
  return { definition: inventoryFields(definition), unresolved };
}

const entriesIn = (descriptor, { text }) => readEntries(dialectOf(descriptor), parseConfig(descriptor.format, text));

test('there are 25 clients', () => {
  expect(new Set(builtinClients().map(({ id }) => id)).size).toBe(25);
});

test.each(withFiles)('$id reads back what was written, unless it was refused', (descriptor) => {
  const piece = fc.constantFrom('a', 'é', '/', '-', '$x', '${Y}', '{env:Z}', '~', '!!js ', '${env:A}', '${env:B:-c}');
  const text = fc.oneof(
    fc.constant('plain'),
    fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join('')),
  );
  const definitions = fc.oneof(
    fc.record({ command: fc.constant('node'), args: fc.tuple(text), env: fc.record({ K: text }) }),
    fc.record({ url: fc.constant(URL), transport: fc.constant('http'), headers: fc.record({ H: text }) }),
  );
  let accepted = 0;
  const roundTrip = (definition) => {
    let document;
    try {
      document = written(descriptor, { a: definition });
    } catch (error) {
      if (error instanceof CannotExpress) return;
      throw error;
    }
    accepted++;
    const { entries, faults } = entriesIn(descriptor, document);
    expect(faults).toEqual([]);
    expect(entries.map((entry) => imported(entry))).toEqual([{ definition, unresolved: [] }]);
  };
  fc.assert(fc.property(definitions, roundTrip), { seed: 3, numRuns: 80 });
  expect(accepted).toBeGreaterThan(5);
});

test.each(withFiles)('$id has a server replaced and removed beside another', (descriptor) => {
  const dialect = dialectOf(descriptor);
  const document = written(descriptor, { a: { command: 'one' }, b: { command: 'two' } });
  const { path, value } = placeEntry(dialect, document.value, 'b', encode(descriptor, 'b', { command: 'three' }));
  document.set(path, value);
  const [first] = slotsOf(dialect, document.value).slots;
  for (const row of removalPaths(document.value, first)) document.remove(row);
  expect(entriesIn(descriptor, document).entries).toMatchObject([{ name: 'b', command: 'three' }]);
});

const BEARER = { url: URL, headers: { Authorization: 'Bearer ${env:T}' } };
const PASSED_ON = { command: 'a', env: { T: '${env:T}' } };

test.each([
  ['claude-code', BEARER, { type: 'http', url: URL, headers: { Authorization: 'Bearer ${T}' } }],
  ['codex', PASSED_ON, { command: 'a', env_vars: ['T'] }],
  [
    'codex',
    { url: URL, headers: { ...BEARER.headers, A: '${env:A}', B: 'b' } },
    { url: URL, bearer_token_env_var: 'T', env_http_headers: { A: 'A' }, http_headers: { B: 'b' } },
  ],
  ['zed', PASSED_ON, { command: 'a', args: [] }],
  ['qwen', { url: URL }, { httpUrl: URL }],
  ['cline', { url: URL, enabled: false }, { type: 'streamableHttp', url: URL, disabled: true }],
  ['opencode', { ...PASSED_ON, args: ['b'] }, { type: 'local', command: ['a', 'b'], environment: { T: '{env:T}' } }],
  ['copilot', { command: 'a' }, { type: 'local', command: 'a', args: [], tools: ['*'] }],
  [
    'goose',
    BEARER,
    {
      name: 'a',
      type: 'streamable_http',
      uri: URL,
      headers: { Authorization: 'Bearer ${T}' },
      env_keys: ['T'],
      enabled: true,
      description: '',
    },
  ],
  [
    'continue',
    BEARER,
    {
      name: 'a',
      type: 'streamable-http',
      url: URL,
      requestOptions: { headers: { Authorization: 'Bearer ${{ secrets.T }}' } },
    },
  ],
])('%s gets its own shape', (id, definition, entry) => {
  expect(encode(client(id), 'a', definition)).toEqual(entry);
});

test('DeepSeek Harness gets a variable as a tag', () => {
  expect(written(client('deepseek-harness'), { a: PASSED_ON }).text).toMatch(/ T: !!js process\.env\.T\n/);
});

test("opencode's second layout is kept where a file has it", () => {
  const [opencode, document] = [client('opencode'), { mcp: { servers: {} } }];
  const entry = encode(opencode, 'a', { command: 'a', enabled: false }, { document });
  expect(placeEntry(dialectOf(opencode), document, 'a', entry)).toEqual({
    path: ['mcp', 'servers', 'a'],
    value: { type: 'local', command: ['a'], disabled: true },
  });
});

test.each([
  ['codex', 'a', { url: URL, transport: 'sse' }, 'an SSE server'],
  ['codex', 'a', { command: 'a', env: { A: '${env:B}' } }, '${env:B} in env.A'],
  ['claude-desktop', 'a', { url: URL }, 'an HTTP server'],
  ['claude-desktop', 'a', PASSED_ON, '${env:T}'],
  ['claude-code', 'a', { command: 'a', cwd: '/x' }, 'a working directory'],
  ['claude-code', 'a', { command: 'a', env: { A: '${secret:A}' } }, '${secret:A}'],
  ['claude-code', 'a', { command: 'a', enabled: false }, 'a disabled server'],
  ['claude-code', 'a', { command: 'a', tools: { deny: ['x'] } }, 'hidden tools'],
  ['claude-code', 'workspace', { command: 'a' }, 'reserves'],
  ['claude-code', 'a b', { command: 'a' }, 'letters, digits'],
  ['gemini', 'a', { command: 'a', env: { A: 'pa$word' } }, 'env.A, which it would expand'],
  ['cursor', 'a', { command: 'a', args: ['${env:A:-b}'] }, '${env:A:-…}'],
  ['trae', 'a', { command: '/My Tools/a' }, 'a space'],
  ['goose', 'a', { command: 'a', env: { PATH: '/bin' } }, 'PATH'],
  ['unsloth', 'a', { command: 'a' }, 'a stdio server'],
])('%s refuses %s as %j', (id, name, definition, what) => {
  expect(() => encode(client(id), name, definition)).toThrow(what);
});

test('what only the client can fill in is named on import', () => {
  const args = ['${userHome}${/}a', '${workspaceFolder}', '${input:stage}'];
  const [entry] = readEntries(dialectOf(client('vscode')), {
    servers: { a: { command: 'a', args, envFile: '.env' } },
  }).entries;
  expect(imported(entry)).toEqual({
    definition: { command: 'a', args: ['/home/sam/a', '${env:workspaceFolder}', '${input:stage}'], envFile: '.env' },
    unresolved: ['${input:stage}'],
  });
});

test.each([
  ['vscode', 'servers', { sandboxEnabled: true }],
  ['zed', 'context_servers', { remote: true }],
  ['codex', 'mcp_servers', { experimental_environment: 'remote' }],
])('%s can run a server where a relay could not work', (id, key, fields) => {
  const document = { [key]: { a: { command: 'a', ...fields }, b: { command: 'b' } } };
  expect(readEntries(dialectOf(client(id)), document).entries).toMatchObject([
    { sandboxed: true },
    { sandboxed: false },
  ]);
});

test.each([
  ['5000', 5000],
  ['5000.0', 5000],
  ['soon', null],
  ['""', null],
])('a start-up limit of %s in YAML is %s', (spelling, startupLimitMs) => {
  const text = `mcpServers:\n- name: a\n  command: a\n  connectionTimeout: ${spelling}\n`;
  expect(entriesIn(client('continue'), { text }).entries).toMatchObject([{ startupLimitMs }]);
});
