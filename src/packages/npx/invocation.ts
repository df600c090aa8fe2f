import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { valueAt } from '../../core/json.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { ancestors, isFile, readJson, statOf } from '../../system/disk.ts';
import { behindCmd } from '../through-cmd.ts';
import { findNpm, type NpmInstall } from './find-npm.ts';
import { type NpxRequest, parseRequest } from './request.ts';
import { loadNpmSettings, NotUnderstood, type NpmSettings } from './settings.ts';

/** All that npx knows before it looks for the package. */
export interface Invocation extends NpmInstall {
  /** As the entry has it, with any `cmd /c`. */
  launch: StdioLaunch;
  request: NpxRequest;
  /** As a process sees it, which is without links except on Windows. */
  cwd: string;
  project: string;
  /** The project's package.json, if it has one. */
  manifest: unknown;
  settings: NpmSettings;
}

function workingDirectory({ cwd, args }: StdioLaunch): string {
  if (process.platform !== 'win32') return realpathSync.native(cwd);
  // npx goes through cmd.exe, which refuses a network path as its folder, and cannot pass on a line break.
  if (resolve(cwd).startsWith('\\\\') || args.some((arg) => /[\r\n]/.test(arg))) throw new NotUnderstood();
  return resolve(cwd);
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
export function readInvocation(launch: StdioLaunch): Invocation | undefined {
  const npx = behindCmd(launch);
  const request = parseRequest(npx);
  if (!request) return undefined;
  const cwd = workingDirectory(npx);
  const project = findProject(cwd);
  const npm = findNpm(npx, project);
  const settings = loadNpmSettings({ ...npm, commandLine: request.settings, env: launch.env, cwd, project });
  return { ...npm, launch, request, cwd, project, settings, manifest: readJson(join(project, 'package.json')) };
}
