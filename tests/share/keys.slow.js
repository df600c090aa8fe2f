import { expect, test } from 'vitest';
import { bin } from '../support/sandbox.js';
import { sharedServer, sharing } from './support.js';

const pidsOf = async (...clients) => Promise.all((await Promise.all(clients)).map((client) => client.pid()));
/** Which of the connections have the same process, as in `[0, 0, 2]`. */
const grouping = (pids) => pids.map((pid) => pids.indexOf(pid));

test('declared values and inherited secrets keep connections apart, and other variables do not', async () => {
  const { open, box } = sharing({ env: { REGION: '${env:WHERE:-north}' } });
  const clients = [
    await open('a', {
      env: { EDITOR: 'vi', CLAUDE_PROJECT_DIR: box.cwd, CLAUDE_CODE_MESSAGING_TOKEN: 'of-this-window' },
    }),
    open('b', { env: { EDITOR: 'nano' } }),
    open('c', { env: { WHERE: 'south' } }),
    open('d', { env: { GITHUB_TOKEN: 'the-first-token' } }),
    open('e', { env: { GITHUB_TOKEN: 'the-other-token' } }),
    open('f', { env: { AWS_PROFILE: 'production' } }),
  ];
  expect(grouping(await pidsOf(...clients))).toEqual([0, 0, 2, 3, 4, 5]);
  const { cwd, env } = await (await clients[0]).use('state');
  expect([cwd, env.EDITOR]).toEqual([box.userHome, 'vi']);
  expect(Object.keys(env).filter((name) => name.startsWith('CLAUDE'))).toEqual([]);
});

test.each([
  ['`project`', { share: 'project' }],
  ['an argument `.`', { args: [sharedServer, '.'] }],
  ['a relative file that is yet to be made', { env: { STORE: 'notes.json' } }],
  ['a relative `cwd`', { cwd: '.' }],
  ['a .env file in each project', {}, '.env'],
])('with %s, each project has a process in its own folder', async (_what, entry, file) => {
  const { open, box, folder } = sharing(entry);
  if (file) for (const project of ['a', 'b']) box.write(`${project}/${file}`, `KEY=of-${project}`);
  const clients = [open('a'), open('a2', { project: 'a' }), open('b')];
  expect(grouping(await pidsOf(...clients))).toEqual([0, 0, 2]);
  expect((await (await clients[2]).use('state')).cwd).toBe(folder('b'));
});

test('with `project`, windows that start their servers at home are told apart by their roots', async () => {
  const { open } = sharing({ share: 'project' });
  const clients = ['a', 'a', 'b'].map((name) => open(name, { project: '.', roots: [{ uri: `file:///${name}` }] }));
  expect(grouping(await pidsOf(...clients))).toEqual([0, 0, 2]);
});

test("an adopted server is shared by an entry of options, by what its clients' entries declare", async () => {
  const { open, box } = sharing({ command: undefined, args: undefined, share: undefined });
  const argvOf = (client) => ['run', 'one', '--client', client, '--', process.execPath, sharedServer];
  const write = (file, client, env) =>
    box.write(file, { mcpServers: { one: { command: process.execPath, args: [bin, ...argvOf(client)], env } } });
  write('.cursor/mcp.json', 'cursor', { MODE: 'plain' });
  write('.claude.json', 'claude-code', { MODE: 'plain' });
  write('.gemini/settings.json', 'gemini-cli', { MODE: 'fancy' });
  const window = (client, env) => open(client, { argv: argvOf(client), env });
  const clients = [
    window('cursor', { MODE: 'plain', EDITOR: 'vi' }),
    window('claude-code', { MODE: 'plain' }),
    window('gemini-cli', { MODE: 'fancy' }),
  ];
  expect(grouping(await pidsOf(...clients))).toEqual([0, 1, 2]);
  expect(await box.cli(['edit', 'one', '--set', 'share=true', '--yes'])).toMatchObject({ exitCode: 0 });
  expect(grouping(await pidsOf(...clients))).toEqual([0, 0, 2]);
  await box.cli(['edit', 'one', '--set', 'share=false', '--yes']);
  expect(grouping(await pidsOf(...clients))).toEqual([0, 1, 2]);
});

test('where no entry says which variables are declared, any difference keeps connections apart', async () => {
  const { open } = sharing({ command: undefined, args: undefined });
  const argv = ['run', 'one', '--', process.execPath, sharedServer];
  const clients = ['plain', 'plain', 'fancy'].map((MODE, index) => open(`p${index}`, { argv, env: { MODE } }));
  expect(grouping(await pidsOf(...clients))).toEqual([0, 0, 2]);
});
