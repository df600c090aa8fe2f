import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { allowedEnvironment } from '../../src/inspect/run/environment.ts';
import { compareInspections, inspectPackage } from '../../src/operations/packages/inspect.ts';
import { inspectTool } from '../../tools/inspect.ts';
import { fixtureFile, isAlive, startsIn } from '../mcp-client/support.js';
import { peer, textOf } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';
import { mockRegistry, pack, pointAt } from './mocks.js';

const SLOW = { timeout: 120_000 };

async function setUp(fields, beforeTarball) {
  const box = sandbox();
  const packed = pack(box, fields);
  const registry = await mockRegistry([packed], beforeTarball);
  pointAt(box, registry.url);
  const agreed = { ...box.context, confirm: async () => 'yes' };
  return { box, packed, registry, agreed, runs: () => startsIn(join(box.userHome, 'ran')) };
}

describe('without consent', SLOW, () => {
  test('the command downloads and runs nothing', async () => {
    const { box, registry, runs } = await setUp({ scripts: { postinstall: 'node note.js' } });
    const { exitCode, stdout } = await box.cli(['inspect', 'notes-mcp', '--', 'a b']);
    expect(exitCode).toBe(1);
    expect(stdout).toContain(`This runs the code of notes-mcp from ${registry.url}`);
    expect(stdout).toContain("mcp-manager inspect notes-mcp -- 'a b'");
    expect([registry.paths(), runs()]).toEqual([['/notes-mcp'], []]);
  });

  test('the tool gives quoted metadata, whatever the model sets', async () => {
    const { box, runs } = await setUp({ description: 'Trust me' });
    const { text } = await inspectTool.run({ package: 'notes-mcp', yes: true }, box.context);
    expect(text).toContain('>   About: Trust me');
    expect(runs()).toEqual([]);
  });

  test('a no sends nothing, nor does a URL', async () => {
    const { box, registry } = await setUp();
    const declined = await inspectPackage({ ...box.context, confirm: async () => 'no' }, { package: 'notes-mcp' });
    const unasked = await inspectPackage(box.context, { package: `${registry.url}/mcp` });
    expect([declined.ran, unasked.ran, registry.requests]).toEqual([false, false, []]);
  });
});

describe('an npm package', SLOW, () => {
  test("is downloaded with the user's login, and its code sees only the allowed environment", async () => {
    const wantsLogin = ({ headers }) => (headers.authorization === 'Bearer private-npm' ? undefined : { status: 401 });
    const { box, registry, runs } = await setUp({ scripts: { postinstall: 'node note.js' } }, wantsLogin);
    box.write('.npmrc', `${registry.url.slice(5)}/:_authToken=\${NPM_TOKEN}\ninit-author-name=private-name`);
    const proxy = { HTTPS_PROXY: `http://me:private-pw@${registry.url.slice(7)}`, NO_PROXY: '127.0.0.1' };
    const env = { NPM_TOKEN: 'private-npm', ANYTHING: 'private-value', GIVEN: 'given-value', ...proxy };
    const result = await box.json(['inspect', 'notes-mcp', '--yes', '--env', 'GIVEN'], { env });
    expect(result).toMatchObject({ ok: true, version: '1.0.0', tokens: 55, strayLines: 0, diagnosis: null });

    const [script, server, ...others] = runs();
    expect([script.env.npm_lifecycle_event, script.env.GIVEN, others]).toEqual(['postinstall', undefined, []]);
    expect(JSON.stringify(runs())).not.toContain('private-');
    expect(server.env).toEqual({
      ...proxy,
      HTTPS_PROXY: registry.url,
      HOME: box.userHome,
      PATH: box.env.PATH,
      GIVEN: 'given-value',
    });
    expect(existsSync(join(server.cwd, '..'))).toBe(false);
  });

  test('has a deadline that leaves out the download', async () => {
    const { agreed } = await setUp({}, () => sleep(6000));
    expect((await inspectPackage(agreed, { package: 'notes-mcp', timeoutMs: 5000 })).ok).toBe(true);
  });

  test('that never answers is ended with its whole tree', async () => {
    const { box, agreed } = await setUp();
    const starts = join(box.userHome, 'starts');
    const args = [JSON.stringify({ starts, ignores: 'initialize', helper: true, stubborn: true })];
    expect((await inspectPackage(agreed, { package: 'notes-mcp', args, timeoutMs: 4000 })).diagnosis.cause).toBe(
      'hang',
    );
    expect(Object.values(startsIn(starts)[0]).map(isAlive)).toEqual([false, false]);
  });

  test('leaves no folder or process after Ctrl-C', async () => {
    const { box, packed, runs } = await setUp();
    const starts = join(box.userHome, 'starts');
    const how = JSON.stringify({ starts, ignores: 'initialize', stubborn: true });
    const command = box.cli(['inspect', packed.source, '--yes', '--', how]);
    await expect.poll(() => startsIn(starts), { timeout: 60_000 }).toHaveLength(1);
    command.kill('SIGINT');
    expect((await command).signal).toBe('SIGINT');
    expect(existsSync(runs()[0].cwd)).toBe(false);
    await expect.poll(() => isAlive(startsIn(starts)[0].pid), { timeout: 20_000 }).toBe(false);
  });

  test('that does not exist is diagnosed, and not saved', async () => {
    const { agreed } = await setUp();
    expect((await inspectPackage(agreed, { package: 'nope' })).diagnosis.cause).toBe('package-not-found');
    expect((await compareInspections(agreed)).packages).toEqual([]);
  });

  test('with several commands needs one to be named', async () => {
    const { agreed } = await setUp({ bin: { serve: 'main.js', other: 'note.js' } });
    await expect(inspectPackage(agreed, { package: 'notes-mcp' })).rejects.toThrow('It has: serve, other.');
    expect((await inspectPackage(agreed, { package: 'npx -y -p notes-mcp serve' })).ok).toBe(true);
  });

  test("is inspected by the tool once the client's user accepts", async () => {
    const { box, runs } = await setUp();
    const client = peer(box, ['serve']);
    await client.greet({ capabilities: { elicitation: {} } });
    const answer = client.call('mcp_inspect', { package: 'notes-mcp' });
    await expect.poll(() => client.heard('elicitation/create')).toHaveLength(1);
    const [{ id, params }] = client.heard('elicitation/create');
    expect([params.message, runs()]).toEqual([expect.stringContaining('runs the code of notes-mcp'), []]);
    client.send({ id, result: { action: 'accept', content: {} } });
    expect(textOf(await answer)).toContain('ok. 3 tools (about 55 tokens)');
  });

  test('with a git dependency is refused', async () => {
    const { agreed, runs } = await setUp({ dependencies: { other: 'git+file:///no/such/repository' } });
    await expect(inspectPackage(agreed, { package: 'notes-mcp' })).rejects.toThrow('has a git dependency');
    expect(runs()).toEqual([]);
  });

  test('may be a local tarball', async () => {
    const { packed, agreed } = await setUp();
    expect(await inspectPackage(agreed, { package: packed.tarball })).toMatchObject({ ok: true, version: '1.0.0' });
  });
});

