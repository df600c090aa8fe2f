import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import { ancestors, isFile, readJson, statOf } from '../../system/disk.ts';
import { binsOf } from '../manifest.ts';
import { behindCmd } from '../through-cmd.ts';
import { findNpm, type NpmInstall } from './find-npm.ts';
import { type NpxRequest, parseRequest } from './request.ts';
import { loadNpmSettings, NotUnderstood, type NpmSettings } from './settings.ts';
import { workspaceRootOf } from './workspace.ts';

/** All that npx knows before it looks for the package. */
export interface Invocation extends NpmInstall {
  /** As the entry has it, with any `cmd /c`. */
  launch: StdioLaunch;
  request: NpxRequest;
  /** As a process sees it, which is without links except on Windows. */
  cwd: string;
  /** In a workspace, the root of them all. */
  project: string;
  isInWorkspace: boolean;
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

function findProject(cwd: string, request: NpxRequest): Pick<Invocation, 'project' | 'isInWorkspace'> {
  const isProject = (folder: string): boolean =>
    isFile(join(folder, 'package.json')) || statOf(join(folder, 'node_modules'))?.isDirectory() === true;
  const [nearest = cwd, ...outer] = ancestors(cwd).filter(isProject);
  const root = workspaceRootOf(nearest, outer);
  if (!root) return { project: nearest, isInWorkspace: false };
  // npm runs the bin in the workspace's own folder, and its releases differ in what they look for below the root.
  const hasOwnCopy = (folder: string): boolean =>
    [`.bin/${request.command}`, request.spec.name].some((path) => statOf(join(folder, 'node_modules', path)));
  const belowRoot = ancestors(nearest).filter((folder) => folder.length > root.length);
  const isItsOwnBin = binsOf(readJson(join(nearest, 'package.json'))).has(request.command);
  if (cwd !== nearest || isItsOwnBin || belowRoot.some(hasOwnCopy)) throw new NotUnderstood();
  return { project: root, isInWorkspace: true };
}

/** Undefined where the launch is not npx's. Throws where it is, but only npx can tell what it would do. */
export function readInvocation(launch: StdioLaunch): Invocation | undefined {
  const npx = behindCmd(launch);
  const request = parseRequest(npx);
  if (!request) return undefined;
  const cwd = workingDirectory(npx);
  const { project, isInWorkspace } = findProject(cwd, request);
  const npm = findNpm(npx, project);
  const settings = loadNpmSettings({ ...npm, commandLine: request.settings, env: launch.env, cwd, project });
  const manifest = readJson(join(project, 'package.json'));
  return { ...npm, launch, request, cwd, project, isInWorkspace, settings, manifest };
}
