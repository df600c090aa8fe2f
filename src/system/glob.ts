import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** The names in a folder, in natural order. One that cannot be listed has none. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  } catch {
    return [];
  }
}

function matcher(pattern: string): RegExp {
  const pieces = pattern.split('*').map((piece) => piece.replace(/[^\w]/g, '\\$&'));
  return new RegExp(`^(?!\\.)${pieces.join('.*')}$`);
}

/** The paths that exist for a pattern in which `*` stands for part of one name. */
export function existingPaths(pattern: string): string[] {
  if (!pattern.includes('*')) return existsSync(pattern) ? [pattern] : [];
  const name = basename(pattern);
  return existingPaths(dirname(pattern)).flatMap((folder) => {
    if (!name.includes('*')) return existsSync(join(folder, name)) ? [join(folder, name)] : [];
    const matches = matcher(name);
    return namesIn(folder).flatMap((found) => (matches.test(found) ? [join(folder, found)] : []));
  });
}
