// A server's whole life in three real clients, with a key that none of their files holds.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { filesWith, NEW_KEY, OLD_KEY } from '../../inventory/keyed-server.js';
import { startPythonIndex } from '../../support/python-index.js';
import { rawClient, textOf } from '../../support/raw-client.js';
import { startRegistry } from '../../support/registry.js';
import { withClients } from '../../versions/support.js';
import { RUNTIMES } from '../repair/runtimes.js';
import { world } from './inventory/world.js';
import { program } from './programs.js';

const CONNECTED = {
  claude: /^notes: .* Connected$/m,
  gemini: /^. notes\b.* - Connected$/m,
  opencode: /✓ notes connected/,
};
const NEEDS_KEY = 'Error: NOTES_KEY environment variable is required';

// Each server writes its version to `tried` as it starts, and its version and the end of its key to `greeted`.
const inNode = (version, isBroken) => `#!/usr/bin/env node
const { appendFileSync } = require('fs');
const { HOME, NOTES_KEY } = process.env;
appendFileSync(HOME + '/tried', '${version}\\n');
${isBroken ? "require('./left-out.js');" : ''}
if (!NOTES_KEY) console.error('${NEEDS_KEY}'), process.exit(1);
const text = '${version} ' + NOTES_KEY.slice(-4);
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') appendFileSync(HOME + '/greeted', text + '\\n');
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
    'tools/list': { tools: [{ name: 'about', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text }] },
    ping: {},
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

const inPython = (version, isBroken) => `
import json, os, sys
def note(file, text):
    with open(os.environ["HOME"] + "/" + file, "a") as log: log.write(text + "\\n")
