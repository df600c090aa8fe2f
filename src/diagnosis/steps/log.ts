import type { Diagnosis } from '../../core/diagnosis.ts';
import type { LogEntry } from '../log/entries.ts';
import type { ParsedLog, RankedEntry } from '../log/parsed-log.ts';
import { isOutright } from '../log/severity.ts';
import { phrases } from '../phrases.ts';
import { applyRules, type DiagnosisRule, type RuleMatch } from '../rule.ts';
import { SUBJECT_RULES } from '../rules/by-words/subjects.ts';
import { RULES } from '../rules/index.ts';
import { INSTALL_RULE } from '../rules/network.ts';
import { BAD_TOOL_RULE, DEAF_RULE, HEADER_FRAMING_RULE, STRAY_OUTPUT_RULE } from '../rules/protocol.ts';
import { plainDiagnosis, quoted } from '../verdict.ts';

const MAX_ENTRIES = 60;
const MAX_CHARACTERS = 24_000;
const MAX_COMPLAINTS = 5;

const NEGATIVE = phrases('iu')`
  \b(?:not?|never|missing|invalid|expired|denied|refused|rejected|required?s?|must|needs?|already|another)\b
  \b(?:un(?!der|til|it)[a-z]{5,}|in(?:correct|compatible|sufficient))\b
  \b(?:too|out|exceeded|corrupt\w*|forbidden|lost|locked|busy|down)\b
  n['’]t\b  |  [a-z](?:Error|Exception)  |  [^\p{ASCII}]{4}  |  [❌✗✖]`;

const PENDING_RULES = RULES.filter((rule) => rule.evenIfAlive && rule.cause === 'auth-required');

/** Signals that a process raises against itself, after saying why. */
const SELF_INFLICTED = new Set(['SIGABRT', 'SIGTRAP', 'SIGIOT']);

/** The process did not end by its own choice, so its last complaint need not be the reason. */
function wasInterrupted({ hang, signal }: ParsedLog): boolean {
  return hang === true || (signal !== undefined && !SELF_INFLICTED.has(signal));
}

/** The last entries, latest first, as many as can be read quickly. */
function latest({ entries }: ParsedLog): RankedEntry[] {
  let characters = 0;
  const isAffordable = ({ lines }: RankedEntry): boolean => {
    const before = characters;
    characters += lines.join('').length;
    return before <= MAX_CHARACTERS;
  };
  return entries.slice(-MAX_ENTRIES).reverse().filter(isAffordable);
}

/** Some clients log all of a server's stderr as "info", the reason for a failed start too. */
function isLastComplaint({ entries, exitCode, served }: ParsedLog, entry: RankedEntry): boolean {
  return Boolean(exitCode) && !served && entry === entries.at(-1) && NEGATIVE.test(entry.lines.join(' '));
}

/** The entries that may hold the cause, latest first: back to a fatal error, or to a sign that all was still well. */
export function candidates(log: ParsedLog): RankedEntry[] {
  const { phase } = log;
  const found: RankedEntry[] = [];
  for (const entry of latest(log)) {
    const { severity } = entry;
    if (severity === 'ready') break;
    if (severity === 'routine' && phase === 'running' && !/shut|clos|exit|stop|clean/i.test(entry.lines[0] ?? ''))
      break;
    if (severity === 'handled' || (severity === 'routine' && !isLastComplaint(log, entry))) continue;
    const movedOn = phase === 'running' && found.filter((later) => later.severity === 'plain').length > 1;
    if (movedOn && severity !== 'fatal') break;
    if (
      found.some(isOutright) &&
      severity !== 'fatal' &&
      !isOutright(entry) &&
      !/^\W{0,3}[❌✗]/u.test(entry.lines[0] ?? '')
    )
      break;
    found.push(entry);
    if (severity === 'fatal') break;
  }
  return found;
}

function firstMatch(
  rules: readonly DiagnosisRule[],
  entries: readonly RankedEntry[],
  log: ParsedLog,
): RuleMatch | undefined {
  for (const entry of entries) {
    const match = applyRules(rules, entry, log);
    if (match) return match;
  }
  return undefined;
}

/** A sentence that quotes a line of an entry, and says where it stood. */
export function citation({ errorReply, stderr, entries }: ParsedLog, entry: LogEntry, line: string): string {
  const isReply = errorReply !== undefined && (!stderr || entry === entries.at(-1));
  return isReply ? `The call says ${quoted(line.replace(/^Error: /, ''))}.` : `The log says ${quoted(line)}.`;
}

