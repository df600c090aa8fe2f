import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stringAt, valueAt } from '../../core/json.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { ancestors, isFile, readJson, statOf } from '../../system/disk.ts';
import { findProgram } from '../../system/search-path.ts';
import { type NpxRequest, parseRequest } from './request.ts';
import { loadNpmSettings, NotUnderstood, type NpmSettings } from './settings.ts';

/** The majors of npm whose `exec` has been compared with ours. */
const KNOWN_NPM = /^1[0-2]\./;

export const NODE_GYP_BIN = 'node_modules/@npmcli/run-script/lib/node-gyp-bin';

/** All that npx knows before it looks for the package. */
export interface Invocation {
  launch: StdioLaunch;
  request: NpxRequest;
  npmRoot: string;
  npmVersion: string;
  node: string;
  /** Without links, as a process sees it. */
  cwd: string;
  project: string;
  /** The project's package.json, if it has one. */
  manifest: unknown;
  settings: NpmSettings;
}

/** A version manager's shim or a wrapper script may do anything, so only npm's and Node's own files count. */
function findNpm(launch: StdioLaunch): Pick<Invocation, 'npmRoot' | 'npmVersion' | 'node'> {
  const script = findProgram(launch.command, launch);
  const node = findProgram('node', launch);
  if (!script?.endsWith(`/bin/${basename(launch.command)}-cli.js`) || !node) throw new NotUnderstood();
  const npmRoot = dirname(dirname(script));
  const npmVersion = stringAt(readJson(join(npmRoot, 'package.json')), 'version') ?? '';
  const isKnown = KNOWN_NPM.test(npmVersion) && statOf(join(npmRoot, NODE_GYP_BIN));
  if (!isKnown || !/^node(?:js|-?\d+)?$/.test(basename(node))) throw new NotUnderstood();
  return { npmRoot, npmVersion, node };
}

function findProject(cwd: string): string {
  const isProject = (folder: string): boolean =>
    isFile(join(folder, 'package.json')) || statOf(join(folder, 'node_modules'))?.isDirectory() === true;
  const [project = cwd, ...outer] = ancestors(cwd).filter(isProject);
  // In a workspace, npm may move to the root of the repository.
  if (outer.some((folder) => valueAt(readJson(join(folder, 'package.json')), 'workspaces'))) throw new NotUnderstood();
  return project;
}

/** Undefined where the launch is not npx's. Throws where it is, but only npx can tell what it would do. */
export function readInvocation(launch: StdioLaunch, platform: NodeJS.Platform): Invocation | undefined {
  const request = platform === 'win32' ? undefined : parseRequest(launch);
  if (!request) return undefined;
  const npm = findNpm(launch);
  const cwd = realpathSync.native(launch.cwd);
  const project = findProject(cwd);
  const settings = loadNpmSettings({ ...npm, commandLine: request.settings, env: launch.env, cwd, project });
  return { ...npm, launch, request, cwd, project, settings, manifest: readJson(join(project, 'package.json')) };
}
