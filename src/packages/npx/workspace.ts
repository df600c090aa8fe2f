import { join, relative, sep } from 'node:path';
import { valueAt } from '../../core/json.ts';
import { matchesWildcard } from '../../core/wildcard.ts';
import { isFile, readJson } from '../../system/disk.ts';
import { NotUnderstood } from './settings.ts';

/** Names, `*` within a name, and `**` at the end. Negations, braces and the like are left to npm. */
const PLAIN_PATTERN = /^(?:\.\/)?((?:(?:[\w@][\w.@-]*)?\*?[\w-]*\/)*(?:\*\*\/)?)$/;

function matches(pattern: unknown, names: readonly string[]): boolean {
  const parts = PLAIN_PATTERN.exec(`${pattern}`.replace(/\/?$/, '/'))?.[1]?.split('/').slice(0, -1);
  if (!parts || parts.includes('')) throw new NotUnderstood();
  const goesDeep = parts.at(-1) === '**';
  const fixed = goesDeep ? parts.slice(0, -1) : parts;
  const fits = goesDeep ? names.length >= fixed.length : names.length === fixed.length;
  const like = (fold: (text: string) => string): boolean =>
    fits && fixed.every((part, index) => matchesWildcard(fold(names[index] ?? ''), fold(part)));
  const isMatch = like(String);
  // Whether case matters depends on the system, and whether `**` may be nothing on the release of npm.
  const isUnclear = isMatch ? goesDeep && names.length === fixed.length : like((text) => text.toLowerCase());
  if (isUnclear) throw new NotUnderstood();
  return isMatch;
}

/** The nearest of the `outer` projects that has this one among its workspaces. npm then takes that for the project. */
export function workspaceRootOf(project: string, outer: readonly string[]): string | undefined {
  return outer.find((root) => {
    const declared = valueAt(readJson(join(root, 'package.json')), 'workspaces');
    if (!declared) return false;
    const patterns = valueAt(declared, 'packages') ?? declared;
    const names = relative(root, project).split(sep);
    if (!Array.isArray(patterns) || names.some((name) => /^(?:\.|node_modules$)/.test(name))) throw new NotUnderstood();
    return patterns.map((pattern) => matches(pattern, names)).includes(true) && isFile(join(project, 'package.json'));
  });
}
