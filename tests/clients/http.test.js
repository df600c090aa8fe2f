import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readClients } from '../../src/clients/discover.ts';
import { enabledHttpClients } from '../../src/clients/http-clients.ts';
import { inventory } from '../../src/operations/inventory/inventory.ts';
import { sandbox } from '../support/sandbox.js';

const KEY = 'made-up-key';
const URL = 'https://a.test/mcp';

/** Serves `answer(call, body)` on a free port, to callers with the key, and enables it as the client `id`. */
async function mock(id, answer, key = KEY) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const call = `${request.method} ${request.url}`;
    const body = JSON.parse((await text(request)) || '{}');
    calls.push([call, body]);
    const [status, reply] = request.headers.authorization === `Bearer ${KEY}` ? answer(call, body) : [401, {}];
    response.writeHead(status).end(JSON.stringify(reply));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const box = sandbox({ httpClients: { [id]: { url, key: '${secret:KEY}' } } });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { KEY: key } });
  return { box, calls, url, server, api: enabledHttpClients(box.context)[0] };
}

function ajean(...rows) {
  const servers = new Map(rows.map((row) => [row.name, row]));
  return (call, body) => {
    if (call === 'POST /api/mcp/save') {
      if (body.command === 'refused') return [400, { ok: false, error: 'no such program' }];
      servers.set(body.name, { enabled: true, ...body, disabled: [] });
    }
    if (call === 'POST /api/mcp/tool' && !body.on) servers.get(body.name).disabled.push(body.tool);
    if (call === 'POST /api/mcp/delete') servers.delete(body.name);
    return [200, { ok: true, servers: [...servers.values()] }];
  };
}

test('no HTTP client is enabled by default', () => {
  expect(enabledHttpClients(sandbox().context)).toEqual([]);
});

test('AJEAN is listed only by name and with consent', async () => {
  const { box, calls, url } = await mock('ajean', ajean({ name: 'a', command: 'a', args: ['--token', 'hunter22'] }));
  readClients(box.context);
  expect((await inventory({ ...box.context, confirm: async () => 'yes' })).omitted).toHaveLength(1);
  expect((await box.json(['inventory', '--client', 'ajean'])).omitted[0]).toContain('--client ajean --yes');
  expect(calls).toEqual([]);
  expect((await box.json(['inventory', '--client', 'ajean', '--yes'])).servers).toMatchObject([
    { name: 'a', client: 'ajean', file: url, args: ['--token', '[redacted]'] },
  ]);
});

test("saving in AJEAN keeps a server's hidden tools and its off state", async () => {
  const { api } = await mock('ajean', ajean({ name: 'a', command: 'old', enabled: false, disabled: ['drop'] }));
  await api.save('a', { transport: 'stdio', command: 'new' });
  await api.save('b', { transport: 'http', url: URL });
  expect(await api.list()).toMatchObject([
    { name: 'a', command: 'new', enabled: false, tools: { deny: ['drop'] } },
    { name: 'b', url: URL, enabled: true },
  ]);
  await api.remove('a');
  expect(await api.list()).toMatchObject([{ name: 'b' }]);
  await expect(api.save('c', { transport: 'stdio', command: 'refused' })).rejects.toThrow('no such program');
});

test('Unsloth Studio has rows updated by id, without resending an unchanged URL', async () => {
  const rows = [{ id: 7, display_name: 'a', url: URL, headers: { A: 'a' }, is_enabled: false }];
  const { box, api, calls } = await mock('unsloth', (call) =>
    call.startsWith('DELETE') ? [204] : [200, call.startsWith('GET') ? rows : {}],
  );
  expect((await inventory(box.context)).servers).toMatchObject([{ name: 'a', url: URL, enabled: false }]);
  await api.save('a', { transport: 'http', url: URL });
  await api.save('b', { transport: 'http', url: URL });
  await api.remove('a');
  expect(calls.filter(([call]) => !call.startsWith('GET'))).toEqual([
    ['PUT /api/mcp/servers/7', { display_name: 'a', headers: null }],
    ['POST /api/mcp/servers/', { display_name: 'b', url: URL }],
    ['DELETE /api/mcp/servers/7', {}],
  ]);
  rows.push({ ...rows[0], id: 8 });
  await expect(api.remove('a')).rejects.toThrow('several servers named "a"');
});

test('a wrong key, a redirect and a client that is not running are problems', async () => {
  const problemWith = async ({ box }) => (await inventory(box.context)).problems[0].message;
  expect(await problemWith(await mock('unsloth', () => [200, []], 'wrong-key'))).toContain('httpClients.unsloth.key');
  expect(await problemWith(await mock('unsloth', () => [302, {}]))).toContain('HTTP 302');
  const stopped = await mock('unsloth', () => [200, []]);
  await once(stopped.server.close(), 'close');
  expect(await problemWith(stopped)).toContain('Is it running?');
});
