import pLimit from 'p-limit';
import { groupBy } from './group-by.ts';

const AT_ONCE = 4;

/** Like `Promise.all` over a map, but only a few run at once, and never two of the same lane. */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  laneOf: (item: Item) => unknown = (item) => item,
): Promise<Result[]> {
  const results: Result[] = [];
  const lanes = groupBy([...items.entries()], ([, item]) => laneOf(item));
  await pLimit(AT_ONCE).map(lanes.values(), async (lane) => {
    for (const [index, item] of lane) results[index] = await work(item);
  });
  return results;
}
