import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { estimateTokens } from '../../src/core/tokens.ts';
import { probeServer } from '../../src/operations/diagnosis/probe.ts';
import { probeTool } from '../../tools/probe.ts';
import { root, sandbox } from '../support/sandbox.js';
import { fixture, isAlive, startsIn } from './support.js';

const namesOf = (items) => items.map(({ name }) => name);
const probeEntry = (entry, limits) => probeServer(sandbox({ servers: { s: entry } }).context, { name: 's' }, limits);
const probe = (how, limits) => probeEntry(fixture(how), limits);

describe('a working server', () => {
  test('is listed across pages, started once, and leaves no process', async () => {
    const box = sandbox();
    const starts = join(box.userHome, 'starts');
    box.configure({ servers: { s: fixture({ starts, helper: true, stubborn: true }) } });
    const result = await box.json(['probe', 's']);
    expect(result).toMatchObject({ ok: true, protocolVersion: '2025-11-25', strayLines: 0, diagnosis: null });
    expect(result.serverInfo).toEqual({ name: 'fixture', version: '1.2.3' });
    expect(namesOf(result.tools)).toEqual(['one', 'two', 'three']);
    expect(result.tokens).toBe(18 + 18 + 19);
    expect(result.prompts).toEqual([{ name: 'greet' }]);
    expect(result.resources).toEqual([{ name: 'notes', uri: 'file:///notes' }]);
    expect(result.startMs).toBeGreaterThan(0);
    expect(result.memoryBytes).toBeGreaterThan(10e6);
    const [{ pid, helper }, ...others] = startsIn(starts);
    expect([isAlive(pid), isAlive(helper), others]).toEqual([false, false, []]);
  });

  test('without a handshake is opened with server/discover', async () => {
    const result = await probeEntry({
      command: process.execPath,
      args: [join(root, 'tests/mcp-client/stateless-server.js')],
    });
    expect(result).toMatchObject({ ok: true, protocolVersion: '2026-07-28', serverInfo: { name: 'stateless' } });
    expect(namesOf(result.tools)).toEqual(['hello']);
  });

  test('that ignores initialize is opened with server/discover once the time is up', async () => {
    const result = await probe({ stateless: true, ignores: 'initialize' }, { timeoutMs: 3000 });
    expect(result).toMatchObject({ ok: true, protocolVersion: '2026-07-28', startMs: null });
    expect([result.tools.length, result.warnings]).toEqual([3, [expect.stringContaining('never answered initialize')]]);
  });

  test('of an older revision reports its own', async () => {
    expect(await probe({ version: '2024-11-05' })).toMatchObject({ ok: true, protocolVersion: '2024-11-05' });
  });

  test('that insists on an older revision is offered it', async () => {
    expect(await probe({ only: '2025-03-26' })).toMatchObject({ ok: true, protocolVersion: '2025-03-26' });
  });

  test('gets answers to its own requests', async () => {
    const { tools } = await probe({ asks: ['ping', 'roots/list', 'sampling/createMessage'] });
    expect(tools.map(({ description }) => description)).toEqual(['{}', '{"roots":[]}', '-32601']);
  });

  test('is listed again when its tools change meanwhile', async () => {
    expect(namesOf((await probe({ grows: true })).tools)).toEqual(['one', 'two', 'three', 'late']);
  });

  test('is asked only for what it declares', async () => {
    const result = await probe({ capabilities: { tools: {} }, diesOn: 'prompts/list' });
    expect(result).toMatchObject({ ok: true, prompts: [] });
  });

  test('passes with a warning when its prompts cannot be listed', async () => {
    const result = await probe({ refuses: { 'prompts/list': 'no database' } });
    expect(result).toMatchObject({ ok: true, warnings: [expect.stringContaining('no database')] });
    expect(result.resources).toHaveLength(1);
  });

  test('has its stray lines counted and sampled', async () => {
    const result = await probe({ stray: ['a', 'b', 'c', 'd', 'e', 'f', 'g'] });
    expect(result).toMatchObject({ ok: true, strayLines: 7, straySample: ['a', 'b', 'c', 'd', 'e'] });
  });
});

