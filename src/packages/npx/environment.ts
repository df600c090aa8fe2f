import { delimiter, dirname, join } from 'node:path';
import { variableIn } from '../../core/environment.ts';
import type { Environment } from '../../core/servers.ts';
import { environmentOf, procFile } from '../../system/processes/proc.ts';
import { defaultCache, defaultEditor, defaultPrefix, userHomeOf } from './layout.ts';
import { readNpmrc, variableOf } from './settings.ts';

/** npm runs a command through a shell, which may stay in between. */
const MAX_GENERATIONS = 3;

/** What npm says of one run. No user sets these for every program. */
const OF_THE_RUN =
  /^(?:npm_(?:package_.*|lifecycle_\w+|command|execpath|node_execpath)|npm_config_(?:package|call|yes|(?:local|global)_prefix|npm_version|user_agent|node_gyp)|NODE|INIT_CWD|COLOR)$/;
/** What npm's batch files on Windows leave set. */
const OF_BATCH_FILES = /^(?:NODE_EXE|NPM_PREFIX_JS|(?:NPM_PREFIX_)?NP[MX]_CLI_JS)$/;

function environmentOfNpm({ npm_lifecycle_script: script }: Environment, parent: number): Environment | undefined {
  for (let pid = parent, generation = 0; generation < MAX_GENERATIONS; generation++) {
    const [, name = '', above] = /\((.*)\) \S (\d+)/s.exec(procFile(pid, 'stat') ?? '') ?? [];
    const env = environmentOf(pid);
    if (env?.npm_lifecycle_script !== script) return /^npm\b/.test(name) ? env : undefined;
    pid = Number(above);
  }
  return undefined;
}

/** npm puts its folders before the user's, and node-gyp's is the last of them. */
function withoutNpmFolders(path: string): string {
  const folders = path.split(delimiter);
  return folders.slice(folders.findIndex((folder) => folder.endsWith('node-gyp-bin')) + 1).join(delimiter);
}

/** The settings that npm has copied into variables from its defaults and its files. It finds those again by itself. */
function copiedSettings(env: Environment): [name: string, value: string][] {
  const userHome = userHomeOf(env);
  const prefix = defaultPrefix(env, env.npm_node_execpath ?? '');
  const defaults = {
    cache: defaultCache(env),
    userconfig: join(userHome, '.npmrc'),
    'init-module': join(userHome, '.npm-init.js'),
    globalconfig: join(env.npm_config_prefix ?? prefix, 'etc/npmrc'),
    'global-ignore-file': join(env.npm_config_prefix ?? prefix, 'etc/npmignore'),
    prefix,
  };
  const files = [
    join(env.npm_config_local_prefix ?? '.', '.npmrc'),
    env.npm_config_userconfig ?? defaults.userconfig,
    join(dirname(env.npm_execpath ?? ''), '../npmrc'),
  ];
  const inFiles = files.flatMap((file) => {
    try {
      return readNpmrc(file, env);
    } catch {
      // Its settings stay as variables, which mean the same to npm.
      return [];
    }
  });
  return [...Object.entries(defaults), ...inFiles].map(([key, value]) => variableOf(key, value));
}

function withoutNpmVariables(env: Environment): Environment {
  const isWindows = process.platform === 'win32';
  const home = isWindows ? [['HOME', variableIn(env, 'USERPROFILE')]] : [];
  const copied = new Set(
    [...copiedSettings(env), ['EDITOR', defaultEditor(env)], ...home].map((variable) => variable.join('=')),
  );
  // npm ignores an empty setting, and writes one for each of its defaults that is an empty list.
  const isNpms = ([name, value]: [string, string | undefined]): boolean =>
    OF_THE_RUN.test(name) ||
    (isWindows && OF_BATCH_FILES.test(name)) ||
    copied.has(`${name}=${value}`) ||
    (value === '' && name.startsWith('npm_config_'));
  const own = Object.entries(env).filter((variable) => !isNpms(variable));
  return Object.fromEntries(
    own.map(([name, value = '']) => [name, /^path$/i.test(name) ? withoutNpmFolders(value) : value]),
  );
}

/**
 * The environment as it was before npx or npm ran us. A server's own npx would take `npm_config_package` for its
 * package. Where npm ran the client instead, the client's servers inherit all that too, and it stays.
 */
export function environmentBeforeNpx(env: Environment, parent: number = process.ppid): Environment {
  const { npm_lifecycle_script: script, npm_config_package: wanted } = env;
  if (!(script ?? wanted)?.includes('mcp-manager')) return env;
  return environmentOfNpm(env, parent) ?? withoutNpmVariables(env);
}
