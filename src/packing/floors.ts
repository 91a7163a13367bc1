import { alignUp, doubled } from './arithmetic';
import { largestSize, type Problem } from './problem';

/** Why a floor rose. Any other reason is the nogood that implied it. */
export const LIFTED_BY_DECISION = -1;
export const LIFTED_BY_TWIN = -2;
const NO_TWIN = -1;

/** The least offset that each item may still take, with a trail of the changes so that they can be undone. */
export class Floors {
  readonly floor: Float64Array;
  /** The floor of an item that is not placed, and infinity for one that is. */
  readonly open: Float64Array;
  /** Identical items can trade places, so each is kept above the one before it, its lower twin. */
  readonly lowerTwin: Int32Array;
  readonly thickness: Float64Array;
  readonly alignment: Float64Array;
  /** The floors before any search. */
  readonly initial: Float64Array;
  private readonly upperTwin: Int32Array;

  trailLength = 0;
  trailItem = new Int32Array(256);
  trailReason = new Int32Array(256);
  private trailFloor = new Float64Array(256);

  constructor({ items, grain }: Problem) {
    this.floor = new Float64Array(items.length);
    this.open = new Float64Array(items.length);
    this.thickness = new Float64Array(items.map((item) => alignUp(largestSize(item), grain)));
    this.alignment = new Float64Array(items.map((item) => item.alignment));
    this.initial = new Float64Array(items.map((item) => item.pin ?? 0));
    this.lowerTwin = new Int32Array(items.length).fill(NO_TWIN);
    this.upperTwin = this.lowerTwin.slice();
    const latest = new Map<string, number>();
    items.forEach((item, index) => {
      const shape = JSON.stringify(item);
      const twin = latest.get(shape);
      latest.set(shape, index);
      if (twin === undefined) return;
      this.lowerTwin[index] = twin;
      this.upperTwin[twin] = index;
      this.initial[index] = alignUp(this.initial[twin] + this.thickness[twin], item.alignment);
    });
  }

  reset(floors: Float64Array): void {
    this.floor.set(floors);
    this.open.set(floors);
    this.trailLength = 0;
  }

  lift(item: number, least: number, reason: number): void {
    const { floor } = this;
    for (; item !== NO_TWIN && floor[item] < least; item = this.upperTwin[item], reason = LIFTED_BY_TWIN) {
      if (this.trailLength === this.trailItem.length) this.grow();
      const entry = this.trailLength++;
      this.trailItem[entry] = item;
      this.trailReason[entry] = reason;
      this.trailFloor[entry] = floor[item];
      floor[item] = this.open[item] = alignUp(least, this.alignment[item]);
      least = floor[item] + this.thickness[item];
    }
  }

  /** Undoes the last lift, and returns its item. Its reason stays readable at `trailLength`. */
  undo(): number {
    const entry = --this.trailLength;
    const item = this.trailItem[entry];
    this.floor[item] = this.open[item] = this.trailFloor[entry];
    return item;
  }

  private grow(): void {
    this.trailItem = doubled(this.trailItem);
    this.trailReason = doubled(this.trailReason);
    this.trailFloor = doubled(this.trailFloor);
  }
}
