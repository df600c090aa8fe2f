import { readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import { variableIn } from '../../core/environment.ts';
import type { Launch, StdioLaunch } from '../../core/servers.ts';
import { installedPackage } from '../../packages/npx/installed.ts';
import { behindCmd } from '../../packages/through-cmd.ts';
import { ancestors, isFile, stampOf, statOf } from '../../system/disk.ts';

/**
 * Variables that name a terminal, a login or one run of a client. Every other one is part of the key: a relay cannot
 * tell a declared variable from an inherited one, and either can change what a server lists.
 */
const CHANGES_EACH_TIME = new RegExp(
  `^(?:${[
    '_|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TTY|GPG_TTY|STY|WINDOW|TMUX\\w*',
    '(?:I?TERM|WT|SHELL|ATUIN|STARSHIP)_SESSION\\w*|(?:KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|ZELLIJ)_\\w+',
    'INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|SECURITYSESSIONID|LaunchInstanceID|XPC_\\w+',
    'XDG_(?:SESSION_ID|ACTIVATION_TOKEN)|DESKTOP_STARTUP_ID|SSH_(?:TTY|CLIENT|CONNECTION|AUTH_SOCK|AGENT_PID)',
    'VSCODE_\\w+|CLAUDE_(?:PID|CODE_\\w+)|OPENCODE_(?:PID|RUN_ID)',
    'SESSIONNAME|CLIENTNAME|WT_PROFILE_ID|EFC_\\d\\w*|CHROME_CRASHPAD_PIPE_NAME|ConEmu\\w+|POSH_(?:PID|SESSION_ID)',
  ].join('|')})$`,
);

const DOTENV = /^\.env\b|\.env$/;
/** These variables name files that are written all the time, and never read for settings. */
const NAMES_A_RECORD = /HIST|(?:^|_)LOG(?:_?(?:FILE|PATH))?$/;
/** Looking at a pipe on Windows connects to it. */
const PIPE = /^[\\/]{2}[.?][\\/]pipe[\\/]/i;

export interface CacheKey {
  /** All that can change the server's answers, as far as we can tell. To be hashed: it holds secrets. */
  facts: unknown;
  /** Whether that is really all, as for a published package. A local script may import anything. */
  isComplete: boolean;
}

/** What the command and its arguments name: scripts, settings, and folders to serve. */
function namedByArgv({ command, args, cwd }: StdioLaunch): string[] {
  const paths = [command, ...args].flatMap((word) => word.replace(/^--[\w-]+=/, '') || []);
  return paths
    .filter((path) => !PIPE.test(path))
    .map((path) => resolve(cwd, path))
    .filter(statOf);
}

function namedByVariables({ env, cwd }: StdioLaunch): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) =>
      /[./\\]/.test(value) && !NAMES_A_RECORD.test(name) && !PIPE.test(value) ? resolve(cwd, value) : [],
    )
    .filter(isFile);
}

/** Libraries read `.env` and its variants in the working directory, and some look for `.env` above it or at home. */
function unnamedDotenvFiles({ cwd, env }: StdioLaunch): string[] {
  // Sorted by code unit: `namesIn` would load ICU's collator into every idle relay.
  const variants = (attempt(() => readdirSync(cwd)) ?? []).filter((name) => DOTENV.test(name)).sort();
  const home = process.platform === 'win32' ? variableIn(env, 'USERPROFILE') : env.HOME;
  const elsewhere = [...ancestors(cwd).slice(1), home ?? []].flat();
  return [...variants.map((name) => join(cwd, name)), ...elsewhere.map((it) => join(it, '.env'))].filter(isFile);
}

/** The files from which a server may take its settings, as far as they can be told from outside. */
function settingsFiles(launch: StdioLaunch): string[] {
  return [...namedByArgv(behindCmd(launch)), ...namedByVariables(launch), ...unnamedDotenvFiles(launch)];
}

/** Those of them that hold variables. Any other may be one that the server itself writes. */
export function dotenvFiles(launch: StdioLaunch): string[] {
  return settingsFiles(launch).filter((file) => DOTENV.test(basename(file)));
}

/** The key for what is true of a server whatever its environment or version. */
export const commandOrUrl = (launch: Launch | undefined): unknown =>
  launch?.transport === 'stdio' ? [launch.command, launch.args] : launch?.url;

export function cacheKeyOf(launch: Launch, stateDir: string, sources?: string): CacheKey {
  if (launch.transport !== 'stdio') return { facts: launch, isComplete: false };
  const { command, args, cwd, env } = launch;
  const installed = installedPackage(launch, stateDir);
  const variables = Object.keys(env)
    .filter((name) => !CHANGES_EACH_TIME.test(name))
    .sort()
    .map((name) => [name, env[name]]);
  const files = settingsFiles({ ...launch, env: Object.fromEntries(variables) }).map((file) => [file, stampOf(file)]);
  return {
    facts: [command, args, cwd, variables, installed, files, ...(sources ? [sources] : [])],
    isComplete: installed !== null,
  };
}
