import { FormatError } from '../../plugins/formats/errors.ts';
import { parseJson } from '../../plugins/formats/json-read.ts';
import { UserError } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import { withoutBom } from '../core/text.ts';
import { readConfigText } from './text-file.ts';

/** One of our own JSON files, where comments and trailing commas are fine. A missing or empty file is `{}`. */
export function readJsonObject(file: string): JsonObject {
  try {
    const value = parseJson(withoutBom(readConfigText(file) ?? '{}'));
    if (value !== undefined && !isObject(value)) throw new UserError(`${file} must hold a JSON object.`);
    return value ?? {};
  } catch (error) {
    throw error instanceof FormatError ? new UserError(`${file}: ${error.message}`) : error;
  }
}
