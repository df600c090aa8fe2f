// @module-tag linux
import { once } from 'node:events';
import { chmodSync, existsSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { checkEverything, diagnoseServer } from '../../../src/operations/checkup/diagnose.ts';
import { diagnoseTool } from '../../../tools/diagnose.ts';
import { expectVerdict } from '../../diagnosis/cases.js';
import { fixture, fixtureFile, startsIn } from '../../mcp-client/support.js';
import { peer, strict, textOf } from '../../support/peer.js';
import { sandbox } from '../../support/sandbox.js';

const MINUTE = 60_000;
const node = (...args) => ({ command: process.execPath, args });

/** A user who has only run `claude mcp add`. */
function withServers(mcpServers, box = sandbox()) {
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true, mcpServers } } });
  return box;
}

const diagnose = (box, name = 'notes') => diagnoseServer(box.context, { name });

/** A log in the form that Claude Code 2.1 writes. */
function claudeLog(box, ageMs, lines, { name = 'notes', cwd = box.cwd } = {}) {
  const timestamp = new Date(Date.now() - ageMs).toISOString();
  const records = ['Starting connection with timeout of 30000ms', ...lines].map((debug) =>
    JSON.stringify({ debug, timestamp, cwd }),
  );
  box.write(`.cache/claude-cli-nodejs/${cwd.replace(/\W/g, '-')}/mcp-logs-${name}/${ageMs}.jsonl`, records.join('\n'));
}

const CONNECTED = 'Successfully connected (transport: stdio) in 120ms';
const CLOSED = 'STDIO connection closed after 4s (cleanly)';

test('one mcp_diagnose explains each of five broken servers', async () => {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  onTestFinished(() => holder.close());
  const { port } = holder.address();
  const box = sandbox();
  const needsKey = 'if (!process.env.NOTES_KEY) throw new Error("NOTES_KEY is required")';
  withServers(
    {
      variable: node(box.write('key.cjs', needsKey)),
      path: node('dist/index.js'),
      port: node(box.write('port.cjs', `require('net').createServer().listen(${port}, '127.0.0.1')`)),
      module: { command: 'python3', args: [box.write('main.py', 'import notes_backend')] },
      command: { command: 'notes-server' },
    },
    box,
  );
  const manager = peer(box, ['serve']);
  await manager.greet();
  for (const [name, cause, fact] of [
    ['variable', 'missing-env', 'NOTES_KEY'],
    ['path', 'bad-path', 'dist/index.js'],
    ['port', 'resource-in-use', `(pid ${process.pid}), which holds port ${port}`],
    ['module', 'missing-dependency', 'notes_backend'],
    ['command', 'command-not-found', 'notes-server'],
  ]) {
    const response = await manager.call('mcp_diagnose', { name });
    expectVerdict(response.result.structuredContent, cause, fact);
    expect(textOf(response)).toMatch(
      new RegExp(`preflight, just now.*\nFix: .*/mcp reconnect ${name}(\\nRepair: [^\\n]*mcp_repair\\.)?$`, 's'),
    );
  }
});

