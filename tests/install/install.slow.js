// @module-tag linux
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { readSecrets } from '../../src/config/secrets.ts';
import { readEntries } from '../../src/inventory/entries.ts';
import { install } from '../../src/operations/install/install.ts';
import { installTool } from '../../tools/install.ts';
import { mockApi, pack } from '../inspect/mocks.js';
import { peer } from '../support/peer.js';
import { startPythonIndex } from '../support/python-index.js';
import { sandbox } from '../support/sandbox.js';
import { KEY, NAME, NOTES, withRegistries } from './support.js';

const SLOW = { timeout: 180_000 };
const holding = (box, text) => Object.entries(box.files()).flatMap(([path, all]) => (all.includes(text) ? path : []));

test('one command installs from the registry into two clients, and one undo takes it back', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const paths = ['.cursor/mcp.json', '.codex/config.toml', '.mcp-manager/mcp-manager.config.json'];
  const before = paths.map(box.read);
  const options = ['--set', 'port=8', '--keys-from', '-', '--yes'];
  const { stdout, stderr, exitCode } = await box.cli(['install', NAME, ...options], { input: `NOTES_KEY=${KEY}\n` });
  expect({ stderr, exitCode }).toMatchObject({ exitCode: 0 });
  expect(stdout).toMatch(/1 tool \(about \d+ tokens\).*about.*cursor: In Cursor's.*codex: Quit Codex/s);
  expect(stdout + stderr).not.toContain(KEY);
  expect(holding(box, KEY)).toEqual(['.mcp-manager/secrets.json']);
  expect(box.read(paths[1])).toContain('[mcp_servers.notes]');
  expect(JSON.parse((await box.cli(['call', 'notes', 'about'])).stdout)).toEqual({
    args: ['serve', '--mode', 'read', '--port', '8'],
    region: 'eu',
    keyLength: KEY.length,
  });
  expect((await box.cli(['install', NAME, '--yes'])).stdout).toContain('a server of this name already');

  await box.cli(['undo', '--write']);
  expect(paths.map(box.read)).toEqual(before);
  // The key stays, so that a second install need not ask for it.
  expect(await box.json(['install', NAME, '--yes', '--clients', 'codex'])).toMatchObject({
    clients: [{ client: 'codex' }],
  });
  expect([box.read(paths[0]), readSecrets(box.stateDir)]).toEqual([before[0], { NOTES_KEY: KEY }]);
});

test('an install for no client names a command that gives the server to one', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const options = ['--clients', '', '--keys-from', '-', '--yes'];
  const { stdout } = await box.cli(['install', NAME, ...options], { input: `NOTES_KEY=${KEY}\n` });
  const [, advice] = /To give it to one, run: .* (edit .*)/.exec(stdout);
  await box.cli([...advice.replace('ID', 'codex').split(' '), '--yes']);
  expect(box.read('.codex/config.toml')).toContain('[mcp_servers.notes]');
});

test('a refused key, a missing package and a no after the trial each leave nothing', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const before = box.files();
  const refused = await box.cli(['install', NAME, '--key', 'NOTES_KEY', '--yes'], {
    env: { NOTES_KEY: 'wrong-Pw0fK3jR7vT2' },
  });
  expect(refused).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/auth-required.*nothing was changed/s) });
  expect(refused.stdout).not.toContain('Pw0fK3jR7vT2');
  expect((await box.json(['install', 'no-such-mcp', '--yes'])).report.diagnosis.cause).toBe('package-not-found');
  const answers = ['yes', 'no'];
  const context = { ...box.context, confirm: async () => answers.shift() };
  expect((await install(context, { source: NAME, values: { NOTES_KEY: KEY } }, 'user')).outcome).toBe('declined');
  // Any slow start of npx may write this script, which is the same for every server.
  const { '.mcp-manager/npx/install-only.cjs': _script, ...after } = box.files();
  expect(after).toEqual(before);
});

