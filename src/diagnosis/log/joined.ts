import { phrases } from '../phrases.ts';

const MAX_JOINED_LENGTH = 20_000;

const NODE_FRAME = phrases()`
  at (?:async |new )?[^\s(]{1,200} (?:\[as \w+\] )?\((?:[^()]{1,400}:\d+|<anonymous>|index \d+)\)
  at (?:async |new )?(?:node:|file:|/)\S{1,400}:\d+:\d+`;
const PYTHON_FRAME = /File "[^"]{1,400}", line \d{1,7}/;
const ERROR_NAME = /(?:\w{1,40}\.){0,8}(?:[A-Z]\w{0,60})?(?:Error|Exception)(?: \[\w+\])?: /;
const NPM_LINE = /npm (?:error|ERR!|warn|WARN) /;
const LINE_START = phrases()`
  Traceback \(most  |  During handling of  |  ${NPM_LINE}  |  (?:Node\.js|Bun) v\d[\d.]{1,12} (?:MCP|\()
  Node\.js v[\d.]{1,12}$  |  Usage:  |  (?:Flags|Options):  |  panic:[ ]  |  ⚠  |  Unhandled exception
  \d{4}-\d\d-\d\d[T ]\d\d:`;

/** Signs that a line was several: a stack or npm's report in its middle, or a client's verdict after the server's words. */
const HOLDS_LINES = phrases()`
  [^\s:\]|>] {1,9}(?:${NODE_FRAME}|${PYTHON_FRAME})  |  \d\) \{ +code:[ ]  |  ${NPM_LINE}.{1,400} ${NPM_LINE}
  [^\s:] MCP error -\d+: .{1,40}$`;
const spaceBefore = (start: RegExp): RegExp => phrases('g')`(?<=\S) {1,9}(?=${start})`;

/** Where lines began, each with the indentation that it had. */
const LOST_BREAKS: readonly [RegExp, string][] = [
  [spaceBefore(NODE_FRAME), '\n    '],
  [/(?<=\d\)? \{) +(?=\S)/g, '\n  '],
  [spaceBefore(PYTHON_FRAME), '\n  '],
  [spaceBefore(/(?:Caused by|Require stack):/), '\n  '],
  [spaceBefore(LINE_START), '\n'],
  [spaceBefore(phrases()`(?=${ERROR_NAME})(?:(?<![:\]] +)|(?<=, in \S{1,100} .{1,300}))`), '\n'],
  [phrases('g')`(?<=${PYTHON_FRAME}, in \S{1,100}) +(?=\S)`, '\n    '],
  [spaceBefore(/[~^]{1,200}\n/), '\n'],
];

/** A client's record of its own stack. */
const QUOTED_STACK = /^\s*['"`] +at |\bstack"?: ?["'`]/;
const ESCAPED_BREAK = /(?<!\\)(?:\\r)?\\n/;
/** Windows paths are full of \n, and a client's record of a message is read as it is. */
const KEEPS_ESCAPES = /\b[A-Za-z]:\\(?!\\)|\w\\(?:node|np[mx]|nvm)|"jsonrpc"|Failed to parse message/;

/** Parts a line into the lines that a client ran together or escaped. */
export function unjoined(line: string): string {
  if (line.length > MAX_JOINED_LENGTH || QUOTED_STACK.test(line)) return line;
  const escaped = line.split(ESCAPED_BREAK);
  const isEscaped = escaped.length > 1 && /"|\\n[^a-z]/.test(line) && !KEEPS_ESCAPES.test(line);
  if (isEscaped) return escaped.join('\n').replace(/\\(["\\])/g, '$1');
  if (!HOLDS_LINES.test(line)) return line;
  return LOST_BREAKS.reduce((text, [where, lineBreak]) => text.replace(where, lineBreak), line);
}
