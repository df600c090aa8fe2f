import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, sep } from 'node:path';
import { stringAt } from '../core/json.ts';
import { commandLine } from '../core/text.ts';
import { installRoot, mainScript } from '../system/bundles.ts';
import { readJson } from '../system/disk.ts';
import { installedProgram } from '../system/search-path.ts';
import { withoutSpaces } from '../system/windows/short-path.ts';
import { homeArgs, homeFlag, resolveStateDir } from './paths.ts';

const NAME = 'mcp-manager';
const FILE = process.platform === 'win32' ? `${NAME}.cmd` : NAME;

/** npx puts us on the PATH of one command only, and the npm package of our bare name is someone else's. */
function isOnPath(): boolean {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const found = installedProgram(FILE, { PATH: folders.join(delimiter) });
  return (
    found !== undefined &&
    (process.platform === 'win32' || /mcp-manager\.cjs$|bin\/mcp-manager$/.test(realpathSync(found)))
  );
}

/** What npx was asked to install, where this copy is in its cache. */
function npxSpec(root: string): string | undefined {
  const folder = /^(.*[\\/]_npx[\\/]\w+)[\\/]node_modules[\\/]/.exec(root)?.[1];
  const spec = folder && stringAt(readJson(join(folder, 'package.json')), '_npx', 'packages', 0);
  // A relative path would mean another file in another folder.
  return spec && /^(?:\/|[A-Za-z][\w+]*:)/.test(spec) ? spec : undefined;
}

export function findOwnArgv(): string[] {
  const [root, stateDir] = [installRoot(), resolveStateDir(homeFlag(process.argv), process.env)];
  const where = homeArgs({ stateDir, userHome: homedir() });
  if (isOnPath()) return [NAME, ...where];
  if (root.startsWith(join(stateDir, 'runtime') + sep)) return [withoutSpaces(join(stateDir, 'bin', FILE)), ...where];
  const spec = npxSpec(root);
  return [
    ...(spec ? ['npx', '--yes', '--package', spec, NAME] : [withoutSpaces(process.execPath), mainScript()]),
    ...where,
  ];
}

let ownArgv: string[] | undefined;

/** One of our commands as this user must type it, whichever way we were installed. */
export function ownCommand(...args: string[]): string {
  ownArgv ??= findOwnArgv();
  return commandLine([...ownArgv, ...args]);
}

/** The options that have a value, as the words of one of our commands. A list is joined by commas. */
export const flagsOf = (options: Record<string, string | readonly string[] | null | undefined>): string[] =>
  Object.entries(options).flatMap(([flag, value]) =>
    value === undefined || value === null ? [] : [`--${flag}`, String(value)],
  );
