import type { PackingTable } from '../formats/packing-csv';
import { type Allocation, nameOf, roleOf, type Value } from '../model/assignment';
import { maxBy, memoize } from '../model/collections';
import { type Module, spaceName } from '../model/module';
import type { PlannedAllocation } from '../model/plan';
import type { Item, Region, Timeline } from '../model/timeline';
import type { Block } from '../packing/types';
import { Attribution } from './attribution';
import { heldThroughout } from './plan/arena';
import { tiesOf } from './ties';

export const timelineOf = memoize((module: Module): Timeline => {
  const ties = tiesOf(module);
  const attribution = new Attribution(module);
  const steps = module.time?.steps ?? 0;
  const last = Math.max(0, steps - 1);
  const items = module.values.map((value): Item => {
    const throughout = heldThroughout(value);
    const range = throughout ? undefined : value.range;
    const { opcode, opName, source, stack, sourceFrom } = attribution.originOf(value);
    const start = Math.min(range?.start ?? 0, last);
    return {
      id: value.id,
      name: nameOf(value),
      allocation: value.allocation,
      offset: value.offset,
      size: value.size,
      start,
      end: Math.max(start, Math.min(range?.end ?? last, last)),
      heldThroughout: throughout,
      group: ties.groupOf(value),
      shape: value.shape,
      opcode,
      opName,
      source,
      stack,
      sourceFrom,
      users: value.users,
    };
  });
  const regions = module.allocations.map((allocation): Region => ({
    index: allocation.index,
    size: allocation.size,
    role: roleOf(allocation),
    color: allocation.color,
    space: spaceName(module.platform, allocation.color),
    parameterNumber: allocation.parameter?.number,
    owner: ownerOf(module, allocation)?.id,
  }));
  return { steps, schedule: module.time?.schedule ?? [], regions, items, frames: attribution.frames };
});

/** XLA also keeps temporaries in arguments and outputs, but those are not why the bytes are reserved. */
function ownerOf({ program }: Module, { isTemp, parameter, values, size }: Allocation): Value | undefined {
  if (isTemp) return undefined;
  const whole = values.filter((value) => value.size === size);
  const candidates = whole.length > 0 ? whole : values;
  if (!parameter) return maxBy(candidates, ({ range }) => (range ? range.end * 2 ** 26 + range.start : 0));
  const isEntryParameter = ({ instruction }: Value): boolean => {
    const defining = program?.instructions.get(instruction);
    return defining?.opcode === 'parameter' && defining.computation === program?.entry;
  };
  return candidates.find(isEntryParameter) ?? maxBy(candidates, ({ range }) => -(range?.start ?? 0));
}

/** A packing file has no layout until it is planned. An item's id is its block's. */
export function packingTimeline(
  { rows }: PackingTable,
  { blocks, rowOfBlock }: { blocks: Block[]; rowOfBlock: number[] },
  planned: PlannedAllocation,
): Timeline {
  const items = blocks.map(({ id, start, end, size }, at): Item => {
    const row = rowOfBlock[at];
    const offset = planned.values[row].offset ?? 0;
    return { id, name: rows[row].id, allocation: 0, offset, size, start, end, group: row, shape: '', users: [] };
  });
  const steps = items.reduce((last, item) => Math.max(last, item.end + 1), 1);
  const { size, lowerBound } = planned;
  const region: Region = { index: 0, size, role: 'temp', color: 0, space: 'memory', lowerBound };
  return { steps, schedule: [], regions: [region], items, frames: [] };
}
