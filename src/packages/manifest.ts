import { basename, posix } from 'node:path';
import { isObject, stringAt, valueAt } from '../core/json.ts';

/** The commands that a package.json declares, each with its file, as npm links them. */
export function binsOf(manifest: unknown): Map<string, string> {
  const bin = valueAt(manifest, 'bin');
  const declared = isObject(bin) ? Object.entries(bin) : [[stringAt(manifest, 'name'), bin]];
  return new Map(
    declared.flatMap(([name, file]): [string, string][] =>
      typeof name === 'string' && typeof file === 'string' ? [[basename(name), posix.normalize(file)]] : [],
    ),
  );
}
