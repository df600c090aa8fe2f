import { basename, join } from 'node:path';
import { stringAt } from '../../core/json.ts';
import { ancestors, isFile, readJson, statOf } from '../../system/disk.ts';
import { binsOf } from '../manifest.ts';
import type { Invocation } from './invocation.ts';
import { globalFolders } from './layout.ts';
import { NotUnderstood, setting } from './settings.ts';

/** A bin that npx would run. */
export interface Bin {
  name: string;
  /** A link to its script, or on Windows a shim. */
  file: string;
  /** What npx puts at the very front of PATH for it. */
  pathPrefix: readonly string[];
}

export interface CachedCopy {
  bin: Bin;
  version: string;
  /** When npm last changed the folder. */
  installedAt: number;
}

const manifestIn = (modules: string, name: string): unknown => readJson(join(modules, name, 'package.json'));

function binIn(folder: string, name: string): Bin | undefined {
  const file = join(folder, name);
  // On Windows npx looks for the shim that is meant for sh, and cmd.exe then runs the one beside it.
  return isFile(file)
    ? { name, file: process.platform === 'win32' ? `${file}.cmd` : file, pathPrefix: [folder] }
    : undefined;
}

/** The bin that was named; else the package's only one, or the one that has its name. */
function chooseBin({ request }: Invocation, manifest: unknown): string {
  const bins = binsOf(manifest);
  const unnamed = new Set(bins.values()).size === 1 ? [...bins.keys()][0] : basename(request.spec.name);
  const name = request.settings.has('package') ? request.command : unnamed;
  if (name === undefined || !bins.has(name)) throw new NotUnderstood();
  return name;
}

/** The package's bin in a project's or the global `node_modules`, if the copy there is what was asked for. */
function installedIn(invocation: Invocation, modules: string, binFolder: string): Bin | undefined {
  const { name, wanted, pinned } = invocation.request.spec;
  const manifest = manifestIn(modules, name);
  if (manifest === undefined) return undefined;
  if (pinned && stringAt(manifest, 'version') !== wanted) return undefined;
  // Whether it is good enough for a tag or a range is npm's to say.
  const bin = wanted === undefined || pinned ? binIn(binFolder, chooseBin(invocation, manifest)) : undefined;
  if (!bin || stringAt(manifest, 'name') !== name) throw new NotUnderstood();
  return bin;
}

function projectBin(invocation: Invocation): Bin | undefined {
  const modules = join(invocation.project, 'node_modules');
  const bin = installedIn(invocation, modules, join(modules, '.bin'));
  return bin && { ...bin, pathPrefix: [] };
}

/** A project's or a global install, which npx prefers to its cache. */
export function ownInstall(invocation: Invocation): Bin | undefined {
  const { request, project, manifest, settings } = invocation;
  const isProjectItself = stringAt(manifest, 'name') === request.spec.name || binsOf(manifest).has(request.command);
  if (isProjectItself) throw new NotUnderstood();
  if (request.settings.has('package')) return projectBin(invocation);

  const prefix = setting(settings, 'prefix');
  const { bins: globalBins, modules: globalModules } = globalFolders(prefix);
  const hasGlobals = prefix !== project;
  const folders = ancestors(project).map((folder) => join(folder, 'node_modules/.bin'));
  for (const folder of hasGlobals ? [...folders, globalBins] : folders) {
    const bin = binIn(folder, request.command);
    if (bin) return bin;
  }
  return projectBin(invocation) ?? (hasGlobals ? installedIn(invocation, globalModules, globalBins) : undefined);
}

/** The folder in npm's cache where npx keeps this spec. */
export function cacheFolder({ request, settings }: Invocation): string {
  const { createHash } = process.getBuiltinModule('node:crypto');
  const hash = createHash('sha512').update(request.spec.raw).digest('hex').slice(0, 16);
  return join(setting(settings, 'cache'), '_npx', hash);
}

/** The copy in that folder, if its install ran to the end: npm writes its record of `node_modules` last. */
export function cachedCopy(invocation: Invocation, folder: string): CachedCopy | undefined {
  const { name, wanted, pinned } = invocation.request.spec;
  const modules = join(folder, 'node_modules');
  const record = join(modules, '.package-lock.json');
  const manifest = manifestIn(modules, name);
  const version = stringAt(manifest, 'version');
  const recorded = stringAt(readJson(record), 'packages', `node_modules/${name}`, 'version');
  if (version === undefined || version !== recorded || (pinned && version !== wanted)) return undefined;
  const bin = binIn(join(modules, '.bin'), chooseBin(invocation, manifest));
  return bin && { bin, version, installedAt: statOf(record)?.mtimeMs ?? 0 };
}
