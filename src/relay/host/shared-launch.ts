import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { variableIn } from '../../core/environment.ts';
import { shortHash } from '../../core/hash.ts';
import { isSecretName } from '../../core/redaction/redactor.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { planLaunch } from '../../packages/npx/plan.ts';
import { programOf } from '../../packages/program.ts';
import { LINK_VERSION } from '../../share/link.ts';
import { readsAsRelativePath } from '../../share/paths.ts';
import { ancestors, isFile, readText, statOf } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import { findCommand, pathFolders } from '../../system/search-path.ts';
import { dotenvFiles } from '../lazy/cache-key.ts';
import { tellingVariables } from '../lazy/variables.ts';

/** These name the folder in which a client was started. */
const OF_THE_FOLDER = /^(?:PWD|OLDPWD|INIT_CWD|CLAUDE_PROJECT_DIR)$/;
/** Inherited variables that choose an account or a backend. A `_BASE_URL` is mostly that of the client's own model. */
const CHOOSES_ACCOUNT =
  /(?:^|_)(?:PROFILE|ACCOUNT|TENANT|PROJECT|CONTEXT|CREDENTIALS|(?<!_BASE_)URL|URI|DSN|ENDPOINT|HOST)(?:_ID|_NAME|_FILE)?$|^KUBECONFIG$|^PG[A-Z]+$|^HOME$/;
const HOLDS_LOGIN = /:\/\/[^/\s]*@/;
const ONLY_A_SAMPLE = /\.(?:example|sample|template|dist)$/;
/** These find what to run in the working folder's project. */
const RUNS_THE_PROJECT =
  /^(?:npm|pnpm|yarn|bun|deno|uv|poetry|pipenv|pdm|cargo|go|dotnet|bundle|make|just|docker-compose)(?: (?!dlx|x |tool |exec )|$)|^python[\d.]* .*-m |^docker compose /;

export interface ShareSubject {
  name: string;
  scope: true | 'project';
  project: string;
  stateDir: string;
  launch: StdioLaunch;
  /** The inventory's definition, where the relay runs that. */
  definition: ServerDefinition | undefined;
  /** The client's entry, where it is known. */
  entry: ConfiguredServer | undefined;
  /** The variables that the entry sets now, after any edit. */
  edited: readonly string[];
}

export interface SharedLaunch {
  /** Equal for the connections that may use one process. */
  key: string;
  launch: StdioLaunch;
  /** Why it is shared only within its folder, though it was to be shared everywhere. */
  boundBy: string | undefined;
  partsByRoots: boolean;
}

/** Undefined where any variable may be the entry's own. */
function declaredNames({ definition, entry, edited }: ShareSubject): string[] | undefined {
  const own = definition?.transport === 'stdio' ? definition : undefined;
  if (entry?.envFile || own?.envFile || (!entry && !definition)) return undefined;
  const maps = [own?.env, entry?.env, entry?.plugin?.env];
  return [...maps.flatMap((map) => Object.keys(map ?? {})), ...(entry ? [...entry.forwardedEnv, ...edited] : [])];
}

