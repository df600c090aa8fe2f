import { chmodSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettings, prepareStateDir } from '../../src/config/load.ts';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { readRelaySettings } from '../../src/relay/host/settings.ts';
import { sandbox } from '../support/sandbox.js';

const FILE = '.mcp-manager/mcp-manager.config.json';
const COPY = readFileSync(new URL('first-release.config.json', import.meta.url), 'utf8');

const EDITED = COPY.replace('"hangAfterMs": 8000,', '// Slow disks.\n    "hangAfterMs": 20000, // was 8000')
  .replace('"maxDays": 30,', '/* A month. */\n    "maxDays": 30,')
  .replace('"servers": {}', '"servers": { "a": { "health": { "checkAfterMs": 4000 } } }');

const MIGRATED = `{
  "$schema": "./mcp-manager.config.schema.json",
  "version": 1,
  "health": {
    // Slow disks.
    "hangAfterMs": 20000 // was 8000
  },
  "history": {
    /* A month. */
  },
  "servers": { "a": { "health": { "checkAfterMs": 4000 } } },
  "services": {}
}
`;

function migrated(text, box = sandbox()) {
  const file = box.write(FILE, text);
  prepareStateDir(box.stateDir);
  return readFileSync(file, 'utf8');
}

test("a copy of the first release's defaults gets today's, also where it cannot be written", () => {
  const box = sandbox();
  const file = box.write(FILE, EDITED);
  chmodSync(file, 0o444);
  prepareStateDir(box.stateDir);
  const { restart, health } = DEFAULT_SETTINGS;
  expect(loadSettings(box.context)).toMatchObject({ restart, health: { ...health, hangAfterMs: 20_000 } });
  expect(['a', 'b'].map((name) => readRelaySettings(box.stateDir, name).health.checkAfterMs)).toEqual([4000, 60_000]);
  expect(readFileSync(file, 'utf8')).toBe(EDITED);
});

test.each([
  ['clean', (text) => text],
  ['with a BOM, CRLF and tabs', (text) => `\uFEFF${text.replaceAll('\n', '\r\n').replaceAll('  ', '\t')}`],
])('a copy that is %s keeps what its user chose, with comments and layout', (_how, saved) => {
  expect(migrated(saved(EDITED))).toBe(saved(MIGRATED));
});

test('a copy on one line, or with a second section of its user, is migrated too', () => {
  const rest = { $schema: DEFAULT_SETTINGS.$schema, version: 1, servers: {}, services: {} };
  expect(JSON.parse(migrated(JSON.stringify(JSON.parse(COPY))))).toEqual(rest);
  const doubled = COPY.replace('"services": {}', '"services": {},\n  "health": { "idleStopMs": 5 }');
  expect(JSON.parse(migrated(doubled))).toEqual({ ...rest, health: { idleStopMs: 5 } });
});

test('old values that the user writes, by hand or after the migration, stay', () => {
  const chosen = '{ "version": 1, "dashboardPort": 3131, "health": { "checkAfterMs": 4000, "hangAfterMs": 8000 } }';
  expect(migrated(chosen)).toBe(chosen);
  const box = sandbox();
  migrated(COPY, box);
  expect(migrated(COPY, box)).toBe(COPY);
  expect(loadSettings(box.context).health.checkAfterMs).toBe(4000);
});
