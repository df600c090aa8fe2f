import { describe, expect, test } from 'vitest';
import { readNames } from '../../src/inspect/list-file.ts';
import { lookUpConfigured, lookUpPackages, searchServers } from '../../src/operations/packages/discover-packages.ts';
import { sandbox } from '../support/sandbox.js';
import { listingOf, mockApi, pointAt } from './mocks.js';

const TOKEN = 'github-token-value';
const notes = listingOf([
  { name: 'notes', version: '1.4.0', bin: 'a.js', deprecated: 'Use 2.' },
  {
    name: 'notes',
    version: '2.0.0',
    bin: { n: 'a.js' },
    description: 'Keeps \u001b[31mnotes',
    scripts: { postinstall: 'x', test: 'y' },
  },
]);

async function setUp(answer, config) {
  const box = sandbox(config);
  const api = await mockApi(answer);
  pointAt(box, api.url);
  box.env.GITHUB_TOKEN = TOKEN;
  return { box, api };
}

describe('npm', () => {
  test('prints each request and sends only the name', async () => {
    const { box, api } = await setUp(() => ({ body: notes }));
    const { stdout, stderr, exitCode } = await box.cli(['discover', 'notes', 'notes@^1']);
    expect(exitCode).toBe(0);
    expect(stderr).toBe(`GET ${api.url}/notes\nGET ${api.url}/notes`);
    expect(stdout).toMatch(/notes 2\.0\.0 \(npm\)\n {2}About: Keeps notes\n[\s\S]*Install scripts: postinstall\n/);
    expect(stdout).toContain('notes 1.4.0 (npm)\n  Deprecated: Use 2.');
    expect(Object.keys(api.requests[0].headers).sort()).toEqual(['accept', 'connection', 'host', 'user-agent']);
  });

  test("uses a scope's own registry, also from inside a workspace", async () => {
    const { box, api } = await setUp(() => undefined);
    const scoped = await mockApi(() => ({ body: notes }));
    box.write('project/.npmrc', `@corp:registry=${scoped.url}/npm/`);
    box.write('project/package.json', { workspaces: ['app'] });
    box.write('project/app/package.json', { name: 'app' });
    const { ok } = await lookUpPackages({ ...box.context, cwd: `${box.cwd}/app` }, ['@corp/notes']);
    expect([ok, scoped.paths(), api.paths()]).toEqual([true, ['/npm/@corp%2fnotes'], []]);
  });

  test("a project's .npmrc cannot put a secret into the address", async () => {
    const { box, api } = await setUp(() => undefined);
    box.write('project/.npmrc', `@corp:registry=${api.url}/\${GITHUB_TOKEN}/`);
    await lookUpPackages(box.context, ['@corp/notes']);
    expect(api.paths()).toEqual([expect.not.stringContaining(TOKEN)]);
  });

  test('looks up the packages in the configs, and sends nothing else of them', async () => {
    const servers = {
      a: { command: 'npx', args: ['-y', 'notes@1.4.0', '--key', 'private'] },
      b: { command: 'uvx', args: ['py-notes'] },
      c: { command: 'npx', args: ['./private/server'] },
    };
    const { box, api } = await setUp(() => ({ body: notes }), { servers });
    expect(await lookUpConfigured(box.context)).toMatchObject({
      ok: true,
      packages: [{ name: 'notes', version: '1.4.0', usedBy: ['a'] }],
      misses: [{ query: 'uvx:py-notes', kind: 'unsupported' }],
    });
    expect(api.paths()).toEqual(['/notes']);
  });

  test('one miss does not hide the rest', async () => {
    const { box, api } = await setUp(({ pathname }) => (pathname === '/notes' ? { body: notes } : undefined));
    box.write('project/list.txt', 'gone\nnotes\nnotes@9\n../etc\n');
    const { exitCode, stdout } = await box.cli(['discover', 'list.txt', '--json']);
    const { packages, misses } = JSON.parse(stdout);
    expect([exitCode, packages.length]).toEqual([1, 1]);
    expect(misses.map(({ kind }) => kind)).toEqual(['not-found', 'not-found', 'invalid']);
    expect(api.paths().sort()).toEqual(['/gone', '/notes', '/notes']);
  });
});

