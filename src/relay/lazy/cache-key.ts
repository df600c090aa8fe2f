import type { Launch } from '../../core/servers.ts';
import { installedPackage } from '../../packages/npx/installed.ts';
import { stampOf } from '../../system/disk.ts';
import { settingsFiles } from './launch-files.ts';

/**
 * Variables that name a terminal, a login or one run of a client. Every other one is part of the key: a relay cannot
 * tell a declared variable from an inherited one, and either can change what a server lists.
 */
const CHANGES_EACH_TIME =
  /^(?:_|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TTY|GPG_TTY|STY|WINDOW|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|SECURITYSESSIONID|LaunchInstanceID|XPC_\w+|XDG_(?:SESSION_ID|ACTIVATION_TOKEN)|DESKTOP_STARTUP_ID|SSH_(?:TTY|CLIENT|CONNECTION|AUTH_SOCK|AGENT_PID)|TMUX\w*|(?:I?TERM|WT|SHELL|ATUIN|STARSHIP)_SESSION\w*|(?:KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|ZELLIJ|VSCODE)_\w+|CLAUDE_(?:PID|CODE_\w+)|OPENCODE_(?:PID|RUN_ID))$/;

export interface CacheKey {
  /** All that can change the server's answers, as far as we can tell. To be hashed: it holds secrets. */
  facts: unknown;
  /** Whether that is really all, as for a published package. A local script may import anything. */
  isComplete: boolean;
}

export function cacheKeyOf(launch: Launch, stateDir: string): CacheKey {
  if (launch.transport !== 'stdio') return { facts: launch, isComplete: false };
  const { command, args, cwd, env } = launch;
  const installed = installedPackage(launch, stateDir);
  const variables = Object.keys(env)
    .filter((name) => !CHANGES_EACH_TIME.test(name))
    .sort()
    .map((name) => [name, env[name]]);
  const files = settingsFiles({ ...launch, env: Object.fromEntries(variables) }).map((file) => [file, stampOf(file)]);
  return { facts: [command, args, cwd, variables, installed, files], isComplete: installed !== null };
}
