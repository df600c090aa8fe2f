import type { StdioLaunch } from '../core/servers.ts';
import { cmdCallOf } from './program.ts';

/** cmd.exe reads these itself, where a program would take them as they are. */
const READ_BY_CMD = /["%!^&|<>\r\n]/;
/** These end a command's name, or change how its line is run. */
const READ_IN_A_NAME = /[,;=@/]|^:/;

/** Such a word reaches cmd.exe in quotes. */
const isQuoted = (word: string): boolean => word === '' || /\s/.test(word);

/** cmd.exe drops the first and the last quote of a line that begins with one, unless they enclose a program's path. */
function wordsRun(switches: readonly string[], words: readonly string[]): readonly string[] {
  const [first = '', ...rest] = words;
  if (!isQuoted(first)) return words;
  if (rest.length === 0) return first.endsWith('\\') ? [] : first.trim().split(/[ \t]+/);
  return switches.includes('/s') || rest.some(isQuoted) || /[()]/.test(first) ? [] : words;
}

/** What `cmd /c` would start, where it only passes its words on. Any other launch is returned as it is. */
export function behindCmd(launch: StdioLaunch): StdioLaunch {
  const call = process.platform === 'win32' ? cmdCallOf([launch.command, ...launch.args]) : undefined;
  if (!call || call.words.some((word) => READ_BY_CMD.test(word))) return launch;
  const [command, ...args] = wordsRun(call.switches, call.words);
  return command && !READ_IN_A_NAME.test(command) ? { ...launch, command, args } : launch;
}
