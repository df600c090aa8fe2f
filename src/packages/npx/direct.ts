import { realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { variableIn, withVariables } from '../../core/environment.ts';
import { valueAt } from '../../core/json.ts';
import type { Environment, StdioLaunch } from '../../core/servers.ts';
import { ancestors } from '../../system/disk.ts';
import { runQuietly, windowsFile } from '../../system/run.ts';
import { findCommand, pathFolders } from '../../system/search-path.ts';
import { binsOf } from '../manifest.ts';
import { readShim } from '../shim.ts';
import { NODE_GYP_BIN, nodeOfBatchFile } from './find-npm.ts';
import type { Invocation } from './invocation.ts';
import { defaultEditor, userHomeOf } from './layout.ts';
import type { Bin } from './locate.ts';
import { type NpmSettings, setting, variableOf } from './settings.ts';

type Variable = [name: string, value: string];

/** Credentials, scoped registries and a few more, which npm keeps from what it runs. */
const KEPT_BACK = /^(?:[/@_]|init\.|min-release-age|(?:cert|key|if-present|optional|shrinkwrap)$)/;

function settingVariables(settings: NpmSettings): Variable[] {
  return [...settings]
    .filter(([key, { fromEnvironment }]) => !fromEnvironment && !KEPT_BACK.test(key))
    .map(([key, { value }]) => variableOf(key, value));
}

function flatten(name: string, value: unknown): Variable[] {
  if (value === undefined) return [];
  if (value === null || value === false) return [[name, '']];
  if (typeof value !== 'object') return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(`${name}_${key}`, inner));
}

/** They describe the project that npx was started in, not the package that it runs. */
function projectVariables(manifest: unknown): Variable[] {
  const fields = ['name', 'version', 'config', 'engines'];
  return [
    ...fields.flatMap((field) => flatten(`npm_package_${field}`, valueAt(manifest, field))),
    ...flatten('npm_package_bin', Object.fromEntries(binsOf(manifest))),
  ];
}

async function userAgent({ node, npmVersion, settings, isInWorkspace }: Invocation): Promise<string> {
  const isOurNode = realpathSync(node) === realpathSync(process.execPath);
  const version = isOurNode ? process.version : await runQuietly(node, ['--version']);
  const usual = `npm/${npmVersion} node/${version} ${process.platform} ${process.arch} workspaces/${isInWorkspace}`;
  return setting(settings, 'user-agent') || usual;
}

async function environmentFor(invocation: Invocation, bin: Bin): Promise<Environment> {
  const { launch, cwd, project, manifest, settings, npmRoot, npmVersion, node } = invocation;
  const { env } = launch;
  const projectBins = ancestors(cwd).map((folder) => join(folder, 'node_modules/.bin'));
  const inherited = (name: string): string | undefined => variableIn(env, name);
  // Some programs on Windows know it only by the spelling that it had.
  const pathName =
    (process.platform === 'win32' && Object.keys(env).findLast((name) => /^path$/i.test(name))) || 'PATH';
  return withVariables(env, {
    ...Object.fromEntries([...settingVariables(settings), ...projectVariables(manifest)]),
    [pathName]: [...bin.pathPrefix, ...projectBins, join(npmRoot, NODE_GYP_BIN), inherited('PATH')].join(delimiter),
    HOME: userHomeOf(env),
    INIT_CWD: cwd,
    COLOR: '0',
    EDITOR: setting(settings, 'editor') || inherited('EDITOR') || inherited('VISUAL') || defaultEditor(env),
    NODE: node,
    NODE_OPTIONS: setting(settings, 'node-options') || inherited('NODE_OPTIONS'),
    npm_command: 'exec',
    npm_execpath: join(npmRoot, 'bin/npm-cli.js'),
    npm_node_execpath: node,
    npm_lifecycle_event: 'npx',
    npm_lifecycle_script: bin.name,
    npm_package_json: join(cwd, 'package.json'),
    npm_config_global_prefix: setting(settings, 'prefix'),
    npm_config_local_prefix: project,
    npm_config_npm_version: npmVersion,
    npm_config_user_agent: await userAgent(invocation),
  });
}

/** A shell finds and runs the bin, as under npx, but gives way to it instead of waiting. */
function asShWould(launch: StdioLaunch): StdioLaunch {
  return { ...launch, command: '/bin/sh', args: ['-c', 'exec "$@"', 'sh', launch.command, ...launch.args] };
}

/** cmd.exe cannot give way, so it is left out where the shim would only start Node. It sets what a client has stripped. */
function asCmdWould(given: StdioLaunch): StdioLaunch {
  const usual = { COMSPEC: windowsFile('cmd.exe'), PATHEXT: '.COM;.EXE;.BAT;.CMD;.VBS;.JS;.WS;.MSC', PROMPT: '$P$G' };
  const launch = { ...given, env: withVariables(usual, given.env) };
  const file = findCommand(launch.command, pathFolders(launch.env), launch.cwd);
  const shim = file === undefined ? undefined : readShim(file);
  const node = file && shim?.onlyRunsNode && nodeOfBatchFile(file, launch);
  return node ? { ...launch, command: node, args: [shim.script, ...launch.args] } : launch;
}

/** What npx would start. */
export async function directLaunch(invocation: Invocation, bin: Bin): Promise<StdioLaunch> {
  const env = await environmentFor(invocation, bin);
  const launch = { ...invocation.launch, command: bin.name, args: [...invocation.request.args], env };
  return process.platform === 'win32' ? asCmdWould(launch) : asShWould(launch);
}
