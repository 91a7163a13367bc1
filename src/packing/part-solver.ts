import { alignUp, gcd, luby, seededRandom } from './arithmetic';
import type { Budget } from './budget';
import { Greedy } from './greedy';
import { loadBound } from './lower-bound';
import type { Probe } from './probe';
import { largestSize, type Layout, type Problem } from './problem';
import { jitter, measure, type Measures, orderBy, type RankKey } from './ranking';
import { Search } from './search';

/** The search's memory grows with the pairs of pieces that overlap; this many take about 100 MB at worst. */
const MOST_OVERLAPS = 4_000_000;
const SEARCH_KEYS: RankKey[][] = [
  ['load', 'width', 'area'],
  ['load', 'area', 'width'],
  ['width', 'area', 'load'],
];
const DEAD_ENDS_PER_RESTART = 100;

/** One way of spending effort. The lane that is furthest behind its share of the work runs next. */
interface Lane {
  share: number;
  work: number;
  runs: number;
  /** How far from the best height down to the bound its search aims, from 0 to 1. Without one it is greedy. */
  reach?: number;
  probe?: Probe;
}

/** Lowers the layout of one part and raises its bound, a step at a time. */
export class PartSolver {
  best: Layout | undefined;
  /** No layout of this part is lower. */
  provenBound: number;
  private readonly random = seededRandom(0);
  private readonly measures: Measures;
  private readonly greedy: Greedy;
  private readonly lanes: Lane[] = [{ share: 1, work: 0, runs: 0 }];
  private search: Search | undefined;

  constructor(private readonly problem: Problem) {
    this.provenBound = loadBound(problem);
    this.measures = measure(problem);
    this.greedy = new Greedy(problem, this.measures, this.random);
    if (overlapCount(problem) <= MOST_OVERLAPS) {
      for (const reach of [1, 1 / 4, 0]) this.lanes.push({ share: 4, work: 0, runs: 0, reach });
    }
  }

  get height(): number {
    return this.best?.height ?? Infinity;
  }

  /** Nothing below `enough` is of use. While the height is above `maxSize`, reaching that comes first. */
  step(enough: number, maxSize: number, budget: Budget): void {
    const lane = this.greedy.hasTriedFixedPasses
      ? this.lanes.reduce((behind, other) => (other.work / other.share < behind.work / behind.share ? other : behind))
      : this.lanes[0];
    const workBefore = budget.work;
    const layout =
      lane.reach === undefined
        ? this.greedy.next(budget)
        : this.runSearch(lane, this.aim(lane, enough, maxSize), budget);
    if (layout && layout.height < this.height) this.best = layout;
    lane.work += budget.work - workBefore;
    lane.runs++;
  }

  private aim({ reach = 0, probe }: Lane, enough: number, maxSize: number): number {
    const highest = this.height - 1;
    if (reach > 0 && maxSize >= enough && maxSize <= highest) return maxSize;
    // A probe keeps its target, and so what it has learnt, for as long as that target is an open question.
    if (reach > 0 && probe && probe.target >= enough && probe.target <= highest) return probe.target;
    return highest - Math.floor(reach * (highest - enough));
  }

  private runSearch(lane: Lane, target: number, budget: Budget): Layout | undefined {
    const { measures, problem, random } = this;
    const search = (this.search ??= new Search(problem));
    if (!lane.probe || lane.probe.target < target) {
      lane.probe = search.probe(target);
      lane.runs = 0;
    }
    lane.probe.target = target;
    const spread = lane.runs < SEARCH_KEYS.length ? 0 : 0.5 * random();
    const keys = SEARCH_KEYS[lane.runs % SEARCH_KEYS.length];
    const order = orderBy(keys.map((key) => (key === 'load' ? measures[key] : jitter(measures[key], spread, random))));
    const deadEnds =
      Math.max(DEAD_ENDS_PER_RESTART, order.length / 2) * luby(Math.floor(lane.runs / SEARCH_KEYS.length));
    budget.spend(100 * order.length);
    const verdict = search.run(lane.probe, order, deadEnds, budget);
    if (verdict === 'impossible') this.provenBound = nextHeight(problem, target);
    return typeof verdict === 'string' ? undefined : verdict;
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

/** The least height above `height` that a settled layout can have: its offsets are sums of sizes, pins and alignments. */
function nextHeight({ items, grain }: Problem, height: number): number {
  let unit = 0;
  for (const { pieces, alignment, pin } of items) {
    for (const { size } of pieces) unit = gcd(alignUp(size, grain), unit);
    unit = gcd(pin ?? 0, alignment === grain ? unit : gcd(alignment, unit));
  }
  return items
    .map(largestSize)
    .reduce((least, size) => Math.min(least, alignUp(height + 1 - size, unit) + size), Infinity);
}
