import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../plugins/formats/index.ts';
import { rememberTools } from '../../src/catalog/records.ts';
import { hidesAsMuch, isToolShown, plainLists, toolListsFor } from '../../src/catalog/tool-lists.ts';
import { Redactor } from '../../src/core/redaction/redactor.ts';
import { saveServer } from '../../src/operations/inventory/save-server.ts';
import { adopt } from '../../src/operations/sync/adopt.ts';
import { apply } from '../../src/operations/sync/apply.ts';
import { exportConfig } from '../../src/operations/sync/export.ts';
import { importServers } from '../../src/operations/sync/import.ts';
import { uninstall } from '../../src/operations/sync/uninstall.ts';
import { dispatch } from '../../tools/server/dispatch.ts';
import { sandbox } from '../support/sandbox.js';
import { CLAUDE, CODEX, CURSOR, dataOf, inventoryOf, noticesOf, WRITE } from '../sync/support.js';

describe('the assistant needs a yes', () => {
  const LIMITED = {
    command: 'db',
    clients: ['codex'],
    projects: ['~/project'],
    tools: { allow: ['get_*', 'put'], deny: ['get_key*'], clients: { codex: { deny: ['put'] } } },
    pin: 'enforce',
  };
  const outcomeOf = async (entry) =>
    (await saveServer(sandbox({ servers: { db: LIMITED } }).context, { name: 'db', entry, existing: 'update' }))
      .outcome;

  test.each([
    { clients: ['codex', 'cursor'] },
    { clients: null },
    { projects: ['~'] },
    { projects: ['~/project/..'] },
    { projects: null },
    { tools: null },
    { tools: { allow: ['g*'] } },
    { tools: { deny: ['get_key'] } },
    { tools: { clients: null } },
    { pin: 'warn' },
    { trace: true },
    { supervise: false },
  ])('to save %j', async (entry) => expect(await outcomeOf(entry)).toBe('needs-consent'));

  test.each([
    { clients: [] },
    { projects: ['~/project/src'] },
    { tools: { allow: ['get_a*'] } },
    { tools: { deny: ['get_*'] } },
    { enabled: false },
  ])('but not to save %j', async (entry) => expect(await outcomeOf(entry)).toBe('updated'));

  test.each([
    ['mcp_remove_server', { name: 'db' }, 'mcp-manager remove db'],
    ['mcp_apply', { action: 'release', write: true }, 'mcp-manager release --write'],
    ['mcp_apply', { action: 'undo', write: true }, 'mcp-manager undo --write'],
  ])('for %s %j of a server with hidden tools', async (tool, input, command) => {
    const box = sandbox({ servers: { db: { tools: { deny: ['drop'] } } } });
    box.write(CURSOR, { mcpServers: { db: { command: 'db' } } });
    await adopt(box.context, WRITE);
    const state = () => [inventoryOf(box), dataOf(box, CURSOR)];
    const before = state();
    const run = (answer) => dispatch(tool, input, { ...box.context, confirm: async () => answer });
    expect((await run('unavailable')).content[0].text).toContain(command);
    expect([(await run('no')).isError, state()]).toEqual([true, before]);
    await run('yes');
    expect(state()).not.toEqual(before);
  });
});

test('for seeded lists, no change that passes unasked and no exact plain form shows another tool', () => {
  let seed = 7;
  const below = (bound) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % bound;
  };
  const NAMES = ['a', 'b', 'aa', 'ab', 'ba', 'bb', 'aab', 'aba', 'bab', 'c'];
  const PATTERNS = [...NAMES.slice(0, 5), '*', 'a*', '*b', 'a*b', '*a*'];
  const list = () => (below(3) === 0 ? undefined : Array.from({ length: below(3) }, () => PATTERNS[below(10)]));
  const entry = () => ({ tools: { allow: list(), deny: list(), clients: { x: { allow: list(), deny: list() } } } });
  const shown = (lists) => NAMES.filter((name) => isToolShown(name, lists));
  let passed = 0;
  for (let round = 0; round < 1000; round++) {
    const [before, after] = [entry(), entry()];
    const lists = toolListsFor(before, 'x');
    for (const { tools } of plainLists(lists)
      .filter(({ caveat }) => !caveat)
      .concat(plainLists(lists, NAMES))) {
      expect(shown([tools])).toEqual(shown(lists));
    }
    if (!hidesAsMuch(before, after)) continue;
    passed++;
    for (const client of ['x', 'y']) {
      expect(shown(toolListsFor(before, client))).toEqual(expect.arrayContaining(shown(toolListsFor(after, client))));
    }
  }
  expect(passed).toBeGreaterThan(50);
});

