// @module-tag linux
import { expect, test } from 'vitest';
import { peer } from '../../support/peer.js';
import { CLAUDE, constant, runNotes, userWithServers } from './support.js';

const CALLS = [
  ['mcp_status', {}],
  ['mcp_status', { name: 'note' }],
  ['mcp_config', { name: 'notes' }],
  ['mcp_history', { name: 'notes' }],
  ['mcp_history', { name: 'notes', show: 'calls' }],
  ['mcp_diagnose', { name: 'missing' }],
  ['mcp_diagnose', { name: 'notes' }],
  ['mcp_probe', { name: 'notes' }],
  ['mcp_find_tools', { query: 'echo' }],
  ['mcp_call', { name: 'notes', tool: 'echo', arguments: { text: 'hello' } }],
  ['mcp_restart', { name: 'notes' }],
  ['mcp_restart_all', {}],
  ['mcp_inventory', {}],
  ['mcp_apply', { action: 'import', names: ['missing'] }],
  ['mcp_save_server', { name: 'new', command: 'sh' }],
  ['mcp_save_server', { name: 'notes', why: 'For notes' }],
  ['mcp_export_config', {}],
  ['mcp_remove_server', { name: 'notes' }],
];

test('what the model reads: the lists, and results of the tools', async () => {
  const box = userWithServers();
  await box.cli(['import', 'notes', '--client', 'claude-code', '--write']);
  await box.cli(['adopt', 'notes', '--client', 'claude-code', '--write']);
  await runNotes(box);
  const assistant = peer(box, ['serve']);
  const lists = [await assistant.greet(CLAUDE)];
  for (const list of ['tools', 'prompts']) lists.push((await assistant.request(`${list}/list`)).result);
  await expect(JSON.stringify(lists, null, 1)).toMatchFileSnapshot('snapshots/lists.txt');

  let text = '';
  for (const [tool, input] of CALLS) {
    const { content, ...rest } = (await assistant.call(tool, input)).result;
    text += `> ${tool} ${JSON.stringify(input)}\n${content[0].text}\n${JSON.stringify(rest, null, 1)}\n\n`;
  }
  await expect(constant(box, text)).toMatchFileSnapshot('snapshots/tool-results.txt');
});
