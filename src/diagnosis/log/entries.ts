import { phrases } from '../phrases.ts';

/** One thing that a program reported: a line, or an error with its stack and causes. */
export interface LogEntry {
  /** Its words, without stack frames and quoted source code. */
  lines: string[];
  /** Everything, frames included. */
  whole: string[];
  hasStack: boolean;
}

const FRAME_START = phrases()`
  at (?:async |new )?(?:\S+ (?:\[as \S+\] )?\(|[\w.$<>\`/]+\(|\S+:\d+|<anonymous>)  |  File "[^"]*", line \d+
  from \S+:\d+:in[ ]  |  \d+: +(?:0x[\da-f]+|\w+::)  |  /\S+\.(?:go|py):\d+(?: \+0x| in )  |  goroutine \d+ \[
  \.\.\. \d+ (?:more|lines)  |  [│\s]*❱  |  \d+ [│|][ ]`;
const FRAME = phrases()`^\s*${FRAME_START}`;
const DUMP_HEADING =
  /^(?:\[signal SIG|runtime stack:|(?:Current t|T)hread 0x|Extension modules:|created by |(?:Node\.js|Bun) v\d[\w. ()]{1,40}$)/;
const USAGE = /^\s*(?:usage(?::| of \S+:|$)|(?:options|flags|commands):$)/i;
const PYTHON_FRAME = /^\s*File "[^"]*", line \d+/;
const GO_SOURCE = /^\s*\S+\.go:\d+/;
const CARET = /^\s*[~^]+$/;
/** Where Node says that an uncaught error was thrown, above the quoted source. */
const THROW_SITE = /^(?:node:|file:|internal\/|\/|[A-Z]:\\|\[eval\]).*:\d+$/;
const TRACEBACK = /Traceback \(most recent call last\)/;
const CHAINED = /^\s*(?:During handling of the above exception|The above exception was the direct cause)/;
const DECORATION = /^[\s+─═╭╮╰╯╔╗╚╝=*-]*(?:\d+ -+|Native stack trace -+)?$|^stack backtrace:$/;
const CONTINUES =
  /^(?:\s|[-*•] |[}\])]|Caused by|[Cc]ause:|Require stack:|Switch: |Emitted 'error' event|[╰├]─|[`|]-> |(?:hint|help|note):|--->)/;
const OPENS = /^\s*(?:×|error:|Error:)/;
const PACKAGE_MANAGER = /^npm (?:error|ERR!|warn|WARN)/;
/** What follows is the output of a compiler or a set-up script, and not the server's. */
const BUILD_FAILED =
  /(?:×|error:) Failed to (?:build|(?:download and build|download distributions|prepare distributions))/;
const HTTP_RESPONSE = /^(?:< )?HTTP(?:\/[\d.]+)? \d{3}/;

export const EXCEPTION =
  /(?:^|[\s:(])(?:[\w$]+(?:\.|::)){0,8}(?:[A-Z]\w{0,60})?(?:Error|Exception)(?: \[\w+\])?(?::|$)/;

const FURTHEST_HEADLINE = 12;
/** Pydantic lists each bad field by its bare name. */
const MAX_FIELD_LINES = 100;

function isCode(lines: readonly string[], index: number): boolean {
  const [before = '', line = '', after = ''] = [lines[index - 1], lines[index], lines[index + 1]];
  if (FRAME.test(line) || DUMP_HEADING.test(line) || CARET.test(line) || CARET.test(after) || THROW_SITE.test(line))
    return true;
  if (THROW_SITE.test(before) && EXCEPTION.test(after)) return true;
  if (line.endsWith(')') && GO_SOURCE.test(after)) return true;
  return PYTHON_FRAME.test(before) && (/^\s{3}/.test(line) || !EXCEPTION.test(line));
}

function continues(entry: LogEntry, line: string): boolean {
  const [first = '', last = ''] = [entry.whole[0], entry.whole.at(-1)];
  if (CHAINED.test(line) || CHAINED.test(last)) return true;
  if (TRACEBACK.test(line)) return /^\s*(?:\w+\.)?\w*ExceptionGroup/.test(last);
  if (entry.lines.length > 1 && TRACEBACK.test(entry.lines.at(-1) ?? '')) return true;
  // A traceback, or Node's quoted source, still waits for its message.
  if (entry.lines.every((said) => TRACEBACK.test(said))) return true;
  if (TRACEBACK.test(first) && entry.lines.at(-1) !== last) return true;
  if (BUILD_FAILED.test(first)) return true;
  if (PACKAGE_MANAGER.test(line)) return [first, last].some((said) => said.slice(0, 7) === line.slice(0, 7));
  if (HTTP_RESPONSE.test(first)) return !HTTP_RESPONSE.test(line) && /^(?:< )?[\w-]+: |^[\s{}<]/.test(line);
  if (/^[\w.]+$/.test(line) && entry.lines.slice(-MAX_FIELD_LINES).some((said) => /validation errors? for/.test(said)))
    return true;
  if (USAGE.test(line)) return false;
  if (OPENS.test(line) && !/^\s{2,}[Ee]rror:/.test(line)) return false;
  return CONTINUES.test(line) || /[:[{]$/.test(last);
}

/** A message of several lines looks like several entries until its stack shows up. */
function joinToHeadline(entries: LogEntry[]): void {
  const recent = entries.slice(-FURTHEST_HEADLINE);
  const headline = recent.findLastIndex((entry) => entry.hasStack || EXCEPTION.test(entry.lines[0] ?? ''));
  const target = recent[headline];
  if (!target || target.hasStack) return;
  for (const entry of entries.splice(entries.length - recent.length + headline + 1)) {
    target.lines.push(...entry.lines);
    target.whole.push(...entry.whole);
  }
}

export function toEntries(allLines: readonly string[]): LogEntry[] {
  const lines = allLines.filter((line) => !DECORATION.test(line));
  const entries: LogEntry[] = [];
  lines.forEach((line, index) => {
    const code = isCode(lines, index);
    if (/^\s*at /.test(line) && code) joinToHeadline(entries);
    let entry = entries.at(-1);
    // Help text names every option and variable, and complains of none.
    if (entry && USAGE.test(entry.lines[0] ?? '') && /^\s|^[\w ]{1,40}:$/.test(line) && !/^\s*error/i.test(line))
      return;
    if (!entry || THROW_SITE.test(line) || !(code || continues(entry, line))) {
      entry = { lines: [], whole: [], hasStack: false };
      entries.push(entry);
    }
    entry.whole.push(line);
    if (code) entry.hasStack ||= FRAME.test(line);
    else entry.lines.push(line);
  });
  // What is left of an error whose headline was a client's note says nothing.
  return entries.filter(({ lines }) => lines.some((line) => !/^\s*(?:[{}]|\w+: (?:-?\d+|undefined),?)$/.test(line)));
}
