// @module-tag linux
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { READS } from '../../../dashboard/server/api/reads.ts';
import { inventory } from '../../../src/operations/inventory/inventory.ts';
import { openDatabase } from '../../../src/store/database.ts';
import { dashboardBox } from '../../dashboard/support.js';
import { endAfterTest } from '../../servers/copies/support.js';
import { peer, strict, textOf } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';
import { CODEX, CURSOR, dataOf, GOOSE, inventoryOf } from '../../sync/support.js';
import { BARE, keyMaker, leaks, TELLING } from './positions.js';
import { storedFiles } from './support.js';

const SEED = process.env.SECRETS_SEED ?? '20270101';
const QUERIES = {
  server: '?name=local&client=cursor',
  tool: '?name=local&client=cursor&tool=say',
  ...Object.fromEntries(['config', 'logs', 'editable', 'tool-switches'].map((read) => [read, '?name=local'])),
};
const LEAKY = join(root, 'tests/e2e/secrets/leaky-server.js');

/** A remote server that refuses every request by repeating it. */
async function echoingOrigin() {
  const server = createServer(({ url, headers }, response) => {
    response.writeHead(500).end(`Cannot serve ${url} with ${Object.values(headers).join(' ')}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A working server, a broken one and remote ones, with a different secret in every position. */
async function planted(box) {
  const keys = keyMaker(SEED);
  const origin = await echoingOrigin();
  const phrase = Array.from(
    { length: 3 },
    () => keys.of('bdgklmnprst', 1) + keys.of('aeiou', 1) + keys.of('lnrst', 1),
  ).join(' ');
  const secrets = new Map([['words in an unknown variable', phrase]]);
  const env = { ANYTHING: phrase, PLANTED_FILE: join(box.userHome, 'planted') };
  const local = { command: process.execPath, args: [LEAKY, '--port', '5432', '/srv/data'], env };
  const remote = { url: `${origin}/mcp`, headers: {} };
  const servers = { local, remote };
  const ofLocal = [phrase];
  for (const [position, place] of Object.entries({ ...TELLING, ...BARE })) {
    const secret = position in TELLING && secrets.size % 2 ? keys.password() : keys.any();
    const { args = [], env: variables, headers, url } = place(secret);
    secrets.set(position, secret);
    local.args.push(...args);
    Object.assign(env, variables);
    Object.assign(remote.headers, headers);
    if (url) servers[`url${Object.keys(servers).length}`] = { url: origin + url };
    // Cursor knows no defaults, so that one never reaches the server.
    else if (!headers && position !== 'default') ofLocal.push(secret);
  }
  servers.broken = { ...local, env: { ...env, MOOD: 'broken' } };
  box.write('planted', ofLocal.join(' then '));
  box.write(CURSOR, { mcpServers: servers });
  return { servers, secrets };
}

/** All that was said, by where. */
class Transcript extends Map {
  add(where, said) {
    this.set(`${this.size} ${where}`, typeof said === 'string' ? said : JSON.stringify(said));
    return said;
  }

  leaksOf(secrets) {
    return [...this].flatMap(([where, text]) =>
      [...secrets].flatMap(([position, secret]) => (leaks(text, secret) ? `${position} in ${where}` : [])),
    );
  }
}

test(`random secrets in every position of an entry reach no output, tool result, page or file (seed ${SEED})`, async () => {
  const box = await dashboardBox();
  const { servers, secrets } = await planted(box);
  const said = new Transcript();
  const assistant = peer(box, []);
  await assistant.greet({ clientInfo: { name: 'cursor-vscode', version: '1' } });
  const tool = async (name, input) => {
    const { result } = said.add(`${name} ${JSON.stringify(input)?.slice(0, 60)}`, await assistant.call(name, input));
    return result.content[0].text;
  };
  const command = async (...args) => said.add(args.join(' '), (await box.cli(args, { all: true })).all);

  /** As Cursor would, from its file. What the server itself tells its client is relayed unchanged, and is not ours. */
  async function useAsClient(name) {
    const { args, env } = dataOf(box, CURSOR).mcpServers[name];
    const client = peer(box, args, { env });
    await client.greet();
    await client.toolNames();
    expect(textOf(await client.call('say'))).toContain(secrets.get('bare argument'));
    await client.call('fail');
    expect(textOf(said.add('a failed call', await client.call('crash')))).toContain('[redacted]');
    await client.call('say');
    return client;
  }

  async function lookEverywhere() {
    for (const name of ['mcp_status', 'mcp_config', 'mcp_inventory', 'mcp_export_config']) await tool(name, {});
    for (const name of ['local', 'broken', 'remote', 'url2', 'url3']) await tool('mcp_diagnose', { name });
    await tool('mcp_probe', { name: 'local' });
    await tool('mcp_find_tools', { query: 'say' });
    expect(await tool('mcp_call', { name: 'local', tool: 'say' })).toContain(
      'Ordinary words from /srv/data on port 5432',
    );
    for (const show of ['events', 'calls', 'stderr']) {
      expect(await tool('mcp_history', { name: 'local', show })).toContain('[redacted]');
    }
    for (const read of Object.keys(READS)) {
      const data = said.add(`the page's ${read}`, await box.get(read + (QUERIES[read] ?? '')));
      expect(data.error).toBeUndefined();
    }
    said.add('the page', await (await fetch(box.url)).text());
  }

  for (const action of ['import', 'adopt']) await tool('mcp_apply', { action });
  await tool('mcp_apply', { action: 'import', document: JSON.stringify({ mcpServers: servers }), write: true });
  await tool('mcp_save_server', { name: 'new', ...servers.local });
  await command('adopt', '--write');
  const adopted = await useAsClient('local');
  await lookEverywhere();
  await command('doctor', '--json');
  await adopted.close();

  await command('import', '--write');
  await command('apply', '--write');
  expect(leaks(box.read(CURSOR), secrets.get('bare argument'))).toBe(false);
  const applied = await useAsClient('local');
  await lookEverywhere();
  await command('export', '--format', 'codex');
  expect(await command('logs', 'local')).toContain('Ordinary words from /srv/data on port 5432');
  expect(await command('logs', 'local', '--calls', '--json')).toContain('[redacted]');
  await command('uninstall', '--dry-run');
  await tool('mcp_apply', { action: 'undo' });
  await tool('mcp_remove_server', { name: 'broken' });
  said.add('the trash', await box.get('trash'));
  await Promise.all([applied.close(), assistant.close()]);

  for (const { stderr } of [adopted, applied, assistant]) said.add("a client's stderr", stderr);
  expect(adopted.stderr).toContain('Ordinary words from /srv/data on port 5432');
  const files = storedFiles(box);
  for (const { path, text } of files) if (!/^(?:secrets\.json$|backups\/)/.test(path)) said.add(path, text);
  expect(said.leaksOf(secrets)).toEqual([]);
  // The search finds each secret where it belongs.
  const { text } = files.find(({ path }) => path === 'secrets.json');
  expect([...secrets].filter(([, secret]) => !leaks(text, secret))).toEqual([]);
}, 180_000);

