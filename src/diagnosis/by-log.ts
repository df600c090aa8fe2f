import type { Scene, WeighedEntry } from './log/parsed-log.ts';
import { isOutright } from './log/severity.ts';
import { applyRules, type Finding, type Rule } from './rule.ts';
import { RULES } from './rules/index.ts';
import { INSTALL_RULE } from './rules/network.ts';
import { BAD_TOOL_RULE, DEAF_RULE, STRAY_OUTPUT_RULE } from './rules/protocol.ts';
import { SUBJECT_RULES } from './rules/subjects.ts';
import { quoted, type Verdict } from './verdict.ts';

const MOST_ENTRIES = 60;
const MOST_CHARACTERS = 24_000;
const MOST_COMPLAINTS = 5;

const NEGATIVE =
  /\b(?:not?|never|missing|invalid|expired|denied|refused|rejected|required?s?|must|needs?|already|another|un(?!der|til|it)[a-z]{5,}|in(?:correct|compatible|sufficient)|too|out|exceeded|corrupt\w*|forbidden|lost|locked|busy|down)\b|n['’]t\b|[a-z](?:Error|Exception)|[^\p{ASCII}]{4}|[❌✗✖]/iu;

const PENDING_RULES = RULES.filter((rule) => rule.evenIfAlive && rule.cause === 'auth-required');

/** Signals that a process raises against itself, after saying why. */
const SELF_INFLICTED = new Set(['SIGABRT', 'SIGTRAP', 'SIGIOT']);

/** The process did not end by its own choice, so its last complaint need not be the reason. */
function wasInterrupted({ hang, signal }: Scene): boolean {
  return hang === true || (signal !== undefined && !SELF_INFLICTED.has(signal));
}

/** The last entries, latest first, as many as can be read quickly. */
function latest({ entries }: Scene): WeighedEntry[] {
  let characters = 0;
  const isAffordable = ({ lines }: WeighedEntry): boolean => {
    const before = characters;
    characters += lines.join('').length;
    return before <= MOST_CHARACTERS;
  };
  return entries.slice(-MOST_ENTRIES).reverse().filter(isAffordable);
}

/** Some clients log all of a server's stderr as "info", the reason for a failed start too. */
function isLastComplaint({ entries, exitCode, served }: Scene, entry: WeighedEntry): boolean {
  return Boolean(exitCode) && !served && entry === entries.at(-1) && NEGATIVE.test(entry.lines.join(' '));
}

/** The entries that may hold the cause, latest first: back to a fatal error, or to a sign that all was still well. */
export function suspects(scene: Scene): WeighedEntry[] {
  const { phase } = scene;
  const found: WeighedEntry[] = [];
  for (const entry of latest(scene)) {
    const { weight } = entry;
    if (weight === 'ready') break;
    if (weight === 'routine' && phase === 'running' && !/shut|clos|exit|stop|clean/i.test(entry.lines[0] ?? '')) break;
    if (weight === 'handled' || (weight === 'routine' && !isLastComplaint(scene, entry))) continue;
    const movedOn = phase === 'running' && found.filter((later) => later.weight === 'plain').length > 1;
    if (movedOn && weight !== 'fatal') break;
    if (
      found.some(isOutright) &&
      weight !== 'fatal' &&
      !isOutright(entry) &&
      !/^\W{0,3}[❌✗]/u.test(entry.lines[0] ?? '')
    )
      break;
    found.push(entry);
    if (weight === 'fatal') break;
  }
  return found;
}

function firstFinding(rules: readonly Rule[], entries: readonly WeighedEntry[], scene: Scene): Finding | undefined {
  for (const entry of entries) {
    const finding = applyRules(rules, entry, scene);
    if (finding) return finding;
  }
  return undefined;
}

function toVerdict({ rule, summary, fix, line, entry }: Finding, certain: boolean): Verdict {
  const permanent = certain && !rule.transient;
  return { cause: rule.cause, permanent, summary: `${summary} The log says ${quoted(line)}.`, fix, lines: entry.lines };
}

function byLastError(scene: Scene, errors: readonly WeighedEntry[]): Verdict | undefined {
  const running = scene.phase === 'running';
  const interrupted = wasInterrupted(scene);
  const rules = RULES.filter((rule) => !(running && (rule.startupOnly || (interrupted && !rule.evenIfAlive))));
  const [strong, weak] = [rules.filter((rule) => !rule.weak), rules.filter((rule) => rule.weak)];
  const finding = firstFinding(strong, errors, scene) ?? firstFinding(weak, errors, scene);
  // After a good handshake, a new process is worth a try whatever the old one said.
  const worthRestart = running && scene.ended;
  return finding && toVerdict(finding, !worthRestart && (!interrupted || finding.rule.evenIfAlive === true));
}

/** Clients log stray output and bad tools as a warning, and servers a pending sign-in as routine, at any point. */
function byRemark(scene: Scene): Verdict | undefined {
  if (scene.phase === 'running' && scene.ended) return undefined;
  const rules = [...(scene.served || scene.ended ? [] : PENDING_RULES), BAD_TOOL_RULE, STRAY_OUTPUT_RULE];
  const entries = latest(scene);
  const finding = firstFinding(rules, entries, scene) ?? firstFinding([DEAF_RULE], entries.slice(0, 1), scene);
  return finding && toVerdict(finding, true);
}

/** A warning that nothing ordinary follows may be why a start failed, but not surely enough to stop trying. */
function byLastWarning(scene: Scene, candidates: readonly WeighedEntry[]): Verdict | undefined {
  if (scene.served || wasInterrupted(scene)) return undefined;
  const movedOn = candidates.findIndex(({ weight }) => weight === 'plain');
  const warnings = candidates
    .slice(0, movedOn < 0 ? MOST_COMPLAINTS : movedOn)
    .filter(({ lines }, index) => (index === 0 && scene.ended) || /\bfailed\b/i.test(lines[0] ?? ''));
  const finding = firstFinding(RULES, warnings, scene);
  return finding && toVerdict(finding, false);
}

/** A server that died while serving has crashed, whatever its last error was about. */
function bySubject(scene: Scene, errors: readonly WeighedEntry[]): Verdict | undefined {
  const died = scene.served && (scene.ended || errors.some(({ weight }) => weight === 'fatal'));
  if (died || wasInterrupted(scene)) return undefined;
  // Where nothing shows that the server failed, a line has to say so itself.
  const isComplaint = ({ weight, lines }: WeighedEntry): boolean =>
    weight === 'error' || (!scene.served && (scene.ended || weight === 'fatal' || NEGATIVE.test(lines.join(' '))));
  const complaints = errors.filter(isComplaint);
  const finding = firstFinding(SUBJECT_RULES, complaints.slice(0, MOST_COMPLAINTS), scene);
  return finding && toVerdict(finding, false);
}

/** What the text says. */
export function byLog(scene: Scene): Verdict | undefined {
  const candidates = suspects(scene);
  const errors = candidates.filter(({ weight }) => weight !== 'warning');
  const verdict = byLastError(scene, errors);
  if (verdict || errors.some(({ weight }) => weight === 'fatal')) return verdict ?? bySubject(scene, errors);
  return byRemark(scene) ?? bySubject(scene, errors) ?? byLastWarning(scene, candidates);
}

/** A start that has got no further than a download. */
export function byInstall(scene: Scene): Verdict | undefined {
  if (scene.served || (scene.ended && !wasInterrupted(scene))) return undefined;
  const finding = firstFinding([INSTALL_RULE], latest(scene).reverse(), scene);
  const finished = /^(?:Installed \d+ packages?|Status: Downloaded|added \d+ packages)[^\n]*\n./m.test(scene.log);
  return finding && !finished ? toVerdict(finding, false) : undefined;
}
