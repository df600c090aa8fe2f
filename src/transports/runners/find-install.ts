import { delimiter, isAbsolute } from 'node:path';
import type { StdioLaunch } from '../../core/servers.ts';
import type { DirectStart, RunnerInstall } from '../../packages/runner-install.ts';
import { behindCmd } from '../../packages/through-cmd.ts';
import { isFile, stampOf } from '../../system/disk.ts';
import { environmentOf, procFile } from '../../system/processes/proc.ts';
import { processReader } from '../../system/processes/reader.ts';
import { withDescendants } from '../../system/processes/row.ts';
import { findProgram } from '../../system/search-path.ts';
import type { PackageCommand } from '../../versions/command.ts';
import { type Owner, ownerOf } from './owner.ts';

/** What runners add for the program that they start. Any other variable may be a secret from a file, and is not stored. */
const ADDED_BY_RUNNERS = new RegExp(
  `^(?:${[
    'PWD|INIT_CWD|NODE|NODE_PATH|UV|COREPACK_(?:ROOT|ENABLE_DOWNLOAD_PROMPT)|PNPM_SCRIPT_SRC_DIR',
    'npm_(?:command|(?:node_)?execpath|lifecycle_\\w+|package_(?:name|version|json)|config_(?:user_agent|local_prefix))',
  ].join('|')})$`,
);
const OF_A_SHELL = /^(?:_|SHLVL|OLDPWD|PATH)$/;
/** The interpreter, its options and the script, even with some spaces in their paths. */
const MAX_WORDS = 16;

/** The files that a command line names near its start. It is one text, in which a path may have spaces. */
function filesIn(commandLine: string): string[] {
  const words = commandLine.replaceAll('"', '').split(' ', MAX_WORDS);
  return words
    .flatMap((word, start) =>
      isAbsolute(word) ? words.slice(start).map((_, more) => words.slice(start, start + more + 1).join(' ')) : [],
    )
    .filter(isFile);
}

/** Only Linux shows a process's exact arguments and environment. Null unless they are the launch's with the usual additions. */
function directStartOf(pid: number, launch: StdioLaunch, argumentsAt: number, owner: Owner): DirectStart | null {
  const env = environmentOf(pid);
  if (!env) return null;
  const argv = procFile(pid, 'cmdline')?.split('\0').slice(0, -1) ?? [];
  const args = launch.args.slice(argumentsAt);
  const command = argv.slice(0, argv.length - args.length);
  const inherited = delimiter + launch.env.PATH;
  const added = Object.entries(env).flatMap(([name, value = '']): [string, string][] =>
    value === launch.env[name] || OF_A_SHELL.test(name) ? [] : [[name, value]],
  );
  const isUnderstood =
    args.every((arg, index) => arg === argv[command.length + index]) &&
    command.length > 1 &&
    isFile(command.at(-1) ?? '') &&
    env.PATH?.endsWith(inherited) &&
    added.every(([name]) => ADDED_BY_RUNNERS.test(name));
  if (!isUnderstood) return null;
  const folders = env.PATH?.slice(0, -inherited.length).split(delimiter) ?? [];
  return { command, folders, variables: Object.fromEntries(added), lock: owner.lock ?? null };
}

/** Finds the server among the processes of a runner that has started it. */
export async function findInstall(
  runnerPid: number,
  launch: StdioLaunch,
  called: PackageCommand,
): Promise<RunnerInstall | undefined> {
  const reader = processReader(process.platform);
  const table = await reader.readTable();
  const runner = table.filter(({ pid }) => pid === runnerPid);
  for (const { pid, commandLine } of await reader.describe(withDescendants(runner, table))) {
    const [owner] = filesIn(commandLine).flatMap((script) => ownerOf(script, launch, called) ?? []);
    if (!owner) continue;
    const argumentsAt = called.commandAt + 1;
    const direct = directStartOf(pid, launch, argumentsAt, owner);
    const { command } = behindCmd(launch);
    const named = [findProgram(command, launch), direct?.variables.NODE, ...(direct?.folders ?? [])];
    const paths = [...owner.paths, ...named.flatMap((path) => path ?? [])];
    return {
      name: owner.name,
      packageVersion: owner.version,
      installedAt: owner.installedAt ?? 0,
      argumentsAt,
      stamps: Object.fromEntries(paths.map((path) => [path, stampOf(path)])),
      programs: Object.fromEntries([command, ...owner.programs].map((name) => [name, findProgram(name, launch) ?? ''])),
      direct,
    };
  }
  return undefined;
}
