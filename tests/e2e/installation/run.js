// Installs the working tree in every documented way, as users with scratch homes, and makes each install do its job.
//
// Two things are shortened. The users share one npm cache. And only the first route compiles better-sqlite3 12, which
// takes minutes: the others run its real install script too, but that finds the checkout's addon as a prebuilt one in a
// local folder, where a user's would download it.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { check, reportChecks } from './checks.js';
import { copyCheckout, killAndRecover, offerPrebuiltAddon, root, serverPid, User } from './user.js';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

const { name: PACKAGE, version: VERSION } = readJson(join(root, 'package.json'));
const NEXT_VERSION = '999.0.0';
const GLOBAL = ['mcp-manager'];
const CLIENT_FILE = '.cursor/mcp.json';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mm-installation-')));
const source = join(scratch, 'source');
const gitUrl = `git+${pathToFileURL(source)}`;
const cache = join(scratch, 'npm-cache');
const prebuilds = join(scratch, 'prebuilds');

const newUser = (home, env = { npm_config_better_sqlite3_local_prebuilds: prebuilds }) =>
  new User(join(scratch, home), { npm_config_cache: cache, ...env });
const launcherOf = (user) => [join(user.home, '.mcp-manager/bin/mcp-manager')];

async function makeSource(author) {
  await copyCheckout(source);
  const git = (...args) => author.run(['git', '-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd: source });
  await git('init');
  await git('add', '--all');
  await git('commit', '--message', 'The working tree');
  await author.run(['npm', 'ci'], { cwd: source });
}

async function pack(author) {
  return join(scratch, await author.run(['npm', 'pack', '--silent', '--pack-destination', scratch], { cwd: source }));
}

/** Adopts one server, and gives what its client now starts and what the file held before. */
async function adopt(user, cli) {
  const [command, ...args] = user.server;
  const file = user.write(CLIENT_FILE, { mcpServers: { adopted: { command, args } } });
  const original = readFileSync(file, 'utf8');
  await user.run([...cli, 'adopt', '--write']);
  const entry = readJson(file).mcpServers.adopted;
  assert.deepEqual([entry.command], launcherOf(user));
  return { entry: [entry.command, ...entry.args], file, original };
}

/** The install does its job; what it adopted is still supervised once `remove` has deleted it, and can be released. */
async function worksAndOutlives(user, cli, remove) {
  await user.survivesKill(cli, 'relayed');
  await user.connected([...cli, 'serve'], async (manager) => {
    const history = await manager.callTool({ name: 'mcp_history', arguments: { name: 'relayed' } });
    assert.match(history.content[0].text, /SIGKILL/);
  });
  const { entry, file, original } = await adopt(user, cli);
  await remove();

  const launcher = launcherOf(user);
  await user.connected(entry, killAndRecover, { HOME: user.home, PATH: '/nowhere' });
  await user.hasKills(launcher, 'adopted', 1);
  await user.run([...launcher, 'uninstall']);
  assert.equal(readFileSync(file, 'utf8'), original);
  assert.equal(existsSync(launcher[0]), false);
}

async function byGlobalInstall(user, spec) {
  await user.run(['npm', 'install', '--global', spec]);
  await worksAndOutlives(user, GLOBAL, async () => {
    await user.run(['npm', 'uninstall', '--global', PACKAGE]);
    await assert.rejects(user.run([join(user.prefix, 'bin/mcp-manager'), '--version']), { code: 'ENOENT' });
  });
}

function byNpx(user, spec) {
  const cli = ['npx', '--yes', '--package', spec, 'mcp-manager'];
  return worksAndOutlives(user, cli, () => rmSync(join(cache, '_npx'), { recursive: true }));
}

async function upgradeUnderRelay(user, from, to) {
  await user.run(['npm', 'install', '--global', from]);
  const { entry } = await adopt(user, GLOBAL);
  const launcherVersion = () => user.run([...launcherOf(user), '--version']);
  assert.equal(await launcherVersion(), VERSION);

  // The first connection teaches the relay what to answer, so that the second has started nothing by the upgrade.
  const lazy = [...GLOBAL, 'run', 'relayed', '--lazy', '--', ...user.server];
  await user.connected(lazy, (client) => client.listTools());

  await user.connected(entry, (adopted) =>
    user.connected(lazy, async (relayed) => {
      const before = await serverPid(adopted);
      await user.run(['npm', 'install', '--global', to]);
      await user.run([...GLOBAL, 'adopt', '--write']);
      assert.equal(await launcherVersion(), NEXT_VERSION);
      assert.equal(await serverPid(adopted), before);
      assert.equal(JSON.parse(await user.run([...GLOBAL, 'status', 'relayed', '--json'])).servers[0].state, 'idle');

      await user.run([...GLOBAL, 'restart', 'adopted', '--force']);
      assert.notEqual(await serverPid(adopted), before);
      await Promise.all([adopted, relayed].map(killAndRecover));
      await user.connected(entry, killAndRecover);
      await user.hasKills(GLOBAL, 'adopted', 2);
      await user.hasKills(GLOBAL, 'relayed', 1);
    }),
  );
  const copies = readdirSync(join(user.home, '.mcp-manager/runtime')).filter((name) => !name.includes('.'));
  assert.equal(copies.length, 2);
}

try {
  await offerPrebuiltAddon(prebuilds);
  const author = newUser('author');
  await makeSource(author);
  const tarball = await pack(author);
  const awkward = 'Zoë Ångström 日本';
  // Four times what a socket's path may have, and within the 512 bytes that SQLite allows a database's.
  const long = join(...Array(3).fill('a-very-long-home-'.repeat(7)));

  await check('a tarball, globally, with nothing prebuilt, in a home with spaces and non-ASCII letters', () =>
    byGlobalInstall(newUser(`${awkward} 1`, { npm_config_build_from_source: 'true' }), tarball),
  );
  await check('a tarball, by npx, in a very long home', () => byNpx(newUser(long), tarball));
  await check('a git URL, globally, in such a home', () => byGlobalInstall(newUser(`${awkward} 2`), gitUrl));
  await check('a git URL, by npx', () => byNpx(newUser('npx-git'), gitUrl));
  await check('a checkout, globally', () => byGlobalInstall(newUser('checkout'), source));
  await check('an upgrade while relays run', async () => {
    await author.run(['npm', 'version', '--no-git-tag-version', NEXT_VERSION], { cwd: source });
    await upgradeUnderRelay(newUser('upgrades'), tarball, await pack(author));
  });
  reportChecks();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
