import { readFileSync, statSync } from 'node:fs';
import { codeOf } from '../../core/errors.ts';

/** Whether a file holds these ASCII words, even if it is not valid text. One that cannot be opened does not. */
export function mentions(file: string, words: string): boolean {
  try {
    return statSync(file).isFile() && readFileSync(file).includes(words);
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return false;
  }
}
