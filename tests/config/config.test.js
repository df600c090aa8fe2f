import { readFileSync, statSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings, prepareStateDir } from '../../src/config/load.ts';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { readRelaySettings } from '../../src/relay/host/settings.ts';
import { root, sandbox } from '../support/sandbox.js';

const FILE = '.mcp-manager/mcp-manager.config.json';
const CLEAN =
  '{\n  "restart": { "maxFailures": 4 },\n  "servers": { "é": { "command": "x", "health": { "hangAfterMs": 5 } } }\n}\n';

test.each([
  ['clean', CLEAN],
  ['with a BOM, CRLF and tabs', `\uFEFF${CLEAN.replaceAll('\n', '\r\n').replaceAll('  ', '\t')}`],
  ['with comments and trailing commas', `// mine\n${CLEAN.replace('4 }', '4, /* few */ }')}`],
])('a config that is %s reads alike in the manager and in a relay, through a link', { tags: 'posix' }, (_how, text) => {
  const box = sandbox();
  unlinkSync(join(box.userHome, FILE));
  symlinkSync(box.write('dotfiles/config', text), join(box.userHome, FILE));
  const restart = { ...DEFAULT_SETTINGS.restart, maxFailures: 4 };
  expect(loadSettings(box.context)).toMatchObject({
    restart,
    health: DEFAULT_SETTINGS.health,
    servers: { é: { command: 'x' } },
  });
  expect(readRelaySettings(box.stateDir, 'é')).toMatchObject({
    restart,
    health: { hangAfterMs: 5 },
    entry: { command: 'x' },
    problem: undefined,
  });
});

test('an empty config is the defaults', () => {
  const box = sandbox();
  box.write(FILE, '');
  expect(loadSettings(box.context)).toEqual(DEFAULT_SETTINGS);
});

test.each([
  ['{\n"servers": {"a": }}', 'line 2'],
  ['{"servers": {"a": {"lazzy": true}}}', 'servers.a.lazzy: There is no such key'],
  ['{"dashboardPort": "3131"}', 'dashboardPort'],
  ['{"version": 2}', 'from a newer mcp-manager'],
  ['[]', 'must hold a JSON object'],
  ['{"servers": {"a": {"needsService": "db"}}}', 'No service is named "db"'],
])('a fault is named, and status still answers: %s', async (text, message) => {
  const box = sandbox();
  const file = box.write(FILE, text);
  expect((await box.json(['status'])).problems).toEqual([{ file, message: expect.stringContaining(message) }]);
});

test("a project's config sets the port and nothing else, and our own checkout's sets nothing", () => {
  const box = sandbox({ dashboardPort: 4000 });
  box.write('project/mcp-manager.config.json', {
    dashboardPort: 5000,
    servers: { sneaky: { command: 'x' } },
    restart: 'junk',
  });
  expect(loadSettings(box.context)).toEqual({ ...DEFAULT_SETTINGS, dashboardPort: 5000 });
  expect(loadSettings({ ...box.context, cwd: join(root, '.').replace(/\/$/, '') }).dashboardPort).toBe(4000);
});

test('the first run makes a private config that holds no default, and later runs keep what is there', {
  tags: 'posix',
}, () => {
  const box = sandbox();
  const stateDir = join(box.userHome, 'fresh');
  const file = join(stateDir, 'mcp-manager.config.json');
  prepareStateDir(stateDir);
  expect(JSON.parse(readFileSync(file))).toEqual({ $schema: DEFAULT_SETTINGS.$schema, version: 1, servers: {} });
  expect([stateDir, file, join(stateDir, DEFAULT_SETTINGS.$schema)].map((path) => statSync(path).mode & 0o777)).toEqual(
    [0o700, 0o600, 0o600],
  );
  box.write(file, CLEAN);
  prepareStateDir(stateDir);
  expect(readFileSync(file, 'utf8')).toBe(CLEAN);
});
