import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { classify } from '../../../src/diagnosis/classify.ts';
import { sandbox } from '../../support/sandbox.js';
import { bridge, call, failure, httpServer, result, sessionServer } from '../support.js';
import { logIn, protectedServer, startLogin } from './issuer.js';

function loginFiles({ stateDir }) {
  const folder = join(stateDir, 'logins');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name));
}

async function setUp(settings, entry) {
  const site = await protectedServer(settings);
  const box = sandbox({ servers: { far: { url: site.url, ...entry } } });
  return { site, box };
}

async function loggedIn(settings) {
  const { site, box } = await setUp(settings);
  await logIn(box, ['far']);
  const secrets = [];
  const link = await bridge(site.url, { stateDir: box.stateDir, onSecret: (secret) => secrets.push(secret) });
  return { site, box, link, secrets, file: loginFiles(box)[0] };
}

describe('login', () => {
  test('stores the tokens for the user alone, prints none, and lets a waiting connection in', {
    tags: 'posix',
  }, async () => {
    const { site, box } = await setUp({}, { headers: { 'X-Tenant': 'private' } });
    const link = await bridge(site.url, { stateDir: box.stateDir });
    link.send(call(1));
    const { symptom, unprocessed } = await link.failure(1);
    expect([symptom.loginCommand, unprocessed]).toEqual([expect.stringMatching(/ login far$/), true]);
    expect(site.issuer.seen).toEqual([]);

    const { stdout, stderr, exitCode } = await logIn(box, ['far']);
    expect([exitCode, stderr]).toEqual([0, '']);
    expect(stdout).toContain('Logged in to far (scope: read)');
    expect(stdout).not.toContain(site.access);
    const [file] = loginFiles(box);
    expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ version: 1, accessToken: site.access });
    expect(site.issuer.seen.filter(({ headers }) => 'x-tenant' in headers)).toEqual([]);
    expect(await link.ask(call(2))).toHaveProperty('result');
  });

  test('opens the browser', { tags: 'linux' }, async () => {
    const { box } = await setUp();
    const browser = box.write('browser', `#!${process.execPath}\nfetch(process.argv[2]);\n`);
    chmodSync(browser, 0o700);
    expect((await box.cli(['login', 'far'], { env: { BROWSER: browser } })).stdout).toContain('Logged in');
  });

  test('serves only the name and the URL that it was made for', async () => {
    const site = await protectedServer();
    const box = sandbox();
    await logIn(box, ['other', '--url', site.url]);
    await logIn(box, ['far', '--url', site.url]);
    expect(loginFiles(box)).toHaveLength(2);
    const elsewhere = await sessionServer();
    await (await bridge(elsewhere.url, { stateDir: box.stateDir })).ask(call(1));
    expect(elsewhere.seen[0].headers).not.toHaveProperty('authorization');
    expect(await (await bridge(site.url, { stateDir: box.stateDir })).ask(call(1))).toHaveProperty('result');
  });

  test('waits on after a visit with the wrong state', async () => {
    const { box } = await setUp();
    const { link, finished } = await startLogin(box, ['far']);
    expect((await fetch(`${link.searchParams.get('redirect_uri')}?code=theirs&state=guess`)).status).toBe(400);
    await fetch(link);
    expect((await finished).exitCode).toBe(0);
  });

  test('uses a client that was registered by hand', async () => {
    const { site, box } = await setUp({ metadata: { registration_endpoint: undefined } });
    expect((await box.cli(['login', 'far'])).stderr).toContain('--client-id');
    await logIn(box, ['far', '--client-id', 'mine'], { env: { MCP_MANAGER_CLIENT_SECRET: 'hush' } });
    expect(site.issuer.seen.at(-1).body).toContain('client_id=mine&client_secret=hush');
  });

  test.each([
    [undefined, [], 'does not say that it supports PKCE'],
    [['plain'], ['--assume-pkce'], 'does not support PKCE'],
  ])('refuses an issuer whose PKCE methods are %j, before it registers', async (methods, flags, said) => {
    const { site, box } = await setUp({ metadata: { code_challenge_methods_supported: methods } });
    const { exitCode, stdout, stderr } = await box.cli(['login', 'far', '--no-browser', ...flags]);
    expect([exitCode, stdout, stderr]).toEqual([1, '', expect.stringContaining(said)]);
    expect(site.issuer.sent('POST')).toEqual([]);
  });

  test("goes on with an issuer that is silent about PKCE on the user's word, and still uses it", async () => {
    const { box } = await setUp({ metadata: { code_challenge_methods_supported: undefined } });
    const { link, exitCode } = await logIn(box, ['far', '--assume-pkce']);
    expect([exitCode, link.searchParams.get('code_challenge_method')]).toEqual([0, 'S256']);
  });

  test('names the resource at each step, without its query, where the server publishes none', async () => {
    const site = await protectedServer({ isOwnIssuer: true, expiresIn: 0.001 });
    const box = sandbox();
    const url = `${site.url}?key=private`;
    expect((await logIn(box, ['far', '--url', url])).link.searchParams.get('resource')).toBe(site.url);
    await (await bridge(url, { stateDir: box.stateDir })).ask(call(1));
    const forms = site.issuer.seen.filter((seen) => seen.url === '/token').map(({ body }) => new URLSearchParams(body));
    expect(forms.map((form) => [form.get('grant_type'), form.get('resource')])).toEqual([
      ['authorization_code', site.url],
      ['refresh_token', site.url],
    ]);
  });

  test.each([
    [[], null],
    [['--consent'], 'consent'],
  ])('with %j asks for offline access with the prompt %j', async (flags, prompt) => {
    const { box } = await setUp({ metadata: { scopes_supported: ['read', 'offline_access'] } });
    const { searchParams } = (await logIn(box, ['far', ...flags])).link;
    expect([searchParams.get('scope'), searchParams.get('prompt')]).toEqual(['read offline_access', prompt]);
  });

  describe('with a client ID metadata document', () => {
    const DOCUMENT = 'https://client.example/mcp-manager.json';
    const reads = { client_id_metadata_document_supported: true };

    test.each([
      [reads, DOCUMENT, 0],
      [{}, 'registered', 1],
    ])('at an issuer with %j is the client %s, also when it renews', async (metadata, id, registrations) => {
      const { site, box } = await setUp({ metadata, expiresIn: 0.001 });
      const { link } = await logIn(box, ['far', '--client-metadata-url', DOCUMENT]);
      await (await bridge(site.url, { stateDir: box.stateDir })).ask(call(1));
      const renewal = new URLSearchParams(site.issuer.seen.at(-1).body);
      expect([link.searchParams.get('client_id'), renewal.get('client_id'), site.refreshes]).toEqual([id, id, 1]);
      expect(site.issuer.seen.filter(({ url }) => url === '/register')).toHaveLength(registrations);
    });

    test('is asked for where the issuer registers nobody, and must be at an HTTPS URL', async () => {
      const { box } = await setUp({ metadata: { ...reads, registration_endpoint: undefined } });
      expect((await box.cli(['login', 'far'])).stderr).toContain('give --client-metadata-url');
      const plain = await box.cli(['login', 'far', '--client-metadata-url', DOCUMENT.replace('https', 'http')]);
      expect(plain.stderr).toContain('takes an https:// URL');
    });
  });

  test('steps up to the scope that a 403 names, and keeps the rest', { tags: 'posix' }, async () => {
    const challenge = { 'www-authenticate': 'Bearer error="insufficient_scope", scope="write admin"' };
    const { box, link } = await loggedIn({ handlers: { 'tools/call': ({ reply }) => reply(403, '', challenge) } });
    link.send(call(1));
    expect((await link.failure(1)).symptom.loginCommand).toContain("login far --scope 'write admin'");
    expect((await logIn(box, ['far', '--scope', 'write admin'])).link.searchParams.get('scope')).toBe(
      'read write admin',
    );
  });

  test.each([
    [{ error: 'access_denied' }, 'access_denied'],
    [{ code: 'code', iss: 'http://127.0.0.1:1' }, 'Issuer mismatch'],
  ])('stores nothing when the browser comes back with %j', async (verdict, said) => {
    const { site, box } = await setUp({ verdict });
    expect(await logIn(box, ['far'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(said) });
    expect([loginFiles(box), site.access]).toEqual([[], undefined]);
  });

  test.each([
    [{ metadata: { authorization_endpoint: 'file://localhost/bin/sh' } }, {}, 'no web page'],
    [{ resource: 'http://127.0.0.1:1/bank' }, {}, 'meant for another'],
    [{}, { headers: { Authorization: 'Bearer own' } }, 'credentials of its own'],
    [{}, { url: undefined, command: 'node' }, 'local server'],
  ])('shows no link for %j with the entry %j', async (settings, entry, said) => {
    const { box } = await setUp(settings, entry);
    expect(await box.cli(['login', 'far'])).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining(said),
    });
  });

  test('says so where there is nothing to log in to', async () => {
    const box = sandbox({ servers: { open: { url: (await sessionServer()).url } } });
    expect((await box.cli(['login', 'open'])).stderr).toContain('does not ask for a login');
    expect((await box.cli(['login', 'opne'])).stderr).toMatch(/open.*--url/s);
  });

  test("asks before it contacts a project file's server", async () => {
    const site = await protectedServer();
    const box = sandbox();
    box.write('.claude.json', {});
    box.write('project/.mcp.json', { mcpServers: { far: { type: 'http', url: site.url } } });
    expect((await box.cli(['login', 'far'])).stderr).toContain('--yes');
    expect(site.server.seen).toEqual([]);
    expect((await logIn(box, ['far', '--yes'])).stdout).toContain('connects to it directly');
  });
});

