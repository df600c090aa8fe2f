// A file that `repair` has mended must load in the real client, which did not load it before.
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { world } from './inventory/world.js';

const withComma = (notes) => `{"mcpServers": {"notes": ${JSON.stringify(notes)},}}`;

const CASES = [
  ['claude-code', 'a file that it ignores', '.claude/settings.json', (notes) => ({ mcpServers: { notes } })],
  ['claude-code', 'a flat project file', 'work/repo/.mcp.json', (notes) => ({ notes })],
  ['claude-code', 'a stray comma', 'work/repo/.mcp.json', withComma],
  ['gemini', 'a stray comma and a BOM', '.gemini/settings.json', (notes) => `\uFEFF${withComma(notes)}`],
  ['gemini', "VS Code's key", '.gemini/settings.json', (notes) => ({ servers: { notes } })],
  ['opencode', "Claude's spelling", '.config/opencode/opencode.json', (notes) => ({ mcpServers: { notes } })],
  ['codex', "Claude's key", '.codex/config.toml', (notes) => stringify({ mcpServers: { notes } })],
];

test.each(CASES)('%s loads a server after the repair of %s', async (id, _fault, file, content) => {
  const box = await world(id);
  const trusted = { hasTrustDialogAccepted: true, enabledMcpjsonServers: ['notes'] };
  if (id === 'claude-code') box.write('.claude.json', { projects: { [box.cwd]: trusted } });
  if (id === 'gemini') box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  box.write(file, content(box.entry('notes')));
  expect((await box.real()).names).toEqual([]);
  expect((await box.ours('repair', '--yes')).exitCode).toBe(0);
  expect((await box.real()).names).toEqual(['notes']);
});
