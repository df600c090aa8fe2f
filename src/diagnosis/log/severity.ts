import { phrases } from '../phrases.ts';
import { EXCEPTION, type LogEntry } from './entries.ts';

/**
 * How much an entry can have to do with a failure:
 * - `ready`: the server came up, so it survived whatever came before
 * - `handled`: a problem that it says it worked around
 * - `warning`, `routine`: by their log level
 * - `fatal`: an exception or panic, which ends the search for a cause
 * - `error`: reads like a complaint
 */
export type Severity = 'ready' | 'handled' | 'warning' | 'routine' | 'fatal' | 'error' | 'plain';

const READY = phrases('i')`
  \b(?:running|listening|started|serving|ready|connected)\b.{0,30}\b(?:on|via|over|using|with|in) (?:the )?stdio
  \bserver (?:is )?(?:ready|running|started|connected)\b  |  Processing request of type
  Proxy established successfully`;
const HANDLED = phrases('i')`
  fall(?:ing|s)?[ -]?back  |  fell back  |  \busing (?:the )?(?:defaults?|built-?in|cached?|in-memory|(?:port )?\d+)
  \binstead\)?\.?$(?<!\b(?:use|try|run) .{0,200})  |  \bcontinuing\b  |  \bignor(?:ing|ed)\b  |  \bskipp(?:ing|ed)\b
  \(optional\)  |  \boptional (?:dependency|module|feature|package|plugin)  |  non-?fatal
  (?:will be|is|are|features?|[;,](?: \w+){1,3}) disabled\b(?! on this system)  |  \bdisabling\b
  \b(?:retry|retried|refreshed|reconnected)\b.{0,30}(?:\b200\b|succe|\bok\b)  |  \brecovered\b(?!\])
  \btrying (?:port |next |another )  |  \bdefaulting to\b  |  \busing \S{1,60} as (?:the )?default
  [,;.] (?:creating|(?:starting|running|proceeding) (?:fresh|with|without|in|as)|will (?:be )?create)
  \b(?:will be|was|has been) (?:created|written|generated)\b  |  \bis optional\b  |  \bare retried\b`;
const ACTIVITY =
  /tip|checking|verifying|validating|looking for|register(?:ed|ing)|loaded|using|running in|picked up|found \d+/;
/** Advice, and a server's account of what it does. Both name troubles that it does not have. */
const NARRATION = [
  phrases('i')`^\W{0,4}${ACTIVITY}\b(?!.*\b(?:not|no|invalid|unsupported|denied|missing:|missing$|but)(?!\w))`,
  phrases('i')`
    \bto (?:opt[ -]out|disable|silence|suppress|hide|customi[sz]e|override|raise the|change the)\b
    \b(?:for|to (?:enable|use)) (?:\w+ ){1,2}(?:features|tools|limits)\b  |  \bmode:[ ]
    \bby (?:the )?(?:client|user)$`,
  /[:.] (?:ok|none|done|passed)\W{0,3}$|^\W{0,3}no \.env file\b|^usage: [\d$]/i,
];
const ERROR_CODE = /\bE[A-Z]{4,12}\b|[a-z](?:Error|Exception):|[❌✗✖]/u;
const LOGGER_NAMES = /(?:[\w.@/-]{1,40}\]?:?[ -]{1,3}\[?){0,2}?/;
const LEVEL = phrases('i')`
  ^\W{0,3}${LOGGER_NAMES}(warn(?:ing)?|info|debug|trace|notice|error|err|fatal|critical)(?:\]|:| {2}| - | \|| (?=[\w[]))
  \blevel=(\w+)`;
const RUNTIME_WARNING = /^\(node:\d+\) |\b[A-Z]\w{2,40}Warning: |^\s*⚠/;
const GIVES_UP = /\b(?:exiting|aborting|giving up|cannot (?:start|continue)|failed to start|shutting down due)\b/i;
const PANIC = phrases()`
  ^(?:panic: |fatal error: |Fatal Python error|Unhandled exception|Exception in thread|Segmentation fault|error: Uncaught)
  \b(?:[Uu]ncaught ?[Ee]xception|[Uu]nhandled ?(?:[Pp]romise ?)?[Rr]ejection):[ ]  |  \bpanicked at[ ]
  \(core dumped\)  |  Segmentation fault  |  \.rb:\d+:in .*\([\w:]+\)$`;
