import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ACTIONS } from '../../dashboard/server/api/actions.ts';
import { READS } from '../../dashboard/server/api/reads.ts';
import { strict } from '../support/peer.js';
import { connected, served } from './support.js';

describe('without the token', () => {
  test('the first HTML and one endpoint tell names and states, and nothing else', async () => {
    const box = await served({ servers: { '<b>bold</b>': { command: 'private-command' } } });
    box.write('.cursor/mcp.json', '{ private-broken');
    const client = await connected(strict(box));
    await client.call('crash', { stderr: 'Error: private-stderr' });
    await client.state();

    expect(await (await fetch(`${box.url}/api/states`)).json()).toEqual({
      servers: [
        { name: 'strict', state: 'connected' },
        { name: '<b>bold</b>', state: 'stopped' },
      ],
    });
    const page = await (await fetch(box.url)).text();
    expect(page).toContain('<li>strict: connected</li>\n<li>&lt;b&gt;bold&lt;/b&gt;: stopped</li>');
    for (const hidden of ['private-', box.userHome, box.token()]) expect(page).not.toContain(hidden);
  });

  test('every other route is 401, whatever else is offered', async () => {
    const box = await served();
    const routes = [
      ...Object.keys(READS).map((name) => ['GET', `/api/${name}`]),
      ...Object.keys(ACTIONS).map((name) => ['POST', `/api/${name}`]),
      ...['/', '/api/states', '/mcp/any'].map((path) => ['POST', path]),
      ...['/cli.cjs', '/token', `/api/status?token=${box.token()}`].map((path) => ['GET', path]),
    ];
    for (const [method, path] of routes) {
      const headers = { Authorization: 'Bearer wrong', Cookie: `token=${box.token()}` };
      const response = await fetch(box.url + path, { method, headers });
      expect([path, response.status]).toEqual([path, 401]);
      expect(await response.text()).not.toContain(box.userHome);
    }
  });
});

test("the gateway's token, which clients hold, opens nothing of the dashboard, nor the other way round", async () => {
  const box = await served();
  const headers = { Authorization: `Bearer ${box.read('.mcp-manager/token').trim()}` };
  const statusOf = async (path, init) => (await box.request(path, init)).status;
  for (const name of Object.keys(READS)) expect(await statusOf(`/api/${name}`, { headers })).toBe(401);
  for (const name of Object.keys(ACTIONS))
    expect(await statusOf(`/api/${name}`, { method: 'POST', headers })).toBe(401);
  expect(await statusOf('/mcp/none', { headers })).toBe(404);
  expect(await statusOf('/mcp/none')).toBe(401);
});

test('another Host or Origin is refused even with the token, and nothing allows CORS', async () => {
  const box = await served();
  const answerTo = async (headers) => {
    const request = get(`${box.url}/api/status`, { headers: { authorization: `Bearer ${box.token()}`, ...headers } });
    const [response] = await once(request, 'response');
    response.resume();
    return [response.statusCode, response.headers['access-control-allow-origin']];
  };
  expect(await answerTo({ host: `rebound.example:${box.port}` })).toEqual([403, undefined]);
  expect(await answerTo({ origin: `http://127.0.0.1:${box.port + 1}` })).toEqual([403, undefined]);
  expect(await answerTo({ origin: 'null' })).toEqual([403, undefined]);
  expect(await answerTo({ origin: box.url })).toEqual([200, undefined]);
});

test('the page and its data come with a strict CSP, and are never stored', async () => {
  const box = await served();
  for (const path of ['/', '/page.js', '/page.css', '/api/status']) {
    const { status, headers } = await box.request(path);
    const policy = headers.get('content-security-policy');
    expect([status, headers.get('cache-control'), headers.get('set-cookie')]).toEqual([200, 'no-store', null]);
    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).not.toMatch(/unsafe|\*|https?:/);
  }
});

test('a body past the limit is refused, with a length or without', async () => {
  const box = await served();
  const body = JSON.stringify({ input: { action: 'import', document: 'x'.repeat(4 * 1024 * 1024) } });
  for (const init of [{ body }, { body: new Blob([body]).stream(), duplex: 'half' }]) {
    const response = await box.request('/api/preview', { method: 'POST', ...init });
    expect([response.status, (await response.json()).error]).toEqual([413, expect.stringContaining('4 MiB')]);
  }
});

test('bad input gets a message that names the fault', async () => {
  const box = await served();
  const notJson = await box.request('/api/restart', { method: 'POST', body: '{' });
  expect([notJson.status, await notJson.json()]).toEqual([400, { error: 'The body must be JSON.' }]);
  expect((await box.post('restart', { name: 7 })).error).toContain('name');
  expect((await box.post('restart', { name: '__proto__' })).error).toContain('__proto__');
  expect((await box.post('preview', { action: 'apply', noSuchField: true })).error).toContain('noSuchField');
  expect((await box.request('/api/restart')).status).toBe(404);
});

test('no read starts a server or a service, or tells a secret', async () => {
  const box = await served();
  const mark = join(box.userHome, 'started');
  const start = { command: process.execPath, args: ['-e', 'fs.writeFileSync(process.argv[1], "")', mark] };
  const server = { ...start, env: { API_TOKEN: 'hunter2-hunter2' } };
  box.write('.cursor/mcp.json', { mcpServers: { theirs: server } });
  box.configure({
    servers: { ours: { ...server, needsService: 'helper' } },
    services: { helper: { start, probe: { process: 'no-such-process-here' } } },
  });
  for (const name of Object.keys(READS)) {
    const needsName = (await box.request(`/api/${name}`)).status === 400;
    for (const query of needsName ? ['?name=ours', '?name=theirs'] : ['']) {
      // A server that has never run has no tool to describe.
      const [more, status] = name === 'tool' ? ['&tool=any', 409] : ['', 200];
      const response = await box.request(`/api/${name}${query}${more}`);
      expect([name, response.status]).toEqual([name, status]);
      expect(await response.text()).not.toContain('hunter2');
    }
  }
  expect(existsSync(mark)).toBe(false);
  await box.post('probe', { name: 'theirs' });
  expect(existsSync(mark)).toBe(true);
});