/** All that the entry declares, and of what is inherited whatever is a secret or chooses whose data it reaches. */
function keyedVariables({ launch: { env }, entry }: ShareSubject, declared: string[] | undefined): [string, unknown][] {
  const counts = ([name, value]: [string, string]): boolean => {
    if (OF_THE_FOLDER.test(name)) return false;
    if (!declared) return true;
    const isOfProject = Object.hasOwn(entry?.projectEnv ?? {}, name);
    return isOfProject || isSecretName(name) || CHOOSES_ACCOUNT.test(name) || HOLDS_LOGIN.test(value);
  };
  const inherited = tellingVariables(env, () => (declared ? {} : env)).filter(counts);
  const own = (declared ?? []).map((name): [string, unknown] => [name, variableIn(env, name)]);
  return [...new Map([...inherited, ...own])]
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Why the launch would mean something else in another folder. */
function tieToFolder(subject: ShareSubject, values: readonly string[], elsewhere: StdioLaunch): string | undefined {
  const { launch, definition, entry, stateDir } = subject;
  const { command, args, cwd } = launch;
  if (entry?.cwd || (definition?.transport === 'stdio' && definition.cwd)) return 'its entry names a working folder';
  const program = programOf(command);
  const hasOwnFolder = args.some((arg) => /^--(?:directory|project|prefix|manifest-path)\b/.test(arg));
  if (RUNS_THE_PROJECT.test([program, ...args].join(' ')) && !hasOwnFolder)
    return `${program} runs the folder's project`;
  // A shell's script is one argument.
  const words = [
    ...args.flatMap((arg) => [arg, ...arg.split(/\s+/)]),
    ...values,
    ...(basename(command) === command ? [] : [command]),
  ];
  const isRelative = (word: string): boolean =>
    word !== '' &&
    !isAbsolute(word) &&
    (readsAsRelativePath(word) || /\$\{?PWD\b/.test(word) || statOf(resolve(cwd, word)) !== undefined);
  if (words.map((word) => word.replace(/^--?[\w-]+=/, '')).some(isRelative)) return 'its entry holds a relative path';
  const plan = planLaunch(launch, stateDir);
  if (plan.kind === 'own-install') return 'its package is installed in the project';
  const hasNpmrc = (folder: string): boolean => folder !== elsewhere.cwd && isFile(join(folder, '.npmrc'));
  if (program === 'npx' && ancestors(cwd).some(hasNpmrc)) return 'the project has an .npmrc file';
  const common = dotenvFiles(elsewhere);
  const isOwn = (file: string): boolean => !common.includes(file) && !ONLY_A_SAMPLE.test(file);
  return dotenvFiles(launch).some(isOwn) ? 'the project has a .env file, which the server may read' : undefined;
}

/** The program that a command means. A venv's link to Python goes by its own folder. */
function programFileOf({ command, env, cwd }: StdioLaunch): string {
  const file = findCommand(command, pathFolders(env), cwd);
  return file === undefined ? command : join(canonical(dirname(file)), basename(file));
}

/**
 * What to run for all the connections of one key. A server that is shared across projects runs in the home folder, so
 * that it cannot take the first window's project for everybody's.
 */
export function sharedLaunch(subject: ShareSubject): SharedLaunch {
  const { name, scope, project } = subject;
  const declared = declaredNames(subject);
  const variables = keyedVariables(subject, declared);
  // A token that a client makes for one window is not in the key, and must not serve the others.
  const isCommon = ([key]: [string, unknown]): boolean =>
    !/_TOKEN$/.test(key) || !isSecretName(key) || new Map(variables).has(key);
  const own = { ...subject.launch, env: Object.fromEntries(Object.entries(subject.launch.env).filter(isCommon)) };
  const kept = Object.entries(own.env).filter(([key]) => !OF_THE_FOLDER.test(key) || declared?.includes(key));
  const elsewhere = { ...own, cwd: homedir(), env: Object.fromEntries(kept) };
  const values = (declared ?? Object.keys(own.env)).flatMap((key) => variableIn(own.env, key) ?? []);
  const paths = declared ? values : values.filter((value) => readsAsRelativePath(value));
  const boundBy = scope === 'project' ? undefined : tieToFolder(subject, paths, elsewhere);
  const isLocal = scope === 'project' || boundBy !== undefined;
  const launch = isLocal ? own : elsewhere;
  const settings = dotenvFiles(launch).map(readText);
  // Some clients start every server in the home folder, and an entry may name a folder of its own.
  const isNoProject = project === canonical(homedir()) || project === dirname(project) || Boolean(subject.entry?.cwd);
  const partsByRoots = scope === 'project' && isNoProject;
  const place = isLocal && [project, canonical(own.cwd), partsByRoots && subject.entry?.project];
  return {
    key: shortHash([LINK_VERSION, name, programFileOf(own), own.args, variables, place, settings]),
    launch,
    boundBy,
    partsByRoots,
  };
}
