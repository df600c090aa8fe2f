// JSON, TOML and YAML as READMEs show them: in part, with gaps, and among sentences.
import { FormatError, type FormatName, parseConfig } from '../../../../plugins/formats/index.ts';
import { UserError } from '../../../core/errors.ts';

export interface PastedDocument {
  format: FormatName;
  value: unknown;
}

const withoutComments = (text: string): string => text.replace(/^(?:\s|#.*|\/\/.*|\/\*[\s\S]*?\*\/)*/, '');

/** The format that the first line of content suggests. */
function likelyFormat(text: string): FormatName {
  const [line = ''] = withoutComments(text).split('\n', 1);
  if (/^(?:\{|\[\s*(?:\{|$)|["“][^"]*["”]\s*:)/.test(line)) return 'json';
  return /^(?:\[|[\w."'-]+\s*=)/.test(line) ? 'toml' : 'yaml';
}

/** A member is often shown without the braces around it, and with the comma that follows it. */
function enclosed(text: string): string {
  if (withoutComments(text).startsWith('"')) return `{${text}\n}`;
  return text.replace(/(?<=[}\]])[ \t]*[,;](?=(?:\s|\/\/.*)*$)/, '');
}

const STRING_OR_GAP = /"(?:\\.|[^"\\\n])*"?|\/\/.*|#.*|(?:\.{3}|…)[^"\n{}[\]]*/g;

/** Mends only what has one reading. A missing brace stays an error, since the rest of the entry may be missing too. */
function mended(text: string): string {
  const mend = (token: string): string => {
    if (!token.startsWith('"')) return '';
    return /^"[A-Za-z]:\\[^\\]/.test(token) ? token.replace(/\\+/g, '\\\\') : token;
  };
  return text
    .replace(/[“”]/g, '"')
    .replaceAll('\u00a0', ' ')
    .replace(STRING_OR_GAP, mend)
    .replace(/(["\]}\d]|true|false)([ \t]*\n\s*")/g, '$1,$2');
}

/** From the first line that opens a document to the last that could end it. */
function withoutSentences(text: string): string {
  const lines = text.split('\n');
  const first = lines.findIndex((line) => /^\s*(?:\{|"[^"]+"\s*:|\[+mcp|mcp_?servers:|extensions:)/i.test(line));
  if (first < 0) return text;
  const isJson = /^\s*[{"]/.test(lines[first] ?? '');
  const ending = isJson ? /^\s*[{"}\]].*[},]\s*$|^\s*\},?\s*$/ : /^\s+\S|^[\w-]+\s*=|^[\]}]/;
  return lines.slice(first, lines.findLastIndex((line) => ending.test(line)) + 1).join('\n');
}

function parse(text: string, mends: boolean): PastedDocument | UserError {
  const format = likelyFormat(text);
  try {
    return { format, value: parseConfig(format, format === 'json' ? enclosed(mends ? mended(text) : text) : text) };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    return new UserError(`The document, read as ${format.toUpperCase()}: ${error.message}`);
  }
}

/** The text as it stands, and then with ever more allowance. */
export function* readingsOf(text: string, isSnippet: boolean): Generator<PastedDocument | UserError> {
  yield parse(text, false);
  if (!isSnippet) return;
  yield parse(text, true);
  yield parse(withoutSentences(text), true);
}
