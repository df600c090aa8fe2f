// The file that a path which leads nowhere was evidently meant for.
import { existsSync } from 'node:fs';
import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { stringAt } from '../../core/json.ts';
import { binsOf } from '../../packages/manifest.ts';
import { isFile, readJson, readText, statOf } from '../../system/disk.ts';
import { existingPaths, namesIn } from '../../system/glob.ts';
import type { Fault } from './failure.ts';
import { foldersAbove, OUTPUT_FOLDERS, tiedFolders } from './project.ts';
import { isNearMiss, plainName } from './words.ts';

const ANY_HOME = /^(?:(?:[A-Za-z]:|\/mnt\/[a-z])?[\\/](?:Users|home)[\\/][^\\/]+|\/root)(?=[\\/].)/i;
const JAVASCRIPT = ['.js', '.mjs', '.cjs'];
const ENTRY_POINT = /^(?:index|main|server|cli|app|stdio|dist|build)$/;
/** Not Documents or Desktop, a look at which makes macOS ask the user. */
const CODE_FOLDER = /^(?:code|src|dev|develop(?:er|ment)|projects?|work(?:space)?|repos|git(?:hub)?|mcp.*|tools)$/i;
/** How a server's code gives its name to either SDK. */
const OWN_NAME = /(?:(?:Server|FastMCP)\(|serverInfo["']?:)[\s{]*(?:["']?name["']?\s*[:=]\s*)?["']([^"'\n]{1,80})["']/g;
const MAX_SCRIPT_BYTES = 1_000_000;

const only = (paths: readonly string[]): string | undefined => (new Set(paths).size === 1 ? paths[0] : undefined);

/** Corrects each name on the way that has exactly one like it. */
function respelled(path: string, isAlike: (typed: string, name: string) => boolean): string | undefined {
  if (existsSync(path)) return path;
  const folder = dirname(path) === path ? undefined : respelled(dirname(path), isAlike);
  if (!folder) return undefined;
  const typed = basename(path);
  const name = existsSync(join(folder, typed)) ? typed : only(namesIn(folder).filter((each) => isAlike(typed, each)));
  return name && join(folder, name);
}

const differsInCase = (typed: string, name: string): boolean => plainName(typed) === plainName(name);

const isTypoOf = (typed: string, name: string): boolean =>
  extname(typed).toLowerCase() === extname(name).toLowerCase() &&
  isNearMiss(basename(typed, extname(typed)), basename(name, extname(name)));

/** The same path as another user or system wrote it. It holds for data too, where a near miss may be other data. */
export function samePath({ machine, launch }: Fault, typed: string): string | undefined {
  const slashed = typed.replaceAll('\\ ', ' ').replace(/[\\/]+/g, sep);
  const spellings = [typed, slashed, slashed.replace(ANY_HOME, () => machine.userHome)];
  const found = spellings.map((path) => respelled(resolve(launch.cwd, path), differsInCase));
  return found.find((path) => path !== undefined);
}

function inProject(fault: Fault, path: string): string | undefined {
  const extension = extname(path);
  const stem = path.slice(0, path.length - extension.length);
  const isJavaScript = JAVASCRIPT.includes(extension);
  const endings = isJavaScript || extension === '.ts' ? [...JAVASCRIPT, extension] : [extension || '.py'];
  const root = foldersAbove(fault, path).find(
    (folder) => existsSync(folder) && !OUTPUT_FOLDERS.includes(basename(folder)),
  );
  const withEndings = (start: string): string[] => endings.map((ending) => start + ending).filter(isFile);
  if (!root) return only(withEndings(stem));
  const names = relative(root, stem).split(sep);
  const [first = ''] = names;
  const tail = join(...(OUTPUT_FOLDERS.includes(first) && names.length > 1 ? names.slice(1) : names));
  const moved = [...OUTPUT_FOLDERS, '', 'dist/src', 'build/src'].map((folder) => withEndings(join(root, folder, tail)));
  // Only a name that says "the program" stands for the package's own. Any other may be one script of many.
  const main = isJavaScript && ENTRY_POINT.test(tail) ? [programIn(root) ?? []].flat() : [];
  return [withEndings(stem), ...moved, main].map(only).find((file) => file !== undefined);
}

function isNamedFor(server: string, folder: string): boolean {
  const core = (name: string): string => plainName(basename(name)).replace(/mcp|server/g, '');
  return core(server) !== '' && core(folder) === core(server);
}

function callsItself(server: string, file: string): boolean {
  const stats = statOf(file);
  const code = stats?.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readText(file) : undefined;
  return [...(code ?? '').matchAll(OWN_NAME)].some(([, name = '']) => isNamedFor(server, name));
}

/**
 * The folder that holds a relative path: one that the entry is tied to, the only one that bears the server's name, or
 * the user's present one if the script there does.
 */
export function holderOf(fault: Fault, typed: string): string | undefined {
  const { machine, server } = fault;
  const holds = (folder: string): boolean => existsSync(resolve(folder, typed));
  const tied = tiedFolders(fault).find(holds);
  if (tied) return tied;
  const { userHome } = machine;
  const kept = namesIn(userHome).flatMap((name) => (CODE_FOLDER.test(name) ? [join(userHome, name)] : []));
  const parents = [machine.cwd, userHome, ...kept];
  const folders = [...parents, ...parents.flatMap((parent) => existingPaths(join(parent, '*')))];
  const [first = '', second] = join(typed).split(sep);
  const isNamed = (folder: string): boolean =>
    isNamedFor(server.name, folder) || (parents.includes(folder) && isNamedFor(server.name, first));
  // Anyone's project has a dist/index.js, so only a path with a name of its own is looked for from these.
  const hasOwnName = second !== undefined && !OUTPUT_FOLDERS.includes(first);
  const starts = hasOwnName ? [userHome, ...(server.configured ? [dirname(server.configured.file)] : [])] : [];
  const named = starts.find(holds) ?? only(folders.filter((folder) => isNamed(folder) && holds(folder)));
  return named ?? (callsItself(server.name, resolve(machine.cwd, typed)) ? machine.cwd : undefined);
}

/** The one program that a package declares. */
export function programIn(folder: string): string | undefined {
  const manifest = readJson(join(folder, 'package.json'));
  const bins = [...binsOf(manifest).values()];
  const declared = bins.length > 0 ? only(bins) : stringAt(manifest, 'main');
  return declared && isFile(resolve(folder, declared)) ? resolve(folder, declared) : undefined;
}

/** For the server's own code or folder. */
export function meantPath(fault: Fault, typed: string, base: string): string | undefined {
  const path = resolve(base, typed);
  const isRelative = !isAbsolute(typed) && !ANY_HOME.test(typed);
  const atHome = resolve(
    base,
    typed.replace(ANY_HOME, () => fault.machine.userHome),
  );
  // Beside a client's chance working folder, a likeness means nothing.
  const mayDiffer = !isRelative || tiedFolders(fault).includes(base);
  const alike = (): string | undefined =>
    samePath(fault, isRelative ? path : typed) ?? respelled(atHome, isTypoOf) ?? inProject(fault, atHome);
  const holder = isRelative ? holderOf(fault, typed) : undefined;
  if (holder) return resolve(holder, typed);
  return mayDiffer ? alike() : undefined;
}
