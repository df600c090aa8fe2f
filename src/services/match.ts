import { programOf } from '../packages/program.ts';
import type { HostProcess } from '../system/processes/row.ts';

/** Text that a program's command line holds. */
export interface ProcessFilter {
  text: string;
  /** The service's own start command. A process with this very command line is no mere mention. */
  startLine: string;
}

/** Programs whose arguments are what they search, show, edit or run, and not what they are. */
const MENTIONERS = new Set(
  `grep egrep fgrep rg ag ack pgrep pkill ps find fd findstr sed awk gawk jq cat bat less more tail head tee man diff
   git echo printf ls du cp mv rm rsync tar curl wget watch xargs tmux screen lsof strace gdb vi vim nvim gvim view
   nano pico emacs emacsclient hx micro kate gedit subl code codium cursor zed idea notepad notepad++`.split(/\s+/),
);
const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'fish', 'cmd', 'powershell', 'pwsh']);
const INLINE_SCRIPT = /^ (?:[-+]\S+ )*?(?:-[a-z]*c[a-z]*|-command|\/[ck]) /i;

const firstWord = (line: string): string => /^"[^"]*"|^\S*/.exec(line)?.[0] ?? '';

function programIn(line: string): string {
  return programOf(firstWord(line).replaceAll('"', ''));
}

/** Where the text stands whole: `port=922` is not in `port=9222`, nor `/tmp/debug` in `/tmp/debug-2`. */
function indexOfWhole(line: string, text: string): number {
  const isWord = (char = ''): boolean => /[\p{L}\p{N}]/u.test(char);
  const endsInValue = /[=/\\]/.test(text.split(' ').at(-1) ?? '');
  for (let at = line.indexOf(text); at !== -1; at = line.indexOf(text, at + 1)) {
    const next = line[at + text.length];
    const runsOn = isWord(text.at(-1)) && (isWord(next) || (endsInValue && (next === '-' || next === '_')));
    if (!runsOn && !(isWord(text[0]) && isWord(line[at - 1]))) return at;
  }
  return -1;
}

function fits(line: string, { text, startLine }: ProcessFilter): boolean {
  const at = indexOfWhole(line, text);
  if (at === -1) return false;
  const [program, { length }] = [programIn(line), firstWord(line)];
  const args = line.slice(length);
  if (at < length || (program === programIn(startLine) && startLine.endsWith(args))) return true;
  return !MENTIONERS.has(program) && !(SHELLS.has(program) && INLINE_SCRIPT.test(args));
}

const runsScript = ({ commandLine }: HostProcess, script: RegExp): boolean =>
  /^(?:mcp-manager-)?node/.test(programIn(commandLine)) && script.test(commandLine);

const MANAGER = /mcp-manager\.cjs\b|^\S+ \S*\/mcp-manager(?: |$)/;
const KEEPER = /service-keeper\.cjs\b/;

function reachable(from: readonly number[], next: (pid: number) => readonly number[]): Set<number> {
  const found = new Set(from);
  for (const pid of found) for (const other of next(pid)) found.add(other);
  return found;
}

/** We, every other mcp-manager, the clients and shells above them, and the servers below them. */
function bystanders(table: readonly HostProcess[], self: number): Set<number> {
  const managers = table.filter((process) => runsScript(process, MANAGER)).map(({ pid }) => pid);
  const keepers = new Set(table.filter((process) => runsScript(process, KEEPER)).map(({ pid }) => pid));
  const parentsOf = (pid: number): number[] => table.filter((row) => row.pid === pid).map((row) => row.parent);
  const above = reachable([self, ...managers], parentsOf);
  const below = reachable(managers, (pid) =>
    keepers.has(pid) ? [] : table.filter((row) => row.parent === pid).map((row) => row.pid),
  );
  return new Set([...above, ...below, ...keepers]);
}

/** The processes that a filter means. */
export function matching(table: readonly HostProcess[], filter: ProcessFilter, self = process.pid): HostProcess[] {
  const found = table.filter(({ commandLine }) => fits(commandLine, filter));
  if (found.length === 0) return found;
  const spared = bystanders(table, self);
  return found.filter(({ pid }) => !spared.has(pid));
}
