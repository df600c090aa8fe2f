// @module-tag posix
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importServers } from '../../src/operations/sync/import.ts';
import { withoutHome } from '../../src/sync/portable/home-paths.ts';
import { connect, filesWith, KEYED_SERVER, NEW_KEY, OLD_KEY, storedSecrets, who } from '../inventory/keyed-server.js';
import { rawClient, strictServer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { CODEX, CURSOR, dataOf } from './support.js';

const LONG = 120_000;
const CONFIG = '.mcp-manager/mcp-manager.config.json';
const TYPED = 'FAKE-typed-9Zu8Yt7Xs6Wr5Vq4';

const settingsIn = (home) => ({
  servers: {
    db: {
      command: process.execPath,
      args: [`${home}/server.cjs`, `--data=${home}/data`, `${home}2/other`, '~/theirs'],
      env: { API_KEY: '${secret:DB_KEY}', TEAM: '${env:TEAM:-core}' },
      cwd: home,
      clients: ['cursor'],
      tools: { deny: ['drop'], clients: { codex: { allow: ['w*'] } } },
      timeouts: { startupMs: 5000, callMs: 90_000 },
      restart: { maxFailures: 3 },
      pin: 'enforce',
      lazy: false,
      why: 'The database',
    },
    off: { url: 'https://off.example/mcp', enabled: false, needsService: 'vpn', projects: ['~/work'] },
    plugged: { tools: { deny: ['x'] } },
  },
  services: {
    net: { start: { command: `${home}/bin/net`, env: { NET_TOKEN: '${secret:NET}' } }, probe: { tcp: 1 } },
    vpn: { requires: ['net'], start: { command: 'vpn' }, probe: { process: 'vpn --up' } },
  },
});

async function exported() {
  const from = sandbox();
  const { servers, services } = settingsIn(from.userHome);
  from.configure({
    servers: { ...servers, off: { ...servers.off, projects: [`${from.userHome}/work`] } },
    services: { ...services, unused: { start: { command: 'x' }, probe: { tcp: 2 } } },
  });
  from.write('.mcp-manager/secrets.json', { version: 1, secrets: { DB_KEY: OLD_KEY, NET: TYPED } });
  const { stdout } = await from.cli(['export', '--format', 'mcp-manager']);
  return { from, document: stdout };
}

test(
  'servers move to a second home with every option, and work there',
  async () => {
    const { from, document } = await exported();
    expect(document).not.toContain('FAKE');
    const to = sandbox();
    to.write('server.cjs', KEYED_SERVER);
    const file = to.write('servers.json', `\uFEFF${document.replaceAll('\n', '\r\n')}`);
    expect(await to.json(['import', '--from', file])).toMatchObject({
      written: false,
      missingSecrets: ['DB_KEY', 'NET'],
    });
    const plan = await to.json(['import', '--from', file, '--keys-from', '-', '--write'], {
      input: `DB_KEY=${NEW_KEY}\nOTHER=x\n`,
    });
    expect(plan).toMatchObject({ ok: true, missingSecrets: ['NET'] });
    expect(storedSecrets(to)).toEqual({ DB_KEY: NEW_KEY });
    const expected = settingsIn(to.userHome);
    expected.servers.db.args[2] = `${from.userHome}2/other`;
    const { servers, services } = dataOf(to, CONFIG);
    expect({ servers, services }).toEqual(expected);

    // A second run takes the keys that are still missing, and overwrites none.
    await to.cli(['import', '--from', file, '--keys-from', '-', '--write'], {
      input: `DB_KEY=${OLD_KEY}\nNET=${TYPED}`,
    });
    expect(storedSecrets(to)).toEqual({ DB_KEY: NEW_KEY, NET: TYPED });
    await to.cli(['apply', '--write']);
    const client = await connect(to, 'db');
    expect(await client.toolNames()).toEqual(['who']);
    expect((await who(client)).key).toBe(NEW_KEY);
    for (const _change of ['apply', 'import']) await to.cli(['undo', '--write']);
    expect(dataOf(to, CONFIG)).toEqual({ dashboardPort: 0 });
  },
  LONG,
);

test(
  "adopted servers move with our options and their clients' own, and without their keys",
  async () => {
    const from = sandbox({ servers: { db: { tools: { deny: ['drop'] }, trace: true } } });
    const script = from.write('server.cjs', KEYED_SERVER);
    const api = { url: 'https://api.example/mcp', headers: { Authorization: `Bearer ${TYPED}` } };
    from.write(CURSOR, { mcpServers: { db: { command: 'node', args: [script], env: { API_KEY: OLD_KEY } }, api } });
    const limits = 'tool_timeout_sec = 90\ndisabled_tools = ["who"]';
    from.write(
      CODEX,
      `[mcp_servers.db]\ncommand = "node"\nargs = ["${script}"]\nenv = { API_KEY = "${OLD_KEY}" }\n${limits}\n`,
    );
    await from.cli(['adopt', 'db', 'api', '--write']);
    const { stdout } = await from.cli(['export', '--format', 'mcp-manager']);
    expect(stdout).not.toContain('FAKE');
    const { servers } = JSON.parse(stdout);
    expect({ ...servers.db, clients: servers.db.clients.sort() }).toEqual({
      command: 'node',
      args: ['${userHome}/server.cjs'],
      env: { API_KEY: '${secret:DB_API_KEY}' },
      clients: ['codex', 'cursor'],
      tools: { deny: ['drop'], clients: { codex: { deny: ['who'] } } },
      timeouts: { callMs: 90_000 },
      trace: true,
    });
    expect(servers.api.headers).toEqual({ Authorization: 'Bearer ${secret:API_AUTHORIZATION}' });

    const to = sandbox();
    const whole = await from.cli(['export', '--format', 'mcp-manager', '--with-secrets']);
    const { stdout: said } = await to.cli(['import', '--from', '-', '--write'], { input: whole.stdout });
    expect(said).not.toContain('FAKE');
    expect(storedSecrets(to)).toEqual({ DB_API_KEY: OLD_KEY, API_AUTHORIZATION: TYPED });
    expect(filesWith(to, 'FAKE')).toEqual([join('.mcp-manager', 'secrets.json')]);
  },
  LONG,
);

test('a server with an envFile, the open folder and a prompted key moves, and gets them in its client', {
  tags: 'linux',
  timeout: LONG,
}, async () => {
  const VSCODE = '.config/Code/User/mcp.json';
  const from = sandbox();
  const db = {
    type: 'stdio',
    command: process.execPath,
    args: [strictServer, '${workspaceFolder}/data'],
    env: { API_KEY: '${input:key}' },
    envFile: '${workspaceFolder}/.env',
  };
  from.write(VSCODE, { servers: { db, plain: { ...db, env: undefined } } });
  const native = await from.cli(['export', 'plain', '--format', 'vscode']);
  expect(JSON.parse(native.stdout).servers).toEqual({ plain: { ...db, env: undefined } });
  expect(JSON.parse((await from.cli(['export'])).stdout).mcpServers.plain).toMatchObject({ args: db.args });
  const { stdout, stderr } = await from.cli(['export', 'db', '--format', 'mcp-manager']);
  expect(stderr).toContain('Copy it too');

  const to = sandbox();
  to.write(VSCODE, { servers: {} });
  await to.cli(['import', '--from', to.write('a.json', stdout), '--keys-from', '-', '--write'], {
    input: `DB_KEY=${NEW_KEY}`,
  });
  expect((await to.json(['apply', '--write'])).ok).toBe(true);
  to.write('project/.env', 'FROM_FILE=yes');
  const { command, args, env, envFile } = dataOf(to, VSCODE).servers.db;
  expect([env, envFile]).toEqual([{ workspaceFolder: '${workspaceFolder}' }, db.envFile]);
  // As VS Code starts that entry.
  const given = { ...to.env, workspaceFolder: to.cwd, FROM_FILE: 'yes' };
  const client = rawClient(spawn(command, args, { cwd: to.cwd, env: given }));
  await client.greet();
  const { pid } = await client.state();
  const [argv, variables] = ['cmdline', 'environ'].map((part) =>
    readFileSync(`/proc/${pid}/${part}`, 'utf8').split('\0'),
  );
  await client.close();
  expect(argv).toContain(`${to.cwd}/data`);
  expect(variables).toEqual(expect.arrayContaining(['FROM_FILE=yes', `API_KEY=${NEW_KEY}`]));
  expect((await to.json(['probe', 'db'])).ok).toBe(true);

  // A client that has neither is refused, and the entry stands alone as it was written.
  to.write(CODEX, '');
  await to.cli(['edit', 'db', '--set', 'clients=["vscode","codex"]', '--yes']);
  expect((await to.json(['apply'])).notices).toContainEqual(
    expect.objectContaining({ client: 'codex', kind: 'refused' }),
  );
  await to.cli(['uninstall', '--yes']);
  expect(dataOf(to, VSCODE).servers.db).toEqual({ ...db, env: { API_KEY: NEW_KEY } });
});

test(
  "an assistant's import needs a yes that names the services and the stored secrets, before any key is asked for",
  async () => {
    const { document } = await exported();
    const to = sandbox();
    to.write('.mcp-manager/secrets.json', { version: 1, secrets: { NET: TYPED } });
    const heard = [];
    const run = (consent) => {
      const confirm = async (question) => heard.push(question) && consent;
      const askValues = async ({ names }) => heard.push(names) && { DB_KEY: NEW_KEY };
      return importServers({ ...to.context, confirm, askValues }, { document, write: true });
    };
    expect(await run('unavailable')).toMatchObject({ ok: false, files: [] });
    expect([heard.length, dataOf(to, CONFIG)]).toEqual([1, { dashboardPort: 0 }]);
    expect(heard[0]).toContain(`service net: ${to.userHome}/bin/net`);
    expect(heard[0]).toContain('gets your stored secret NET');
    expect(await run('yes')).toMatchObject({ ok: true, missingSecrets: [] });
    expect([heard[2], storedSecrets(to)]).toEqual([['DB_KEY'], { NET: TYPED, DB_KEY: NEW_KEY }]);
  },
  LONG,
);

test.each([
  [{ format: 'mcp-manager', version: 2 }, 'newer mcp-manager'],
  [{ format: 'mcp-manager', version: 1, servers: { a: { command: 'x', tool: {} } } }, 'servers.a.tool'],
  [{ version: 1, servers: { a: { command: 'x', needsService: 'gone' } } }, 'No service is named "gone"'],
])(
  '%j is refused whole',
  async (document, words) => {
    const to = sandbox();
    const { exitCode, stderr } = await to.cli(['import', '--from', to.write('a.json', document), '--write']);
    expect([exitCode, stderr, dataOf(to, CONFIG)]).toEqual([1, expect.stringContaining(words), { dashboardPort: 0 }]);
  },
  LONG,
);

test("Windows' home is found in either spelling, and the rest of its path gets forward slashes", () => {
  const machine = { userHome: 'C:\\Users\\Jo Ann', platform: 'win32' };
  const texts = ['c:\\users\\jo ann\\My Files\\a.db', '--x=C:/Users/Jo Ann/b', 'C:\\Users\\Jo Anne\\c'];
  expect(withoutHome(machine, texts)).toEqual(['${userHome}/My Files/a.db', '--x=${userHome}/b', texts[2]]);
});

test(
  "an export that PowerShell saved is read, and a header's key may be given with its Bearer",
  async () => {
    const servers = { web: { url: 'https://a.example/mcp', headers: { Authorization: 'Bearer ${secret:WEB}' } } };
    const { stdout } = await sandbox({ servers }).cli(['export', '--format', 'mcp-manager']);
    const to = sandbox();
    const [file, utf16] = [join(to.userHome, 'servers.json'), (text) => Buffer.from(`\uFEFF${text}\r\n`, 'utf16le')];
    writeFileSync(file, utf16(stdout));
    await to.cli(['import', '--from', file, '--keys-from', '-', '--write'], { input: utf16(`WEB=Bearer ${NEW_KEY}`) });
    expect([dataOf(to, CONFIG).servers, storedSecrets(to)]).toEqual([servers, { WEB: NEW_KEY }]);
  },
  LONG,
);

test("an edit of the envFile in a client's own entry is refused, and not taken for done", async () => {
  const box = sandbox();
  box.write('.cursor/mcp.json', { mcpServers: { db: { command: 'db', envFile: '/a.env' } } });
  const { exitCode, stdout } = await box.cli(['edit', 'db', '--set', 'envFile=/b.env', '--yes']);
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining("Only an inventory server's")]);
});