const SAMPLE = readFileSync(join(root, 'tests/samples/secrets.mcp.json'), 'utf8');

test('awkward secrets are imported into secrets.json, and the entries stay readable', async () => {
  const box = sandbox();
  box.write(CURSOR, SAMPLE);
  expect((await box.cli(['import', '--write'])).stdout).not.toContain('MADEUP');
  const { db, crawl } = inventoryOf(box);
  expect(db.args.join(' ').replace(/\$\{secret:\w+\}/g, '*')).toBe(
    '-y example-db-mcp@2.1.0 start * -p* -u app:* Server=db;Pwd=*; --port 5432 /srv/data',
  );
  expect([db.env.LOG_LEVEL, crawl.url]).toEqual([
    'debug',
    'https://mcp.example.test/${secret:CRAWL_URL_SECRET}/v2/mcp',
  ]);
  expect(JSON.stringify([db, crawl])).not.toContain('MADEUP');
  expect((await box.json(['export', '--with-secrets'])).text.match(/MADEUP\w*/g).sort()).toEqual(
    SAMPLE.match(/MADEUP\w*/g).sort(),
  );
});

test('what the first release stored in clear is hidden when it is read', async () => {
  const box = sandbox({ servers: JSON.parse(SAMPLE).mcpServers });
  const database = openDatabase(box.stateDir, 1000);
  const insert = database.prepare("INSERT INTO events VALUES (NULL, ?, ?, '', '', 'r', 'drop', ?)");
  const stderr = 'no access to /tmp/a1B2c3D4e5/x for MADEUP river candle stone';
  insert.run(Date.now(), 'db', JSON.stringify({ message: 'The server exited.', stderr }));
  // No entry tells this one's secrets any more.
  const gone = 'GET https://mcp.example.test/MADEUP9z8y7x6w5v/mcp as -pMADEUPother7';
  insert.run(Date.now(), 'removed', JSON.stringify({ message: 'The server exited.', stderr: gone }));
  database.close();

  const stderrOf = async (name) => (await box.json(['history', name])).events[0].stderr;
  expect(await stderrOf('db')).toBe('no access to /tmp/a1B2c3D4e5/x for [redacted]');
  expect(await stderrOf('removed')).toBe('GET https://mcp.example.test/[redacted] as [redacted]');
  const { stdout, stderr: notes } = await box.cli(['export']);
  expect(stdout).toContain('example-db-mcp@2.1.0');
  expect(stdout + notes).not.toContain('MADEUP');
});