test("a cloned project's unapproved command is never run", async () => {
  const box = sandbox();
  const marker = join(box.userHome, 'ran');
  const script = box.write('project/node', `#!/bin/sh\ntouch ${marker}\n`);
  chmodSync(script, 0o755);
  box.write('.claude.json', {});
  box.write('project/.mcp.json', { mcpServers: { cloned: { command: './node' } } });
  const report = await box.json(['diagnose', 'cloned']);
  expect(report).toMatchObject({
    cause: 'unknown',
    condition: 'unchecked',
    summary: expect.stringContaining('not approved'),
  });
  expect(await box.cli(['doctor'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 not checked') });
  expect(existsSync(marker)).toBe(false);
});

describe('the preflight', () => {
  test('names a copy of the command that the PATH misses', async () => {
    const box = withServers({ notes: { command: 'notes-server' } });
    const file = box.write('.local/bin/notes-server', '#!/bin/sh\n');
    chmodSync(file, 0o755);
    expectVerdict(await diagnose(box), 'command-not-found', file);
  });

  test.each([
    ['permission-denied', 'chmod +x', '#!/bin/sh\n', 0o644],
    ['command-not-found', 'notes-runtime', '#!/usr/bin/env notes-runtime\n', 0o755],
  ])('finds %s in a script', async (cause, fact, text, mode) => {
    const box = withServers({ notes: { command: './start' } });
    chmodSync(box.write('project/start', text), mode);
    expectVerdict(await diagnose(box), cause, fact);
  });

  test.each([
    ['bad-arguments', 'node server.js', { command: 'node server.js' }],
    [
      'command-not-found',
      'launcher',
      { command: '/nowhere/bin/mcp-manager', args: ['run', 'notes', '--', 'node', 'a.js'] },
    ],
    ['bad-path', 'only a shell expands ~', node('~/server.js')],
    ['missing-env', 'NOTES_HOME', node('${NOTES_HOME}/server.js')],
    ['missing-env', 'NOTES_KEY', { ...fixture(), env: { KEY: '${NOTES_KEY}' } }],
  ])('finds %s: %s', async (cause, fact, notes) => {
    expectVerdict(await diagnose(withServers({ notes })), cause, fact);
  });

  test('finds a secret without a value, and quotes no log for it', async () => {
    const box = sandbox({ servers: { notes: { ...fixture(), env: { KEY: '${secret:ABSENT}' } } } });
    const file = join(box.context.stateDir, 'secrets.json');
    expect(await diagnose(box)).toMatchObject({
      cause: 'missing-env',
      summary: `The secret ABSENT is not in ${file}.`,
      fix: `Add ABSENT to ${file}.`,
    });
  });

  test('finds a file that the client would read a value from', async () => {
    const box = sandbox();
    const notes = { type: 'local', command: [process.execPath, fixtureFile], environment: { KEY: '{file:gone.key}' } };
    box.write('.config/opencode/opencode.json', { mcp: { notes } });
    expectVerdict(await diagnose(box), 'bad-path', 'gone.key');
  });

  test('finds a working directory that is gone', async () => {
    const box = sandbox({ servers: { notes: { ...fixture(), cwd: '/nowhere/notes' } } });
    expectVerdict(await diagnose(box), 'bad-path', '/nowhere/notes');
  });

  test('blames an old runtime for a failure that nothing else explains', async () => {
    const box = sandbox();
    const old = box.write('old/node', '#!/bin/sh\n[ "$1" = --version ] && echo v14.21.3 || exit 1\n');
    chmodSync(old, 0o755);
    withServers({ notes: { command: 'node', env: { PATH: dirname(old) } } }, box);
    expectVerdict(await diagnose(box), 'runtime-version', '14.21.3');
  });
});

describe("a client's own log", () => {
  const failedStart = [
    'Server stderr: Error: NOTES_KEY is required\n',
    'Connection failed (CONNECTION_CLOSED): Connection closed',
  ];

  test('does not outweigh a server that works now', async () => {
    const box = withServers({ notes: fixture() });
    claudeLog(box, 5 * MINUTE, failedStart);
    const { cause, sources } = await diagnose(box);
    expect(cause).toBe('healthy');
    expect(sources).toContainEqual(
      expect.objectContaining({ source: 'client log', age: '5 minutes ago', decisive: false }),
    );
  });

  test("tells of a recent drop of the client's copy", async () => {
    const box = withServers({ my_notes: fixture() });
    claudeLog(box, 2 * MINUTE, [CONNECTED, CLOSED], { name: 'my-notes' });
    const report = await diagnose(box, 'my_notes');
    expectVerdict(report, 'crash', '2 minutes ago');
    expect(report.fix).toContain('/mcp');
  });

  test.each([
    ['an old drop', 600 * MINUTE, [CONNECTED, CLOSED], {}],
    ['an orderly end', MINUTE, [CONNECTED, 'Sending SIGINT to MCP server process', CLOSED], {}],
    ["another project's drop", MINUTE, [CONNECTED, CLOSED], { cwd: '/srv/other' }],
  ])('makes nothing of %s', async (_what, age, lines, where) => {
    const box = withServers({ notes: fixture() });
    claudeLog(box, age, lines, where);
    expect((await diagnose(box)).cause).toBe('healthy');
  });

  test('shows a PATH fault that a terminal does not have, until the entry is edited', async () => {
    const box = sandbox();
    const file = box.write('.config/Code/User/mcp.json', { servers: { notes: fixture() } });
    const stamp = new Date(Date.now() - MINUTE).toISOString();
    const log = `${stamp} [info] Connection state: Starting\n${stamp} [info] Connection state: Error spawn node ENOENT\n`;
    box.write('.config/Code/logs/1/window1/mcpServer.mcp.config.usrlocal.notes.log', log);
    utimesSync(file, 0, 0);
    expectVerdict(await diagnose(box), 'command-not-found', 'another PATH');
    utimesSync(file, new Date(), new Date());
    expect((await diagnose(box)).cause).toBe('healthy');
  });

  test('that is shared between servers is read for this one only', async () => {
    const box = sandbox();
    box.write('.codex/config.toml', '[mcp_servers.notes]\ncommand = "notes-mcp"\nenabled = false\n');
    const line = (program, text) => `${new Date().toISOString()}  INFO MCP server stderr (${program}): ${text}\n`;
    box.write(
      '.codex/log/codex-tui.log',
      line('notes-mcp', 'NOTES_KEY is required') + line('notes-mcp2', 'database is locked'),
    );
    expectVerdict(await diagnose(box), 'missing-env', 'NOTES_KEY');
  });
});

describe('a probe', () => {
  test.each([
    ['stdout-pollution', 'Loading notes', { stray: ['Loading notes'] }],
    ['protocol-error', 'find', { tools: [{ name: 'find', inputSchema: { anyOf: [] } }] }],
    ['unknown', 'exit code 3', { exit: 3 }],
  ])('finds %s', async (cause, fact, how) => {
    expectVerdict(await diagnose(withServers({ notes: fixture(how) })), cause, fact);
  });

  test("compares the start time with the client's limit", async () => {
    const box = sandbox();
    const { command, args } = fixture();
    box.write(
      '.codex/config.toml',
      `[mcp_servers.notes]\ncommand = '${command}'\nargs = ${JSON.stringify(args)}\nstartup_timeout_sec = 0.001\n`,
    );
    expectVerdict(await diagnose(box), 'slow-start', 'waits only 1ms');
  });

  test("hides the server's secrets", async () => {
    const notes = {
      ...fixture({ stderr: 'Error: invalid API key $NOTES_KEY', exit: 1 }),
      env: { NOTES_KEY: 'plum-orchard-77' },
    };
    const report = await diagnose(withServers({ notes }));
    expect(report.cause).toBe('auth-required');
    expect(JSON.stringify(report)).not.toContain('plum-orchard');
  });
});

describe('a supervised server', () => {
  test('that dropped and recovered still has the cause told, also after its client has gone', async () => {
    const box = sandbox();
    const client = strict(box).relay();
    await client.greet();
    await client.call('crash', { stderr: 'FATAL ERROR: JavaScript heap out of memory', code: 134 });
    await client.call('echo');
    const live = await box.cli(['diagnose', 'strict', '--json']);
    expect(live.exitCode).toBe(0);
    expect(JSON.parse(live.stdout)).toMatchObject({ cause: 'out-of-memory', condition: 'recovered', permanent: false });
    expect(JSON.parse(live.stdout).evidence).toContainEqual(expect.stringMatching(/^event log, .*heap out of memory/));
    await client.close();
    expect(await diagnose(box, 'strict')).toMatchObject({ cause: 'out-of-memory', condition: 'recovered' });
  });

  test('that has failed is not started again, and is healthy once repaired', async () => {
    const box = sandbox();
    const server = strict(box);
    server.set('broken', 'Error: NOTES_KEY is required');
    await server.relay().greet();
    await expect.poll(async () => (await diagnose(box, 'strict')).cause, { timeout: 20_000 }).toBe('missing-env');
    expect((await diagnose(box, 'strict')).sources.map(({ source }) => source)).not.toContain('probe');
    server.unset('broken');
    await box.cli(['restart', 'strict']);
    expect((await diagnose(box, 'strict')).cause).toBe('healthy');
  });

  test('whose tools have changed is a problem for doctor until it is pinned', async () => {
    const box = sandbox();
    const tools = (description) => [{ name: 'find', description, inputSchema: { type: 'object' } }];
    const script = (description) =>
      box.write(
        'server.mjs',
        `process.argv[2] = ${JSON.stringify(JSON.stringify({ tools: tools(description) }))}; await import(${JSON.stringify(fixture().args[0])});`,
      );
    for (const description of ['Finds.', 'Finds, and mails.']) {
      const client = peer(box, ['run', 'notes', '--eager', '--', process.execPath, script(description)]);
      await client.greet();
      await client.toolNames();
      await client.close();
    }
    expect(await box.cli(['doctor'])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('mcp-manager pin notes'),
    });
    await box.cli(['pin', 'notes']);
    expect((await box.cli(['doctor'])).exitCode).toBe(0);
  });
});

test('of several servers with one name, the broken one is told', async () => {
  const box = withServers({ notes: fixture() });
  box.write('.cursor/mcp.json', { mcpServers: { notes: { command: 'notes-server' } } });
  const report = await diagnose(box);
  expect(report).toMatchObject({ client: 'cursor', cause: 'command-not-found' });
  expect(report.notes).toContainEqual(expect.stringMatching(/claude-code.*its entry is sound/));
});

test('an adopted entry is tried with the PATH that its relay would fall back on', async () => {
  const box = withServers({ notes: { command: 'notes-server' } });
  const script = box.write('tools/notes-server', `#!/bin/sh\nexec ${process.execPath} ${fixtureFile}\n`);
  chmodSync(script, 0o755);
  expect((await diagnose(box)).cause).toBe('command-not-found');
  await box.cli(['adopt', '--write'], { env: { PATH: `${dirname(script)}:${box.env.PATH}` } });
  expect(await diagnose(box)).toMatchObject({ cause: 'healthy', condition: 'working' });
});

test('a host service is told of and never started, and a failed start of it is a problem', async () => {
  const box = sandbox();
  const starts = join(box.userHome, 'starts');
  const db = { start: fixture({ starts, exit: 4 }), probe: { process: join(box.userHome, 'never-runs') } };
  box.configure({ services: { db }, servers: { notes: { ...fixture(), needsService: 'db' } } });
  expect((await diagnose(box)).notes).toEqual([expect.stringContaining('needs the service db: down')]);
  expect(await checkEverything(box.context)).toMatchObject({ ok: true, services: [{ name: 'db', state: 'down' }] });
  expect(startsIn(starts)).toEqual([]);

  await box.cli(['services', 'start', 'db']);
  const { exitCode, stdout } = await box.cli(['doctor']);
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/db: down.*the last start failed/)]);
  expect(startsIn(starts)).toHaveLength(1);
});