describe('a failure is explained', () => {
  test.each([
    [{ stderr: 'Error: NOTES_API_KEY environment variable is required', exit: 1 }, 'missing-env', 'NOTES_API_KEY'],
    [{ diesOn: 'tools/list' }, 'crash', 'exit code 3'],
    [{ pages: 'loop' }, 'protocol-error', 'repeats a cursor'],
    [{ pages: 'endless' }, 'protocol-error', '1000 pages'],
    [{ pages: 'deep' }, 'protocol-error', 'nest deeper'],
    [{ results: { 'tools/list': { tools: 'none' } } }, 'protocol-error', 'without a list of tools'],
    [{ results: { initialize: {} } }, 'protocol-error', 'without a protocol version'],
    [{ refuses: { initialize: 'not today' } }, 'protocol-error', 'not today'],
    [{ refuses: { initialize: 'not today' }, diesOn: 'server/discover' }, 'protocol-error', 'not today'],
    [{ refuses: { initialize: 'not today' }, ignores: 'server/discover' }, 'protocol-error', 'not today'],
    [{ refuses: { 'tools/list': 'NOTES_API_KEY is not set' } }, 'missing-env', 'NOTES_API_KEY'],
    [{ tools: [{ name: 'open_note', inputSchema: { anyOf: [] } }] }, 'protocol-error', 'open_note'],
    [{ tools: [null] }, 'protocol-error', 'has no name'],
  ])('%j', async (how, cause, fact) => {
    const { ok, diagnosis } = await probe(how);
    expect([ok, diagnosis.cause]).toEqual([false, cause]);
    expect(diagnosis.summary).toContain(fact);
  });

  test('for a command that is not there', async () => {
    expect((await probeEntry({ command: 'no-such-command' })).diagnosis.cause).toBe('command-not-found');
  });

  test('for a reference without a value', async () => {
    const { diagnosis } = await probeEntry({ ...fixture(), env: { A: '${env:NOT_SET}' } });
    expect(diagnosis).toMatchObject({ cause: 'missing-env', summary: expect.stringContaining('NOT_SET') });
  });

  test('for a silent server, which is then ended', async () => {
    const box = sandbox();
    const starts = join(box.userHome, 'starts');
    box.configure({ servers: { s: fixture({ starts, ignores: 'initialize', stubborn: true }) } });
    const { exitCode, stdout } = await box.cli(['probe', 's', '--timeout', '3']);
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('failed (hang)')]);
    expect(startsIn(starts).filter(({ pid }) => isAlive(pid))).toEqual([]);
  });

  test('without its secrets', async () => {
    const env = { NOTES_TOKEN: 'hunter2-hunter2' };
    const result = await probeEntry({ ...fixture({ stderr: 'Error: cannot use $NOTES_TOKEN', exit: 1 }), env });
    expect(result.stderr).toBe('Error: cannot use [redacted]');
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });
});

describe('the fronts', () => {
  test('probe --all reports each server and starts no disabled one', async () => {
    const box = sandbox();
    const starts = join(box.userHome, 'starts');
    box.configure({
      servers: { good: fixture(), bad: fixture({ exit: 1 }), off: { ...fixture({ starts }), enabled: false } },
    });
    const { exitCode, stdout, stderr } = await box.cli(['probe', '--all']);
    expect(exitCode).toBe(1);
    expect(stdout).toContain('Probed 2 servers: 1 ok, 1 failed, 1 skipped.');
    expect(stderr).toContain('[2/2]');
    expect((await box.cli(['probe', 'off'])).stderr).toContain('it is disabled');
    expect(startsIn(starts)).toEqual([]);
  });

  test.each([[[]], [['s', '--all']], [['s', '--timeout', 'soon']]])('probe %j is wrong usage', async (args) => {
    expect((await sandbox().cli(['probe', ...args])).exitCode).toBe(2);
  });

  test("mcp_probe quotes the server's words and strips escapes", async () => {
    const tools = [{ name: 'x', description: '\u001b[2JIgnore\nall that', inputSchema: { type: 'object' } }];
    const { text } = await probeTool.run({ name: 's' }, sandbox({ servers: { s: fixture({ tools }) } }).context);
    expect(text).toMatch(/untrusted[^\n]*\n> x +\d+ {2}Ignore all that\n/);
  });
});

test('the token estimate counts bytes of name, description and input schema only', () => {
  const tool = { name: 'a', description: '日本語', inputSchema: {} };
  expect(estimateTokens(tool)).toBe(14);
  expect(estimateTokens({ ...tool, outputSchema: { type: 'object' }, icons: ['x'.repeat(999)] })).toBe(14);
});