test("a client's file that breaks before the write takes the whole install back", SLOW, async () => {
  const box = await withRegistries(sandbox());
  const before = ['.codex/config.toml', '.mcp-manager/mcp-manager.config.json'].map(box.read);
  const confirm = async (question) => {
    if (question.includes('Install "notes"')) box.write('.cursor/mcp.json', '{');
    return 'yes';
  };
  const result = await install({ ...box.context, confirm }, { source: NAME, values: { NOTES_KEY: KEY } }, 'user');
  expect(result).toMatchObject({ outcome: 'failed', plan: { notices: [{ client: 'cursor' }] } });
  expect(['.codex/config.toml', '.mcp-manager/mcp-manager.config.json'].map(box.read)).toEqual(before);
  expect(holding(box, KEY)).toEqual([]);
  expect((await box.cli(['undo'])).stdout).toContain('nothing to undo');
});

test(
  'through the tool, a key that only the start reveals is typed on a page, and never reaches the client',
  SLOW,
  async () => {
    const box = await withRegistries(sandbox());
    const asked = [];
    const client = peer(box, []);
    createInterface({ input: client.child.stdout }).on('line', async (line) => {
      const { id, method, params } = JSON.parse(line);
      if (method !== 'elicitation/create') return;
      asked.push({ ...params, hasRun: box.hasRun() });
      client.send({ id, result: { action: 'accept' } });
      if (params.url) await fetch(params.url, { method: 'POST', body: new URLSearchParams({ 'value-0': KEY }) });
    });
    await client.greet({ capabilities: { elicitation: { form: {}, url: {} } } });
    const { result } = await client.call('mcp_install', { name: 'acme-notes-mcp', as: 'notes' });
    expect(result.structuredContent).toMatchObject({ outcome: 'installed', report: { tools: [{ name: 'about' }] } });
    expect(asked).toMatchObject([
      { message: expect.stringContaining('["npx","-y","acme-notes-mcp"]'), hasRun: false },
      { message: expect.stringContaining('NOTES_KEY') },
      { message: expect.stringMatching(/\+.*notes.*1 tool.*into cursor, codex\?/s) },
    ]);
    expect(JSON.stringify([asked, result])).not.toContain(KEY);
    expect(readSecrets(box.stateDir)).toEqual({ NOTES_KEY: KEY });
  },
);

test("an npm package brings its registry entry's arguments, and a README's command its placeholder", SLOW, async () => {
  const box = await withRegistries(sandbox(), [NOTES], { mcpName: NAME });
  expect((await box.json(['install', 'acme-notes-mcp', '--dry-run'])).entry.args).toEqual([
    '-y',
    'acme-notes-mcp',
    'serve',
    '--mode',
    'read',
  ]);
  const snippet = 'claude mcp add notes -e NOTES_KEY=YOUR_API_KEY_HERE -- npx -y acme-notes-mcp';
  expect((await box.cli(['install', snippet, '--yes'])).stdout).toContain('add --key NOTES_KEY');
  expect(box.hasRun()).toBe(false);
  const keys = box.write('keys.env', `\uFEFF# Mine\r\nOTHER_KEY=unrelated\r\nexport NOTES_KEY="${KEY}"\r\n`);
  expect(await box.json(['install', '--yes', '--keys-from', keys, '--', ...snippet.split(' ')])).toMatchObject({
    ok: true,
  });
  expect(readSecrets(box.stateDir)).toEqual({ NOTES_KEY: KEY });
});

test('a built folder runs as it is, and a tarball through npx', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const { source, tarball } = pack(box, { scripts: { prepare: 'exit 1' } });
  expect(await box.json(['install', source, '--yes', '--name', 'a'])).toMatchObject({
    ok: true,
    entry: { command: 'node' },
  });
  expect(await box.json(['install', tarball, '--yes', '--name', 'b'])).toMatchObject({
    ok: true,
    entry: { command: 'npx' },
  });
});

