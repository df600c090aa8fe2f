import { realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { valueAt } from '../../core/json.ts';
import type { Environment, StdioLaunch } from '../../core/servers.ts';
import { ancestors } from '../../system/disk.ts';
import { binsOf } from '../manifest.ts';
import { type Invocation, NODE_GYP_BIN } from './invocation.ts';
import type { Bin } from './locate.ts';
import { type NpmSettings, setting, userHomeOf, variableOf } from './settings.ts';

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

async function userAgent({ node, npmVersion, settings }: Invocation): Promise<string> {
  const { execa } = await import('execa');
  const isOurNode = node === realpathSync(process.execPath);
  const version = isOurNode ? process.version : (await execa(node, ['--version'], { reject: false })).stdout;
  const usual = `npm/${npmVersion} node/${version} ${process.platform} ${process.arch} workspaces/false`;
  return setting(settings, 'user-agent') || usual;
}

async function environmentFor(invocation: Invocation, bin: Bin): Promise<Environment> {
  const { launch, cwd, project, manifest, settings, npmRoot, npmVersion, node } = invocation;
  const { env } = launch;
  const projectBins = ancestors(cwd).map((folder) => join(folder, 'node_modules/.bin'));
  return {
    ...env,
    ...Object.fromEntries([...settingVariables(settings), ...projectVariables(manifest)]),
    PATH: [...bin.pathPrefix, ...projectBins, join(npmRoot, NODE_GYP_BIN), env.PATH].join(delimiter),
    HOME: userHomeOf(env),
    INIT_CWD: cwd,
    COLOR: '0',
    EDITOR: setting(settings, 'editor') || env.EDITOR || env.VISUAL || 'vi',
    NODE: node,
    NODE_OPTIONS: setting(settings, 'node-options') || env.NODE_OPTIONS,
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
  };
}

/** What npx would start. A shell finds and runs the bin, as under npx, but gives way to it instead of waiting. */
export async function directLaunch(invocation: Invocation, bin: Bin): Promise<StdioLaunch> {
  return {
    ...invocation.launch,
    command: '/bin/sh',
    args: ['-c', 'exec "$@"', 'sh', bin.name, ...invocation.request.args],
    env: await environmentFor(invocation, bin),
  };
}
