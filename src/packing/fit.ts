import type { Budget } from './budget';
import { Occupancy } from './occupancy';
import { largestSize, type Layout, layoutOf, type Problem } from './problem';

/** `first` takes the lowest gap; `best` takes the smallest that holds the item's largest piece, as XLA does. */
export type FitRule = 'first' | 'best';

const WORK_PER_ITEM = 2000;

/** Places pinned items, then the others in the given order. With a budget, gives up when that is spent. */
export function fitInOrder(problem: Problem, order: Iterable<number>, rule: FitRule): Layout;
export function fitInOrder(
  problem: Problem,
  order: Iterable<number>,
  rule: FitRule,
  budget: Budget,
): Layout | undefined;
export function fitInOrder(
  problem: Problem,
  order: Iterable<number>,
  rule: FitRule,
  budget?: Budget,
): Layout | undefined {
  const occupancy = new Occupancy(problem);
  const offsets = new Float64Array(problem.items.length);
  problem.items.forEach((item, index) => {
    if (item.pin !== undefined) occupancy.add(item, (offsets[index] = item.pin));
  });
  for (const index of order) {
    if (budget?.spend(WORK_PER_ITEM) === false) return undefined;
    const item = problem.items[index];
    if (item.pin !== undefined) continue;
    offsets[index] = rule === 'first' ? occupancy.lowestFit(item) : occupancy.bestFit(item, largestSize(item));
    occupancy.add(item, offsets[index]);
  }
  return layoutOf(problem, offsets);
}
