import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { installedPackage } from '../../../src/packages/npx/installed.ts';
import { connectPackaged } from '../../../src/transports/npx/packaged.ts';
import { startRegistry } from '../../support/registry.js';
import { sandbox } from '../../support/sandbox.js';

/** A bin that says how it was started, and stays until its input ends. */
export const REPORTER = `#!/usr/bin/env node
const { version } = require('./package.json');
const params = { version, argv: process.argv, cwd: process.cwd(), env: process.env, parent: process.ppid };
console.log(JSON.stringify({ jsonrpc: '2.0', method: 'started', params }));
process.stdin.pipe(process.stdout);
`;

/** Connects as the supervisor would. `started` is the bin's report, or `{ ended }` where there was none. */
async function connect(launch, stateDir) {
  const heard = { messages: [], stderr: '', unprocessed: [] };
  let settle;
  const started = new Promise((resolve) => {
    settle = resolve;
  });
  const upstream = await connectPackaged(
    launch,
    stateDir,
  )({
    messages(messages) {
      heard.messages.push(...messages.map(({ body }) => body));
      const report = heard.messages[0].params;
      settle({ ...report, direct: report.parent === process.pid });
    },
    stderr(chunk) {
      heard.stderr += chunk;
    },
    ended(symptom, unprocessed) {
      heard.unprocessed = unprocessed;
      settle({ ended: symptom });
    },
    stray: () => {},
    drained: () => {},
    requestFailed: () => {},
  });
  onTestFinished(() => upstream.stop('urgent'));
  return { upstream, started, heard };
}

/** A scratch user whose npm knows only a registry of its own, with `demo@1.0.0` on it. */
export async function npxUser() {
  const box = sandbox();
  const registry = await startRegistry();
  onTestFinished(() => registry.close());
  const prefix = join(box.userHome, 'global');
  const npmrc = `registry=${registry.url}\nprefix=${prefix}\nupdate-notifier=false\naudit=false\n`;
  box.write('.npmrc', npmrc);
  box.write('project/package.json', { name: 'project', version: '0.0.1' });

  const launch = ([command, ...args], env = {}) => ({
    transport: 'stdio',
    command,
    args,
    cwd: box.cwd,
    env: { ...box.env, ...env },
  });
  const run = ([command, ...args], env) =>
    execa(command, args, { cwd: box.cwd, env: { ...box.env, ...env }, extendEnv: false, input: '' });
  const user = {
    ...box,
    registry,
    npmrc,
    launch,
    run,
    publish: (version, manifest = {}, files = {}) =>
      registry.publish(
        { name: 'demo', version, bin: { 'demo-server': 'bin.js' }, ...manifest },
        { 'bin.js': REPORTER, ...files },
      ),
    /** The bin's report when the command is run without us. */
    plain: async (words, env) => JSON.parse((await run(words, env)).stdout).params,
    connect: (words, env) => connect(launch(words, env), box.stateDir),
    async start(words, env) {
      const { upstream, started } = await user.connect(words, env);
      const report = await started;
      await upstream.stop('urgent');
      return report;
    },
    identify: (words, env) => installedPackage(launch(words, env), box.stateDir),
    /** Makes everything that we noted about packages this much older. */
    age(hours) {
      const then = new Date(Date.now() - hours * 3_600_000);
      for (const name of readdirSync(join(box.stateDir, 'npx')))
        utimesSync(join(box.stateDir, 'npx', name), then, then);
    },
    cacheFolder: () => join(box.userHome, '.npm/_npx', readdirSync(join(box.userHome, '.npm/_npx'))[0]),
  };
  user.publish('1.0.0');
  return user;
}
