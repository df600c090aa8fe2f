// The product as users have it: packed, installed by npm, and started through the launcher that `adopt` writes.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { offerPrebuiltAddon, root, User } from '../../tests/e2e/installation/user.js';
import { cache } from '../../tests/support/cache.js';
import { mapValues } from './measure.js';

let installing;

/** Hands this run over to another Node, which then runs the client, npm, every baseline and the product. */
export function continueUnder(node) {
  if (realpathSync(node) === realpathSync(process.execPath)) return;
  process.exit(spawnSync(node, process.argv.slice(1), { stdio: 'inherit' }).status ?? 1);
}

async function install() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mm-bench-product-')));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const prebuilds = join(folder, 'prebuilds');
  const user = new User(join(folder, 'home'), {
    npm_config_cache: join(cache, 'bench-npm'),
    npm_config_better_sqlite3_local_prebuilds: prebuilds,
  });
  // It spares a compile of minutes under the Node that built the checkout. Newer ones get a version that needs none.
  await offerPrebuiltAddon(prebuilds);
  const pack = ['npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder];
  const tarball = join(folder, await user.run(pack, { cwd: root }));
  await user.run(['npm', 'install', '--global', '--prefer-offline', '--allow-scripts=better-sqlite3', tarball]);
  return [process.execPath, realpathSync(join(user.prefix, 'bin/mcp-manager'))];
}

/** The command of the installed package. It is installed once a run, by the npm of the Node that runs this. */
export function installedManager() {
  installing ??= install();
  return installing;
}

/** The installed relay in front of a command. */
export async function relayed(name, command) {
  return [...(await installedManager()), 'run', name, '--client', 'claude-code', '--', ...command];
}

/** Gives Claude Code these commands, by name, and adopts them. Resolves to the commands that its entries then have. */
export async function adopted(user, commands) {
  const file = join(user.home, '.claude.json');
  const mcpServers = mapValues(commands, ([command, ...args]) => ({ type: 'stdio', command, args }));
  writeFileSync(file, JSON.stringify({ mcpServers }));
  const [node, manager] = await installedManager();
  await execa(node, [manager, 'adopt', '--write'], { cwd: user.cwd, env: user.env, extendEnv: false });
  return mapValues(JSON.parse(readFileSync(file, 'utf8')).mcpServers, ({ command, args }) => {
    if (!command.startsWith(user.state)) throw new Error(`adopt left ${[command, ...args].join(' ')} as it was.`);
    return [command, ...args];
  });
}
