import type { Budget } from './budget';
import { fitInOrder } from './fit';
import type { Layout, Problem } from './problem';
import { measure, orderBy } from './ranking';

export interface Goal {
  lowerBound: number;
  maxSize: number;
  stopWhenFits: boolean;
  initial: Layout | undefined;
  onImproved: (height: number) => void;
}

export interface Solution extends Layout {
  /** No layout is lower than this. */
  provenBound: number;
}

export function solve(problem: Problem, goal: Goal, budget: Budget): Solution {
  const { width, area, load, size } = measure(problem);
  let best = goal.initial ?? fitInOrder(problem, orderBy([size, width]), 'first');
  goal.onImproved(best.height);
  for (const keys of [[size, width], [width, size], [load, area], [area]]) {
    for (const rule of ['first', 'best'] as const) {
      if (best.height <= goal.lowerBound || (goal.stopWhenFits && best.height <= goal.maxSize)) break;
      const layout = fitInOrder(problem, orderBy(keys), rule, budget);
      if (layout && layout.height < best.height) goal.onImproved((best = layout).height);
    }
  }
  return { ...best, provenBound: goal.lowerBound };
}
