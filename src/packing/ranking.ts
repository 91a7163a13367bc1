import { indices, type Random } from './arithmetic';
import { largestSize, type Problem, sectionLoads } from './problem';

/** `width` is the lifetime, `area` is lifetime times size, and `load` is that of the item's fullest section. */
export type RankKey = 'width' | 'area' | 'load' | 'size';
export type Measures = Record<RankKey, Float64Array>;

export function measure(problem: Problem): Measures {
  const { items, sectionCount } = problem;
  const tree = new Float64Array(2 * sectionCount);
  tree.set(sectionLoads(problem), sectionCount);
  for (let node = sectionCount - 1; node > 0; node--) tree[node] = Math.max(tree[2 * node], tree[2 * node + 1]);
  const [width, area, load, size] = indices(4).map(() => new Float64Array(items.length));
  items.forEach((item, index) => {
    size[index] = largestSize(item);
    for (const piece of item.pieces) {
      width[index] += piece.to - piece.from;
      area[index] += (piece.to - piece.from) * piece.size;
      for (
        let left = piece.from + sectionCount, right = piece.to + sectionCount;
        left < right;
        left >>= 1, right >>= 1
      ) {
        if (left & 1) load[index] = Math.max(load[index], tree[left++]);
        if (right & 1) load[index] = Math.max(load[index], tree[--right]);
      }
    }
  });
  return { width, area, load, size };
}

/** Item indices, largest first by each key in turn. */
export function orderBy(keys: readonly Float64Array[]): number[] {
  return indices(keys[0].length).sort((a, b) => {
    for (const key of keys) if (key[a] !== key[b]) return key[a] < key[b] ? 1 : -1;
    return a - b;
  });
}

/** Each value multiplied by a factor between 1 and 1 + `spread`. */
export function jitter(key: Float64Array, spread: number, random: Random): Float64Array {
  return key.map((value) => value * (1 + spread * random()));
}

/** Like `orderBy`, with every key but the load jittered. */
export function orderByKeys(measures: Measures, keys: readonly RankKey[], spread: number, random: Random): number[] {
  return orderBy(
    keys.map((key) => (key === 'load' || spread === 0 ? measures[key] : jitter(measures[key], spread, random))),
  );
}
