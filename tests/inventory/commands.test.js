import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSecrets } from '../../src/config/secrets.ts';
import { readEntries } from '../../src/inventory/entries.ts';
import { sandbox } from '../support/sandbox.js';

const COMMENTED = `\uFEFF// mine\r
{\r
\t"servers": {\r
\t\t// first\r
\t\t"files": {\r
\t\t\t"command": "npx", // pinned\r
\t\t\t"env": { "KEY": "\${secret:OWN}", "ALSO": "\${secret:SHARED}" },\r
\t\t},\r
\t\t"other": { "command": "x", "args": ["\${secret:SHARED}"] },\r
\t},\r
}\r
`;

function commented() {
  const box = sandbox();
  const file = box.write('.mcp-manager/mcp-manager.config.json', COMMENTED);
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { OWN: 'FAKE-own-1', SHARED: 'FAKE-shared-2' } });
  return { box, text: () => readFileSync(file, 'utf8') };
}

test('add works in a fresh home, and moves literal secrets out of the inventory', { tags: 'posix' }, async () => {
  const box = sandbox();
  const stateDir = join(box.userHome, 'fresh');
  const flags = ['-e', 'API_KEY=FAKE-key=1', '-e', 'MODE=ro', '--clients', 'codex,zed', '--cwd', 'sub'];
  const added = await box.cli([
    '--home',
    stateDir,
    'add',
    'db',
    ...flags,
    '--',
    'pg',
    '--json',
    '--token',
    'FAKE-token-2',
  ]);
  expect(added.stdout).toContain('Moved to secrets.json: DB_API_KEY, DB_TOKEN.');
  expect(readEntries(stateDir).get('db')).toEqual({
    command: 'pg',
    args: ['--json', '--token', '${secret:DB_TOKEN}'],
    env: { API_KEY: '${secret:DB_API_KEY}', MODE: 'ro' },
    cwd: join(box.cwd, 'sub'),
    clients: ['codex', 'zed'],
  });
  expect(readSecrets(stateDir)).toEqual({ DB_API_KEY: 'FAKE-key=1', DB_TOKEN: 'FAKE-token-2' });
  expect(statSync(join(stateDir, 'secrets.json')).mode & 0o777).toBe(0o600);
});

test('add changes an existing entry only when told to', async () => {
  const { box, text } = commented();
  expect(await box.cli(['add', 'files', '--', 'y'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/--update/),
  });
  await box.cli(['add', 'files', '--update', '--', 'uvx']);
  expect(text()).toBe(COMMENTED.replace('npx', 'uvx'));
  await box.cli(['add', 'files', '--update', 'https://files.example.test/mcp']);
  expect(readEntries(box.stateDir).get('files')).toEqual({ url: 'https://files.example.test/mcp' });
});

test.each([
  [['a'], 'give a command or a URL'],
  [['a', '--why', 'x'], 'give a command or a URL'],
  [['a', '--url', 'https://x.test', '--', 'y'], 'not both'],
  [['a', '--url', 'x.test'], 'must start with http'],
  [['a', '--url', 'https://x.test', '-e', 'A=1'], '`env` needs a `command`'],
  [['a', '-e', 'FAKE-no-name', '--', 'y'], '--env NAME=value'],
  [['a', '--entry', '{"lazzy": true}', '--', 'y'], 'lazzy'],
  [['a\u001b[2J', '--', 'y'], 'printable characters'],
])('add %j is wrong usage', async (args, message) => {
  const { box, text } = commented();
  expect(await box.cli(['add', ...args])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(text()).toBe(COMMENTED);
});

test('add refuses a client that does not exist', async () => {
  const { stderr } = await sandbox().cli(['add', 'a', '--clients', 'cursr', '--', 'x']);
  expect(stderr).toContain('Did you mean "cursor"?');
});

test('disable then enable, and remove then restore, give the same bytes', async () => {
  const { box, text } = commented();
  await box.cli(['disable', 'files']);
  expect(readEntries(box.stateDir).get('files').enabled).toBe(false);
  await box.cli(['enable', 'files']);
  await box.cli(['remove', 'files']);
  expect([...readEntries(box.stateDir).keys()]).toEqual(['other']);
  expect((await box.json(['trash'])).servers).toMatchObject([{ name: 'files', entry: { command: 'npx' } }]);
  await box.cli(['restore', 'files']);
  expect(text()).toBe(COMMENTED);
  expect(await box.json(['trash'])).toEqual({ servers: [] });
});

test('restore never overwrites, and can take another name', async () => {
  const { box, text } = commented();
  await box.cli(['remove', 'files']);
  await box.cli(['add', 'files', '--', 'new']);
  expect((await box.cli(['restore', 'files'])).stderr).toContain('--as');
  await box.cli(['restore', 'files', '--as', 'old']);
  expect(text()).toContain('"old": {\r\n\t\t\t"command": "npx", // pinned');
  expect((await box.cli(['remove', 'old'])).exitCode).toBe(0);
});

test('purge deletes the secrets that only the purged entry used', async () => {
  const { box } = commented();
  await box.cli(['remove', 'files']);
  expect((await box.cli(['purge'])).exitCode).toBe(2);
  expect((await box.cli(['purge', 'file'])).stderr).toContain('Did you mean "files"?');
  expect(await box.json(['purge', 'files'])).toEqual({ purged: ['files'], deletedSecrets: ['OWN'] });
  expect(readSecrets(box.stateDir)).toEqual({ SHARED: 'FAKE-shared-2' });
});

test('secrets are set from standard input and listed without their values', async () => {
  const { box } = commented();
  await box.cli(['secret', 'set', 'OWN'], { input: 'FAKE-new-3\n' });
  expect((await box.cli(['secret', 'set', 'OWN'], { input: '[redacted]' })).exitCode).toBe(2);
  await box.cli(['secret', 'remove', 'SHARED']);
  expect(readSecrets(box.stateDir)).toEqual({ OWN: 'FAKE-new-3' });
  expect((await box.json(['secret'])).secrets).toEqual([
    { name: 'OWN', stored: true, usedBy: ['files'] },
    { name: 'SHARED', stored: false, usedBy: ['files', 'other'] },
  ]);
});

test('secrets that were typed at the top of secrets.json are kept, and move under its key with the next write', async () => {
  const box = sandbox();
  const file = box.write('.mcp-manager/secrets.json', { TYPED: 'FAKE-1', version: 1, secrets: { SET: 'FAKE-2' } });
  await box.cli(['secret', 'set', 'NEW'], { input: 'FAKE-3' });
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({
    version: 1,
    secrets: { TYPED: 'FAKE-1', SET: 'FAKE-2', NEW: 'FAKE-3' },
  });
});