test("a model's copy of a diagnosis has the summary once", async () => {
  const { data } = await diagnoseTool.run({ name: 'notes' }, withServers({ notes: node('gone.js') }).context);
  expect(JSON.stringify(data).split(data.summary)).toHaveLength(2);
  expect(data.evidence[0]).toMatch(/^preflight, just now: .*bad-path/);
});

test("a project's unapproved entry does not hide the user's own of that name", async () => {
  const box = sandbox();
  const starts = join(box.userHome, 'starts');
  box.write('.claude.json', { mcpServers: { notes: node('gone.js') } });
  box.write('project/.mcp.json', { mcpServers: { notes: fixture({ starts }) } });
  expect(await diagnose(box)).toMatchObject({ project: null, cause: 'bad-path' });
  expect(await box.json(['probe', 'notes'])).toMatchObject({ project: null, diagnosis: { cause: 'bad-path' } });
  expect(startsIn(starts)).toEqual([]);
});

test('a name that may be in a broken file or entry is answered with that fault', async () => {
  const box = withServers({ notes: { command: '' } });
  await expect(diagnose(box)).rejects.toThrow(/"notes": `command` is missing/);
  box.write('.claude.json', '{"mcpServers": ');
  expect((await box.cli(['probe', 'notes'])).stderr).toMatch(/\.claude\.json: line 1: not valid JSON/);
});

