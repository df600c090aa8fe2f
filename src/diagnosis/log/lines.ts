import { isObject, stringAt, tryParseJson, valueAt } from '../../core/json.ts';
import { printable, withoutBom } from '../../core/text.ts';
import { phrases } from '../phrases.ts';
import { unjoined } from './joined.ts';
import { unwrapped } from './wrapped.ts';

// Only the end of a log says why a process ended. The bounds also keep hostile text cheap.
const MAX_CHARACTERS = 1024 * 1024;
const MAX_LINES = 1500;
const MAX_JOINED_LINES = 30;
const MAX_LINE_LENGTH = 1200;
const MAX_EMBEDDED_LENGTH = 20_000;

/** Rules and padding say nothing after their first few characters, and are what slows a pattern down. */
const PADDING = /([\s─═+*=-]{24})[\s─═+*=-]+/g;

const DATE = /\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d?\/\d\d?\/\d{2,4},? |[A-Z][a-z]{2} [ \d]\d /;
const TIME = phrases()`${DATE}?\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d| UTC)?`;
/** Says that the rest of the line is the server's stderr. */
const STDERR_LABEL = phrases()`
  \[(?:\w+ )?stderr(?: \([^)]{0,100}\))?\]:?  |  (?:server|mcp|agent|[\]"']) stderr(?: \([^)]{0,200}\))?:
  (?:server error output|log from mcp server|stderr for [\w.-]{1,60})(?: \([^)]{0,200}\))?:
  \bstderr (?:from [\w.-]{1,60}|of the stdio server before restarting it):  |  #onStderr`;

/** What clients, containers and loggers put before a server's own words, in the order it comes. */
const PREFIXES = [
  /^[a-z][\w.-]{1,60}(?:[-_]\d+ | {2}) *\| /i,
  phrases()`^(?:(?:\[${TIME}\]|${TIME})(?: - | \| |:? |$)){1,2}`,
  /^ *⎿ +/,
  /^[\w.-]{1,60} [\w.-]{1,60}\[\d+\]: /,
  phrases('i')`^.{0,200}?${STDERR_LABEL}(?: |$)`,
  /^(?:stderr|STDERR|stdout|STDOUT)(?:: | \| )/,
  /^\[(?:DEBUG|ERROR)\] MCP server "[^"]{0,100}":? /,
  /^\[[^\]]{1,80}\] (?=\[(?:info|error|warn|warning|debug)\] )/,
  /(?<=^\[(?:info|error|warn|warning|debug)\] )\[[^\]>]{1,80}\] /,
  /^\[error\] (?:(?:user|project-\d+)-[\w.-]{1,60}|[a-z -]{4}): /,
  /^\[\d{1,7}\] (?! *\d+ )/,
  // Python's exception groups, and the boxes that Rich and Playwright draw.
  /^ {0,12}[|│║] /,
];

const BEFORE_FRAME = /^\S.{0,100}?[:\]|>](?= {3,5}(?:at \S|File "))/;

const NUMBERED_LEVELS = ['trace', 'trace', 'debug', 'info', 'warn', 'error', 'fatal'];
const MESSAGE_FIELDS = ['msg', 'message', 'error', 'err', 'exception', 'exc_info', 'stack', 'debug', 'reason', 'data'];

/** The text in a line of a structured log. A JSON-RPC message is not one. */
function fromJson(line: string): string | undefined {
  const member = /^\s*("(?:error|debug)": ".*"),?$/.exec(line)?.[1];
  const record = member || line.startsWith('{') ? tryParseJson(member ? `{${member}}` : line) : undefined;
  if (!isObject(record) || 'jsonrpc' in record) return undefined;
  const level = valueAt(record, 'level') ?? valueAt(record, 'levelname') ?? valueAt(record, 'severity');
  if (level === undefined && !member && !('timestamp' in record)) return undefined;
  const parts = MESSAGE_FIELDS.flatMap(
    (field) => stringAt(record, field) ?? stringAt(record, field, 'stack') ?? stringAt(record, field, 'message') ?? [],
  );
  const name = typeof level === 'number' ? NUMBERED_LEVELS[Math.floor(level / 10)] : level;
  // A logged error object keeps what its message would have said in these two.
  const failedCall = [stringAt(record, 'syscall'), stringAt(record, 'code')];
  if (failedCall.every(Boolean)) parts.push(failedCall.join(' '));
  const text = parts.join(': ') || stringAt(record, 'event');
  return text && `${typeof name === 'string' ? `[${name}] ` : ''}${text}`;
}

/** A client's error that holds the server's whole stderr as one escaped string. */
function fromEmbedded(line: string): string | undefined {
  const text = tryParseJson(/\bstderr"?[:=] ?("(?:[^"\\]|\\.)+")/.exec(line.slice(0, MAX_EMBEDDED_LENGTH))?.[1] ?? '');
  return typeof text === 'string' ? text : undefined;
}

function shorten(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH - 300)} … ${line.slice(-297)}` : line;
}

function unprefixed(line: string): string {
  const bare = PREFIXES.reduce(
    (rest, prefix) => rest.replace(prefix, ''),
    printable(shorten(line)).replace(PADDING, '$1 '),
  );
  return bare.replace(/[│║]$| \{ metadata: undefined \}$/, '').trimEnd();
}

function split(text: string): string[] {
  return text
    .replaceAll('\u00a0', ' ')
    .split(/\r\n|[\r\n]/)
    .filter((line) => line.trim() !== '');
}

/** The last lines of a text, as they were written. */
export function lastLines(text: string): string[] {
  return split(withoutBom(text.slice(-MAX_CHARACTERS))).slice(-MAX_LINES);
}

/** Undoes the indentation or quoting that a whole log gets when it is pasted. */
function unquoted(lines: readonly string[]): string[] {
  const margin = Math.min(...lines.map((line) => line.search(/[^\s>]|$/)));
  return lines.map((line) => line.slice(margin));
}

/** Any other prefix gives itself away by standing before a stack frame. */
function withoutFramePrefix(lines: readonly string[]): string[] {
  const prefix = lines.map((line) => BEFORE_FRAME.exec(line)?.[0]).findLast(Boolean);
  return lines.map((line) => (prefix && line.startsWith(prefix) ? line.slice(prefix.length + 1) : line));
}

/** A log's last lines as their author wrote them: no colours, times, JSON wrapping or prefixes. */
export function plainLines(text: string): string[] {
  const lines = unwrapped(unquoted(lastLines(text).filter((line) => line.trim() !== '>')))
    .flatMap((line) => split(fromJson(line) ?? fromJson(unprefixed(line)) ?? fromEmbedded(line) ?? line))
    .flatMap((line, index, all) => (index < all.length - MAX_JOINED_LINES ? line : split(unjoined(line))))
    .slice(-MAX_LINES)
    .map(unprefixed);
  return withoutFramePrefix(lines).filter((line) => !/^(?:\[\w+\])?$/.test(line));
}
