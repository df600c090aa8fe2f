import { execa } from 'execa';
import { expect, test } from 'vitest';
import { HELLO } from '../../support/peer.js';
import { bin } from '../../support/sandbox.js';
import { npxUser } from '../../transports/npx/support.js';

const SERVER = `#!/usr/bin/env node
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const greeting = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'demo' } };
  const result = method === 'initialize' ? greeting : { tools: [{ name: 'one', inputSchema: { type: 'object' } }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});
`;

test('without the registry, doctor says what each client would meet instead of waiting for npx', async () => {
  const user = await npxUser();
  user.publish('1.0.1', {}, { 'bin.js': SERVER });
  await user.run(['npx', '-y', 'demo']);
  user.registry.close();
  // With pauses of an hour, a doctor that waited for npx would never answer.
  user.write('.npmrc', `${user.npmrc}fetch-retry-mintimeout=3600000\nfetch-retry-maxtimeout=3600000\n`);
  const plain = { command: 'npx', args: ['-y', 'demo'] };
  const adopted = { command: process.execPath, args: [bin, 'run', 'adopted', '--', 'npx', '-y', 'demo'] };
  user.write('.claude.json', { mcpServers: { plain, adopted, absent: { command: 'npx', args: ['-y', 'other'] } } });
  user.write('.gemini/settings.json', { mcpServers: { patient: { ...plain, timeout: 8_000_000 } } });

  const [{ servers }, probed] = await Promise.all([user.json(['doctor']), user.json(['probe', 'patient'])]);
  const by = Object.fromEntries(servers.map((server) => [server.name, server]));
  expect(by.plain).toMatchObject({ cause: 'slow-start', fix: expect.stringContaining('--prefer-offline') });
  expect(by.plain.summary).toMatch(/cannot reach its registry.*7200 s.*waits only 30 s/);
  expect(by.absent).toMatchObject({ condition: 'broken', summary: expect.stringContaining('ECONNREFUSED') });
  expect([by.adopted.condition, by.patient.condition]).not.toContain('broken');
  expect(probed).toMatchObject({ ok: true, warnings: [expect.stringContaining('cannot reach its registry')] });
}, 90_000);

test('run by npx --package, we probe and relay an npx server as its client would start it', async () => {
  const user = await npxUser();
  user.publish('1.0.1', {}, { 'bin.js': SERVER });
  const files = { 'bin.js': `#!/usr/bin/env node\nrequire(${JSON.stringify(bin)});` };
  user.registry.publish({ name: 'ours', version: '1.0.0', bin: { 'mcp-manager': 'bin.js' } }, files);
  user.write('.claude.json', { mcpServers: { demo: { command: 'npx', args: ['-y', 'demo'] } } });
  const npx = ['-y', '--package', 'ours', 'mcp-manager'];
  const { stdout } = await user.run(['npx', ...npx, 'probe', 'demo', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, tools: [{ name: 'one' }] });

  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params: HELLO })}\n`;
  const options = { cwd: user.cwd, env: user.env, extendEnv: false, input };
  const relayed = await execa('npx', [...npx, 'run', 'demo', '--', 'npx', '-y', 'demo'], options);
  expect(JSON.parse(relayed.stdout).result.serverInfo).toEqual({ name: 'demo' });
}, 90_000);