const NAMED_EXCEPTION = /^\s*(?:Uncaught )?(?:\w+\.){0,8}[A-Z]\w{1,60}(?:Error|Exception)(?: \[\w+\])?(?::|$)/;
/** Reports that there was a failure without saying which, so the cause lies further up. */
const VAGUE = phrases('i')`
  McpError: .{0,30}Connection closed  |  connect to (?:new )?MCP server[^:]*$
  (?:failed to|could not|unable to) (?:start|initiali[sz]e|load config\w*)(?: the)?(?: mcp)?(?: server)?\W*$
  (?:startup|initiali[sz]ation|validation) failed\W*$  |  invalid (?:configuration|environment(?: variables)?)\W*$
  SystemExit  |  [Cc]ommand failed  |  Error installing  |  ELIFECYCLE  |  exit status  |  exited
  ^(?:.{0,200}: )?(?:Aborted|Abort trap: 6)\b  |  exiting  |  aborting  |  non-zero exit status
  see (?:the )?(?:errors? |logs? )?above  |  Event loop is closed  |  I/O operation on closed file
  (?:error|exception) (?:has )?occurred\W*(?:$|Program will)  |  create the Java Virtual Machine
  compilation aborted  |  Install for \[.{1,200}\] failed`;
const COMPLAINT = /\b(?:error|err!|fatal|fail(?:ed|ure)|cannot|can't|couldn't|could not|unable|exception|critical)\b/i;

function isNarration(lines: readonly string[]): boolean {
  const text = lines.join(' ').replace(/\berror (?:report|track|logg)ing\b/i, '');
  return NARRATION.some((pattern) => pattern.test(lines[0] ?? '')) && !COMPLAINT.test(text) && !ERROR_CODE.test(text);
}

export function severityOf({ lines, hasStack }: LogEntry): Severity {
  const headline = lines[0] ?? '';
  const tagged = LEVEL.exec(headline);
  const level = (tagged?.[1] ?? tagged?.[2] ?? '').toLowerCase();
  const thrown = lines.some((line) => PANIC.test(line)) || NAMED_EXCEPTION.test(headline);
  if (!thrown && !GIVES_UP.test(headline)) {
    if (HANDLED.test(headline) && !(hasStack && EXCEPTION.test(headline))) return 'handled';
    if (level.startsWith('warn') || RUNTIME_WARNING.test(headline)) return 'warning';
    if (READY.test(headline) && !/\b(?:not|no|already|another|is the)\b/i.test(headline) && !COMPLAINT.test(headline)) {
      return 'ready';
    }
    if (/^(?:info|debug|trace|notice)$/.test(level) && !COMPLAINT.test(headline)) return 'routine';
    if (!hasStack && isNarration(lines)) return 'handled';
  }
  if ((thrown || hasStack) && !VAGUE.test(headlineOf(lines))) return 'fatal';
  return hasStack || lines.some((line) => COMPLAINT.test(line)) ? 'error' : 'plain';
}

/** The entry is labelled as an error and says which, so an unlabelled line before it is beside the point. */
export function isOutright({ lines }: LogEntry): boolean {
  return /^\W{0,3}(?:error|fatal)\b/i.test(lines[0] ?? '') && !lines.some((line) => VAGUE.test(line));
}

/** The line that names an entry's error. Python puts it last, after the groups and causes that wrap it. */
export function headlineOf(lines: readonly string[]): string {
  const named = lines.filter((line) => EXCEPTION.test(line));
  if (lines.some((line) => /Traceback \(most|ExceptionGroup: /.test(line))) return named.at(-1) ?? lines.at(-1) ?? '';
  const headline = named[0] ?? lines.find((line) => PANIC.test(line)) ?? lines[0] ?? '';
  return /:$|validation errors? for \w+$/.test(headline)
    ? `${headline} ${lines[lines.indexOf(headline) + 1]?.trim() ?? ''}`
    : headline;
}
