import { type ParseError, parse } from 'jsonc-parser';
import { UserError } from '../core/errors.ts';
import { withoutBom } from '../core/text.ts';
import { readConfigText } from '../system/text-file.ts';

const COMMENT_OR_FENCE = /^[ \t]*(?:#|\/\/|```).*/gm;

function jsonEntries(file: string, text: string): string[] {
  const errors: ParseError[] = [];
  // The parser recurses, so nesting is refused before it.
  const isFlat = !/[[{]/.test(text.slice(1).replace(/"[^"\n]*"/g, ''));
  const list: unknown = isFlat && parse(text, errors, { allowTrailingComma: true });
  if (errors.length === 0 && Array.isArray(list) && list.every((entry) => typeof entry === 'string')) return list;
  throw new UserError(`${file} must hold one name or URL a line, or a JSON list of them.`);
}

/** The names in a file: one a line with `#` comments, or a JSON list. */
export function readNames(file: string): string[] {
  const written = readConfigText(file);
  if (written === undefined) throw new UserError(`There is no file ${file}.`);
  const text = withoutBom(written).replace(COMMENT_OR_FENCE, '').trim();
  const entries = /^[[{]/.test(text)
    ? jsonEntries(file, text)
    : text.split(/[\r\n]/).map((line) => line.replace(/\s#.*/, '').replace(/^\s*[-*]\s/, ''));
  const names = entries.map((entry) => entry.trim()).filter((entry) => entry !== '');
  if (names.length === 0) throw new UserError(`${file} names no package.`);
  return names;
}
