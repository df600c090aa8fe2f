import { isObject, valueAt } from '../../src/core/json.ts';

/** Maps merge key by key. Anything else, a list included, is replaced by the stronger value. */
export function mergeFields(weaker: unknown, stronger: unknown): unknown {
  if (!isObject(weaker) || !isObject(stronger)) return stronger === undefined ? weaker : stronger;
  const keys = new Set([...Object.keys(weaker), ...Object.keys(stronger)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeFields(valueAt(weaker, key), valueAt(stronger, key))]));
}
