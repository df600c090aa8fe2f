import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { matchesWildcard } from '../core/wildcard.ts';

/** The names in a folder, in natural order. One that cannot be listed has none. */
export function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder))?.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })) ?? [];
}

/** The paths that exist for a pattern in which `*` stands for part of one name. It finds nothing hidden. */
export function existingPaths(pattern: string): string[] {
  if (!pattern.includes('*')) return existsSync(pattern) ? [pattern] : [];
  const name = basename(pattern);
  return existingPaths(dirname(pattern)).flatMap((folder) => {
    if (!name.includes('*')) return existsSync(join(folder, name)) ? [join(folder, name)] : [];
    const matches = namesIn(folder).filter((found) => !found.startsWith('.') && matchesWildcard(found, name));
    return matches.map((found) => join(folder, found));
  });
}
