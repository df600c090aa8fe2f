import { SPLIT_COMMAND } from '../client-advice.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const NOT_ON_PATH =
  'Install {name}, or give its absolute path or put its folder in PATH in the server\'s "env": a client often has a shorter PATH than your terminal.';

const NOT_IN_PATH =
  /(?:was |is |could )?not (?:be )?(?:found|installed|available) (?:in|on) (?:the |your |system )?\$?PATH/;
/** cmd.exe answers in the local language, and often in a code page that arrives garbled. */
const LOCAL_NOT_RECOGNIZED = phrases('u')`
  [^\p{ASCII}]  |  n'est pas reconnu  |  no se reconoce  |  n.{1,2}o .{1,2} reconhecido
  non .{1,2} riconosciuto  |  wordt niet herkend`;
const LOCAL_NOT_FOUND = phrases()`
  未找到命令  |  コマンドが見つかりません  |  (?:Befehl|Kommando) nicht gefunden  |  commande introuvable
  orden no encontrada  |  comando não encontrado  |  команда не найдена`;

const SHELL_ERROR = /^(?:\S{0,20}sh: )?(?<name>\S[^:\n]{0,400}): (?:line )?\d+: /m;
/** What a shell makes of JavaScript or Python: it runs their first words, and stumbles over their brackets. */
const READ_AS_SHELL = phrases('m')`
  : (?:line )?\d+: (?:import|from|const|var|def|use strict|//|/\*\*?): (?:(?:command )?not found|[Ii]s a directory|Permission denied)
  (?:\.[cm]?[jt]s|\.py|node_modules/\.bin/[^:\n]{1,100}): (?:line )?\d+: [Ss]yntax error`;

