import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { RUNTIMES } from '../e2e/repair/runtimes.js';
import { startPythonIndex } from '../support/python-index.js';
import { sandbox } from '../support/sandbox.js';
import { withClients } from './support.js';

const source = (version, tools, prelude) => `
import json, os, sys, helper
open(os.environ["HOME"] + "/starts", "a").write("${version}\\n")
${prelude}
def main():
    for line in sys.stdin:
        request = json.loads(line)
        result = {
            "initialize": {**request.get("params", {}), "capabilities": {"tools": {}}, "serverInfo": {"name": "demo", "version": "1"}},
            "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ${JSON.stringify(tools)}]},
            "tools/call": {"content": [{"type": "text", "text": "${version}"}]},
        }.get(request["method"], {})
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`;

/** A scratch user whose uv knows only an index on loopback, with `demo` 1.0 on it. Its state folder's path has a space. */
async function uvUser() {
  const box = sandbox();
  const index = await startPythonIndex();
  onTestFinished(() => index.close());
  box.env.PATH = [dirname(RUNTIMES.uv), dirname(RUNTIMES.python3), box.env.PATH].join(':');
  box.stateDir = `${box.stateDir} two`;
  box.env.MCP_MANAGER_HOME = box.stateDir;
  box.write('.config/uv/uv.toml', `index-url = "${index.url}"\npython-downloads = "never"\n`);
  const publish = (version, { tools = ['version'], prelude = '' } = {}) => {
    const metadata = { script: 'demo = demo:main', headers: ['Requires-Dist: helper'] };
    index.publish('demo', version, { 'demo.py': source(version, tools, prelude) }, metadata);
  };
  index.publish('helper', '1.0', { 'helper.py': '' });
  publish('1.0');
  return { ...withClients(box), index, publish };
}

async function afterGoodRelease(args) {
  const user = await uvUser();
  await user.adopt({ command: 'uvx', args });
  const peer = await user.connect();
  await expect.poll(user.kept).toEqual(['1.0']);
  await peer.close();
  user.nextDay();
  return user;
}

test.for([['demo'], ['demo@latest'], ['--from', 'demo>=1', 'demo']])(
  'uvx %s survives a broken release, and takes the next',
  async (args) => {
    const user = await afterGoodRelease(args);
    user.publish('1.1', { prelude: 'import left_out' });
    expect(await user.versionIn()).toBe('1.0');
    expect((await user.status()).fallback).toMatch(/^Version 1\.1 of demo cannot start, so 1\.0 runs/);
    const tries = user.starts().filter((version) => version === '1.1').length;
    expect(await user.versionIn()).toBe('1.0');
    expect(user.starts().filter((version) => version === '1.1')).toHaveLength(tries);
    user.publish('1.2');
    const peer = await user.connect();
    expect(await peer.version()).toBe('1.2');
    await expect.poll(user.status).toMatchObject({ fallback: null });
  },
);

test('a broken dependency is survived too', async () => {
  const user = await afterGoodRelease(['demo']);
  user.index.publish('helper', '2.0', { 'helper.py': 'from os import removed_since' });
  expect(await user.versionIn()).toBe('1.0');
  expect((await user.status()).fallback).toContain('with its latest dependencies');
});

test.for([
  [['demo'], 'demo', 'demo@1.0'],
  [['--from', 'demo==1.0', 'demo'], 'demo==1.1', 'demo==1.0'],
])('uvx %j is updated, and goes back', async ([args, updated, restored]) => {
  const user = await uvUser();
  user.index.listingCache = 'max-age=600';
  await user.adopt({ command: 'uvx', args });
  const peer = await user.connect();
  user.publish('1.1', { tools: ['version', 'search'] });
  expect((await user.json(['update'])).servers).toMatchObject([{ current: '1.0', latest: '1.1', outdated: true }]);
  expect(await user.json(['update', 'demo', '--yes'])).toMatchObject({ ok: true, comparison: { added: ['search'] } });
  expect(user.entry().args).toContain(updated);
  expect([await peer.version(), await peer.toolNames()]).toEqual(['1.1', ['version', 'search']]);
  expect((await user.status()).toolsChanged).toBeNull();
  expect(await user.json(['update', 'demo', '--to', 'previous', '--yes'])).toMatchObject({ ok: true, to: '1.0' });
  expect(user.entry().args).toContain(restored);
  expect([await peer.version(), await user.versionIn()]).toEqual(['1.0', '1.0']);
  expect((await user.status()).toolsChanged).toBeNull();
});
