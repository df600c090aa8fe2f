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
  const publish = (version, { tools = ['version'], prelude = '', requires = [] } = {}) => {
    const headers = ['helper', ...requires].map((requirement) => `Requires-Dist: ${requirement}`);
    const metadata = { script: 'demo = demo:main', headers };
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

const onlyFor = (version) => ({
  'helper.py': `from importlib.metadata import version\nassert version("demo") >= "${version}"`,
});

/** Publishes demo 1.1, and a helper under which 1.0 cannot start. */
function moveOn(user) {
  user.index.publish('helper', '2.0', onlyFor('1.1'));
  user.publish('1.1');
}

const update = (user, ...args) => user.json(['update', 'demo', '--yes', ...args]);
const holdIn = (user) => user.entry().args.filter((word) => word.startsWith('--with='));

test.for([
  { args: ['demo'], isAdopted: true },
  { args: ['--from', 'demo==1.0', 'demo'], isAdopted: true },
  { args: ['demo'], isAdopted: false },
  { args: ['--with=helper', '--', 'demo@1.0'], isAdopted: false },
])('$args goes back to the dependencies that worked, until the next update (relay: $isAdopted)', async (entry) => {
  const user = await uvUser();
  const own = entry.args.filter((word) => word.startsWith('--with='));
  await (entry.isAdopted ? user.adopt : user.setEntry)({ command: 'uvx', args: entry.args });
  expect(await user.versionIn()).toBe('1.0');
  moveOn(user);
  expect(await update(user)).toMatchObject({ ok: true, to: '1.1' });
  expect(await user.versionIn()).toBe('1.1');

  const back = await update(user, '--to', 'previous');
  expect(back).toMatchObject({ ok: true, to: '1.0' });
  expect(back.files[0].diff).toContain('--with=demo==1.0,helper==1.0');
  user.nextDay();
  expect([await user.versionIn(), holdIn(user)]).toEqual(['1.0', [...own, '--with=demo==1.0,helper==1.0']]);

  expect(await update(user)).toMatchObject({ ok: true, to: '1.1' });
  expect([await user.versionIn(), holdIn(user)]).toEqual(['1.1', own]);
});

test('going back after a release that came by itself, and undo, give the dependencies that worked', async () => {
  const user = await afterGoodRelease(['demo']);
  moveOn(user);
  const peer = await user.connect();
  await expect.poll(user.kept).toEqual(['1.0', '1.1']);
  expect(await update(user, '--to', 'previous')).toMatchObject({ ok: true, to: '1.0' });
  expect(await peer.version()).toBe('1.0');
  expect(await update(user, '--to', 'latest')).toMatchObject({ ok: true, follows: true });
  expect([await peer.version(), holdIn(user), user.entry().args.at(-1)]).toEqual(['1.1', [], 'demo']);

  user.index.publish('helper', '3.0', onlyFor('1.2'));
  user.publish('1.2');
  expect(await update(user)).toMatchObject({ ok: true, to: '1.2' });
  await user.cli(['undo', '--write'], { reject: true });
  expect([await user.versionIn(), holdIn(user)]).toEqual(['1.1', ['--with=demo==1.1,helper==2.0']]);
});

test('a pinned version that a dependency has broken goes back to itself, on any system', async () => {
  const user = await uvUser();
  user.index.publish('native', '1.0', { 'native.py': '' });
  user.publish('1.5', { requires: ['native; sys_platform != "win32"'] });
  await user.adopt({ command: 'uvx', args: ['demo@1.5'] });
  expect(await user.versionIn()).toBe('1.5');
  expect((await update(user, '--to', 'previous')).notices[0].message).toContain('No earlier version');
  user.index.publish('helper', '2.0', { 'helper.py': 'from os import removed_since' });
  user.nextDay();
  expect((await user.cli(['probe', 'demo'])).exitCode).toBe(1);

  const back = await update(user, '--to', 'previous');
  const hold = "--with=demo==1.5,helper==1.0,native==1.0;sys_platform=='linux'";
  expect([back.to, await user.versionIn(), holdIn(user)]).toEqual(['1.5', '1.5', [hold]]);
  expect(await update(user)).toMatchObject({ outcome: 'cannot-start' });
  user.index.publish('helper', '2.1', { 'helper.py': '' });
  expect(await update(user)).toMatchObject({ ok: true, to: '1.5' });
  expect([await user.versionIn(), holdIn(user)]).toEqual(['1.5', []]);
});
