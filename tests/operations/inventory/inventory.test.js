import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderClientsPage } from '../../../scripts/docs/clients.ts';
import { inventory } from '../../../src/operations/inventory/inventory.ts';
import { inventoryTool } from '../../../tools/inventory.ts';
import { root, sandbox } from '../../support/sandbox.js';

test('the same server is found under any name and variable syntax, and drift names its fields', async () => {
  const db = (password) => ({ command: 'db', env: { DB_PASSWORD: password } });
  const box = sandbox({ servers: { db: { ...db('${secret:DB}'), why: 'orders' }, onlyOptions: { lazy: true } } });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { DB: 'first-password' } });
  box.write('.claude.json', {
    mcpServers: { db: db('first-password'), git: { command: 'git', args: ['${REPO}'] } },
    projects: { '/elsewhere': { mcpServers: { git: { command: 'other' } } } },
  });
  box.write('.cursor/mcp.json', {
    mcpServers: { db: db('second-password'), vcs: { command: 'git', args: ['${env:REPO}'] } },
  });
  const result = await inventory(box.context);
  expect(result.shared).toEqual([
    { names: ['db'], clients: ['claude-code', 'cursor'] },
    { names: ['git', 'vcs'], clients: ['claude-code', 'cursor'] },
  ]);
  expect(result.drift).toEqual([
    { name: 'db', fields: ['env.DB_PASSWORD'], variants: [['inventory', 'claude-code'], ['cursor']] },
  ]);
  expect(result.own).toMatchObject([
    { name: 'db', why: 'orders', clients: null, presentIn: ['claude-code', 'cursor'] },
  ]);
  expect(JSON.stringify(result)).not.toMatch(/(first|second)-password/);
});

test('a broken file gives exit code 1 beside the rest, unless another client was asked for', async () => {
  const box = sandbox();
  const file = box.write('.cursor/mcp.json', '{\n"mcpServers": }');
  box.write('.claude.json', { mcpServers: { 'a\u001b[2J\nb': { command: 'a' } } });
  const { stdout, exitCode } = await box.cli(['inventory']);
  expect(exitCode).toBe(1);
  expect(stdout).toContain(`${file}: line 2`);
  expect(stdout).toMatch(/^claude-code +a b +user/m);
  expect((await box.cli(['inventory', '--client', 'claude-code'])).exitCode).toBe(0);
  expect((await box.cli(['inventory', '--client', 'cursr'])).stderr).toContain('Did you mean "cursor"?');
});

test('`clients` shows each file with its servers and problems', async () => {
  const box = sandbox();
  const file = box.write('.cursor/mcp.json', { mcpServers: { a: { command: 'a' }, b: {} } });
  const { clients } = await box.json(['clients']);
  expect(clients.filter(({ installed }) => installed)).toMatchObject([
    {
      id: 'cursor',
      userFile: file,
      files: [{ file, scope: 'user', servers: 1, problems: [expect.stringContaining('"b"')] }],
    },
  ]);
});

test('the tool says how many rows it left out', async () => {
  const box = sandbox();
  box.write('.cursor/mcp.json', {
    mcpServers: Object.fromEntries(Array.from({ length: 103 }, (_, n) => [`s${n}`, { command: 'a' }])),
  });
  const { text, data } = await inventoryTool.run({}, box.context);
  const rest = `${103 - data.servers.length} more are left out`;
  expect(text).toMatch(/^103 servers in 1 client/);
  expect(text.match(/\d+ more are left out/g)).toEqual([rest]);
  expect(data.omitted).toEqual([expect.stringContaining(rest)]);
});

test('docs/reference/clients.md is what the descriptors give', () => {
  expect(readFileSync(join(root, 'docs/reference/clients.md'), 'utf8')).toBe(renderClientsPage());
});
