import { isContainerEngine } from '../core/containers.ts';
import { specOfCommand } from '../packages/runners.ts';
import type { ParsedLog } from './log/parsed-log.ts';
import { phrases } from './phrases.ts';

/** Finds one key fact for a rule's wording, given the text of the entry that the rule matched. */
type Finder = (text: string, log: ParsedLog) => string | undefined;

function first(text: string, ...patterns: RegExp[]): string | undefined {
  for (const pattern of patterns) {
    const found = pattern.exec(text);
    if (found) return found[1] ?? found[0];
  }
  return undefined;
}

const VARIABLE = /(?<![\w/.-])[A-Z][A-Z\d]{0,40}(?:_[A-Z\d]{1,40}){1,10}(?![\w/]|\.\w)/g;
const CAPITALS = /\b(?!ERROR|FATAL|CRITICAL|WARN|INFO|DEBUG|JSON|HTTP|README|ENOENT|EACCES)[A-Z]{4,30}\b/g;
const ERROR_CODE =
  /^(?:ERR_|UND_ERR|EAI_|E_|ERROR_)|(?:_ERROR|_FOUND|_FAILED|_REQUIRED|_MISSING|_INVALID)$|^(?:MISSING|INVALID)_/;
const READS_VARIABLE = /(?:process\.env\.|process\.env\[['"]|(?:getenv|environ\.get)\(['"])([A-Z][A-Z\d_]{1,100})/;
const MAX_VARIABLES = 6;

function variables(text: string): string | undefined {
  // A name without an underscore looks like any capitalised word, unless the text says what it is.
  const found = text.match(VARIABLE) ?? (/\benv(?:ironment)?\b/i.test(text) ? text.match(CAPITALS) : null);
  const names = new Set(found?.filter((name) => !ERROR_CODE.test(name)));
  return [...names].slice(0, MAX_VARIABLES).join(', ') || undefined;
}

const TAKES_VALUE = phrases()`
  ^-[ehlmpuvw]$  |  ^--(?:env|env-file|volume|mount|name|net|network|publish|user|workdir|platform|entrypoint)$
  ^--(?:label|memory|cpus|pull|add-host|hostname|cap-add|cap-drop|security-opt|tmpfs)$`;

export const runsContainer = (log: ParsedLog): boolean => isContainerEngine(log.program);

/** The package or image that the command would download. */
export function packageOf(log: ParsedLog): string | undefined {
  const { command = '', args = [] } = log;
  if (!runsContainer(log)) return specOfCommand([command, ...args]);
  return args.find((word, index) => !/^(?:-.*|run|exec)$/.test(word) && !TAKES_VALUE.test(args[index - 1] ?? ''));
}

/** Without its query and credentials, which may be secret. */
function bareUrl(url: string | undefined): string | undefined {
  return url?.replace(/[?#].*/, '').replace(/\/\/[^/]*@/, '//');
}

const URL_IN_TEXT = /\b(?:https?|wss?):\/\/(?!developer\.mozilla|errors\.pydantic)[^\s'"`<>)]{0,300}[\w/]/;
const HOST_AND_PORT = /(?:\b(?:\d{1,3}\.){3}\d{1,3}|\blocalhost|\[?::1?\]?):\d{2,5}\b/;

function peer(text: string, log: ParsedLog): string | undefined {
  const split = /(?:host=|server at |\(|at )['"]([\w.:-]{1,200})['"](?: \([^)]{1,50}\))?, (?:port[= ])?(\d{2,5})/.exec(
    text,
  );
  return (
    bareUrl(log.url ?? first(text, URL_IN_TEXT)) ??
    (split ? `${split[1]}:${split[2]}` : undefined) ??
    first(
      text,
      /(?:ENOTFOUND|EAI_AGAIN|lookup|resolve host:?|UnknownHostException:) '?([\w.-]{1,200})/,
      HOST_AND_PORT,
    ) ??
    bareUrl(first(log.log, URL_IN_TEXT) ?? log.args?.find((arg) => /^https?:/.test(arg)))
  );
}

const PORT = [
  /\bport[ :=]{1,3}'?(\d{2,5})\b/i,
  /', (\d{2,5})(?:, \d+, \d+)?\)/,
  /(?:[a-z\]: ]|\.\d{1,3}):(\d{2,5})\b(?!:\d)/,
];

function port(text: string, { log, args = [] }: ParsedLog): string | undefined {
  return (
    first(text, ...PORT) ??
    first(args.join(' '), ...PORT) ??
    first(log, ...PORT.slice(0, 1), /\/\/[\w.]{1,99}:(\d{2,5})/)
  );
}

const PATHS = [
  /(?:ENOENT|EACCES|EPERM|EROFS|ENOTDIR|EISDIR|EBUSY): [^'\n]{0,60}'([^'\n]{1,400})'/,
  /\[(?:Errno|WinError) \d+\] [^'\n]{0,120}'([^'\n]{1,400})'/,
  /['"`‘]((?:[A-Za-z]:[\\/]|~?\/|\.\.?[\\/])[^'"`’\n]{1,400})['"`’]/,
  /\b(?:open|stat|mkdir|chdir|jarfile|path|directory|file):? ((?:[A-Za-z]:[\\/]|[~.]{0,2}\/)[^:\n,]{1,400}?)(?=$|[:,]| (?:does|is|not|was|\())/m,
  /(?<![\w:/.])((?:[A-Za-z]:\\|[~.]{0,2}\/(?!\/|bin\/\w*sh:))[^\s:'",)]{1,400})/,
  /['"`]([\w.-]{1,100}[./][\w./-]{1,200})['"`]/,
];

const isPathArgument = (arg: string): boolean =>
  /^(?:[A-Za-z]:[\\/]|[~.]{0,2}\/)(?!c$|.*\.(?:[cm]?[jt]s|py|jar)$)/.test(arg);

export const FACTS: Readonly<Record<string, Finder>> = {
  variables,
  variableInSource: (_text, { entries }) =>
    first(entries.findLast(({ hasStack }) => hasStack)?.whole.join('\n') ?? '', READS_VARIABLE),
  peer,
  port,
  path: (text) => first(text, ...PATHS),
  // SQLite and uv, among others, do not say which path they missed.
  missingPath: (text, { args = [] }) =>
    first(text, ...PATHS) ?? (args.filter(isPathArgument).join(' or ') || undefined),
  earlierPath: (_text, { log }) => first(log, /director\w+:? ([^\n,]{1,400}), skipping/, ...PATHS),
  command: (_text, { command }) => command,
  firstArgument: (_text, { args }) => args?.[0],
  schemaField: (text) => first(text, /\b(?:input|output)_?schema\b/i),
  package: (_text, log) => packageOf(log),
  npxFolder: (_text, { log }) =>
    first(log, /(?:[A-Za-z]:\\|\/(?!\/))[^\s'"(]{0,300}?_npx[\\/][\da-f]{4,32}/, /_npx[\\/][\da-f]{4,32}/),
  unknownSettings: (text) =>
    [...text.matchAll(/(\w{1,100})\s+Extra (?:inputs are|fields) not permitted/gi)]
      .map(([, name]) => name)
      .slice(0, MAX_VARIABLES)
      .join(', ') || undefined,
  socket: (text) => first(text, /(?:unix|npipe):\/\/[^\s:;]{0,200}\w/, /\/\/\.\/pipe\/\w+/, /\/[\w./-]{1,200}\.sock\b/),
  code: (text) =>
    first(text, /\bcode:? '?([A-Z][A-Z\d_]{3,60})\b/, /\b(?:UND_ERR_\w+|E[A-Z]{2}[A-Z_]{3,12})\b(?<!ERROR)/),
  option: (text) => first(text, /(?<![\w-])--?[a-zA-Z][\w-]{0,60}/),
  refusedWord: (_text, { log }) => first(log, /(?:unexpected argument|unrecognized subcommand) '([^'\n]{1,200})'/),
  nodeVersion: (_text, { log, command = '' }) =>
    first(`${log}\n${command}`, /(?:Node\.js |current: \{ node: '|node[\\/])(v\d+\.\d+\.\d+)/),
  nodeWanted: (_text, { log }) => first(log, /required: \{ node: '([^']{1,60})'/),
  retryAfter: (text, { retryAfterMs }) =>
    retryAfterMs ? String(Math.ceil(retryAfterMs / 1000)) : first(text, /retry.after"?:? ?(\d{1,6})\b/i),
  oauthError: (text) =>
    first(text, /\b(?:invalid_(?:token|grant|client|scope)|insufficient_scope|unauthorized_client)\b/),
  signInUrl: (_text, { log }) => bareUrl(first(log, /(?:visit|open|go to|browser)[^/]{0,120}?(https?:\/\/\S{1,300})/i)),
  loginCommand: (_text, { loginCommand }) => loginCommand,
  location: (text) => bareUrl(first(text, /^(?:< )?location: (\S{1,300})/im)),
  scope: (text) => first(text, /\bscope="([^"]{1,200})"/),
};