/** The program, or its interpreter, could not be started. */
export const COMMAND_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'runtime-version',
    example: '/srv/notes: 1: import: not found',
    match: SHELL_ERROR,
    when: ({ log }) => READ_AS_SHELL.test(log),
    summary:
      'The script {name} has no #! line, so a shell runs it and takes words such as import or const for commands.',
    fix: 'Run it through its interpreter, with node or python as "command" and the script in "args". Or give it a #! line, or upgrade its package.',
    startupOnly: true,
  },
  {
    cause: 'windows-spawn',
    example: 'Microsoft Windows [Version 10.0.22631.4317]',
    match: /^Microsoft Windows \[Version/m,
    summary: 'cmd.exe opened an interactive prompt instead of running the server, so it did not get /c.',
    fix: 'Make /c the first argument. Git Bash rewrites it to C:/ when a server is added from there.',
    evenIfAlive: true,
  },
  {
    cause: 'windows-spawn',
    example: 'bash: Files\\nodejs\\node.exe: No such file or directory',
    match: [
      /['"](?<name>[A-Za-z]:\\Program)['"] /,
      /^\W{0,3}['"](?<name>[A-Za-z]:\\(?:Users\\[^\\'"\n]{1,60}))['"] /m,
      /(?<name>[A-Za-z]:\\Program)['"]?:? (?:is not recognized|ENOENT|No such file|command not found)/,
      /sh: (?<name>Files\\[^:\n]{1,200}): /,
    ],
    summary: 'The shell cut the command at a space and tried to run {name}.',
    fix: 'Quote the whole line for cmd /s /c, or run node.exe with the script directly.',
  },
  {
    cause: 'windows-spawn',
    example: 'Error: spawn npx.cmd EINVAL',
    match: [
      /\bspawn(?:Sync)? (?:(?<name>\S{1,300}) )?(?:EINVAL|EFTYPE|UNKNOWN)\b/,
      /not a valid Win32 application|\b(?:WinError|os error) 193\b/,
    ],
    summary: 'Windows cannot start {name|the command}<< ({command})>> directly: a .cmd shim or a script needs a shell.',
    fix: 'Use "cmd" as the command, with "/c" and the old command first in "args".',
  },
  {
    cause: 'windows-spawn',
    example: { stderr: 'Error: spawn npx ENOENT', platform: 'win32' },
    match: [/\bspawn (?<name>npx|npm|pnpm|pnpx|yarn) ENOENT/, /program not found|\[WinError 2\] [^']{1,80}$/m],
    when: (log, whole) => log.windows && /\b(?:npx|npm|pnpm|pnpx|yarn)\b/.test(`${log.program} ${whole}`),
    summary: 'On Windows {name|npx} is a .cmd shim, which cannot be started without a shell.',
    fix: 'Use "cmd" as the command, with "/c" and "{name|npx}" first in "args". If that fails too, install Node.js.',
  },
  {
    cause: 'windows-spawn',
    example: "Windows requires 'cmd /c' wrapper to execute npx",
    match: [
      /running scripts is disabled on this system|\.ps1 (?:cannot be loaded|is not digitally signed)/,
      /The (?:filename, directory name, or volume label syntax|syntax of the command) is incorrect/,
      /Windows requires 'cmd \/c' wrapper/,
      /was unexpected at this time\.|UNC paths are not supported/,
    ],
    summary: 'The Windows shell refused the command line.',
    fix: 'Launch the .cmd or .exe through cmd /c, with each argument as its own entry in "args".',
    startupOnly: true,
  },
  {
    cause: 'bad-arguments',
    example: 'Error: spawn npx -y notes-mcp ENOENT',
    match:
      /(?<!to )\bspawn (?<name>(?:[\w.-]{1,60}|\S{0,300}[\\/](?:npx|node|uvx?|python[\d.]*|docker)) (?!ENOENT)\S.{0,400}?) ENOENT/,
    summary: 'The whole line "{name}" was taken as the name of a program.',
    fix: SPLIT_COMMAND,
  },
  {
    cause: 'bad-arguments',
    example: 'docker: Error response from daemon: exec: "--stdio": executable file not found in $PATH',
    match: /exec: \\?"(?<name>-[^"\\\n]{1,100})\\?": executable file not found/,
    summary: 'The container took the option {name} for its command.',
    fix: "Put Docker's own options before the image. If {name} is the server's, name the server's program before it.",
  },
  {
    cause: 'bad-arguments',
    example: 'sh: 1: jsonrpc:2.0: not found',
    match: /\b(?:method|jsonrpc):[\w./]{1,40}: (?:command )?not found/,
    summary: "A shell is reading the client's messages as commands, so the launch names no server to run.",
    fix: 'Put the package or script in "args".',
  },
  {
    cause: 'bad-path',
    example: 'Error: spawn ~/bin/notes ENOENT',
    match: /\bspawn (?<name>~.{0,300}?) ENOENT/,
    summary: 'The command {name} starts with ~, which only a shell expands.',
    fix: 'Write the absolute path.',
  },
  {
    cause: 'command-not-found',
    example: "/usr/bin/env: 'node\\r': No such file or directory",
    match: /(?<name>[\w/.]{1,100})(?:\\r|\^M)['’]?: (?:No such file|bad interpreter)/,
    summary: 'The script has Windows line endings, so the system looks for "{name}" followed by a carriage return.',
    fix: 'Save the script with LF line endings.',
  },
  {
    cause: 'command-not-found',
    example: 'sh: /srv/notes: /srv/.venv/bin/python: bad interpreter: No such file or directory',
    match: [
      /(?<name>\/[^\s:]{1,300}): bad interpreter/,
      /(?<name>\/[^\s:]{1,300}): cannot execute: required file not found/,
      /No Python at '?"?(?<name>[^'"\n]{1,300})/,
    ],
    summary: 'The interpreter that a script needs is missing: {name}.',
    fix: "Install it, or correct the script's #! line. If a virtual environment has moved, create it again.",
  },
  {
    cause: 'bad-path',
    example: 'start.sh: line 2: .venv/bin/activate: No such file or directory',
    match: [
      /(?:sh|: line \d+|: \d+): (?<name>[^:\n]{1,300}(?:\.(?:sh|[cm]?js|py|env)|\/activate|rc)): (?:No such file|not found)/,
      /Failed to spawn:? `(?<name>[^`\n]{1,300}\.py)`(?![\s\S]*Permission denied)/,
      /zsh: can't open input file: (?<name>.{1,300})/,
      /\bsh: \d+: (?:cannot open|Can't open|cd: can't cd to) (?<name>[^:\n]{1,300})/,
      /\bcd: (?:no such file or directory: (?=\S))?(?<name>[^:\n]{1,300})(?:: No such file|$)/,
    ],
    summary: 'The launch needs {name}, which is not there.',
    fix: 'Correct the path, and make it absolute.',
    startupOnly: true,
  },
  {
    cause: 'command-not-found',
    example: 'sh: 1: uvx: not found',
    match: [
      /(?<!to )\bspawn(?:Sync)? (?<name>.{1,300}?) ENOENT/,
      /\benv: (?:can't execute )?['‘"]?(?<name>[^\s'’":]{1,200})['’"]?: No such file/,
      /\b(?:zsh(?::\d+)?: (?:command not found|no such file or directory)|Unknown command(?<=fish: .{15})): (?<name>\S{1,300})/,
      /(?:^|[\s:])(?<name>[^\s:]{1,300}): command not found(?!: \w)/m,
      /(?:sh|: line \d+|: \d+|exec): (?<name>[^\s:]{1,300}): (?:not found|inaccessible or not found|(?:cannot execute: )?No such file or directory)/,
      /^exec (?<name>[^\s:]{1,300}): no such file or directory/m,
      /['"](?<name>[^'"\n]{1,300})['"]{1,2} is not recognized as/,
      /The term '(?<name>[^'\n]{1,300})' is not/,
      /exec: \\?"(?<name>[^"\\\n]{1,300})\\?": (?:executable file not found|stat )/,
      /(?<name>[^\s:"]{1,200}): executable file not found/,
      /executable file [`'"](?<name>[^`'"\n]{1,300})[`'"] not found/,
      /Executable not found in \$PATH: \\?"?(?<name>[^"\\\s]{1,300})/,
      /Failed to spawn:? `(?<name>[^`\n]{1,300})`(?![\s\S]*(?:Permission denied|os error (?![23]\))))/,
      /\b(?:posix|uv)_spawn '(?<name>[^'\n]{1,300})'(?<=ENOENT.{1,400})/,
      /No such file or directory: '(?<name>np[mx]|node|uvx?|python3?|docker|bunx?|deno|java|git)'/,
      /(?<![\w.-])(?<name>[\w.-]{1,40})['"`]? (?:executable|binary|CLI) (?:was |is |could )?not (?:be )?found/,
      /(?:(?:could not|couldn't|cannot|unable to) (?:find|locate)) ['"`]?(?<name>[\w.-]{1,40})['"`]? (?:\w+ )?(?:in|on) (?:the |your |system )?\$?PATH/i,
      /Cannot run program "(?<name>[^"\n]{1,300})"(?!.*error=13)/,
      /\bfork\/exec (?<name>[^:\n]{1,300}): no such file/,
      /The command "(?<name>[^"\n]{1,300})" needed to run .{1,100} was not found/,
      /\b(?:pyenv|asdf|mise|nodenv): (?<name>\S{1,100}): (?:command )?not found/,
      /\b[Cc]ommand (?:not found: )['"`]?(?<name>[\w./-]{0,200}\w)/,
      /\b(?:[Cc]ommand|[Ee]xecutable) ['"`](?<name>[^'"`\s]{1,200})['"`] (?:was )?not found/,
      phrases()`\b(?<name>[\w.-]{1,40})['"\`]? (?:executable |binary |command )?(?:is required,? but )?${NOT_IN_PATH}`,
      /\b(?<name>uvx?|np[mx]|node|docker|git|python3?|java|deno|bun)['"`]? (?:is not installed|(?:is |was )?not found|is required but)/,
      /\b(?<name>Python) was not found; run without arguments/,
      /Unable to locate a (?<name>Java) Runtime|JAVA_HOME is not set and no/,
      /\bexecvpe?\((?<name>[^)\n]{1,300})\) failed: No such file/,
      /\b(?:pyenv|nodenv|rbenv): version [`'](?<name>[^'\n]{1,40})' is not installed/,
      /No version is set for command (?<name>\S{1,100})/,
      /(?:failed to (?:run command|execute)|trying to start process) ['‘](?<name>[^'’\n]{1,300})['’].{0,400}(?:No such file|cannot find)/,
      /(?:(?:failed to|cannot|could not|unable to) exec(?:ute)?|\bxargs:) (?<name>[^\s:]{1,300}): No such file/i,
      /Bad (?<name>git) executable/,
      phrases('mu')`^['"](?<name>[^'"\s]{1,200})['"] ?${LOCAL_NOT_RECOGNIZED}`,
      phrases()`(?:sh|: \w{2,6} \d+): (?<name>[^\s:]{1,300}) ?: ${LOCAL_NOT_FOUND}`,
      /Der Befehl "(?<name>[^"\n]{1,200})" ist entweder/,
    ],
    summary: 'The command {name} was not found.',
    fix: NOT_ON_PATH,
  },
  {
    cause: 'command-not-found',
    example: 'FileNotFoundError: [Errno 2] No such file: \'pandoc\'\n  File "subprocess.py", line 9, in _execute_child',
    match: /FileNotFoundError: \[(?:Errno|WinError) 2\][^'\n]*(?:'(?<name>[^'\n]{1,300})')?/,
    when: (_log, whole) => /_execute_child|subprocess|open_process/.test(whole),
    summary: 'The server tried to run {name|a program}, which was not found.',
    fix: 'Install {name|it}, or put its folder in PATH in the server\'s "env".',
  },
  {
    cause: 'command-not-found',
    example: 'notes did not load: MCP error: No such file or directory (os error 2)',
    match: [
      /failed to (?:start|spawn)\b.{0,100}(?:program not found|No such file or directory \(os error 2\)|ENOENT$)/im,
      /Failed to spawn(?: process)?: No such file/,
      // A program that misses a file says which, or at least that it is an error. A client passes on the bare reason.
      /(?:\bMCP\b.{0,100}|^)(?:No such file or directory|program not found)(?: \(os error 2\))?\W{0,2}$/im,
    ],
    summary: 'The client could not find the command<< {command}>>.',
    fix: 'Install it, or give its absolute path: a client often has a shorter PATH than your terminal.',
  },
  {
    cause: 'command-not-found',
    example: 'xcode-select: note: No developer tools were found, requesting install.',
    match: /No developer tools were found|xcrun: error: invalid active developer path/,
    summary: "The command<< {command}>> is only macOS's stub for one of the developer tools.",
    fix: 'Run "xcode-select --install", or give the absolute path of a real one.',
  },
  {
    cause: 'runtime-version',
    example: 'exec /app/serve: exec format error',
    match: [
      phrases('i')`
        exec format error  |  \bENOEXEC\b  |  cannot execute binary file  |  Bad CPU type
        incompatible architecture  |  invalid ELF header  |  not (?:a )?(?:valid )?mach-o file
        have different Team IDs  |  \.node: file too short  |  wrong ELF class`,
      /for another platform than the one|EBADPLATFORM/,
    ],
    summary: 'A program or library was built for another processor or system<<: {path}>>.',
    fix: 'Install the build for this machine. A script needs a #! line.',
  },
];