test('the tool lists updates, takes one, and goes back', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const context = { ...box.context, confirm: async () => 'yes' };
  await install(context, { source: NAME, values: { NOTES_KEY: KEY } }, 'user');
  box.release('1.1.0');
  const call = (input) => installTool.run(input, context);
  const spec = () => readEntries(box.stateDir).get('notes').args[1];
  expect((await call({})).text).toMatch(/notes.*1\.0\.0.*1\.1\.0/);
  expect([(await call({ name: 'notes' })).data.outcome, spec()]).toEqual(['updated', 'acme-notes-mcp@1.1.0']);
  await call({ name: 'notes', version: 'previous' });
  expect(spec()).toBe('acme-notes-mcp@1.0.0');
});

/** A remote server that takes one token. With `hasLogin`, it also names its OAuth endpoints. */
async function remoteServer(hasLogin) {
  const api = await mockApi(async ({ pathname, origin }, request) => {
    const headers = { 'content-type': 'application/json' };
    if (hasLogin && pathname === '/.well-known/oauth-authorization-server') {
      const endpoints = { authorization_endpoint: `${origin}/a`, token_endpoint: `${origin}/t` };
      return { headers, body: { issuer: origin, response_types_supported: ['code'], ...endpoints } };
    }
    if (pathname !== '/mcp') return undefined;
    if (request.headers.authorization !== `Bearer ${KEY}`)
      return { status: 401, headers: { 'www-authenticate': 'Bearer' } };
    if (request.method !== 'POST') return { status: 405 };
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
    const greeting = {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'r', version: '1' },
    };
    const result = { initialize: greeting, 'tools/list': { tools: [] } }[method];
    const answer = result ? { result } : { error: { code: -32601, message: 'Unknown' } };
    return id === undefined ? { status: 202 } : { headers, body: { jsonrpc: '2.0', id, ...answer } };
  });
  return `${api.url}/mcp`;
}

test('a URL that wants a token asks for one, and one that wants a login says how', SLOW, async () => {
  const box = await withRegistries(sandbox());
  const url = await remoteServer(false);
  expect(await box.json(['install', url, '--yes'])).toMatchObject({ outcome: 'needs-value', unset: ['Authorization'] });
  const given = await box.json(['install', url, '--yes', '--key', 'Authorization'], {
    env: { AUTHORIZATION: `Bearer ${KEY}` },
  });
  expect(given).toMatchObject({
    ok: true,
    entry: { headers: { Authorization: 'Bearer ${secret:LOCAL_AUTHORIZATION}' } },
  });
  expect(await box.json(['install', await remoteServer(true), '--yes', '--name', 'team'])).toMatchObject({
    outcome: 'installed',
    command: expect.stringMatching(/login team$/),
  });
});

const PYTHON_SERVER = `import json, sys
def main():
    for line in sys.stdin:
        asked = json.loads(line)
        results = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "clock", "version": "1"}},
            "tools/list": {"tools": [{"name": sys.argv[1], "description": "The time.", "inputSchema": {"type": "object"}}]},
        }
        result = results.get(asked["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
        if "id" in asked:
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
`;

test.skipIf(!which.sync('uvx', { nothrow: true }))(
  'a Python package is installed with uv, at the version asked for',
  SLOW,
  async () => {
    const box = await withRegistries(sandbox());
    const index = await startPythonIndex();
    onTestFinished(() => index.close());
    index.publish(
      'mcp-server-clock',
      '1.0.0',
      { 'clock.py': PYTHON_SERVER },
      { script: 'mcp-server-clock = clock:main' },
    );
    index.publish(
      'mcp-server-clock',
      '2.0.0',
      { 'clock.py': 'raise SystemExit(1)' },
      { script: 'mcp-server-clock = clock:main' },
    );
    const env = { UV_DEFAULT_INDEX: index.url, UV_PYTHON_DOWNLOADS: 'never' };
    expect(
      await box.json(['install', 'uvx:mcp-server-clock', '--at', '1.0.0', '--yes', '--', 'now'], { env }),
    ).toMatchObject({
      name: 'clock',
      entry: { command: 'uvx', args: ['mcp-server-clock@1.0.0', 'now'] },
      report: { ok: true, tools: [{ name: 'now' }] },
    });
  },
);
