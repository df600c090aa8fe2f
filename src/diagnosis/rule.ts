import type { Cause } from '../core/diagnosis.ts';
import { oneLine, truncate } from '../core/text.ts';
import { FACTS } from './facts.ts';
import type { Entry } from './log/entries.ts';
import type { Scene } from './log/parsed-log.ts';
import { wordsOf } from './log/words.ts';
import { quoted } from './verdict.ts';

/**
 * One kind of failure. In its wording, `{name}` is a named group of the pattern that matched, or else one of `FACTS`.
 * A rule whose facts can't be found doesn't apply, unless they have a default, as in `{name|default}`, or stand in an
 * optional part, as in `<< on {name}>>`.
 */
export interface Rule {
  cause: Cause;
  /** Any one must match the entry's words. */
  match: readonly RegExp[];
  /** The patterns read `wordsOf` the entry, and not its exact text. */
  byWords?: boolean;
  /** `whole` is the entry with its stack. */
  when?(scene: Scene, whole: string): boolean;
  summary: string;
  fix: string;
  /** Trying again may help. */
  transient?: boolean;
  /** A server that has been serving was launched correctly, so this wording must then mean something else. */
  startupOnly?: boolean;
  /** Counts only where no other entry explains the failure. */
  weak?: boolean;
  /** Explains a process that is stuck or was killed, and not only one that gave up. */
  evenIfAlive?: boolean;
}

export interface Finding {
  rule: Rule;
  summary: string;
  fix: string;
  /** The words that matched, with those around them. */
  line: string;
  entry: Entry;
}

const LONGEST_FACT = 300;
const MOST_WORDS = 6;
const LONGEST_ENTRY = 4000;
const LONGEST_LEAD = 140;

/** A name or a path stands as it is. What is long enough to be a sentence could pass for ours. */
function shown(fact: string): string {
  const text = truncate(oneLine(fact), LONGEST_FACT);
  return text.split(' ').length > MOST_WORDS ? quoted(text) : text;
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
  return text.length > LONGEST_ENTRY ? `${text.slice(0, LONGEST_ENTRY / 2)}\n${text.slice(-LONGEST_ENTRY / 2)}` : text;
}

/** The line of a match, without a long run of wrappers before it, and with the details that it announces. */
function excerpt(text: string, { input, index }: RegExpExecArray): string {
  const before = input.slice(0, index).split('\n');
  const [line = '', ...after] = text.split('\n').slice(before.length - 1);
  const lead = input === text ? (before.at(-1)?.length ?? 0) : 0;
  const said = lead > LONGEST_LEAD ? `…${line.slice(lead - LONGEST_LEAD / 2)}` : line;
  return /[:[{]$/.test(line) ? [said, ...after].join(' ') : said;
}

/** The first of the rules that explains the entry. */
export function applyRules(rules: readonly Rule[], entry: Entry, scene: Scene): Finding | undefined {
  const [text, whole] = [bounded(entry.lines), bounded(entry.whole)];
  let words: string | undefined;
  for (const rule of rules) {
    if (rule.byWords) words ??= wordsOf(text);
    const read = (rule.byWords && words) || text;
    const found = rule.match.find((pattern) => pattern.test(read))?.exec(read);
    if (!found || rule.when?.(scene, whole) === false) continue;
    const factOf = (name: string): string | undefined => found.groups?.[name] ?? FACTS[name]?.(text, scene);
    const [summary, fix] = [fill(rule.summary, factOf), fill(rule.fix, factOf)];
    if (summary && fix) return { rule, summary, fix, line: excerpt(text, found), entry };
  }
  return undefined;
}
