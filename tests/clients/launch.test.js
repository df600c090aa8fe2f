import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { launchInClient, unsetVariables } from '../../src/clients/launch.ts';
import { sandbox } from '../support/sandbox.js';

const CLAUDE = (a) => ['.claude.json', { mcpServers: { a } }];
const VSCODE = (a) => ['.config/Code/User/mcp.json', { servers: { a } }];
const CLINE = (a) => ['.cline/data/settings/cline_mcp_settings.json', { mcpServers: { a } }];
const ENV = { PATH: '/bin', MY_TOKEN: 't', OTHER: 'o' };

async function setUp([path, content], config) {
  const box = sandbox(config);
  box.write(path, content);
  const machine = { ...box.context, env: ENV };
  const [server] = readClients(machine).servers;
  return {
    box,
    launch: () => launchInClient(machine, server),
    unset: () => unsetVariables(machine, server),
  };
}

test('Claude Code passes everything on, and keeps an unset variable as text', async () => {
  const { box, launch, unset } = await setUp(
    CLAUDE({ command: 'a', args: ['${OTHER}', '${NOPE:-d}', '${NOPE}', '$OTHER'] }),
  );
  expect(launch()).toEqual({
    transport: 'stdio',
    command: 'a',
    args: ['o', 'd', '${NOPE}', '$OTHER'],
    env: { ...ENV, CLAUDE_PROJECT_DIR: box.cwd },
    cwd: box.cwd,
  });
  expect(unset()).toEqual(['NOPE']);
});

test('Codex passes on its list and env_vars, and fills headers from variables', async () => {
  const stdio = await setUp(['.codex/config.toml', '[mcp_servers.a]\ncommand = "a"\nenv_vars = ["MY_TOKEN"]']);
  expect(stdio.launch().env).toEqual({ PATH: '/bin', MY_TOKEN: 't' });
  const remote = await setUp([
    '.codex/config.toml',
    '[mcp_servers.a]\nurl = "https://a.test"\nbearer_token_env_var = "MY_TOKEN"',
  ]);
  expect(remote.launch().headers).toEqual({ Authorization: 'Bearer t' });
});

test('Gemini CLI withholds what looks secret', async () => {
  const { launch } = await setUp([
    '.gemini/settings.json',
    { mcpServers: { a: { command: 'a', env: { A: '$OTHER' } } } },
  ]);
  expect(launch().env).toEqual({ PATH: '/bin', OTHER: 'o', A: 'o' });
});

test('VS Code reads envFile, removes nulls and appends to PATH', { tags: 'linux' }, async () => {
  const entry = {
    command: '~/a',
    cwd: 'sub',
    envFile: '${workspaceFolder}/.env',
    env: { OTHER: null, PATH: '/x', N: 1 },
  };
  const { box, launch } = await setUp(VSCODE(entry));
  expect(launch).toThrow('.env, which does not exist');
  box.write('project/.env', '\uFEFFFROM_FILE="f"\r\nN=2\r\n');
  expect(launch()).toMatchObject({ command: join(box.userHome, 'a'), cwd: join(box.cwd, 'sub') });
  expect(launch().env).toEqual({ PATH: '/bin:/x', MY_TOKEN: 't', FROM_FILE: 'f', N: '1' });
});

test.each([
  ['a line of spaces', 'A=1\n  \nB=2'],
  ['an indented comment', 'A=1\n\t# the other\nB=2'],
  ['an indented export', '  A = 1\n\texport B=2 # the other'],
  ['a line that sets nothing', 'A=1\nstaging\nB=2'],
  ['CR line ends', 'A=1\rB=2\r'],
])('a .env file with %s loses no variable', { tags: 'linux' }, async (_, text) => {
  const { box, launch } = await setUp(VSCODE({ command: 'a', envFile: '${workspaceFolder}/.env' }));
  box.write('project/.env', text);
  expect(launch().env).toEqual({ PATH: '/bin', MY_TOKEN: 't', OTHER: 'o', A: '1', B: '2' });
});

test("a prompt's answer is refused for a launch", { tags: 'linux' }, async () => {
  const { launch } = await setUp(
    VSCODE({ command: 'a', args: ['${input:x}'], cwd: 'sub', env: { A: '${input:x}', B: '${env:OTHER}', C: null } }),
  );
  expect(launch).toThrow('${input:x}, which only VS Code can fill in');
});

test("a bare `run NAME` is the inventory's entry in the client's environment", async () => {
  const { box, launch } = await setUp(CLINE({ command: 'mcp-manager', args: ['run', 'b'], env: { A: '1' } }), {
    servers: { b: { command: 'b', args: ['${env:A}'], env: { S: '${secret:S}' } } },
  });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { S: 's' } });
  expect(launch()).toMatchObject({ command: 'b', args: ['1'], env: { PATH: '/bin', A: '1', S: 's' } });
});

test("a relay for a URL takes headers from its entry's variables, and from the inventory for that URL alone", async () => {
  const servers = { a: { url: 'https://a.test', headers: { Stored: 's' } } };
  const relayTo = (url) =>
    setUp(
      CLINE({ command: 'mcp-manager', args: ['run', 'a', '--url', url, '--header-env', 'Key=K'], env: { K: 'k' } }),
      { servers },
    );
  const [same, other] = [await relayTo('https://a.test'), await relayTo('https://b.test')];
  expect(same.launch().headers).toEqual({ Stored: 's', Key: 'k' });
  expect(other.launch().headers).toEqual({ Key: 'k' });
  expect(same.unset()).toEqual([]);
});
