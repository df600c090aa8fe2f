// @module-tag linux
import { expect, test } from 'vitest';
import { editableServer } from '../../src/operations/editing/editable.ts';
import { reviewEdit } from '../../src/operations/inventory/edit-server.ts';
import { sandbox } from '../support/sandbox.js';
import { CURSOR, dataOf } from '../sync/support.js';

const SECRET = 'Zq81Pw0fK3jR7vT2';

async function save(box, request) {
  const { seal, outcome } = await reviewEdit(box.context, request);
  expect(outcome).toBe('needs-consent');
  return reviewEdit(box.context, request, seal);
}

test('each different entry of a name is a target of its own, and an edit of one leaves the others', async () => {
  const box = sandbox();
  const local = (command) => ({ db: { command, env: { API_KEY: SECRET } } });
  box.write(CURSOR, { mcpServers: local('one') });
  box.write('.claude.json', { mcpServers: local('two'), projects: { [box.cwd]: { mcpServers: local('three') } } });
  const { targets } = await editableServer(box.context, { name: 'db' });
  expect(JSON.stringify(targets)).not.toContain(SECRET);
  const places = Object.fromEntries(targets.map(({ command, client, project }) => [command, { client, project }]));
  expect(Object.keys(places).sort()).toEqual(['one', 'three', 'two']);

  const commands = () => {
    const claude = dataOf(box, '.claude.json');
    return [dataOf(box, CURSOR), claude, claude.projects[box.cwd]].map(({ mcpServers }) => mcpServers.db.command);
  };
  await save(box, { name: 'db', ...places.three, entry: { command: 'third' } });
  expect(commands()).toEqual(['one', 'two', 'third']);
  await save(box, { name: 'db', ...places.two, userWide: true, entry: { command: 'second' } });
  expect(commands()).toEqual(['one', 'second', 'third']);
});

test('an adopted remote server shows its URL and the names of its headers, and keeps their values', async () => {
  const box = sandbox();
  const headers = { Authorization: `Bearer ${SECRET}` };
  box.write(CURSOR, { mcpServers: { docs: { url: 'http://127.0.0.1:9/mcp', headers } } });
  await box.cli(['adopt', 'docs', '--write']);
  const { targets } = await editableServer(box.context, { name: 'docs' });
  expect(targets).toMatchObject([{ transport: 'http', url: 'http://127.0.0.1:9/mcp', headerNames: ['Authorization'] }]);
  await save(box, { name: 'docs', entry: { url: 'http://127.0.0.1:9/other' } });
  await box.cli(['release', 'docs', '--write']);
  expect(dataOf(box, CURSOR).mcpServers.docs).toMatchObject({ url: 'http://127.0.0.1:9/other', headers });
});

test('a preview that is out of date saves nothing', async () => {
  const box = sandbox();
  box.write(CURSOR, { mcpServers: { db: { command: 'one' } } });
  const request = { name: 'db', entry: { command: 'mine' } };
  const { seal } = await reviewEdit(box.context, request);
  box.write(CURSOR, { mcpServers: { db: { command: 'theirs' } } });
  expect((await reviewEdit(box.context, request, seal)).outcome).toBe('needs-consent');
  expect(dataOf(box, CURSOR).mcpServers.db.command).toBe('theirs');
});
