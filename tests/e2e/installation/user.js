import assert from 'node:assert/strict';
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execa } from 'execa';
import { eventually } from './checks.js';

export const root = fileURLToPath(new URL('../../..', import.meta.url));

const NETWORK_SETTING = /^(?:npm_config_(?:registry|cafile|nodedir)|.*_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/i;
const COMMAND_MS = 900_000;

const npmSetting = async (name) => (await execa('npm', ['config', 'get', name])).stdout;

/** How this machine reaches its registry. npm is pointed to its files, which are not copied. */
const registrySettings = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_SETTING.test(name))),
  npm_config_userconfig: await npmSetting('userconfig'),
  npm_config_globalconfig: await npmSetting('globalconfig'),
};

/** What a commit of the working tree would hold. */
export async function copyCheckout(folder) {
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
  });
  const files = stdout.split('\0').filter((file) => file && existsSync(join(root, file)));
  for (const file of files) cpSync(join(root, file), join(folder, file));
}

/** Puts the checkout's SQLite addon where better-sqlite3's install script can be told to look for a prebuilt one. */
export async function offerPrebuiltAddon(prebuilds) {
  const folder = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  mkdirSync(prebuilds, { recursive: true });
  await execa('tar', ['-czf', join(prebuilds, name), '-C', folder, 'build/Release/better_sqlite3.node']);
}

/** Someone with an empty home, who has Node and npm and nothing of ours. */
export class User {
  constructor(home, env = {}, node = process.execPath) {
    this.home = home;
    this.prefix = join(home, '.npm-global');
    this.server = [node, join(home, 'server.mjs')];
    const system = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
    const PATH = [join(this.prefix, 'bin'), dirname(node), ...system].join(delimiter);
    this.env = { ...registrySettings, HOME: home, PATH, npm_config_prefix: this.prefix, ...env };
    this.write('.mcp-manager/mcp-manager.config.json', { dashboardPort: 0 });
    copyFileSync(join(root, 'tests/fixtures/strict-server.js'), this.server[1]);
  }

  write(path, value) {
    const file = join(this.home, path);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify(value, null, 2));
    return file;
  }

  /** Resolves with the command's output, and rejects if it fails. */
  async run([command, ...args], options = {}) {
    const defaults = { cwd: this.home, env: this.env, extendEnv: false, stdin: 'ignore', timeout: COMMAND_MS };
    return (await execa(command, args, { ...defaults, ...options })).stdout;
  }

  /** Starts a command as an AI client would, for as long as `use` takes. */
  async connected([command, ...args], use, env = this.env) {
    const transport = new StdioClientTransport({ command, args, env, cwd: this.home, stderr: 'pipe' });
    const client = new Client({ name: 'installation', version: '1' });
    let stderr = '';
    transport.stderr.on('data', (chunk) => {
      stderr += chunk;
    });
    try {
      await client.connect(transport, { timeout: COMMAND_MS });
      return await use(client, () => stderr);
    } catch (error) {
      throw new Error(`${error.stack}\nIts stderr: ${stderr}`);
    } finally {
      await client.close();
    }
  }

  /** Waits until the history that `cli` shows has that many kills of the server. */
  hasKills(cli, name, kills) {
    return eventually(async () => {
      const { events } = JSON.parse(await this.run([...cli, 'history', name, '--json']));
      assert.equal(events.filter(({ signal }) => signal === 'SIGKILL').length, kills);
    });
  }

  /** The product's main job: a relayed server is killed, comes back, and history has the event. */
  async survivesKill(cli, name, killsBefore = 0) {
    await this.connected([...cli, 'run', name, '--', ...this.server], killAndRecover);
    await this.hasKills(cli, name, killsBefore + 1);
  }
}

export async function serverPid(client) {
  const { content } = await client.callTool({ name: 'state' });
  return JSON.parse(content[0].text).pid;
}

export async function killAndRecover(client) {
  const pid = await serverPid(client);
  process.kill(pid, 'SIGKILL');
  await eventually(async () => assert.notEqual(await serverPid(client), pid));
}
