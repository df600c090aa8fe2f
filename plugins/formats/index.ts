import { withoutBom } from '../../src/core/text.ts';
import { ConfigDocument } from './document.ts';
import { json } from './json.ts';
import { toml } from './toml.ts';
import { yaml } from './yaml.ts';

export type { ConfigDocument } from './document.ts';
export { FormatError } from './errors.ts';
export { repeatedKeys } from './json-outline.ts';
export { pathSchema, type Reversal, reversalSchema } from './reversal.ts';
export { Verbatim } from './values.ts';

/** `json` covers every dialect: comments and trailing commas are read and kept, but never introduced. */
const FORMATS = { json, toml, yaml };

export type FormatName = keyof typeof FORMATS;

/** A file's content as plain JSON data, or undefined where it holds none. Throws a FormatError. */
export function parseConfig(format: FormatName, text: string): unknown {
  return FORMATS[format].parse(withoutBom(text));
}

export function openDocument(format: FormatName, text: string): ConfigDocument {
  return new ConfigDocument(FORMATS[format], text);
}
