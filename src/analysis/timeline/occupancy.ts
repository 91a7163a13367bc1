import { groupBy, memoize, sumOf } from '../../model/collections';
import type { Item, Region, Timeline } from '../../model/timeline';

/** A step function: `bytes[i]` holds from `steps[i]` until the next entry. It starts at step 0. */
export interface Curve {
  steps: number[];
  bytes: number[];
}

export interface Peak {
  step: number;
  bytes: number;
  tempBytes: number;
}

/** Bytes held at one step: by a temporary and those that share its storage, or by a whole other allocation. */
export interface Holding {
  bytes: number;
  region: Region;
  item?: Item;
}

export const itemsById = memoize((timeline: Timeline) => new Map(timeline.items.map((item) => [item.id, item])));
export const itemsByRegion = memoize((timeline: Timeline) => groupBy(timeline.items, (item) => item.allocation));
export const itemsByGroup = memoize((timeline: Timeline) => groupBy(timeline.items, (item) => item.group));

/** Undefined means every memory space. */
export type Space = number | undefined;

export function regionsIn(timeline: Timeline, space: Space): Region[] {
  return timeline.regions.filter(({ color }) => space === undefined || color === space);
}

function itemsIn(timeline: Timeline, regions: readonly Region[]): Item[] {
  return regions.flatMap((region) => itemsByRegion(timeline).get(region.index) ?? []);
}

/** The bytes that the items hold over time, those that share storage counted once. */
function liveCurve(items: readonly Item[], base = 0): Curve {
  const changes = new Map([[0, base]]);
  const change = (step: number, bytes: number): unknown => changes.set(step, (changes.get(step) ?? 0) + bytes);
  for (const members of groupBy(items, (item) => item.group).values()) {
    if (members.length === 1) {
      change(members[0].start, members[0].size);
      change(members[0].end + 1, -members[0].size);
      continue;
    }
    members.sort((a, b) => b.start - a.start);
    let live: Item[] = [];
    let held = 0;
    for (const step of Float64Array.from(new Set(members.flatMap((item) => [item.start, item.end + 1]))).sort()) {
      while (members.at(-1)?.start === step) live.push(members.pop() as Item);
      live = live.filter((item) => item.end >= step);
      const size = live.reduce((largest, item) => Math.max(largest, item.size), 0);
      change(step, size - held);
      held = size;
    }
  }
  const steps = [...Float64Array.from(changes.keys()).sort()];
  let running = 0;
  return { steps, bytes: steps.map((step) => (running += changes.get(step) ?? 0)) };
}

/** The first step with the most bytes. */
function highestPoint({ steps, bytes }: Curve): { step: number; bytes: number } {
  const at = bytes.reduce((best, held, index) => (held > bytes[best] ? index : best), 0);
  return { step: steps[at], bytes: bytes[at] };
}

const usages = memoize<Timeline, Map<Space, { curve: Curve; peak: Peak }>>(() => new Map());

/** Live temporaries plus every other allocation, which is held throughout: the peak as XProf defines it. */
export function usageOf(timeline: Timeline, space?: Space): { curve: Curve; peak: Peak } {
  let usage = usages(timeline).get(space);
  if (usage) return usage;
  const regions = regionsIn(timeline, space);
  const fixedBytes = sumOf(regions, ({ role, size }) => (role === 'temp' ? 0 : size));
  const arenas = regions.filter(({ role }) => role === 'temp');
  const curve = liveCurve(itemsIn(timeline, arenas), fixedBytes);
  const { step, bytes } = highestPoint(curve);
  usages(timeline).set(space, (usage = { curve, peak: { step, bytes, tempBytes: bytes - fixedBytes } }));
  return usage;
}

/** Largest first. The bytes add up to the usage curve at that step. */
export function holdingsAt(timeline: Timeline, step: number, space?: Space): Holding[] {
  const holdings: Holding[] = [];
  for (const region of regionsIn(timeline, space)) {
    if (region.role !== 'temp') {
      if (region.size > 0)
        holdings.push({ bytes: region.size, region, item: itemsById(timeline).get(region.owner ?? -1) });
      continue;
    }
    const groups = new Map<number, Item>();
    for (const item of itemsByRegion(timeline).get(region.index) ?? []) {
      if (item.start > step || item.end < step || item.size === 0) continue;
      const other = groups.get(item.group);
      // Where one value hands its bytes to the next, the newcomer stands for both.
      if (!other || (item.size - other.size || item.start - other.start) > 0) groups.set(item.group, item);
    }
    for (const item of groups.values()) holdings.push({ bytes: item.size, region, item });
  }
  return holdings.sort((a, b) => b.bytes - a.bytes);
}

const mostLive = memoize<Timeline, Map<number, { step: number; bytes: number }>>(() => new Map());

export function mostLiveIn(timeline: Timeline, region: Region): { step: number; bytes: number } {
  const known = mostLive(timeline).get(region.index) ?? highestPoint(liveCurve(itemsIn(timeline, [region])));
  mostLive(timeline).set(region.index, known);
  return known;
}
