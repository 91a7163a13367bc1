import { Budget } from './budget';
import { EventQueue } from './event-queue';
import { PartSolver } from './part-solver';
import type { Layout, Problem } from './problem';
import { Reduction } from './reduce';

export interface Goal {
  lowerBound: number;
  maxSize: number;
  stopWhenFits: boolean;
  /** A valid layout, which is kept unless a lower one is found. */
  initial: Layout | undefined;
  onImproved: (height: number) => void;
}

export interface Solution extends Layout {
  /** No layout is lower than this. */
  provenBound: number;
}

/** Works on whichever part is tallest, until the goal is met or the budget is spent. It always ends with a layout. */
export function solve(problem: Problem, goal: Goal, budget: Budget): Solution {
  const { initial, maxSize } = goal;
  let provenBound = goal.lowerBound;
  let height = Infinity;
  const offer = (found: number): void => {
    if (found < height) goal.onImproved((height = found));
  };
  const isOver = (): boolean =>
    height <= provenBound || (goal.stopWhenFits && (height <= maxSize || provenBound > maxSize)) || budget.poll();

  if (initial) offer(initial.height);
  if (initial && isOver()) return { ...initial, provenBound };

  const reduction = new Reduction(problem);
  const { parts, base } = reduction;
  const layouts: Layout[] = [];
  const solvers = new Map<number, PartSolver>();
  const tallestFirst = new EventQueue();
  const step = (part: number, stepBudget: Budget): boolean => {
    const solver = solvers.get(part) ?? new PartSolver(parts[part].problem);
    provenBound = Math.max(provenBound, base + solver.provenBound);
    solver.step(provenBound - base, Math.floor(maxSize) - base, stepBudget);
    provenBound = Math.max(provenBound, base + solver.provenBound);
    if (!solver.best) return false;
    layouts[part] = solver.best;
    tallestFirst.push(-solver.height, part);
    if (base + solver.height > provenBound) solvers.set(part, solver);
    else solvers.delete(part);
    return true;
  };

  // With no layout to fall back on, the first pass has to finish.
  const firstPassBudget = initial ? budget : new Budget(Infinity, undefined);
  if (!parts.every((_, part) => step(part, firstPassBudget)) && initial) return { ...initial, provenBound };
  for (;;) {
    offer(tallestFirst.isEmpty ? base : base - tallestFirst.lowestLevel);
    if (isOver()) break;
    step(tallestFirst.pop(), budget);
  }
  return { ...(initial?.height === height ? initial : reduction.assemble(layouts)), provenBound };
}
