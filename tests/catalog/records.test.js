import { expect, test } from 'vitest';
import { readRecords, rememberTools, saveRecord } from '../../src/catalog/records.ts';
import { redactorFor } from '../../src/config/secrets-redactor.ts';
import { sandbox } from '../support/sandbox.js';

const KINDS = {
  variable: (env) => ({ transport: 'stdio', command: 'server', args: [], env, cwd: '/' }),
  header: (headers) => ({ transport: 'http', url: 'https://db.example/mcp', headers }),
};

/** Lists tools for a server `db` in a project, and gives the names that are reported as added. */
function lister(launchOf) {
  const { stateDir } = sandbox();
  function added(project, settings, names) {
    const launch = launchOf(settings);
    const redactor = redactorFor({ stateDir, env: {} }, [launch]);
    const who = { name: 'db', client: 'cursor', project };
    const subject = { stateDir, who, launch, ownVariables: Object.keys(settings), redactor };
    const tools = names.map((name) => ({ name }));
    return rememberTools(subject, tools, []).changes?.added.map(({ name }) => name);
  }
  return { stateDir, added };
}

test.each(Object.keys(KINDS))('a %s parts the pins of namesakes, and a new key or an edit keeps them', (kind) => {
  const { added } = lister(KINDS[kind]);
  const [key, rotated] = ['Zq81hTm4Kw07vB3xLp95', 'Hn52cRy7Jd36sF9aUe14'].map((secret) => ({
    API_KEY: secret,
    ACCOUNT: secret,
    DB: `postgres://app:${secret}@db.example/shop`,
  }));
  added('/a', { ...key, CAPS: 'vision,pdf' }, ['read']);
  expect(added('/b', key, ['read', 'write'])).toBeUndefined();
  expect(added('/c', { ...rotated, CAPS: 'vision,pdf' }, ['read', 'mail'])).toEqual(['mail']);
  expect(added('/b', { ...key, CAPS: 'all' }, ['read', 'write', 'drop'])).toEqual(['drop']);
});

test("an earlier release's pins hold for a server with variables, even in a new project", () => {
  const { stateDir, added } = lister(KINDS.variable);
  added('/a', {}, ['read']);
  const [{ file, record }] = readRecords(stateDir).records;
  saveRecord({ file, record: { ...record, settings: undefined } });
  expect(added('/b', { CAPS: 'vision,pdf' }, ['read', 'mail'])).toEqual(['mail']);
});
