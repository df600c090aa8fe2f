import { valueAt } from '../../src/core/json.ts';
import { isMap } from '../formats/values.ts';

/** Maps merge key by key. Anything else, a list included, is replaced by the stronger value. */
export function mergeFields(weaker: unknown, stronger: unknown): unknown {
  if (!isMap(weaker) || !isMap(stronger)) return stronger === undefined ? weaker : stronger;
  const keys = new Set([...Object.keys(weaker), ...Object.keys(stronger)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeFields(valueAt(weaker, key), valueAt(stronger, key))]));
}
