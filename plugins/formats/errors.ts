import { UserError } from '../../src/core/errors.ts';
import type { JsonObject } from '../../src/core/json.ts';
import { MAX_CONFIG_DEPTH } from '../../src/core/limits.ts';

/** Text that cannot be read, or cannot be edited safely. The message leaves naming the file to the caller. */
export class FormatError extends UserError {
  constructor(problem: string, line?: number) {
    super(line === undefined ? problem : `line ${line}: ${problem}`);
  }
}

export function tooDeep(line?: number): FormatError {
  return new FormatError(`it nests deeper than the limit of ${MAX_CONFIG_DEPTH} levels.`, line);
}

/** Throws where parsed data nests past the limit. */
export function checkDepth(value: unknown, depth = 1): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > MAX_CONFIG_DEPTH) throw tooDeep();
  if (Array.isArray(value)) for (const item of value) checkDepth(item, depth + 1);
  else for (const key in value) checkDepth((value as JsonObject)[key], depth + 1);
}
