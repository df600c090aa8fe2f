import { type StructuredPatchHunk, structuredPatch } from 'diff';
import { MASK, type Redactor } from '../core/redaction/redactor.ts';
import { printable } from '../core/text.ts';
import { continuedSecrets, maskEscaped } from './escaped-secrets.ts';

const CONTEXT_LINES = 3;
const MAX_LINE_LENGTH = 1000;
/** Redaction sees this much around what is shown of a long line, so that no cut parts a secret from its name. */
const REDACTION_MARGIN = 5000;

/** Each with its line break. */
const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The part of a long line, such as a whole minified file, where it starts to differ from `other`. */
function focus(line: string, other: string, margin: number): string {
  const length = MAX_LINE_LENGTH + 2 * margin;
  if (line.length <= length) return line;
  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const start = Math.max(same - margin - MAX_LINE_LENGTH / 10, 0);
  return `${start > 0 ? '…' : ''}${line.slice(start, start + length)}${start + length < line.length ? '…' : ''}`;
}

function shortened(lines: readonly string[], margin: number): string[] {
  const [removed, added] = ['-', '+'].map((sign) => lines.find((line) => line.startsWith(sign))?.slice(1) ?? '');
  return lines.map((line) => {
    const other = line.startsWith('-') ? added : removed;
    return line.charAt(0) + focus(line.slice(1), other ?? '', margin);
  });
}

const firstWord = (line: string): string =>
  /^\s*(?:- +)?["']?([^\s"',]*)/.exec(line.slice(0, MAX_LINE_LENGTH))?.[1] ?? '';

/** Secrets that only their neighbouring line gives away, as in a list with `--token` above its value. */
function secretsAcrossLines(
  allLines: readonly string[],
  firstLine: number,
  lineCount: number,
  redactor: Redactor,
): string[] {
  const lines = allLines.slice(Math.max(firstLine - 2, 0), firstLine - 1 + lineCount);
  const words = lines.map(firstWord);
  return redactor.data(words).flatMap((shown, index) => (shown === MASK ? (words[index] ?? []) : []));
}

interface Texts {
  before: string[];
  after: string[];
  continued: ReadonlySet<string>;
}

function renderHunk(hunk: StructuredPatchHunk, { before, after, continued }: Texts, redactor: Redactor): string[] {
  const { oldStart, oldLines, newStart, newLines } = hunk;
  const nearby = new Set([
    ...secretsAcrossLines(before, oldStart, oldLines, redactor),
    ...secretsAcrossLines(after, newStart, newLines, redactor),
  ]);
  const whole = hunk.lines.map((line) => {
    const content = line.slice(1).trim();
    const word = firstWord(content);
    const secret = continued.has(content) ? content : nearby.has(word) ? word : undefined;
    return secret === undefined ? line : line.charAt(0) + line.slice(1).replace(secret, MASK);
  });
  const lines = shortened(whole, REDACTION_MARGIN).map(
    (line) => line.charAt(0) + printable(maskEscaped(line.slice(1), (text) => redactor.configLine(text))),
  );
  const range = (start: number, length: number): string => `${length === 0 ? start - 1 : start},${length}`;
  return [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`, ...shortened(lines, 0)];
}

/** A unified diff for people to read, empty where nothing differs. Undefined stands for no file. */
export function redactedDiff(
  file: string,
  before: string | undefined,
  after: string | undefined,
  redactor: Redactor,
): string {
  if (before === after) return '';
  const [oldLines, newLines] = [linesOf(before ?? ''), linesOf(after ?? '')];
  const { hunks } = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: CONTEXT_LINES });
  const nameOf = (text: string | undefined): string => (text === undefined ? '/dev/null' : printable(file));
  const texts = {
    before: oldLines,
    after: newLines,
    continued: new Set([oldLines, newLines].flatMap(continuedSecrets)),
  };
  const body = hunks.flatMap((hunk) => renderHunk(hunk, texts, redactor));
  return [`--- ${nameOf(before)}`, `+++ ${nameOf(after)}`, ...body].join('\n');
}