function toDiagnosis(log: ParsedLog, { rule, summary, fix, line, entry }: RuleMatch, certain: boolean): Diagnosis {
  const permanent = certain && !rule.transient;
  const diagnosis = plainDiagnosis(rule.cause, `${summary} ${citation(log, entry, line)}`, fix, entry.lines);
  return { ...diagnosis, permanent, ...(rule.lacksGrant && { lacksGrant: true }) };
}

function byLastError(log: ParsedLog, errors: readonly RankedEntry[]): Diagnosis | undefined {
  const running = log.phase === 'running';
  const interrupted = wasInterrupted(log);
  const rules = RULES.filter((rule) => !(running && (rule.startupOnly || (interrupted && !rule.evenIfAlive))));
  const [strong, weak] = [rules.filter((rule) => !rule.weak), rules.filter((rule) => rule.weak)];
  const match = firstMatch(strong, errors, log) ?? firstMatch(weak, errors, log);
  // After a good handshake, a new process is worth a try whatever the old one said.
  const worthRestart = running && log.ended;
  return match && toDiagnosis(log, match, !worthRestart && (!interrupted || match.rule.evenIfAlive === true));
}

/** Clients log stray output and bad tools as a warning, and servers a pending sign-in as routine, at any point. */
function byRemark(log: ParsedLog): Diagnosis | undefined {
  if (log.phase === 'running' && log.ended) return undefined;
  const rules = [
    ...(log.served || log.ended ? [] : PENDING_RULES),
    BAD_TOOL_RULE,
    HEADER_FRAMING_RULE,
    STRAY_OUTPUT_RULE,
  ];
  const entries = latest(log);
  const match = firstMatch(rules, entries, log) ?? firstMatch([DEAF_RULE], entries.slice(0, 1), log);
  return match && toDiagnosis(log, match, true);
}

/** A warning that nothing ordinary follows may be why a start failed, but not surely enough to stop trying. */
function byLastWarning(log: ParsedLog, candidates: readonly RankedEntry[]): Diagnosis | undefined {
  if (log.served || wasInterrupted(log)) return undefined;
  const movedOn = candidates.findIndex(({ severity }) => severity === 'plain');
  const warnings = candidates
    .slice(0, movedOn < 0 ? MAX_COMPLAINTS : movedOn)
    .filter(({ lines }, index) => (index === 0 && log.ended) || /\bfailed\b/i.test(lines[0] ?? ''));
  const match = firstMatch(RULES, warnings, log);
  return match && toDiagnosis(log, match, false);
}

/** A server that died while serving has crashed, whatever its last error was about. */
function bySubject(log: ParsedLog, errors: readonly RankedEntry[]): Diagnosis | undefined {
  const died = log.served && (log.ended || errors.some(({ severity }) => severity === 'fatal'));
  if (died || wasInterrupted(log)) return undefined;
  // Where nothing shows that the server failed, a line has to say so itself.
  const isComplaint = ({ severity, lines }: RankedEntry): boolean =>
    severity === 'error' || (!log.served && (log.ended || severity === 'fatal' || NEGATIVE.test(lines.join(' '))));
  const complaints = errors.filter(isComplaint);
  const match = firstMatch(SUBJECT_RULES, complaints.slice(0, MAX_COMPLAINTS), log);
  return match && toDiagnosis(log, match, false);
}

/** What the text says. */
export function byLog(log: ParsedLog): Diagnosis | undefined {
  const all = candidates(log);
  const errors = all.filter(({ severity }) => severity !== 'warning');
  const verdict = byLastError(log, errors);
  if (verdict || errors.some(({ severity }) => severity === 'fatal')) return verdict ?? bySubject(log, errors);
  return byRemark(log) ?? bySubject(log, errors) ?? byLastWarning(log, all);
}

/** A start that has got no further than a download. */
export function byInstall(log: ParsedLog): Diagnosis | undefined {
  if (log.served || (log.ended && !wasInterrupted(log))) return undefined;
  const match = firstMatch([INSTALL_RULE], latest(log).reverse(), log);
  const finished = /^(?:Installed \d+ packages?|Status: Downloaded|added \d+ packages)[^\n]*\n./m.test(log.log);
  return match && !finished ? toDiagnosis(log, match, false) : undefined;
}
