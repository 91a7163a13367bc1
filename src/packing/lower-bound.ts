import { alignUp } from './arithmetic';
import { groupBlocks } from './groups';
import { type Problem, problemOf, RangeMaxima, sectionLoads } from './problem';
import type { Block } from './types';

/** No layout is smaller: the most that is live at one time, each group counted once, all but the topmost aligned. */
export function lowerBound(blocks: readonly Block[], alignment: number): number {
  return loadBound(problemOf(groupBlocks(blocks, alignment)));
}

export function loadBound(problem: Problem): number {
  const mostPadding = new RangeMaxima(problem.sectionCount);
  let bound = 0;
  for (const { pieces, pin } of problem.items) {
    for (const { from, to, size } of pieces) {
      mostPadding.raise(from, to, alignUp(size, problem.grain) - size);
      if (pin !== undefined) bound = Math.max(bound, pin + size);
    }
  }
  const padding = mostPadding.values();
  return sectionLoads(problem).reduce((most, load, section) => Math.max(most, load - padding[section]), bound);
}
