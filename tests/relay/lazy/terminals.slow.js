// @module-tag posix
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { peer } from '../../support/peer.js';
import { root, sandbox } from '../../support/sandbox.js';

/** Longer than the time for which a relay takes a server's messages to follow from its start. */
const LATE_MS = 2000;

/** A copy of a real server under another name, of which nothing is known. `visit` says whether it was started. */
function installed() {
  const box = sandbox();
  box.write('node_modules/unknown/package.json', { name: 'unknown', version: '1.0.0', type: 'module' });
  const real = `${root}node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
  const noteStart = `(await import('node:fs')).appendFileSync(process.env.HOME + '/starts', '.');`;
  const script = box.write('node_modules/unknown/index.js', `${noteStart}\nawait import(${JSON.stringify(real)});`);
  const args = ['run', 'unknown', '--client', 'cursor', '--', process.execPath, script];
  async function visit(env, waitMs = 0) {
    const starts = box.write('starts', '');
    const client = peer(box, args, { env });
    const clientInfo = { name: 'test-client', version: '1' };
    await client.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
    await sleep(waitMs);
    client.send({ method: 'notifications/initialized' });
    if (waitMs) await expect.poll(() => client.heard('notifications/tools/list_changed')).not.toEqual([]);
    await client.toolNames();
    await client.close();
    return readFileSync(starts, 'utf8') !== '';
  }
  return { box, args, visit };
}

test('tools that a server adds at the end of a slow handshake do not count as unprompted', async () => {
  const { visit } = installed();
  expect([await visit({}, LATE_MS), await visit()]).toEqual([true, false]);
});

test("a new terminal's variables hit the cache, and one of the same kind in the entry misses it", async () => {
  const { box, args, visit } = installed();
  const terminal = (id) => ({ WSL_INTEROP: `/run/WSL/${id}_interop`, __MISE_SESSION: id, SHOP_SESSION_ID: id });
  expect([await visit(terminal('1')), await visit(terminal('2'))]).toEqual([true, false]);
  box.write('.cursor/mcp.json', {
    mcpServers: { unknown: { command: 'mcp-manager', args, env: { SHOP_SESSION_ID: '3' } } },
  });
  expect(await visit(terminal('3'))).toBe(true);
});