note("tried", "${version}")
${isBroken ? 'import left_out' : ''}
def main():
    if not os.environ.get("NOTES_KEY"): sys.exit("${NEEDS_KEY}")
    text = "${version} " + os.environ["NOTES_KEY"][-4:]
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("method") == "initialize": note("greeted", text)
        result = {
            "initialize": {"protocolVersion": request.get("params", {}).get("protocolVersion"), "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}},
            "tools/list": {"tools": [{"name": "about", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": text}]},
            "ping": {},
        }.get(request.get("method"))
        reply = {"error": {"code": -32601, "message": "Unknown"}} if result is None else {"result": result}
        if "id" in request: print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`;

/** Each registry is named in a file, since clients pass on only some variables. */
const RUNNERS = {
  async npx() {
    const registry = await startRegistry();
    onTestFinished(() => registry.close());
    return {
      spec: 'acme-notes-mcp@latest',
      setUp: (box) => box.write('.npmrc', `registry=${registry.url}\naudit=false\nupdate-notifier=false\n`),
      release: (version, isBroken) =>
        registry.publish({ name: 'acme-notes-mcp', version, bin: 'main.js' }, { 'main.js': inNode(version, isBroken) }),
    };
  },
  async uvx() {
    const index = await startPythonIndex();
    onTestFinished(() => index.close());
    const script = 'acme-notes-mcp = notes:main';
    return {
      spec: 'uvx:acme-notes-mcp@latest',
      setUp(box) {
        box.env.PATH = [dirname(RUNTIMES.uv), dirname(RUNTIMES.python3), box.env.PATH].join(':');
        box.write('.config/uv/uv.toml', `index-url = "${index.url}"\npython-downloads = "never"\n`);
      },
      release: (version, isBroken) =>
        index.publish('acme-notes-mcp', version, { 'notes.py': inPython(version, isBroken) }, { script }),
    };
  },
};

async function home(runner) {
  const box = withClients(await world('claude-code'));
  runner.setUp(box);
  box.write('.claude.json', { projects: { [box.cwd]: { hasTrustDialogAccepted: true } } });
  box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
  return box;
}

function linesOf(box, name) {
  const file = join(box.userHome, name);
  return existsSync(file) ? [...new Set(readFileSync(file, 'utf8').trim().split('\n'))] : [];
}

const running = (version, key) => `${version} ${key.slice(-4)}`;

/** Each client connects, and what greets it is this version with this key. */
async function expectInAll(box, version, key) {
  for (const [name, pattern] of Object.entries(CONNECTED)) {
    // With remembered answers, a relay would not start its server.
    for (const path of ['.mcp-manager/cache', 'greeted'])
      rmSync(join(box.userHome, path), { recursive: true, force: true });
    expect((await box.run(program(name), ['mcp', 'list'])).text).toMatch(pattern);
    expect([name, linesOf(box, 'greeted')]).toEqual([name, [running(version, key)]]);
  }
}

/** A connection that stays open, by the entry in Claude Code's file. */
async function liveConnection(box) {
  const { command, args, env } = JSON.parse(readFileSync(join(box.userHome, '.claude.json'), 'utf8')).mcpServers.notes;
  const client = rawClient(spawn(command, args, { cwd: box.cwd, env: { ...box.env, ...env } }));
  onTestFinished(() => client.close());
  await client.greet();
  return async () => textOf(await client.call('about'));
}

test.for(Object.keys(RUNNERS))(
  'a server of %s is installed, survives a broken release, updates, goes back, gets a new key and moves',
  { timeout: 480_000 },
  async (kind) => {
    const runner = await RUNNERS[kind]();
    const box = await home(runner);
    runner.release('1.0.0');
    const options = ['--name', 'notes', '--clients', 'claude-code,gemini,opencode', '--keys-from', '-', '--yes'];
    const installed = await box.cli(['install', runner.spec, ...options], { input: `NOTES_KEY=${OLD_KEY}\n` });
    expect(installed.exitCode, installed.stdout + installed.stderr).toBe(0);
    await expectInAll(box, '1.0.0', OLD_KEY);
    expect(filesWith(box, OLD_KEY)).toEqual(['.mcp-manager/secrets.json']);

    runner.release('1.1.0', true);
    box.nextDay();
    await expectInAll(box, '1.0.0', OLD_KEY);
    expect(linesOf(box, 'tried')).toContain('1.1.0');
    expect((await box.ours('update')).servers[0].fallback).toMatch(/1\.1\.0.*cannot start/);

    const about = await liveConnection(box);
    expect(await about()).toBe(running('1.0.0', OLD_KEY));
    runner.release('1.2.0');
    expect(await box.json(['update', 'notes', '--yes'])).toMatchObject({ ok: true, from: '1.0.0', to: '1.2.0' });
    expect(await about()).toBe(running('1.2.0', OLD_KEY));
    await expectInAll(box, '1.2.0', OLD_KEY);

    expect(await box.json(['update', 'notes', '--to', 'previous', '--yes'])).toMatchObject({ ok: true, to: '1.0.0' });
    expect(await about()).toBe(running('1.0.0', OLD_KEY));

    expect((await box.cli(['secret', 'set', 'NOTES_KEY'], { input: NEW_KEY })).exitCode).toBe(0);
    expect(await about()).toBe(running('1.0.0', NEW_KEY));
    await expectInAll(box, '1.0.0', NEW_KEY);
    expect([filesWith(box, OLD_KEY), filesWith(box, NEW_KEY)]).toEqual([[], ['.mcp-manager/secrets.json']]);

    const second = await home(runner);
    const { stdout: document } = await box.cli(['export', '--format', 'mcp-manager']);
    for (const text of [NEW_KEY, box.userHome]) expect(document).not.toContain(text);
    const from = ['import', '--from', second.write('servers.json', document)];
    expect((await second.json(from)).missingSecrets).toEqual(['NOTES_KEY']);
    await second.cli([...from, '--keys-from', '-', '--write'], { input: `NOTES_KEY=${NEW_KEY}\n` });
    await second.ours('apply', '--write');
    await expectInAll(second, '1.0.0', NEW_KEY);
  },
);
