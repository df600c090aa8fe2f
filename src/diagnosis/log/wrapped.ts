import { phrases } from '../phrases.ts';

const NARROWEST_TERMINAL = 60;
const USUAL_WIDTHS = new Set([80, 100, 120]);
const MAX_WORD_LENGTH = 10;
const MAX_LINE_LENGTH = 20_000;

/** How a line starts that a program began itself. */
const OPENING = phrases()`
  at (?:\S+ [[(]|async |new |\S+:\d|[\w.$<>/]+\()  |  File "  |  (?:node:|file:|/|[A-Z]:\\)\S+:\d+$
  \[?\d{4}[-/]\d\d  |  \[?\d\d:\d\d:  |  \[\w+\][ ]  |  [-*•×╰├│║|⚠✖✕✗■ℹ{}\]^~]+(?:[ ─]|$)
  npm (?:error|ERR!|warn|WARN|notice)  |  Traceback \(  |  Node\.js v
  (?:Caused by|[Cc]ause|[Ww]arning|hint|help|note|[Uu]sage):  |  [A-Z]{4,8}[: ][ ]`;
const OWN_START = phrases()`^\s*${OPENING}`;
const NEW_SENTENCE = /^[\w./-]+: |^[A-Z][a-z]+ |^[\w.]+(?:Error|Exception)\b|^spawn |^['"]\S+['"] is /;
/** Whatever follows a routine line is lost with it if joined, and a file of such lines was never on a terminal. */
const ROUTINE = /^.{0,120}?(?:\[(?:info|debug)\] |\b(?:INFO|DEBUG)\b(?!.*stderr))/i;
const SMALL_WORD =
  '(?:a|an|the|and|or|to|of|in|on|at|for|from|with|by|as|is|was|be|been|has|have|not|no|that|which|because)';
const MID_SENTENCE = new RegExp(`(?:[,:]| ${SMALL_WORD})\\n|\\n${SMALL_WORD} `);
const SOURCE_FOLLOWS = /^\s*File "[^"]*", line \d+(?:, in \S+)?$|^\S+:\d+$/;
/** Pydantic gives each bad field a line of its own, and the next to what is wrong with it. */
const FIELD_FOLLOWS = /validation errors? for \w+$|errors\.pydantic\.dev\/\S+$/;
const ENDS_A_STATEMENT = /(?:[!?;{}[\])│║]|(?<!"\.\.)\.)$|^\s*at .*\d$/;

const indentOf = (line: string): number => line.search(/\S|$/);

function unboxed(line: string): string {
  const text = line.replace(/^│ /, '');
  return text.endsWith(' │') ? text.slice(0, -1).trimEnd() : text;
}

/** The width at which a terminal cut lines in mid-word. Its lines are exactly full, and those wrapped at words nearly. */
function hardWidth(lines: readonly string[]): number | undefined {
  const width = Math.max(...lines.map(({ length }) => length));
  const full = new Set(lines.filter((line) => line.length === width && !/[│║]$/.test(line))).size;
  const nearlyFull = lines.filter(({ length }) => length < width - 1 && length > width - MAX_WORD_LENGTH).length;
  const isLikely = USUAL_WIDTHS.has(width) || (width >= NARROWEST_TERMINAL && full > 1);
  return isLikely && full > nearlyFull ? width : undefined;
}

/** The next word did not fit on the line, and reads as the rest of the sentence that `start` began. */
function wrapsAtWord(start: string, line: string, next: string): boolean {
  const [word = ''] = next.trim().split(' ', 1);
  const isFull = line.length + word.length >= Math.max(NARROWEST_TERMINAL, next.length - MAX_WORD_LENGTH);
  if (!isFull || ENDS_A_STATEMENT.test(line) || ROUTINE.test(start)) return false;
  if (indentOf(next) > indentOf(start)) return !/^\s*\w+: .*,$/.test(next);
  // Without a hanging indent, only the words can tell.
  const rest = next.trim();
  return !NEW_SENTENCE.test(rest) && (MID_SENTENCE.test(`${line}\n${rest}`) || /^[a-z]+\b/.test(rest));
}

/** Joins the lines that a terminal wrapped. */
export function unwrapped(shown: readonly string[]): string[] {
  // A boxed traceback is cut anywhere, and only its last line, below the box, matters.
  const lines = shown.some((line) => /❱|─ Traceback/.test(line)) ? shown : shown.map(unboxed);
  const width = hardWidth(lines);
  const joined: string[] = [];
  lines.forEach((line, index) => {
    const [before = '', start = ''] = [lines[index - 1], joined.at(-1)];
    const isOwn =
      index === 0 ||
      start.length > MAX_LINE_LENGTH ||
      OWN_START.test(line) ||
      SOURCE_FOLLOWS.test(start) ||
      FIELD_FOLLOWS.test(start) ||
      (/^\S/.test(line) && line.slice(0, 4) === start.slice(0, 4));
    if (!isOwn && before.length === width && !/^\s\s|^\w*Error: /.test(line)) joined.push(`${joined.pop()}${line}`);
    else if (!isOwn && wrapsAtWord(start, before.trimEnd(), line))
      joined.push(`${joined.pop()?.trimEnd()} ${line.trim()}`);
    else joined.push(line);
  });
  return joined;
}
