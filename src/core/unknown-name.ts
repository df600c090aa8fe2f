import { closest, distance } from 'fastest-levenshtein';
import { UserError } from './errors.ts';
import { listFirst } from './listing.ts';

const MAX_LISTED = 50;

/** The error for a name that is not among the known ones: it lists them and suggests the nearest. */
export function unknownName(kind: string, name: string, knownNames: Iterable<string>): UserError {
  const known = [...new Set(knownNames)].sort();
  if (known.length === 0) return new UserError(`No ${kind} is named "${name}", and none is known yet.`);
  const nearest = closest(name, known);
  const isNear = distance(name.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, name.length / 3);
  const suggestion = isNear ? ` Did you mean "${nearest}"?` : '';
  return new UserError(`No ${kind} is named "${name}".${suggestion} Known: ${listFirst(known, MAX_LISTED)}.`);
}
