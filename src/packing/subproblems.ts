import { countAtMost, indices } from './arithmetic';
import { compress, type Item, type Layout, layoutOf, outline, type Problem } from './problem';

/**
 * The problem as it is in a few sections only. A bound on it is a bound on the whole, and is often far easier to
 * prove, because items that differ only elsewhere become identical.
 */
export function project({ items }: Problem, sections: readonly number[]): Problem {
  const kept = [...new Set(sections)].sort((a, b) => a - b);
  const keptBefore = (section: number): number => countAtMost(kept, section - 1);
  const projected = items.map((item) => ({
    ...item,
    pieces: item.pieces
      .map(({ from, to, size }) => ({ from: keptBefore(from), to: keptBefore(to), size }))
      .filter(({ from, to }) => from < to),
  }));
  return compress(projected.filter(({ pieces }) => pieces.length > 0));
}

/** The problem of placing the highest items of a layout again, over the others as they lie. */
export class Summit {
  readonly problem: Problem;
  readonly layout: Layout;
  private readonly freed: number[];

  constructor(
    private readonly whole: Problem,
    private readonly original: Layout,
    count: number,
  ) {
    const { items, grain } = whole;
    const highestFirst = indices(items.length).sort((a, b) => original.offsets[b] - original.offsets[a]);
    this.freed = highestFirst.slice(0, count);
    const tops = highestFirst.slice(count).flatMap((item) =>
      items[item].pieces.map(({ from, to, size }) => ({
        start: from,
        end: to - 1,
        size: original.offsets[item] + size,
      })),
    );
    const ground: Item = { pieces: outline(tops), alignment: grain, pin: 0 };
    this.problem = compress([...this.freed.map((item) => items[item]), ground]);
    this.layout = layoutOf(this.problem, new Float64Array([...this.freed.map((item) => original.offsets[item]), 0]));
  }

  /** The layout of the whole, given one of this problem. */
  restore(layout: Layout): Layout {
    const offsets = this.original.offsets.slice();
    this.freed.forEach((item, position) => (offsets[item] = layout.offsets[position]));
    return layoutOf(this.whole, offsets);
  }
}
