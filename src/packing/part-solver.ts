import { seededRandom } from './arithmetic';
import type { Budget } from './budget';
import { Greedy } from './greedy';
import {
  type Finding,
  type Lane,
  ProjectionLane,
  SearchLane,
  SMALLEST_SUMMIT,
  type Solver,
  type Standing,
  SummitLane,
} from './lanes';
import { loadBound } from './lower-bound';
import type { Layout, Problem } from './problem';
import { measure } from './ranking';
import { Search } from './search';

/** The search's trail can have an entry of 16 bytes for each pair of pieces that overlap. */
const MOST_OVERLAPS = 4_000_000;

/** A target some way down is reached almost as fast as one just under the best, so those get the most. */
const SEARCH_LANES = [
  { reach: 1, share: 5 },
  { reach: 1 / 3, share: 6 },
  { reach: 1 / 7, share: 6 },
  { reach: 0, share: 2 },
];

interface Account {
  lane: Lane;
  share: number;
  work: number;
}

/** Lowers the layout of one part and raises its bound. The lane furthest behind its share of the work runs next. */
export class PartSolver {
  best: Layout | undefined;
  /** No layout of this part is lower, or else none is lower than what a step was told is enough. */
  provenBound: number;
  private readonly greedy: Greedy;
  private readonly accounts: Account[] = [];

  /** Without `solveSubproblem`, it makes no subproblems. */
  constructor(problem: Problem, solveSubproblem: Solver | undefined) {
    const random = seededRandom(0);
    const measures = measure(problem);
    const open = (lane: Lane, share: number): void => void this.accounts.push({ lane, share, work: 0 });
    this.provenBound = loadBound(problem);
    this.greedy = new Greedy(problem, measures, random);

    if (overlapCount(problem) <= MOST_OVERLAPS) {
      let search: Search | undefined;
      const shared = { search: () => (search ??= new Search(problem)), measures, random };
      const lanes = SEARCH_LANES.map(({ reach }) => new SearchLane(problem, reach, shared));
      lanes.forEach((lane, index) => open(lane, SEARCH_LANES[index].share));
      if (solveSubproblem) open(new ProjectionLane(problem, lanes[lanes.length - 1], solveSubproblem, random), 1);
    }
    if (solveSubproblem && problem.items.length >= 2 * SMALLEST_SUMMIT)
      open(new SummitLane(problem, solveSubproblem, random), 3);
    open({ run: (_, budget) => ({ layout: this.greedy.next(budget) }) }, 1);
  }

  get height(): number {
    return this.best?.height ?? Infinity;
  }

  step(range: Omit<Standing, 'best'>, budget: Budget): void {
    const { best, greedy } = this;
    if (!best || !greedy.hasTriedFixedPasses) return this.record({ layout: greedy.next(budget) });
    const account = this.accounts.reduce((behind, other) =>
      other.work / other.share < behind.work / behind.share ? other : behind,
    );
    const workBefore = budget.work;
    this.record(account.lane.run({ ...range, best }, budget));
    account.work += budget.work - workBefore;
  }

  private record({ layout, bound = 0 }: Finding): void {
    if (layout && layout.height < this.height) this.best = layout;
    this.provenBound = Math.max(this.provenBound, bound);
  }
}

/** The larger of the pairs of pieces that overlap, and the sections that pieces cover. */
function overlapCount({ items, sectionCount }: Problem): number {
  const [starts, ends] = [new Int32Array(sectionCount), new Int32Array(sectionCount + 1)];
  for (const { pieces } of items) {
    for (const { from, to } of pieces) {
      starts[from]++;
      ends[to]++;
    }
  }
  let [live, pairs, covered] = [0, 0, 0];
  starts.forEach((started, section) => {
    live -= ends[section];
    pairs += started * (live + (started - 1) / 2);
    live += started;
    covered += live;
  });
  return Math.max(pairs, covered);
}
