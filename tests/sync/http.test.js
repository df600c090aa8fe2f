import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readToken } from '../../src/config/token.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { undo } from '../../src/operations/sync/undo.ts';
import { uninstall } from '../../src/operations/sync/uninstall.ts';
import { sandbox } from '../support/sandbox.js';
import { changesOf, launcherOf, noticesOf, WRITE } from './support.js';

const ANSWERS = {
  ajean(rows, { url }, body) {
    if (url.endsWith('/save')) rows.set(body.name, { enabled: true, disabled: [], ...body });
    if (url.endsWith('/delete')) rows.delete(body.name);
    return { ok: true, servers: [...rows.values()] };
  },
  unsloth(rows, { method, url }, body) {
    const id = url.split('/').at(-1) || body.display_name;
    if (method === 'GET') return [...rows.values()];
    if (method === 'DELETE') return rows.delete(id);
    return rows.set(id, { is_enabled: true, ...rows.get(id), ...body, id }).get(id);
  },
};

async function withClient(id, servers) {
  const mock = { rows: new Map(), calls: 0 };
  const server = createServer(async (request, response) => {
    mock.calls++;
    response.end(JSON.stringify(ANSWERS[id](mock.rows, request, JSON.parse((await text(request)) || '{}'))));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const { port } = server.address();
  return {
    mock,
    port,
    box: sandbox({ dashboardPort: port, servers, httpClients: { [id]: { url: `http://127.0.0.1:${port}` } } }),
  };
}

test('AJEAN is previewed only with a yes, gets the relay, and keeps its own servers', { tags: 'posix' }, async () => {
  const { box, mock } = await withClient('ajean', { a: { command: 'x' } });
  mock.rows.set('theirs', { name: 'theirs', command: 'y', enabled: true, disabled: [] });
  expect([noticesOf(await apply(box.context, {}), 'skipped').length, mock.calls]).toEqual([1, 0]);
  expect(changesOf(await apply(box.context, WRITE))).toEqual(['add a ajean']);
  expect(mock.rows.get('a')).toMatchObject({ command: launcherOf(box), args: ['run', 'a', '--client', 'ajean'] });
  expect(await apply(box.context, WRITE)).toMatchObject({ ok: true, files: [] });
  await undo(box.context, WRITE);
  expect([...mock.rows.keys()]).toEqual(['theirs']);
});

test('a client that speaks only HTTP gets the gateway and its token, until uninstall', async () => {
  const { box, mock, port } = await withClient('unsloth', { a: { url: 'https://a.test/mcp' } });
  const preview = await apply(box.context, {});
  expect([readToken(box.stateDir), mock.rows.size]).toEqual([undefined, 0]);
  const plan = await apply(box.context, WRITE);
  expect(plan.files[0].diff).toBe(preview.files[0].diff);
  expect(mock.rows.get('a')).toMatchObject({
    url: `http://127.0.0.1:${port}/mcp/a?client=unsloth`,
    headers: { Authorization: `Bearer ${readToken(box.stateDir)}` },
  });
  expect(await apply(box.context, WRITE)).toMatchObject({ ok: true, files: [] });
  await uninstall(box.context, WRITE);
  expect(mock.rows.get('a').url).toBe('https://a.test/mcp');
  expect(JSON.stringify(mock.rows.get('a'))).not.toContain(readToken(box.stateDir));
});

test('an HTTP client that is not enabled is refused by name', async () => {
  const box = sandbox({ servers: { a: { command: 'x', clients: ['unsloth'] } } });
  expect(noticesOf(await apply(box.context, WRITE), 'refused')).toEqual([expect.stringContaining('httpClients')]);
});