describe('without the relay', () => {
  function exported(tools, format, known = []) {
    const box = sandbox({ servers: { db: { command: 'db', tools } } });
    const launch = { transport: 'http', url: 'http://localhost/', headers: {} };
    const subject = {
      stateDir: box.stateDir,
      who: { name: 'db', client: null, project: null },
      launch,
      redactor: new Redactor(),
    };
    rememberTools(
      subject,
      known.map((name) => ({ name })),
      [],
    );
    const { text, notices } = exportConfig(box.context, { format });
    const { command, args, type, ...lists } = Object.values(parseConfig(format === 'codex' ? 'toml' : 'json', text))[0]
      .db;
    return [lists, notices.length];
  }
  const KNOWN = ['get_a', 'get_b', 'delete_a'];

  test.each([
    [
      { allow: ['get_*'], clients: { codex: { allow: ['get_a', 'put'] } } },
      'codex',
      [],
      { enabled_tools: ['get_a'] },
      0,
    ],
    [{ allow: ['a', 'b'], deny: ['b'] }, 'amp', [], { includeTools: ['a'] }, 0],
    [{ deny: ['put', 'delete_*'] }, 'codex', [], { disabled_tools: ['put'] }, 1],
    [{ deny: ['put', 'delete_*'] }, 'codex', KNOWN, { disabled_tools: ['put', 'delete_a'] }, 1],
    [{ allow: ['get_*'] }, 'gemini', KNOWN, { includeTools: ['get_a', 'get_b'] }, 1],
    [{ allow: ['get_a'] }, 'kiro', KNOWN, { disabledTools: ['get_b', 'delete_a'] }, 1],
    [{ deny: ['put'] }, 'cursor', KNOWN, {}, 1],
  ])('export keeps %j for %s, given the tools %j', (tools, format, known, lists, notes) => {
    expect(exported(tools, format, known)).toEqual([lists, notes]);
  });

  test("uninstall joins our lists to the client's own, in adopted and applied entries", async () => {
    const tools = { deny: ['drop'] };
    const box = sandbox({ servers: { adopted: { tools }, applied: { command: 'b', tools } } });
    box.write(CODEX, '[mcp_servers.adopted]\ncommand = "a"\ndisabled_tools = ["mine"]\n');
    await adopt(box.context, WRITE);
    await apply(box.context, WRITE);
    await uninstall(box.context, WRITE);
    expect(dataOf(box, CODEX).mcp_servers).toEqual({
      adopted: { command: 'a', disabled_tools: ['mine', 'drop'] },
      applied: { command: 'b', disabled_tools: ['drop'] },
    });
  });

  test('import, then export, keeps timeouts and tool lists', async () => {
    const box = sandbox();
    const kernel = { command: 'kernel', startup_timeout_sec: 60, tool_timeout_sec: 90, disabled_tools: ['reset'] };
    const lines = Object.entries(kernel).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    box.write(CODEX, `[mcp_servers.kernel]\n${lines.join('')}`);
    await importServers(box.context, WRITE);
    expect(parseConfig('toml', exportConfig(box.context, { format: 'codex' }).text).mcp_servers).toEqual({ kernel });
  });
});

test("a project's local servers reach no other project by import, apply and uninstall", async () => {
  const box = sandbox();
  const mcpServers = { db: { command: 'db' }, web: { type: 'http', url: 'https://web.test/mcp' } };
  box.write(CLAUDE, { projects: { [box.cwd]: { mcpServers } } });
  mkdirSync(join(box.userHome, '.claude'));
  await importServers(box.context, WRITE);
  expect(inventoryOf(box)).toMatchObject({ db: { projects: [box.cwd] }, web: { projects: [box.cwd] } });
  expect(noticesOf(await apply(box.context, WRITE), 'skipped')).toEqual([expect.stringMatching(/^web .*`projects`/)]);
  expect(Object.keys(dataOf(box, CLAUDE).mcpServers)).toEqual(['db']);
  await uninstall(box.context, WRITE);
  expect(dataOf(box, CLAUDE)).toEqual({ projects: { [box.cwd]: { mcpServers } }, mcpServers: {} });
});
