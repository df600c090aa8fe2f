import { delimiter, isAbsolute } from 'node:path';
import type { Environment } from '../../core/servers.ts';
import { isFile, statOf } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';

export type Variable = [name: string, value: string];

/** What shells, logins and clients are known to set anew each time. */
const CHANGES_EACH_TIME = new RegExp(
  `^(?:${[
    '_|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TTY|GPG_TTY|STY|WINDOW|TMUX\\w*|TERM(?:_PROGRAM\\w*)?|COLORTERM',
    '(?:I?TERM|WT|SHELL|ATUIN|STARSHIP)_SESSION\\w*|(?:KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|ZELLIJ)_\\w+',
    'INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|SECURITYSESSIONID|LaunchInstanceID|XPC_\\w+',
    'XDG_(?:SESSION_ID|ACTIVATION_TOKEN)|DESKTOP_STARTUP_ID|SSH_(?:TTY|CLIENT|CONNECTION|AUTH_SOCK|AGENT_PID)',
    'VSCODE_\\w+|CLAUDE_(?:PID|CODE_\\w+)|OPENCODE_(?:PID|RUN_ID)|DIRENV_WATCHES|FNM_MULTISHELL_PATH',
    'SESSIONNAME|CLIENTNAME|WT_PROFILE_ID|EFC_\\d\\w*|CHROME_CRASHPAD_PIPE_NAME|ConEmu\\w+',
  ].join('|')})$`,
);
/** The id of a process or of a part of a terminal, or a note that a shell's hook keeps for itself. */
const NAMES_A_SESSION = /^_(?!JAVA)|_P?PID$|(?:TERM[A-Z]*|SHELL|SESSION|WINDOW|PANE|TAB|SURFACE|TRACE)_?(?:UU)?ID$/;
/** A terminal's device, or something numbered in a folder that lasts only for a login. */
const PLACE_OF_A_SESSION = /^\/(?:dev\/(?:pts|tty)|run\/(?:WSL|user\/\d+)\/.*\d)/;
/** Version managers give each shell a link of its own, named for its pid and the time. */
const MADE_FOR_A_SHELL = /\d{4}/;

/** A terminal names its variables for itself: `WarpTerminal` sets `WARP_…`. */
const prefixOf = (terminal = ''): string => `${terminal.toUpperCase().replace(/(?:TERMINAL|\.APP)$/, '')}_`;

/** The folders that PATH leads to, each once. */
function searched(path: string): string {
  const real = (folder: string): string | string[] =>
    MADE_FOR_A_SHELL.test(folder) && isAbsolute(folder) ? (statOf(folder) ? canonical(folder) : []) : folder;
  return [...new Set(path.split(delimiter).flatMap(real))].join(delimiter);
}

/**
 * The variables that can change what a server lists, sorted. Any may, except those that only tell one terminal, login
 * or run of a client from the next. A variable that merely looks like one still counts where the entry sets it.
 */
export function tellingVariables(env: Environment, declaredInClient: () => Environment): Variable[] {
  const ofTerminal = prefixOf(env.TERM_PROGRAM);
  let declared: Environment | undefined;
  const tells = ([name, value]: Variable): boolean => {
    if (CHANGES_EACH_TIME.test(name)) return false;
    const isPlace = PLACE_OF_A_SESSION.test(value) && !value.includes(delimiter) && !isFile(value);
    const isTerminals = env.TERM_PROGRAM && name.startsWith(ofTerminal) && !/KEY|TOKEN/.test(name);
    if (!isPlace && !isTerminals && !NAMES_A_SESSION.test(name)) return true;
    declared ??= declaredInClient();
    // An inventory entry's variables are not in our own environment.
    return Object.hasOwn(declared, name) || process.env[name] !== value;
  };
  return Object.keys(env)
    .sort()
    .map((name): Variable => [name, /^path$/i.test(name) ? searched(env[name] ?? '') : (env[name] ?? '')])
    .filter(tells);
}
