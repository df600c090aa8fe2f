import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { noteSurroundings } from '../../src/servers/surroundings.ts';
import { sandbox } from '../support/sandbox.js';

function recordAfter(box, before, env = {}) {
  const file = box.write('.mcp-manager/surroundings.json', before);
  noteSurroundings({ ...box.context, caller: {}, env });
  return JSON.parse(readFileSync(file, 'utf8'));
}

test('only variables that locate files are recorded, and never one that is named like a secret', () => {
  const box = sandbox();
  const own = JSON.parse(readFileSync(new URL('../../plugins/clients/cursor.json', import.meta.url), 'utf8'));
  const files = ['$OWN_HOME/mcp.json', '$OWN_TOKEN/mcp.json'].map((path) => ({ ...own.files[0], path }));
  box.write('.mcp-manager/plugins/own.json', { ...own, id: 'own', files });
  const places = { CODEX_HOME: box.cwd, OWN_HOME: box.cwd };
  const env = { ...places, VAR: 'private', OWN_TOKEN: 'private', GITHUB_TOKEN: 'private' };
  expect(recordAfter(box, '', env).variables).toEqual(places);
});

test.each(['{"version": 1, "fol', '{"version": 1, "folders": 3}', '[]'])(
  'the damaged record %s is begun again',
  (text) => {
    const box = sandbox();
    expect(recordAfter(box, text).folders).toEqual([box.context.cwd]);
  },
);

test('a record of a newer format is left alone', () => {
  expect(recordAfter(sandbox(), { version: 2 })).toEqual({ version: 2 });
});
