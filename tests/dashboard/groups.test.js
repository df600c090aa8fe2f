import { expect, test } from 'vitest';
import { status } from '../../src/operations/supervision/status.ts';
import { countTroubled, groupServers } from '../../src/views/server-groups.ts';
import { sandbox } from '../support/sandbox.js';

test('entries of one name are one server only where they start the same thing', async () => {
  const box = sandbox();
  const db = (url) => ({ command: 'db-server', env: { DATABASE_URL: url } });
  const own = { command: 'node', args: ['server.js'] };
  box.write('.cursor/mcp.json', {
    mcpServers: { same: { command: 'same', env: { KEY: '${env:KEY}' } }, db: db('postgres://prod') },
  });
  box.write('.claude.json', {
    mcpServers: { same: { command: 'same', env: { KEY: '${KEY}' } }, db: db('postgres://test') },
    projects: { [box.cwd]: { mcpServers: { own } }, [box.stateDir]: { mcpServers: { own } } },
  });
  const groups = groupServers((await status(box.context)).servers);
  expect(groups.map(({ name, rows, lead }) => [name, rows.length, lead.differsIn])).toEqual([
    ['db', 1, ['env.DATABASE_URL']],
    ['db', 1, ['env.DATABASE_URL']],
    ['own', 1, ['project']],
    ['own', 1, ['project']],
    ['same', 2, []],
  ]);
});

test('a server fares as its worst copy does, and counts once, also between two tries', () => {
  const row = (name, state, lastFailure = null) => ({ name, variant: 0, state, lastFailure });
  const groups = groupServers([
    row('fine', 'starting', { time: new Date(0).toISOString() }),
    row('retried', 'starting', { time: new Date().toISOString() }),
    ...['connected', 'dropped', 'failed'].map((state) => row('mixed', state)),
  ]);
  const open = groups.map(({ name, state }) => ({ name, state }));
  expect(open.map(Object.values).join(' ')).toBe('mixed,failed retried,dropped fine,starting');
  expect([countTroubled(groups), countTroubled(open)]).toEqual([2, 2]);
});
