import { UsageError } from '../core/errors.ts';
import { isObject, type JsonPath, mapValues, valueAt } from '../core/json.ts';
import { MASK } from '../core/redaction/redactor.ts';
import { matchesWildcard } from '../core/wildcard.ts';

/** Whether `masked` can be what we showed for `stored`. */
const shows = (masked: string, stored: unknown): stored is string =>
  typeof stored === 'string' && matchesWildcard(stored, masked, MASK);

/** Arguments move, so a bare mask is matched through the flag before it. */
function storedItem(items: readonly unknown[], index: number, stored: unknown): unknown {
  const [masked, storedItems] = [String(items[index]), Array.isArray(stored) ? stored : []];
  const fits = (item: unknown, at: number): boolean =>
    shows(masked, item) && (masked !== MASK || storedItems[at - 1] === items[index - 1]);
  if (storedItems.length === items.length && fits(storedItems[index], index)) return storedItems[index];
  // Masks that look alike, as after a repeated flag, keep their order. With one of them gone, nothing says which.
  const isAlike = (item: unknown, at: number): boolean =>
    item === masked && (masked !== MASK || items[at - 1] === items[index - 1]);
  const candidates = storedItems.filter((item, at) => fits(item, at) && !items.includes(item));
  const isComplete = candidates.length === items.filter(isAlike).length;
  if (isComplete) return candidates[items.slice(0, index).filter(isAlike).length];
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** `value` with the stored text wherever it holds our mask, as data that was read from us and sent back does. */
export function unmasked(value: unknown, stored: unknown, path: JsonPath = []): unknown {
  if (Array.isArray(value)) {
    return value.map((item, index) => unmasked(item, storedItem(value, index, stored), [...path, index]));
  }
  if (isObject(value)) {
    return mapValues(value, (item, key) => unmasked(item, valueAt(stored, key), [...path, key]));
  }
  if (typeof value !== 'string' || !value.includes(MASK)) return value;
  if (shows(value, stored)) return stored;
  throw new UsageError(
    `${path.join('.')} holds the mask ${MASK}, but matches no stored value. Give the real one, or \${secret:NAME}.`,
  );
}
