import { join, resolve } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { Environment } from '../../core/servers.ts';
import { readText } from '../../system/disk.ts';
import { defaultCache, defaultPrefix, userHomeOf } from './layout.ts';

/** npm's settings as it would see them. Of its defaults, only those that it hands on to a bin are here. */
export type NpmSettings = ReadonlyMap<string, { value: string; fromEnvironment: boolean }>;

interface SettingSources {
  commandLine: ReadonlyMap<string, string>;
  env: Environment;
  cwd: string;
  project: string;
  npmRoot: string;
  node: string;
}

type Pair = readonly [key: string, value: string];

const PATHS = new Set([
  'cache',
  'cafile',
  'globalconfig',
  'init-module',
  'logs-dir',
  'node-gyp',
  'prefix',
  'userconfig',
]);

/** These change what runs, or how, in ways that are left to npm. */
const FOREIGN = new Set([
  ...['call', 'package', 'script-shell', 'global', 'location', 'dry-run', 'prefer-online', 'ignore-existing'],
  ...['workspace', 'workspaces', 'include-workspace-root', 'install-strategy', 'usage', 'version', 'versions'],
  ...['omit', 'include', 'only', 'also', 'dev', 'production', 'strict-npmrc'],
]);
/** These do so unless they have this value. */
const FOREIGN_UNLESS = new Map([
  ['yes', 'true'],
  ['bin-links', 'true'],
  ['color', 'false'],
]);

const PLAIN_LINE = /^([^\s="'[\]\\;#]+)\s*=(?:\s*"((?:[^"\\]|\\\\)*)"|([^"';#]*)(?:[;#].*)?)$/;
/** Any other backslash, such as one in a Windows path, stands for itself, whether single or doubled. */
const ESCAPE = /\\(?:[;#]|\$\{)/;
const IN_HOME = process.platform === 'win32' ? /^~[\\/]/ : /^~\//;

export class NotUnderstood extends Error {}

function expand(text: string, env: Environment): string {
  return text.replace(
    /\$\{([^${}?]+)(\?)?\}/g,
    (whole, name, optional) => variableIn(env, name) ?? (optional ? '' : whole),
  );
}

/** Reads `key=value` lines and comments. Sections, lists and escapes are rare enough to leave to npm. */
export function readNpmrc(file: string, env: Environment): Pair[] {
  const lines = (readText(file) ?? '').split(/[\r\n]+/).map((line) => line.trim());
  const pairs = lines
    .filter((line) => line !== '' && !/^[;#]/.test(line))
    .map((line): Pair => {
      const [, key, quoted, bare = ''] = PLAIN_LINE.exec(line) ?? [];
      if (!key || ESCAPE.test(line)) throw new NotUnderstood();
      return [expand(key, env), expand((quoted ?? bare).trim().replaceAll('\\\\', '\\'), env)];
    });
  return [...new Map(pairs)];
}

function readEnvironment(env: Environment): Pair[] {
  const pairs = Object.entries(env).flatMap(([name, value]): Pair[] => {
    if (!value || !/^npm_config_/i.test(name)) return [];
    const key = name.slice('npm_config_'.length).replace(/(?!^)_/g, '-');
    return [[key.toLowerCase(), expand(value.trim(), env)]];
  });
  return [...new Map(pairs)];
}

/** A setting as npm hands it on to what it runs. */
export function variableOf(key: string, value: string): [name: string, value: string] {
  return [`npm_config_${key.replaceAll('-', '_').toLowerCase()}`, value === 'false' || value === 'null' ? '' : value];
}

/** Throws NotUnderstood where a setting makes npx do something that we don't. */
export function loadNpmSettings({ commandLine, env, cwd, project, npmRoot, node }: SettingSources): NpmSettings {
  const settings = new Map<string, { value: string; fromEnvironment: boolean }>();
  const userHome = userHomeOf(env);
  const pathFrom = (text: string): string => (IN_HOME.test(text) ? join(userHome, text.slice(2)) : resolve(cwd, text));
  // The sources come strongest first.
  const add = (pairs: Iterable<Pair>, fromEnvironment = false): void => {
    for (const [key, text] of pairs) {
      if (!settings.has(key)) settings.set(key, { value: PATHS.has(key) ? pathFrom(text) : text, fromEnvironment });
    }
  };
  const builtin = readNpmrc(join(npmRoot, 'npmrc'), env);
  const pathSoFar = (key: string, fallback: string): string =>
    settings.get(key)?.value ?? pathFrom(new Map(builtin).get(key) ?? fallback);
  const prefix = defaultPrefix(env, node);

  add(commandLine);
  add(readEnvironment(env), true);
  add(readNpmrc(join(project, '.npmrc'), env));
  add(readNpmrc(pathSoFar('userconfig', '~/.npmrc'), env));
  add(readNpmrc(pathSoFar('globalconfig', join(pathSoFar('prefix', prefix), 'etc/npmrc')), env));
  add(builtin);
  add(
    Object.entries({
      prefix,
      globalconfig: join(pathSoFar('prefix', prefix), 'etc/npmrc'),
      userconfig: '~/.npmrc',
      cache: defaultCache(env),
      'init-module': '~/.npm-init.js',
      'node-gyp': join(npmRoot, 'node_modules/node-gyp/bin/node-gyp.js'),
      noproxy: '',
    }),
  );

  for (const [key, { value }] of settings) {
    const isForeign = FOREIGN.has(key) && !commandLine.has(key);
    if (isForeign || (FOREIGN_UNLESS.get(key) ?? value) !== value) throw new NotUnderstood();
  }
  return settings;
}

/** Empty where it is not set. */
export function setting(settings: NpmSettings, key: string): string {
  return settings.get(key)?.value ?? '';
}
