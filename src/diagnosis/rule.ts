import type { Cause, Diagnosis, Failure } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';
import { FACTS } from './facts.ts';
import type { LogEntry } from './log/entries.ts';
import type { ParsedLog } from './log/parsed-log.ts';
import { wordsOf } from './log/words.ts';
import { quoted } from './verdict.ts';

/**
 * One kind of failure. In its wording, `{name}` is a named group of the pattern that matched, or else one of `FACTS`.
 * A rule whose facts can't be found doesn't apply, unless they have a default, as in `{name|default}`, or stand in an
 * optional part, as in `<< on {name}>>`.
 */
export interface DiagnosisRule {
  cause: Cause;
  /** A log that this rule explains and no earlier one does, which a test checks. Bare text is of a failed start. */
  example: string | Failure;
  /** Any one must match the entry's words. The first that does gives the facts. */
  match: RegExp | readonly RegExp[];
  /** The patterns read `wordsOf` the entry, and not its exact text. */
  byWords?: boolean;
  /** `whole` is the entry with its stack. */
  when?(log: ParsedLog, whole: string): boolean;
  summary: string;
  fix: string;
  lacksGrant?: Diagnosis['lacksGrant'];
  /** Trying again may help. */
  transient?: boolean;
  /** A server that has been serving was launched correctly, so this wording must then mean something else. */
  startupOnly?: boolean;
  /** Counts only where no other entry explains the failure. */
  weak?: boolean;
  /** Explains a process that is stuck or was killed, and not only one that gave up. */
  evenIfAlive?: boolean;
}

export interface RuleMatch {
  rule: DiagnosisRule;
  summary: string;
  fix: string;
  /** The words that matched, with those around them. */
  line: string;
  entry: LogEntry;
}

const MAX_FACT_LENGTH = 300;
const MAX_WORDS = 6;
const MAX_ENTRY_LENGTH = 4000;
const MAX_LEAD_LENGTH = 140;

/** A name or a path stands as it is. What is long enough to be a sentence could pass for ours. */
function shown(fact: string): string {
  const text = truncate(oneLine(fact), MAX_FACT_LENGTH);
  return text.split(' ').length > MAX_WORDS ? quoted(text) : text;
}

function fill(template: string, factOf: (name: string) => string | undefined): string | undefined {
  let complete = true;
  const filled = template.replace(/<<(.*?)>>|\{(\w+)(?:\|([^}]*))?\}/g, (_all, part, name, fallback) => {
    if (part !== undefined) return fill(part, factOf) ?? '';
    const found = factOf(name);
    const fact = found === undefined ? fallback : shown(found);
    complete &&= fact !== undefined;
    return fact ?? '';
  });
  return complete ? filled : undefined;
}

function bounded(lines: readonly string[]): string {
  const text = lines.join('\n');
  return text.length > MAX_ENTRY_LENGTH
    ? `${text.slice(0, MAX_ENTRY_LENGTH / 2)}\n${text.slice(-MAX_ENTRY_LENGTH / 2)}`
    : text;
}

/** The line of a match, without a long run of wrappers before it, and with the details that it announces. */
function excerpt(text: string, { input, index }: RegExpExecArray): string {
  const before = input.slice(0, index).split('\n');
  const [line = '', ...after] = text.split('\n').slice(before.length - 1);
  const lead = input === text ? (before.at(-1)?.length ?? 0) : 0;
  const said = lead > MAX_LEAD_LENGTH ? `…${line.slice(lead - MAX_LEAD_LENGTH / 2)}` : line;
  return /[:[{]$/.test(line) ? [said, ...after].join(' ') : said;
}

/** The first of the rules that explains the entry. */
export function applyRules(rules: readonly DiagnosisRule[], entry: LogEntry, log: ParsedLog): RuleMatch | undefined {
  const [text, whole] = [bounded(entry.lines), bounded(entry.whole)];
  let words: string | undefined;
  for (const rule of rules) {
    if (rule.byWords) words ??= wordsOf(text);
    const read = (rule.byWords && words) || text;
    const found = [rule.match]
      .flat()
      .find((pattern) => pattern.test(read))
      ?.exec(read);
    if (!found || rule.when?.(log, whole) === false) continue;
    const factOf = (name: string): string | undefined => found.groups?.[name] ?? FACTS[name]?.(text, log);
    const [summary, fix] = [fill(rule.summary, factOf), fill(rule.fix, factOf)];
    if (summary && fix) return { rule, summary, fix, line: excerpt(text, found), entry };
  }
  return undefined;
}