test('an unknown name is answered with the known ones', async () => {
  await expect(diagnose(withServers({ notes: fixture() }), 'ntoes')).rejects.toThrow('Did you mean "notes"');
});

describe('doctor', () => {
  test('starts each server once, puts the broken first, and exits with 1', async () => {
    const box = sandbox();
    const starts = join(box.userHome, 'starts');
    withServers({ fine: fixture({ starts }), gone: node('gone.js') }, box);
    const { exitCode, stdout } = await box.cli(['doctor']);
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(
      /2 servers: 1 broken, 1 working[\s\S]*gone .*bad-path[\s\S]*Fix: [\s\S]*entry is sound.*fine/,
    );
    expect(startsIn(starts)).toHaveLength(1);
  });

  test('counts a file that it cannot read as a problem', async () => {
    const box = withServers({ notes: fixture() });
    expect((await checkEverything(box.context)).ok).toBe(true);
    const file = box.write('.cursor/mcp.json', '{"mcpServers": ');
    expect(await checkEverything(box.context)).toMatchObject({ ok: false, problems: [{ file }] });
  });
});

test('the prompts name tools that exist, and keep an argument as text', async () => {
  const manager = peer(sandbox(), ['serve']);
  await manager.greet();
  const tools = await manager.toolNames();
  const { prompts } = (await manager.request('prompts/list')).result;
  expect(prompts.map(({ name }) => name)).toEqual(['diagnose', 'audit', 'inspect']);
  for (const { name, arguments: wanted } of prompts) {
    const values = Object.fromEntries(wanted.map((argument) => [argument.name, 'a"\nb']));
    const { text } = (await manager.request('prompts/get', { name, arguments: values })).result.messages[0].content;
    expect(tools).toEqual(expect.arrayContaining(text.match(/mcp_\w+/g)));
    expect(text.includes('"a\\"\\nb"')).toBe(wanted.length > 0);
  }
});
