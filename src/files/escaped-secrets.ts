import { isSecretName, MASK } from '../core/redaction/redactor.ts';

// A file may spell a secret so that neither its value nor its name stands beside all of it.

const MEMBER = /^(\s*(?:- +)?)["']?([\w.-]{1,80})["']?[ \t]*([:=])[ \t]*(?:[&!]\S+[ \t]*)?(.*)/;
const OPENS_COLLECTION = /^\s*(?:[[{#]|- |["']?[\w.-]+["']?:(?:\s|$))/;
const TRIPLE_QUOTES = /"""|'''/g;
const LETTER_ESCAPE = /\\(?:u([\da-f]{4})|(\/)|.)/gi;
/** A pattern ends at an escape, where its string does not. */
const CUT_SHORT = /(?<=\[redacted\])(?:\\.(?:[^"\\]|\\.)*|''(?:[^']|'')*)/g;

const indentOf = (line: string): number => line.search(/\S|$/);

/** How many lines after this one carry on its value, if that is a string under a secret's name. */
function continuedFor(lines: readonly string[], index: number): number {
  const [, margin = '', name = '', separator, value = ''] = MEMBER.exec(lines[index] ?? '') ?? [];
  const [quotes, closing] = separator === '=' ? (value.match(TRIPLE_QUOTES) ?? []) : [];
  const continues = (at: number): boolean => {
    const line = lines[at];
    if (line === undefined) return false;
    if (quotes) return !closing && (at === index + 1 || !lines[at - 1]?.includes(quotes));
    return separator === ':' && (line.trim() === '' || indentOf(line) > margin.length);
  };
  const start = /^(?:#|$)/.test(value) ? (lines[index + 1] ?? '') : value;
  if (!continues(index + 1) || (!quotes && OPENS_COLLECTION.test(start)) || !isSecretName(name)) return 0;
  let count = 1;
  while (continues(index + count + 1)) count++;
  return count;
}

/** The lines that carry on a secret, as in a YAML block or a long TOML string, without their margins. */
export function continuedSecrets(lines: readonly string[]): string[] {
  const found: string[][] = [];
  for (let index = 0; index < lines.length; index++) {
    const count = continuedFor(lines, index);
    if (count > 0) found.push(lines.slice(index + 1, index + 1 + count));
    index += count;
  }
  return found.flat().flatMap((line) => line.trim() || []);
}

/** Masks a line's secrets even where escapes spell part of them. A line without one keeps its escapes. */
export function maskEscaped(line: string, mask: (text: string) => string): string {
  const decoded = line.replace(LETTER_ESCAPE, (whole, code?: string, slash?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (slash ?? whole),
  );
  const masked = mask(decoded);
  return masked.includes(MASK) ? masked.replace(CUT_SHORT, '') : line;
}
