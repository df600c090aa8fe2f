import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import crossSpawn from 'cross-spawn';
import { startRegistry } from '../../support/registry.js';
import { server, user } from './support.js';

export const NODE_FOLDER = dirname(process.execPath);
export const PINNED = ['npx', '-y', 'demo@1.0.0'];
export const UNPINNED = ['npx', '-y', 'demo'];

/** The fixture as a package's bin. It notes each start, and shows its version and its own path as variables. */
const binOf = (version) => `#!/usr/bin/env node
import { appendFileSync } from 'node:fs';
appendFileSync(process.env.USERPROFILE + '/starts', '.');
Object.assign(process.env, { DEMO_VERSION: '${version}', DEMO_SCRIPT: process.argv[1] });
${readFileSync(server, 'utf8')}`;

/** What npm's batch files leave set, and a variable whose quoting differs between npm's releases. */
const INCIDENTAL = /^(?:NODE_EXE|NPM_PREFIX_JS|(?:NPM_PREFIX_)?NP[MX]_CLI_JS|dp0|npm_lifecycle_script)$/;

function comparable({ argv, cwd, env }) {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !INCIDENTAL.test(name)));
  return { argv, cwd, env: { ...kept, COMSPEC: env.COMSPEC?.toLowerCase() } };
}

/** Wine's cmd.exe prints the comment that npx.cmd begins with, and the raw client takes only messages. */
function spawn(...args) {
  const child = crossSpawn(...args);
  const messages = new PassThrough();
  createInterface({ input: child.stdout }).on('line', (line) => line.startsWith('{') && messages.write(`${line}\n`));
  return Object.assign(child, { stdout: messages });
}

async function stateOf(client) {
  const failure = client.exited.then((code) => assert.fail(`It ended with ${code}: ${client.stderr}`));
  const state = await Promise.race([client.greet().then(() => client.state()), failure]);
  await client.close();
  return state;
}

/** A scratch user whose npm knows only a registry of its own, with `demo@1.0.0` on it. */
export async function npxUser(t) {
  const box = user(t);
  // Filling it for each user would take longer than the tests.
  box.env.NODE_DISABLE_COMPILE_CACHE = '1';
  // Windows' cmd.exe sets it where it is missing, as we do, and Wine's does not.
  box.env.PATHEXT = '.COM;.EXE;.BAT;.CMD';
  const registry = await startRegistry();
  t.after(() => registry.close());
  const npmrc = `registry=${registry.url}\r\nprefix=\${AppData}\\npm\r\nupdate-notifier=false\r\naudit=false\r\n`;
  box.write('.npmrc', npmrc);
  box.write('project/package.json', { name: 'project', version: '0.0.1', bin: { own: 'bin/own.js' } });
  const logs = join(box.env.LOCALAPPDATA, 'npm-cache/_logs');
  const lastLog = () => existsSync(logs) && readdirSync(logs).sort().at(-1);

  const self = {
    ...box,
    registry,
    npmrc,
    publish: (version, manifest = {}, files = {}) =>
      registry.publish(
        { name: 'demo', version, type: 'module', bin: { 'demo-server': 'bin.js' }, ...manifest },
        { 'bin.js': binOf(version), ...files },
      ),
    starts: () => (existsSync(join(box.home, 'starts')) ? box.read('starts').length : 0),
    async npm(...args) {
      const child = crossSpawn('npm', args, { cwd: box.cwd, env: box.env, stdio: 'ignore' });
      assert.equal(await new Promise((resolve) => child.on('exit', resolve)), 0);
    },
    /** The server's state when the command is run without us. */
    plain: ([command, ...args], env) => stateOf(box.connect({ command, args, env }, spawn)),
    open: ([command, ...args], env, flags) => box.relay('demo', { command, args, env }, flags),
    /** The server's state under a relay, and whether npm ran, which leaves a log each time. */
    async relayed(words, env) {
      const before = lastLog();
      return { ...(await stateOf(self.open(words, env, ['--eager']))), ranNpm: lastLog() !== before };
    },
    /** Whether the second of two relays lists the same tools without starting the server, which a call then does. */
    async startsLazily(words, env) {
      const runs = [];
      for (const run of [0, 1]) {
        const before = self.starts();
        const client = self.open(words, { ...env, CHROME_CRASHPAD_PIPE_NAME: `\\\\.\\pipe\\crashpad_${run}` });
        await client.greet();
        runs.push({ tools: await client.toolNames(), started: self.starts() > before });
        assert.ok((await client.state()).env.DEMO_VERSION);
        await client.close();
      }
      assert.deepEqual(runs[0], { tools: runs[1].tools, started: true });
      return !runs[1].started;
    },
    async assertSame(words, env, plain = self.plain(words, env)) {
      const control = await plain;
      const ours = await self.relayed(words, env);
      assert.deepEqual(comparable(ours), comparable(control));
      return ours;
    },
  };
  self.publish('1.0.0');
  return self;
}