test("a leftover process's command line is shown without its secrets", async () => {
  const box = sandbox();
  const keys = keyMaker(SEED);
  const secrets = [keys.password(), keys.forms.base62()];
  const args = [
    box.write('s.cjs', 'setTimeout(() => {}, 60_000); console.log(process.pid)'),
    `-p${secrets[0]}`,
    secrets[1],
  ];
  box.write('.claude.json', { mcpServers: { notes: { command: 'node', args } } });
  const leaves = `require('child_process').spawn('node', ${JSON.stringify(args)}, { stdio: ['pipe', 'inherit', 'ignore'] }); process.exit()`;
  const client = spawn(process.execPath, ['-e', leaves], { env: box.env });
  const [[printed]] = await Promise.all([once(client.stdout, 'data'), once(client, 'exit')]);
  endAfterTest(Number(printed));
  const [checkup, status] = await Promise.all([box.json(['doctor', '--timeout', '1']), box.json(['status'])]);
  expect(checkup.leftovers.find(({ pid }) => pid === Number(printed)).command).toMatch(/ -p\[redacted] \[redacted]$/);
  for (const secret of secrets) expect(leaks(JSON.stringify([checkup, status]), secret)).toBe(false);
});

test('a running relay masks a secret that was stored after it started', async () => {
  const box = sandbox();
  const client = strict(box).relay();
  await client.greet();
  await client.call('write', { stderr: 'before plum-canoe\n' });
  await expect.poll(() => client.stderr).toContain('before plum-canoe');
  await box.cli(['secret', 'set', 'LATE'], { input: 'plum-canoe' });
  await client.call('write', { stderr: 'after plum-canoe\n' });
  await expect.poll(() => client.stderr).toContain('after [redacted]');
});

test.each([
  [CURSOR, '{"mcpServers": {"a": {"command": "x", "env": {"ODD": MADEUP-plum-canoe}}}}'],
  [CODEX, '[mcp_servers.a]\ncommand = "x"\nenv = { ODD = MADEUP-plum-canoe }\n'],
  [GOOSE, 'extensions:\n  a:\n    envs:\n      ODD: *MADEUP-plum-canoe\n      TWO: "MADEUP-plum" canoe\n'],
  ['.mcp-manager/mcp-manager.config.json', '{"servers": {"a": {"command": "x", "env": "ODD=MADEUP-plum-canoe"}}}'],
])('the fault in %s is told without the value at fault', async (file, text) => {
  const box = sandbox();
  box.write(file, text);
  const { problems } = await inventory(box.context);
  expect(problems).toContainEqual(expect.objectContaining({ file: join(box.userHome, file) }));
  expect(JSON.stringify(problems)).not.toContain('MADEUP');
});

test('there is one way to build a redactor', () => {
  const sources = ['src', 'supervisor', 'plugins', 'tools', 'dashboard'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  const builds = (file) => /\.tsx?$/.test(file) && readFileSync(join(root, file), 'utf8').includes('new Redactor(');
  expect(sources.filter(builds).sort()).toEqual(['src/config/secrets-redactor.ts', 'src/core/redaction/redactor.ts']);
});
