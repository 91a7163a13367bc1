import { alignUp } from './arithmetic';
import { compress, type Item, type Layout, layoutOf, type Problem } from './problem';

/** In a sequence of items from the bottom up, the band that holds the parts. */
const ALL_PARTS = -1;

/** Items that meet no item of another part. */
export interface Part {
  problem: Problem;
  /** Where each of its items is in the whole problem. */
  origins: number[];
}

/**
 * A problem cut into smaller ones with no loss. An item that is live throughout has every other item wholly above or
 * below it, so it can sink to the bottom. The one exception is that such an item may go on top to save its padding.
 */
export class Reduction {
  readonly parts: Part[];
  /** The height of the whole is this plus that of the tallest part. */
  readonly base: number;
  /** The items that are live throughout, the one with the most padding last. */
  private readonly stacked: number[] = [];

  constructor(private readonly problem: Problem) {
    const { items, sectionCount, grain } = problem;
    const canSink = items.every(
      (item) => item.pieces.length === 0 || (item.pin === undefined && item.alignment === grain),
    );
    const rest: number[] = [];
    items.forEach(({ pieces }, index) => {
      if (pieces.length === 0) return;
      (canSink && pieces[0].to - pieces[0].from === sectionCount ? this.stacked : rest).push(index);
    });
    const paddingOf = (index: number): number => this.thickness(index) - items[index].pieces[0].size;
    this.stacked.sort((a, b) => paddingOf(a) - paddingOf(b));
    const saving = this.stacked.length > 0 ? paddingOf(this.stacked[this.stacked.length - 1]) : 0;
    this.base = this.stacked.reduce((sum, index) => sum + this.thickness(index), rest.length > 0 ? 0 : -saving);

    // Whichever piece ends up highest, at least `saving` is saved, so each counts as having that much padding.
    const shrunk = (item: Item): Item => ({
      ...item,
      pieces: item.pieces.map(({ from, to, size }) => ({
        from,
        to,
        size: Math.min(size, alignUp(size, grain) - saving),
      })),
    });
    this.parts = splitInTime(items, rest).map((origins) => ({
      origins,
      problem: compress(origins.map((index) => (saving > 0 ? shrunk(items[index]) : items[index]))),
    }));
  }

  /** The layout of the whole, from a layout of each part. */
  assemble(layouts: readonly Layout[]): Layout {
    const { items, grain } = this.problem;
    const height = layouts.reduce((tallest, layout) => Math.max(tallest, layout.height), 0);
    const stack = (sequence: readonly number[]): Layout => {
      const offsets = new Float64Array(items.map((item) => item.pin ?? 0));
      let level = 0;
      for (const index of sequence) {
        if (index !== ALL_PARTS) offsets[index] = level;
        else {
          this.parts.forEach(({ origins }, part) => {
            origins.forEach((origin, position) => (offsets[origin] = level + layouts[part].offsets[position]));
          });
        }
        level += index === ALL_PARTS ? alignUp(height, grain) : this.thickness(index);
      }
      return layoutOf(this.problem, offsets);
    };
    const allBelow = stack([...this.stacked, ALL_PARTS]);
    const oneOnTop = stack(this.stacked.toSpliced(-1, 0, ALL_PARTS));
    return oneOnTop.height < allBelow.height ? oneOnTop : allBelow;
  }

  private thickness(index: number): number {
    return alignUp(this.problem.items[index].pieces[0].size, this.problem.grain);
  }
}

function splitInTime(items: readonly Item[], chosen: readonly number[]): number[][] {
  const parts: number[][] = [];
  let reach = 0;
  for (const index of chosen.toSorted((a, b) => items[a].pieces[0].from - items[b].pieces[0].from)) {
    const { pieces } = items[index];
    if (pieces[0].from >= reach) parts.push([]);
    parts[parts.length - 1].push(index);
    reach = Math.max(reach, pieces[pieces.length - 1].to);
  }
  return parts;
}
