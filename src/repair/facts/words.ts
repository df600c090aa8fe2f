import { ANY_REFERENCE } from '../../core/redaction/harmless.ts';

const WORD = new RegExp(`(?:${ANY_REFERENCE.source}|"[^"]*"|'[^']*'|\\\\ |\\S)+`, 'g');
const QUOTING = /"([^"]*)"|'([^']*)'|\\( )/g;
const OPERATOR = /^(?:[|&;]|\d?>|<$)|;$|\$\(|`/;

/**
 * A line's words, or undefined where it needs a shell. Unlike a shell, this leaves clients' references and the
 * backslashes of Windows' paths as they are.
 */
export function splitWords(line: string): string[] | undefined {
  const words = line.match(WORD) ?? [];
  if (words.some((word) => OPERATOR.test(word.replace(QUOTING, 'x')))) return undefined;
  return words.map((word) => word.replace(QUOTING, '$1$2$3'));
}

/** Joins each run of words that spells a path with spaces. */
export function joinPaths(words: readonly string[], exists: (path: string) => boolean): string[] {
  const [first] = words;
  if (first === undefined) return [];
  const spells = (_word: string, last: number): boolean => last > 0 && exists(words.slice(0, last + 1).join(' '));
  const length = /[\\/]/.test(first) ? Math.max(words.slice(0, 10).findLastIndex(spells), 0) + 1 : 1;
  return [words.slice(0, length).join(' '), ...joinPaths(words.slice(length), exists)];
}

/** A name without what people confuse: case and separators. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** One letter more, less or out of turn. Another letter or digit makes another name, as in `db-ro` and `db-rw`. */
export function isNearMiss(typed: string, name: string): boolean {
  const [a, b] = [plainName(typed), plainName(name)];
  if (a === b) return true;
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  const at = long.split('').findIndex((letter, index) => letter !== short[index]);
  if (long.length < 5 || /\d/.test(long.charAt(at))) return false;
  const [before, after] = [long.slice(0, at), long.slice(at + 2)];
  return [long.charAt(at + 1), long.charAt(at + 1) + long.charAt(at)].some(
    (middle) => before + middle + after === short,
  );
}

/** The line that `splitWords` reads as these words. */
export function joinWords(words: readonly string[]): string {
  const isPlain = (word: string): boolean => !/["'\s]|\\$|\$\{[^}]*$/.test(word) && splitWords(word)?.[0] === word;
  const quoted = (word: string): string =>
    word.replace(/[^"]+|"+/g, (part) => (part.startsWith('"') ? `'${part}'` : `"${part}"`)) || '""';
  return words.map((word) => (isPlain(word) ? word : quoted(word))).join(' ');
}