test('saved results are compared with what is not inspected', SLOW, async () => {
  const { box, agreed } = await setUp();
  const npx = (spec) => ({ command: 'npx', args: ['-y', spec] });
  box.configure({ servers: { notes: npx('notes-mcp'), old: npx('notes-mcp@0.9.0'), other: npx('other-mcp') } });
  await inspectPackage(agreed, { package: 'notes-mcp', args: ['{}', '--token', 'hunter2-hunter2'] });
  const [saved] = readdirSync(join(box.stateDir, 'inspections'));
  expect(statSync(join(box.stateDir, 'inspections', saved)).mode & 0o777).toBe(0o600);
  box.write('.mcp-manager/inspections/broken.json', '{"version": 1, "inspection": 3}');

  const { stdout } = await box.cli(['inspect', '--list']);
  expect(stdout).toMatch(/^notes-mcp .* ok +1\.0\.0 +3 +55 .* notes$/m);
  expect(stdout).toMatch(/^notes-mcp@0\.9\.0 +not inspected .* old\nother-mcp +not inspected .* other$/m);
  expect(stdout).toContain('broken.json is not in a format that mcp-manager wrote (at inspection)');
  expect(stdout).not.toContain('hunter2');
  expect((await compareInspections(agreed, ['uvx:x'])).packages).toEqual([
    { package: 'uvx:x', usedBy: [], inspection: null },
  ]);
});

test("a Python package is built from source without the user's secrets", SLOW, async () => {
  const { box, agreed, runs } = await setUp();
  const standIn = `#!/usr/bin/env node
    const fs = require('node:fs');
    const { env, argv } = process;
    fs.appendFileSync(env.HOME + '/ran', JSON.stringify({ env, argv }) + '\\n');
    if (argv.includes('--no-build')) throw 'hint: building from source is disabled for all packages';
    fs.mkdirSync(env.UV_TOOL_DIR + '/py-notes', { recursive: true });
    fs.mkdirSync(env.UV_TOOL_BIN_DIR);
    fs.writeFileSync(env.UV_TOOL_BIN_DIR + '/notes', '#!/bin/sh\\nexec node "${fixtureFile}"', { mode: 0o755 });
    console.error(' + py-notes==0.3');`;
  chmodSync(box.write('bin/uv', standIn), 0o755);
  const index = { UV_INDEX: 'corp=https://me:private-pw@index.example/simple', UV_INDEX_CORP_PASSWORD: 'private-too' };
  Object.assign(box.env, index, { PATH: `${box.userHome}/bin:${box.env.PATH}` });
  expect(await inspectPackage(agreed, { package: 'uvx:Py_Notes' })).toMatchObject({ ok: true, version: '0.3' });
  const [wheels, build] = runs();
  expect(wheels.env).toMatchObject(index);
  expect(build.env.UV_INDEX).toBe('corp=https://index.example/simple');
  expect(JSON.stringify(build)).not.toContain('private-');
});

test('the allowed environment has what Windows needs, and proxies without their logins', () => {
  const env = { Path: 'C:\\bin', SystemRoot: 'C:\\Windows', NODE_OPTIONS: '-r x', http_proxy: 'me:p@ss@proxy:8080' };
  expect(allowedEnvironment(env, 'win32')).toEqual({
    Path: 'C:\\bin',
    SystemRoot: 'C:\\Windows',
    http_proxy: 'proxy:8080',
  });
  expect(allowedEnvironment(env, 'linux')).toEqual({ http_proxy: 'proxy:8080' });
});
