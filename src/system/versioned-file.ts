import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { Schema } from '../core/schema.ts';
import { readJsonObject } from './json-file.ts';
import { replaceFile } from './replace.ts';

/** One of our own state files, without its `version`, or undefined where there is none yet. `schema` fits the versions from `oldest` on. */
export function readVersioned<T extends object>(
  file: string,
  version: number,
  schema: Schema<T>,
  oldest = version,
): T | undefined {
  const { version: stored, ...data } = readJsonObject(file);
  if (typeof stored === 'number' && stored > version) {
    throw new UserError(`${file} has format ${stored}, from a newer mcp-manager. Upgrade to read it.`);
  }
  if (stored === undefined && Object.keys(data).length === 0) return undefined;
  const [fault] = typeof stored === 'number' && stored >= oldest ? schema.faultsOf(data, []) : [{ path: ['version'] }];
  if (!fault) return data as T;
  const where = fault.path.join('.');
  throw new UserError(`${file} is not in a format that mcp-manager wrote (at ${where}). Move it away to start afresh.`);
}

/** The state files in a folder whose names begin with `prefix`. One that cannot be read hides no other. */
export function readVersionedFolder<T extends object>(
  folder: string,
  version: number,
  schema: Schema<T>,
  prefix = '',
): { records: { file: string; record: T }[]; problems: FileProblem[] } {
  const records = [];
  const problems: FileProblem[] = [];
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!name.startsWith(prefix) || !name.endsWith('.json')) continue;
    const file = join(folder, name);
    try {
      const record = readVersioned(file, version, schema);
      if (record) records.push({ file, record });
    } catch (error) {
      problems.push({ file, message: messageOf(error) });
    }
  }
  return { records, problems };
}

export function writeVersioned(file: string, version: number, data: object): void {
  replaceFile(file, `${JSON.stringify({ version, ...data }, null, 2)}\n`, { mode: 0o600 });
}
