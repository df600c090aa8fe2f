import { readFileSync, statSync } from 'node:fs';
import { messageOf, UserError } from '../core/errors.ts';
import { MAX_CONFIG_BYTES, MIB } from '../core/limits.ts';

/** A config file's text, with its BOM if it has one, or undefined where there is no such file. */
export function readConfigText(file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new UserError(`${file} is not a regular file.`);
  if (stats.size > MAX_CONFIG_BYTES) {
    throw new UserError(`${file} is larger than the limit of ${MAX_CONFIG_BYTES / MIB} MiB for a config file.`);
  }
  const bytes = readFileSync(file);
  try {
    // Strict, because text that was decoded with losses would be written back with them.
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (error) {
    throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8. (${messageOf(error)})`);
  }
}
