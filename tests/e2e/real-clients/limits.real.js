import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { root, sandbox } from '../../support/sandbox.js';
import { scriptedModel } from './model.js';
import { program } from './programs.js';

const MEMORY = join(root, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');

const claude = (box, args, { cwd = box.cwd, env } = {}) =>
  execa(program('claude'), args, { cwd, env: { ...box.env, ...env }, extendEnv: false, stdin: 'ignore' });

async function turn(box, cwd, script) {
  const model = await scriptedModel(script);
  onTestFinished(model.close);
  await claude(box, ['-p', 'Go.', '--allowedTools', 'mcp__memory'], { cwd, env: model.env });
  return model.done;
}

function addMemory(box, scope) {
  const variable = `MEMORY_FILE_PATH=${join(box.userHome, 'memory.jsonl')}`;
  return claude(box, ['mcp', 'add', 'memory', '--scope', scope, '-e', variable, '--', process.execPath, MEMORY]);
}

test('a tool that is denied in the middle of a Claude Code session does not run', async () => {
  const box = sandbox();
  await addMemory(box, 'user');
  await box.cli(['adopt', '--write']);
  const entities = ['first', 'second'].map((name) => ({ name, entityType: 'note', observations: [] }));
  const graph = await turn(box, box.cwd, async (call) => {
    await call('mcp__memory__create_entities', { entities });
    await call('mcp__memory__delete_entities', { entityNames: ['first'] });
    box.configure({ servers: { memory: { tools: { deny: ['delete_*'] } } } });
    await call('mcp__memory__delete_entities', { entityNames: ['second'] });
    return call('mcp__memory__read_graph');
  });
  expect([graph.includes('first'), graph.includes('second')]).toEqual([false, true]);
});

test('a Claude Code session that began with a server disabled gets it on enable', async () => {
  const box = sandbox();
  await addMemory(box, 'user');
  await box.cli(['adopt', '--write']);
  await box.cli(['disable', 'memory']);
  const answers = await turn(box, box.cwd, async (call) => {
    const before = await call('mcp__memory__read_graph');
    await box.cli(['enable', 'memory']);
    await sleep(4000);
    // A step's tools are chosen before it begins.
    await call('mcp__memory__read_graph');
    return [before, await call('mcp__memory__read_graph')];
  });
  expect(answers).toEqual([expect.stringContaining('No such tool'), expect.stringContaining('entities')]);
});

test("after import and apply, Claude Code has a project's local server in that project alone", async () => {
  const box = sandbox();
  const elsewhere = join(box.userHome, 'elsewhere');
  mkdirSync(elsewhere);
  box.write('.claude.json', { projects: { [elsewhere]: { hasTrustDialogAccepted: true } } });
  await addMemory(box, 'local');
  await box.cli(['import', '--write', '--yes']);
  await box.cli(['apply', '--write']);
  const read = (call) => call('mcp__memory__read_graph');
  expect(await turn(box, box.cwd, read)).toContain('entities');
  expect(await turn(box, elsewhere, read)).toContain('No such tool');
  expect((await claude(box, ['mcp', 'list'], { cwd: elsewhere })).stdout).toMatch(/memory: .*Connected/);
});
