import { createHash } from 'node:crypto';

/** Numbers that follow from the seed and the label alone, whatever else is drawn meanwhile. */
export function randomStream(seed, label) {
  let state = createHash('sha256').update(`${seed} ${label}`).digest().readUInt32LE() || 1;
  const below = (limit) => {
    // xorshift32
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [below(2 ** 32), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
