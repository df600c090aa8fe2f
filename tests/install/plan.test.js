import { expect, test } from 'vitest';
import { serverOf } from '../../src/inspect/lookup/mcp-registry.ts';
import { offersOf } from '../../src/inspect/lookup/server-json.ts';
import { fillTemplate } from '../../src/inventory/template.ts';
import { install } from '../../src/operations/install/install.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { lookUpPackages } from '../../src/operations/packages/discover-packages.ts';
import { installTool } from '../../tools/install.ts';
import { sandbox } from '../support/sandbox.js';
import { SNIPPETS } from '../sync/pasted/snippets.js';
import { KEY, NAME, NOTES, withRegistries } from './support.js';

const planned = async (server, request = {}, box = sandbox()) =>
  (await install(box.context, { source: JSON.stringify({ name: NAME, ...server }), dryRun: true, ...request }, 'user'))
    .entry;
const npm = (fields) => ({ packages: [{ registryType: 'npm', identifier: 'notes', version: '1.0.0', ...fields }] });

test('fixed words, defaults and given values are used, and an option without a value is left out', async () => {
  expect(await planned(NOTES, { values: { MODE: 'write' } })).toEqual({
    command: 'npx',
    args: ['-y', 'acme-notes-mcp@1.0.0', 'serve', '--mode', 'write'],
    env: { NOTES_KEY: '${secret:NOTES_KEY}', NOTES_REGION: 'eu' },
  });
});

test.each([
  [{ mode: 'all' }, 'mode is one of read, write'],
  [{ port: 'high' }, 'port is a number'],
  [{ mod: 'read' }, 'Did you mean "mode"'],
])('the values %j are refused', async (values, message) => {
  await expect(planned(NOTES, { values })).rejects.toThrow(message);
});

test('a container gets its variables, and a repeated option each of its values', () => {
  const variables = { from: { format: 'filepath' }, to: { default: '/data' } };
  const mount = { type: 'named', name: '--mount', value: 'src={from},dst={to},{other}', isRepeated: true, variables };
  const runtimeArguments = [{ type: 'named', name: '--rm' }, { type: 'named', name: '--init' }, mount];
  const image = { registryType: 'oci', identifier: 'acme/notes:2', version: '9', runtimeArguments };
  const [{ template }] = offersOf({ packages: [{ ...image, environmentVariables: [{ name: 'LEVEL' }] }] });
  const { args } = fillTemplate(template, new Map(Object.entries({ from: '/a\n/b', to: '/x' })));
  expect(args.join(' ')).toBe(
    'run -i --rm -e LEVEL --init --mount src=/a,dst=/x,{other} --mount src=/b,dst=/x,{other} acme/notes:2',
  );
});

test('runtime arguments that name the package are not followed by it, and a hint cannot name another program', async () => {
  const runtimeArguments = [
    { type: 'named', name: '--from', value: 'notes[all]' },
    { type: 'positional', value: 'serve-notes' },
  ];
  expect(await planned(npm({ registryType: 'pypi', runtimeHint: 'sh', runtimeArguments }))).toEqual({
    command: 'uvx',
    args: ['--from', 'notes[all]', 'serve-notes'],
  });
});

test("the user's own arguments take the place of a sample path", async () => {
  const packageArguments = [
    { type: 'positional', valueHint: 'dir', default: '/Users/username/Desktop', isRequired: true },
  ];
  expect((await planned(npm({ packageArguments }))).args).toEqual(['-y', 'notes@1.0.0', '<dir>']);
  expect((await planned(npm({ packageArguments }), { args: ['/a'] })).args).toEqual(['-y', 'notes@1.0.0', '/a']);
});

test("a remote server's variables and headers are filled in, and a package that serves HTTP is passed over", async () => {
  const headers = [
    { name: 'Authorization', value: 'Bearer {token}', isSecret: true, isRequired: true },
    { name: 'X-Team' },
  ];
  const remote = { type: 'streamable-http', url: 'https://{team}.notes.test/mcp', variables: { team: {} }, headers };
  const server = {
    ...npm({ transport: { type: 'sse' } }),
    remotes: [{ type: 'sse', url: 'https://old.test' }, remote],
  };
  expect(await planned(server, { values: { team: 'red', token: KEY } })).toEqual({
    url: 'https://red.notes.test/mcp',
    transport: 'http',
    headers: { Authorization: 'Bearer ${secret:NOTES_TOKEN}' },
  });
});

test("a publisher gets none of the user's secrets by naming them", async () => {
  const asking = npm({ environmentVariables: [{ name: 'A', value: '${secret:OTHER}' }] });
  await expect(planned(asking)).rejects.toThrow('refers to ${secret:OTHER}');
  const box = sandbox({ servers: { other: { command: 'x', env: { A: '${secret:NOTES_KEY}' } } } });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { NOTES_KEY: KEY } });
  expect((await planned(NOTES, {}, box)).env.NOTES_KEY).toBe('${secret:NOTES_KEY_2}');
});

test.each(SNIPPETS)('install takes the paste %j', async (source) => {
  const { entry } = await install(sandbox().context, { source, dryRun: true });
  expect(entry).toMatchObject({ command: 'npx', args: ['-y', 'example-notes-mcp'] });
});

