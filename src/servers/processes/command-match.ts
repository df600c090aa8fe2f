import { programOf } from '../../packages/program.ts';

// The system gives a command line as one string, and launchers rewrite theirs, so these compare text and not words.

const SHELL = /^(?:ba|da|z|k|a|fi)?sh$/;
const LAUNCHER = /^(?:npm|npx|pnpm|pnpx|yarn|bunx|uvx?|pipx|env|disclaimer|mise|volta|nice|nohup|timeout|stdbuf)$/;
const WINDOWS_SHELL = /^(?:cmd|pwsh|powershell)$/;
const GIVEN_A_COMMAND = /(?:^| )(?:\/c|-c|-f|-(?:encoded)?command|-file)\b|\.ps1\b/i;
const NODE = /^(?:node(?:js)?|mcp-manager-node)$/;
/** A quoted path, the path of a macOS application up to its first option or path, or a word. */
const FIRST_WORD = /^"([^"]*)"|^(\/(?:(?! \/).)*?\.app\/Contents\/MacOS\/.*?)(?= [-/]|$)|^(\S*)/;

function splitFirst(line: string): [word: string, rest: string] {
  const [whole = '', ...forms] = FIRST_WORD.exec(line) ?? [];
  return [forms.find((form) => form !== undefined) ?? '', line.slice(whole.length).trimStart()];
}

/** What a process runs: its executable or, under Node, its script. Without folder or extension, in its own case. */
export function runningProgram(commandLine: string): string {
  const nameOf = (path: string): string => path.replace(/^.*[\\/]/, '').replace(/(?:-cli)?\.(?:exe|cmd|[cm]?js)$/i, '');
  const [first, rest] = splitFirst(commandLine);
  const [script] = NODE.test(programOf(first)) ? splitFirst(rest.replace(/^(?:-\S+ +)*/, '')) : [];
  return nameOf(script || first);
}

/** Whether it only stands between a program and the one that it started. A person's own shell does not. */
export function isWrapper(commandLine: string): boolean {
  const program = runningProgram(commandLine).toLowerCase();
  if (WINDOWS_SHELL.test(program)) return GIVEN_A_COMMAND.test(commandLine);
  return LAUNCHER.test(program) || (SHELL.test(program) && /^(?:-\S+ +)*[^-\s]/.test(splitFirst(commandLine)[1]));
}

/** `python3.12`, `Python` and `python.exe` are one program, and `uvx` hands over to `uv`. */
const stemOf = (path: string): string => programOf(path).replace(/^(python|node|uv|bun)(?:[\d.]+|js|x)$/, '$1');

/** npm retitles itself `npm exec WORDS`, without its own options and with stars for a password. */
function matchesNpmTitle(shown: string, args: readonly string[]): boolean {
  const pieces = shown.split('***');
  const isShown = (text: string): boolean =>
    pieces.length === 1 ? text === shown : text.startsWith(pieces[0] ?? '') && text.endsWith(pieces.at(-1) ?? '');
  const isOptionOrValue = (index: number): boolean =>
    [args[index], args[index - 1]].some((arg) => /^(?:-|exec$|x$)/.test(arg ?? ''));
  for (let skipped = 0; skipped < args.length; skipped++) {
    const rest = args.slice(skipped);
    if ([rest, rest.filter((arg) => arg !== '--')].some((words) => isShown(words.join(' ')))) return true;
    if (!isOptionOrValue(skipped)) break;
  }
  return false;
}

/** Whether a process with this command line may have been started by this command. */
export function matchesCommand(commandLine: string, command: string, args: readonly string[]): boolean {
  const stem = stemOf(command);
  if (/^np[mx]$/.test(stem) && commandLine.startsWith('npm exec '))
    return matchesNpmTitle(commandLine.slice('npm exec '.length), args);
  // Windows gives a command line with its quotes, and with the backslashes before them doubled.
  const plain = (text: string): string => text.replace(/\\*"|\\+(?= |$)/g, '').trim();
  const [line, tail] = [plain(commandLine), plain(args.join(' '))];
  if (tail !== '' && !line.endsWith(` ${tail}`)) return false;
  // A script's interpreter comes before it, and `uv tool uvx` has words after its own name.
  const head = line
    .slice(0, line.length - tail.length)
    .trim()
    .split(' ');
  const named = stem === 'uv' ? head : head.slice(-1);
  return named.some((word) => stemOf(word).replace(/-cli\.js$/, '') === stem.split(' ').at(-1));
}
