const AT_ONCE = 4;

/** Like `Promise.all` over a map, but only a few run at once, and never two of the same lane. */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
  laneOf: (item: Item) => unknown = (item) => item,
): Promise<Result[]> {
  const lanes = new Map<unknown, [number, Item][]>();
  for (const [index, item] of items.entries()) {
    const lane = lanes.get(laneOf(item)) ?? [];
    lane.push([index, item]);
    lanes.set(laneOf(item), lane);
  }
  const results: Result[] = [];
  const waiting = lanes.values();
  const worker = async (): Promise<void> => {
    for (const lane of waiting) for (const [index, item] of lane) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  return results;
}
