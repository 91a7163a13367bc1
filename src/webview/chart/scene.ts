import { itemsByRegion } from '../../analysis/timeline/occupancy';
import { formatBytes } from '../../model/bytes';
import type { Plan } from '../../model/plan';
import type { Item, Offsets, Region, Timeline } from '../../model/timeline';

export interface Guide {
  at: number;
  label: string;
  kind: 'size' | 'bound' | 'budget';
}

/** One layout to draw: allocations stacked from the bottom, with the values in them. */
export interface Scene {
  title: string;
  /** Smallest first, so that a larger value wins a pixel that both touch. */
  items: Item[];
  /** The height of each item's first byte, by position in `items`. */
  lows: Float64Array;
  positions: Map<number, number>;
  /** Allocations that are held throughout, whatever is in them. */
  bands: { low: number; high: number }[];
  guides: Guide[];
  top: number;
}

/** `owner` names whose layout the timeline's own offsets are. */
export function sceneOf(
  timeline: Timeline,
  regions: readonly Region[],
  owner: string,
  repacked?: { plan: Plan; offsets: Offsets },
): Scene {
  const sizes = new Map(repacked?.plan.allocations.map(({ index, size }) => [index, size]));
  const bases = new Map<number, number>();
  const bands: Scene['bands'] = [];
  let [top, original] = [0, 0];
  for (const { index, size, role } of regions) {
    bases.set(index, top);
    const band = bands.at(-1);
    if (role !== 'temp' && band?.high === top) band.high += size;
    else if (role !== 'temp') bands.push({ low: top, high: top + size });
    top += sizes.get(index) ?? size;
    original += size;
  }
  const items = regions.flatMap(
    ({ index }) =>
      itemsByRegion(timeline)
        .get(index)
        ?.filter(({ size }) => size > 0) ?? [],
  );
  items.sort((a, b) => a.size - b.size);
  const lows = Float64Array.from(
    items,
    ({ id, allocation, offset }) => (bases.get(allocation) ?? 0) + (repacked?.offsets.get(id) ?? offset),
  );

  const bound = regions.length === 1 ? regions[0].lowerBound : undefined;
  const marks: [number | undefined, string, Guide['kind']][] = [
    [original, owner, 'size'],
    [repacked && top, 'plan', 'size'],
    [bound, 'lower bound', 'bound'],
  ];
  const guides = marks.flatMap(([at, name, kind]) =>
    at === undefined ? [] : [{ at, label: `${name} ${formatBytes(at)}`, kind }],
  );
  return {
    title: repacked ? 'Repacked' : "XLA's layout",
    items,
    lows,
    positions: new Map(items.map(({ id }, at) => [id, at])),
    bands,
    guides,
    top: original,
  };
}
