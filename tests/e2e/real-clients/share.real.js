// Real servers under three windows of Claude Code in two projects, direct and shared.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../support/sandbox.js';
import { world } from './inventory/world.js';
import { scriptedModel } from './model.js';
import { program } from './programs.js';

const NAMES = ['memory', 'everything', 'filesystem'];
const script = (name) => join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** Resolves for all once `count` have come, and `meanwhile` has been done. */
function meeting(count, meanwhile = () => {}) {
  let [arrived, open] = [0];
  const all = new Promise((resolve) => {
    open = resolve;
  }).then(meanwhile);
  return () => {
    if (++arrived === count) open();
    return all;
  };
}

async function play(isShared) {
  const box = await world('claude-code');
  const folders = ['work/a', 'work/a', 'work/b'].map((folder) => join(box.userHome, folder));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  const mcpServers = Object.fromEntries(NAMES.map((name) => [name, { command: 'node', args: [script(name)] }]));
  mcpServers.memory.env = { MEMORY_FILE_PATH: join(box.userHome, 'graph.jsonl') };
  box.write('.claude.json', { mcpServers });
  const { memory } = mcpServers;
  box.write('.gemini/settings.json', { mcpServers: { memory }, security: { folderTrust: { enabled: false } } });
  if (isShared) await box.ours('adopt', '--write');
  for (const name of isShared ? NAMES : []) await box.ours('edit', name, '--set', 'share=true', '--yes');

  const seen = {};
  const stored = meeting(folders.length);
  const looked = meeting(folders.length, async () => {
    seen.gemini = (await box.run(program('gemini'), ['mcp', 'list'])).text.match(/^. memory\b.* - (\w+)$/m)?.[1];
    seen.status = await box.ours('status', '--client', 'claude-code');
  });
  const window = async (cwd, index) => {
    const model = await scriptedModel(async (call) => {
      const entities = [{ name: 'note', entityType: 'test', observations: [] }];
      if (index === 0) await call('mcp__memory__create_entities', { entities });
      await stored();
      const results = [
        await call('mcp__memory__read_graph'),
        await call('mcp__everything__echo', { message: `window ${index}` }),
        await call('mcp__everything__trigger-long-running-operation', { duration: 1, steps: 2 }),
        await call('mcp__everything__get-roots-list'),
        await call('mcp__filesystem__list_allowed_directories'),
      ];
      await looked();
      return results.map((text) => text.replaceAll(box.userHome, '~').replace(/\s*<system-reminder>[\s\S]*/, ''));
    });
    const env = { ...box.env, ...model.env, ENABLE_TOOL_SEARCH: 'false', MCP_TIMEOUT: '120000' };
    const allowed = NAMES.map((name) => `mcp__${name}`).join();
    await box.run(program('claude'), ['-p', 'Go.', '--allowedTools', allowed], { cwd, env });
    model.close();
    return model.done;
  };
  return { results: await Promise.all(folders.map(window)), ...seen };
}

test('each window gets what it gets directly, from fewer processes', async () => {
  const [direct, shared] = [await play(false), await play(true)];
  expect(direct.results[2].at(-1)).toContain('~/work/b');
  expect(shared.results).toEqual(direct.results);
  expect([direct.gemini, shared.gemini]).toEqual(['Connected', 'Connected']);
  const pidsOf = (name) => new Set(shared.status.servers.flatMap((row) => (row.name === name ? row.pid : [])));
  // The last two ask for roots, which differ with the project.
  expect(NAMES.map((name) => pidsOf(name).size)).toEqual([1, 2, 2]);
});