describe('a token', () => {
  test('that is refused is renewed once for all requests, and made known to the redactor', async () => {
    const { site, link, secrets } = await loggedIn();
    site.access = 'expired';
    await Promise.all([1, 2, 3, 4, 5].map((id) => link.ask(call(id))));
    expect([site.refreshes, site.reuses]).toEqual([1, 0]);
    expect(secrets).toEqual(expect.arrayContaining([site.access, site.refresh]));
  });

  test('that 0.1.0 stored, with no resource and no word of PKCE, is renewed as it was granted', async () => {
    const issuer = await httpServer(({ reply }) => reply(200, { access_token: 'second', token_type: 'Bearer' }));
    const server = await sessionServer();
    const box = sandbox();
    const hash = (text) => createHash('sha256').update(JSON.stringify(text)).digest('hex').slice(0, 32);
    box.write(`.mcp-manager/logins/${hash('far')}-${hash(server.url)}/login.json`, {
      version: 1,
      name: 'far',
      issuer: `${issuer.origin}/`,
      client: { client_id: 'registered' },
      accessToken: 'first',
      refreshToken: 'lasting',
      renewAt: 1,
    });
    await (await bridge(server.url, { stateDir: box.stateDir })).ask(call(1));
    expect(issuer.seen[0].body).toBe('grant_type=refresh_token&refresh_token=lasting&client_id=registered');
    expect(server.seen[0].headers.authorization).toBe('Bearer second');
  });

  test('that is due is renewed before it is sent', async () => {
    const { site, link } = await loggedIn({ expiresIn: 0.001 });
    await link.ask(call(1));
    expect([site.refreshes, site.server.sent('tools/call').length]).toEqual([1, 1]);
  });

  test.each([
    ['a reset', ({ response }) => response.destroy()],
    ['a 500', ({ reply }) => reply(500, '<html>')],
    ['a 429', ({ reply }) => reply(429, { error: 'slow_down' })],
    ["a portal's page", ({ reply }) => reply(200, '<html>')],
  ])('outlives %s at the token endpoint', async (_what, outage) => {
    const { site, link, file } = await loggedIn();
    const before = readFileSync(file, 'utf8');
    Object.assign(site, { access: 'expired', outage });
    link.send(call(1));
    expect(await link.failure(1)).toMatchObject({
      symptom: { httpStatus: 401, hasRefreshToken: true },
      unprocessed: true,
    });
    expect(readFileSync(file, 'utf8')).toBe(before);
    site.outage = undefined;
    expect(await link.ask(call(2))).toHaveProperty('result');
  });

  test('whose refresh token is dead asks for a login, and that token is not tried again', async () => {
    const { site, link } = await loggedIn();
    Object.assign(site, { access: 'expired', refresh: 'revoked' });
    for (const id of [1, 2]) {
      link.send(call(id));
      expect((await link.failure(id)).symptom).toMatchObject({
        hasRefreshToken: false,
        loginCommand: expect.any(String),
      });
    }
    expect(site.reuses).toBe(1);
  });

  test('that is due and still holds is used while the issuer takes its time', async () => {
    const { site, link, file } = await loggedIn();
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), renewAt: 1 }));
    const renewal = new Promise((resolve) => Object.assign(site, { outage: resolve }));
    expect(await link.ask(call(1))).toHaveProperty('result');
    const { response, reply } = await renewal;
    expect(response.closed).toBe(false);
    reply(500);
  });

  test.each([
    [{}, 1],
    [{ 'www-authenticate': 'Bearer' }, 2],
  ])(
    "that meets a 401 with the call's id and the headers %j is renewed, and the call is sent %i times",
    async (headers, times) => {
      const refuse = ({ message, reply }) => reply(401, failure(message.id, -32000, 'Unauthorized'), headers);
      const { site, link } = await loggedIn({ handlers: { 'tools/call': refuse } });
      link.send(call(1));
      await (times === 1 ? link.answer(1) : link.failure(1));
      expect([site.refreshes, site.server.sent('tools/call').length]).toEqual([1, times]);
    },
  );

  test('that is refused even when new is not renewed in a loop', async () => {
    const { site, link } = await loggedIn({ rejectsAll: true });
    link.send(call(1));
    expect((await link.failure(1)).symptom.hasRefreshToken).toBe(false);
    expect(site.refreshes).toBe(1);
  });

  test('that is being renewed is stored before the connection stops', async () => {
    const { site, link, file } = await loggedIn();
    site.access = 'expired';
    link.send(call(1));
    await expect.poll(() => site.refreshes, { interval: 5 }).toBe(1);
    await link.upstream.stop('urgent');
    expect(readFileSync(file, 'utf8')).toContain(site.refresh);
  });

  test.each(['{"version": 1, "acc', '{"version": 1}', '{"version": 2}'])(
    'in the file %s asks for a login',
    async (content) => {
      const { link, file } = await loggedIn();
      writeFileSync(file, content);
      link.send(call(1));
      const { symptom } = await link.failure(1);
      expect(symptom.stderr).toBeUndefined();
      expect(classify(symptom)).toMatchObject({ cause: 'auth-required', summary: expect.stringContaining(file) });
    },
  );
});

describe('logout', () => {
  test('revokes and deletes the tokens, and a live connection stops using them and its cookies', async () => {
    const signIn = ({ message, reply }) => reply(200, result(message.id), { 'set-cookie': 'user=signed-in' });
    const { site, box, link } = await loggedIn({ handlers: { 'tools/call': signIn } });
    await link.ask(call(1));
    expect(await box.json(['logout', 'far'])).toEqual({ name: 'far', wasLoggedIn: true, revoked: true });
    expect([loginFiles(box), site.refresh]).toEqual([[], undefined]);
    link.send(call(2));
    expect((await link.failure(2)).symptom.httpStatus).toBe(401);
    expect(site.server.seen.at(-1).headers).not.toHaveProperty('cookie');
    expect(await box.cli(['logout', 'far'])).toMatchObject({ exitCode: 0, stdout: 'There is no login for far.' });
  });

  test('works when the entry and the issuer are gone', async () => {
    const { site, box } = await loggedIn();
    site.issuer.close();
    box.configure({});
    expect(await box.json(['logout', 'far'])).toMatchObject({ wasLoggedIn: true, revoked: false });
    expect(loginFiles(box)).toEqual([]);
  });
});