describe('GitHub', () => {
  const content = Buffer.from('{"name":"notes"}').toString('base64');
  const repository = ({ pathname }) => ({
    body: pathname.includes('/contents/') ? { content } : { full_name: 'o/r', stargazers_count: 7 },
  });
  const missFor = async (answer) => (await lookUpPackages((await setUp(answer)).box.context, ['o/r'])).misses[0];

  test('gets the token, and nobody else does', async () => {
    const { box, api } = await setUp(() => ({ body: notes }));
    const github = await mockApi(repository);
    box.env.GITHUB_API_URL = github.url;
    const found = await lookUpPackages(box.context, ['https://github.com/o/r/tree/main/src/x', 'notes', 'io.x/notes']);
    expect(found.packages[0]).toMatchObject({ name: 'o/r', stars: 7, packageName: 'notes' });
    expect(github.paths()).toEqual(['/repos/o/r', '/repos/o/r/contents/src/x/package.json?ref=main']);
    expect(github.requests[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
    expect(api.requests).toHaveLength(2);
    expect(JSON.stringify([api.requests, found])).not.toContain(TOKEN);
  });

  test('follows a renamed repository, but never to another host', async () => {
    const moved = (location) => (url) =>
      url.pathname === '/repos/o/r' ? { status: 301, headers: { location } } : repository(url);
    const other = await mockApi(repository);
    expect(await missFor(moved('/repositories/1'))).toBeUndefined();
    expect((await missFor(moved(`${other.url}/x`))).message).toContain('was not followed');
    expect(other.requests).toEqual([]);
  });

  test('waits out a short rate limit', async () => {
    let asked = 0;
    expect(
      await missFor((url) => (asked++ ? repository(url) : { status: 429, headers: { 'retry-after': '0' } })),
    ).toBeUndefined();
  });

  test.each([
    [{ status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '99999999999' } }, 'rate-limited'],
    [{ status: 401 }, 'refused'],
    [{ body: Buffer.from('<html>') }, 'refused'],
  ])('reports %j', async (reply, kind) => {
    expect((await missFor(() => reply)).kind).toBe(kind);
  });

  test('stops asking a host that wants a long pause', async () => {
    const { box, api } = await setUp(() => ({ status: 429, headers: { 'retry-after': '120' } }));
    const { misses } = await lookUpPackages(
      box.context,
      Array.from({ length: 40 }, (_, n) => `o/r${n}`),
    );
    expect(misses.map(({ message }) => message)).toEqual(Array(40).fill(expect.stringContaining('in 120 seconds')));
    expect(api.requests.length).toBeLessThan(10);
  });

  test('says when there is no network', async () => {
    const { box, api } = await setUp(repository);
    await api.close();
    const { misses } = await lookUpPackages(box.context, ['o/r']);
    expect(misses).toMatchObject([{ kind: 'unreachable', message: expect.stringContaining('ECONNREFUSED') }]);
  });
});

describe('the MCP registry', () => {
  const entry = (n, status = 'active') => ({
    server: {
      name: `io.x/notes${n}`,
      packages: [
        {
          registryType: 'pypi',
          identifier: 'notes',
          version: '1.0',
          environmentVariables: [{ name: 'KEY', isRequired: true }],
        },
      ],
      remotes: [{ type: 'sse', url: 'https://notes.example/sse' }],
    },
    _meta: { 'io.modelcontextprotocol.registry/official': { status } },
  });
  const pages = ({ searchParams }) => {
    const page = Number(searchParams.get('cursor'));
    return {
      body: {
        servers: [entry(page), entry('gone', 'deleted')],
        metadata: page < 2 ? { nextCursor: `${page + 1}` } : {},
      },
    };
  };

  test('is searched across pages, up to the limit', async () => {
    const { box, api } = await setUp(pages);
    const all = await searchServers(box.context, 'a&b');
    expect(all.packages.map(({ name }) => name)).toEqual(['io.x/notes0', 'io.x/notes1', 'io.x/notes2']);
    expect(all.packages[0]).toMatchObject({
      requiredEnv: ['KEY'],
      targets: ['uvx:notes@1.0', 'https://notes.example/sse'],
    });
    expect(api.paths()[1]).toBe('/v0.1/servers?search=a%26b&version=latest&limit=100&cursor=1');
    expect(await box.json(['discover', '--search', 'a', '--limit', '1'])).toMatchObject({ more: true, packages: [{}] });
  });

  test('keeps what it found before a cursor looped', async () => {
    const { box } = await setUp(() => ({ body: { servers: [entry(1)], metadata: { nextCursor: 'same' } } }));
    expect(await searchServers(box.context, 'a')).toMatchObject({
      ok: false,
      packages: [{}],
      misses: [{ kind: 'refused' }],
    });
  });
});

test.each([
  'a\nb',
  '\uFEFFa\r\n\r\n\tb  # why\r\n',
  '# mine\n- a\n* b\n',
  '["a", "b"]',
  '```json\n// mine\n["a", "b",]\n```',
])('reads the list %j', (text) => {
  expect(readNames(sandbox().write('list', text))).toEqual(['a', 'b']);
});