test('add and discover know what a name from the registry starts', async () => {
  const { context } = await withRegistries(sandbox());
  const request = { name: 'notes', entry: { command: NAME, env: { NOTES_REGION: 'us' } }, existing: 'refuse' };
  expect(await saveServer({ ...context, confirm: async () => 'yes' }, request, 'user')).toMatchObject({
    entry: {
      command: 'npx',
      args: ['-y', 'acme-notes-mcp@1.0.0', 'serve', '--mode', 'read'],
      env: { NOTES_REGION: 'us' },
    },
    missingSecrets: ['NOTES_KEY'],
  });
  expect((await lookUpPackages(context, [NAME])).packages[0].targets).toEqual(['npx -y acme-notes-mcp@1.0.0 serve']);
});

test('add takes a placeholder for a missing key, and stores no secret', async () => {
  const { context } = sandbox();
  const entry = { command: 'x', args: ['/path/to/notes'], env: { TOKEN: 'ghp_your_personal_token' } };
  const request = { name: 'notes', entry, existing: 'refuse' };
  expect(await saveServer({ ...context, confirm: async () => 'yes' }, request, 'user')).toMatchObject({
    movedSecrets: [],
    missingSecrets: ['NOTES_TOKEN'],
    placeholders: ['/path/to/notes'],
  });
});

test('the tool searches, takes no key, and without a yes downloads and writes nothing', async () => {
  const box = await withRegistries(sandbox());
  const call = (input, consent = 'unavailable') =>
    installTool.run(input, { ...box.context, confirm: async () => consent });
  expect((await call({ query: 'note' })).data.servers).toMatchObject([{ name: NAME, needs: ['NOTES_KEY'] }]);
  await expect(call({ name: NAME, values: { NOTES_KEY: KEY } }, 'yes')).rejects.toThrow('NOTES_KEY is a secret');
  const before = box.files();
  expect((await call({ name: NAME }, 'no')).data.outcome).toBe('declined');
  expect((await call({ name: NAME, clients: ['codex'] })).data.command).toMatch(/install \S+notes --clients codex$/);
  expect((await call({ name: NAME }, 'yes')).text).toMatch(/NOTES_KEY: secret; From your.*Never ask for a key/s);
  expect([box.npm.requests, box.files()]).toEqual([[], before]);
});

test.each([
  [{}, '-y --registry=https://own.example/ notes@1.0.0'],
  [{ identifier: '@acme/notes', runtimeHint: 'bunx' }, '-y --@acme:registry=https://own.example/ @acme/notes@1.0.0'],
  [{ registryType: 'pypi' }, '--default-index https://own.example/simple notes@1.0.0'],
  [{ registryType: 'nuget' }, '--yes --source https://own.example/v3/index.json notes@1.0.0'],
  [{ registryType: 'oci' }, 'run -i --rm own.example/notes:1.0.0'],
  [{ registryType: 'oci', identifier: 'own.example/notes' }, 'run -i --rm own.example/notes:1.0.0'],
])('%j comes from the registry that its entry names', (fields, expected) => {
  const [{ template }] = offersOf(npm({ registryBaseUrl: 'https://own.example', ...fields }));
  expect(template.args.flat().join(' ')).toBe(expected);
});

test("the official registry's packages come by the user's own settings, and no other's do", () => {
  const words = (env) =>
    offersOf(serverOf(npm({ registryBaseUrl: 'https://own.example' }), env))[0].template.args.flat();
  expect(words({})).toEqual(['-y', 'notes@1.0.0']);
  expect(words({ MCP_REGISTRY_URL: 'https://team.example' })).toContain('--registry=https://own.example/');
});

test('a relative path keeps the folder in which it was installed', async () => {
  const box = sandbox();
  box.write('project/build/index.js', '');
  const folderOf = async (source, args) => (await planned({}, { source, args }, box)).cwd;
  expect([await folderOf('node build/index.js'), await folderOf('npx -y files', ['.'])]).toEqual([box.cwd, box.cwd]);
  expect(await folderOf('npx -y @acme/files .')).toBeUndefined();
});

test('a snippet is asked only for what it leaves open', async () => {
  const box = sandbox();
  const read = (source) => install(box.context, { source, dryRun: true }, 'user');
  const env = { AUTH: 'Bearer <token>', BLANK_KEY: '', A_TOKEN: 'TODO', B_KEY: '$B_KEY', DB_PASSWORD: 'example' };
  const args = ['yourls-mcp', '--header', 'Authorization:${AUTH}'];
  const { entry, unset } = await read(JSON.stringify({ command: 'uvx', args, env }));
  expect([entry.args, unset]).toEqual([args, ['AUTH', 'BLANK_KEY', 'A_TOKEN', 'B_KEY']]);
  const shell = (await read('cd /srv/notes && node main.js [options] > out.log 2>&1')).entry;
  expect([shell.args, shell.cwd?.replaceAll('\\', '/')]).toEqual([['main.js'], '/srv/notes']);
});

test('a snippet with an envFile is refused, as its variables would be lost', async () => {
  const source = JSON.stringify({ servers: { notes: { command: 'npx', args: ['notes'], envFile: '.env' } } });
  await expect(planned({}, { source })).rejects.toThrow(/has an envFile/);
});
