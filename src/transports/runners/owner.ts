// Which installed package a script belongs to, and which files had a say in the runner's choice of it.
import { basename, dirname, join, resolve } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { binsOf } from '../../packages/manifest.ts';
import { type InstalledPackage, publishedOwner } from '../../packages/npx/installed.ts';
import { userHomeOf } from '../../packages/npx/layout.ts';
import { packagesIn, projectName } from '../../packages/python.ts';
import { ancestors, isFile, readJson, statOf } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import { existingPaths } from '../../system/glob.ts';
import type { PackageCommand } from '../../versions/command.ts';

export interface Owner extends InstalledPackage {
  /** While these stay as they are, the runner would choose the same, but for a new release. */
  paths: string[];
  /** Likewise these commands on PATH. */
  programs: string[];
  lock?: string;
}

const OF_A_PROJECT = ['package.json', '.npmrc', 'bunfig.toml', 'pnpm-workspace.yaml', '.env', 'node_modules/.bin'];
const OF_A_USER = ['.npmrc', '.bunfig.toml', 'pnpm/rc', 'pnpm/config.yaml'];

/** The folders that hold a user's settings or data, on any system. */
function usersFolders({ env }: StdioLaunch, variable: string, usual: string): string[] {
  const home = userHomeOf(env);
  const named = [variable, 'APPDATA', 'LOCALAPPDATA'].flatMap((name) => variableIn(env, name) || []);
  return [home, join(home, usual), join(home, 'Library/Preferences'), ...named];
}

const inEach = (folders: string[], names: string[]): string[] =>
  folders.flatMap((folder) => names.map((name) => join(folder, name)));

function npmOwner(script: string, launch: StdioLaunch, called: PackageCommand): Owner | undefined {
  const real = canonical(script);
  const installed = publishedOwner(real);
  const folder = ancestors(real).find((it) => it.endsWith(join('/node_modules', called.name)));
  if (installed?.name !== called.name || !folder) return undefined;
  const manifest = join(folder, 'package.json');
  const bins = binsOf(readJson(manifest));
  if (![...bins.values()].some((file) => resolve(folder, file) === real)) return undefined;
  // pnpm gives each release a folder of its own in `dlx`, and bun updates an install in place.
  const installs = ancestors(real).find((it) => basename(it) === 'dlx');
  const settings = [
    ...inEach(ancestors(launch.cwd), OF_A_PROJECT),
    ...inEach(usersFolders(launch, 'XDG_CONFIG_HOME', '.config'), OF_A_USER),
  ];
  return {
    ...installed,
    paths: [script, dirname(folder), ...(installs ? [installs] : []), ...settings],
    programs: ['node', ...bins.keys()],
  };
}

function pythonOwner(script: string, launch: StdioLaunch, called: PackageCommand): Owner | undefined {
  const root = dirname(dirname(script));
  const name = projectName(called.name);
  const command = called.at === called.commandAt ? called.name : (launch.args[called.commandAt] ?? '');
  const isItsCommand = projectName(basename(script, '.exe')) === projectName(command);
  const found =
    isItsCommand && isFile(join(root, 'pyvenv.cfg')) ? packagesIn(root).find((one) => one.name === name) : undefined;
  // That file marks an install from a folder or from git.
  if (!found || isFile(join(found.folder, 'direct_url.json'))) return undefined;
  const cache = basename(dirname(root)).startsWith('archive-v') ? dirname(dirname(root)) : undefined;
  const data = usersFolders(launch, 'XDG_DATA_HOME', '.local/share');
  const tools = [...inEach(data, ['uv/tools', 'uv/data/tools']), launch.env.UV_TOOL_DIR ?? []].flat();
  const settings = inEach(usersFolders(launch, 'XDG_CONFIG_HOME', '.config'), ['uv/uv.toml', 'uv/.python-version']);
  return {
    name,
    version: found.version,
    installedAt: statOf(found.folder)?.ctimeMs,
    paths: [
      ...[script, found.folder, join(root, 'bin/python'), '/etc/uv/uv.toml', launch.env.UV_CONFIG_FILE ?? []].flat(),
      ...(cache ? existingPaths(join(cache, 'environments-v*', '*')) : []),
      ...inEach(tools, [name]),
      ...settings,
    ],
    programs: ['python3'],
    lock: cache && join(cache, '.lock'),
  };
}

/** Undefined unless the script is a command of the published package that was asked for. */
export function ownerOf(script: string, launch: StdioLaunch, called: PackageCommand): Owner | undefined {
  return (called.kind === 'npm' ? npmOwner : pythonOwner)(script, launch, called);
}
