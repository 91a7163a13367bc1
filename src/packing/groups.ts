import { indices, lcm } from './arithmetic';
import { type Block, PackingError } from './types';

/** Blocks that get one offset. */
export interface Group {
  /** By id. The first is the leader. */
  members: Block[];
  alignment: number;
  pin: number | undefined;
}

/** Checks the blocks and joins colocated ones. Groups are ordered by leader, so input order has no effect. */
export function groupBlocks(blocks: readonly Block[], alignment: number): Group[] {
  if (!isWhole(alignment, 1)) throw new PackingError(`The alignment must be a positive integer, not ${alignment}.`);
  blocks.forEach(checkBlock);
  const sorted = blocks.toSorted((a, b) => a.id - b.id);
  const leaders = findLeaders(sorted);
  const groups = new Map<number, Group>();
  let reach = 0;
  sorted.forEach((block, position) => {
    let group = groups.get(leaders[position]);
    if (!group) groups.set(leaders[position], (group = { members: [], alignment, pin: undefined }));
    join(group, block);
    reach += block.size + group.alignment;
    if (!Number.isSafeInteger(reach + (group.pin ?? 0))) {
      throw new PackingError(`Block ${block.id} takes the total past 2^53 bytes, where offsets are no longer exact.`);
    }
  });
  return [...groups.values()];
}

function isWhole(value: number, least: number): boolean {
  return Number.isSafeInteger(value) && value >= least;
}

function checkBlock({ id, start, end, size, alignment, pinnedOffset }: Block): void {
  const refuse = (fault: string): never => {
    throw new PackingError(`Block ${id} ${fault}.`);
  };
  if (!Number.isSafeInteger(id)) refuse('has an id that is not an integer');
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(end)) {
    refuse(`lives from ${start} to ${end}; times must be integers`);
  }
  if (end < start) refuse(`ends at ${end}, before its start at ${start}`);
  if (!isWhole(size, 0)) refuse(`has size ${size}; a size must be an integer, 0 or more`);
  if (alignment !== undefined && !isWhole(alignment, 1)) {
    refuse(`has alignment ${alignment}; an alignment must be a positive integer`);
  }
  if (pinnedOffset !== undefined && !isWhole(pinnedOffset, 0)) {
    refuse(`is pinned at ${pinnedOffset}; an offset must be an integer, 0 or more`);
  }
}

/** For each block, the position of the first block that it is colocated with, directly or not. */
function findLeaders(blocks: readonly Block[]): number[] {
  const positions = new Map<number, number>();
  blocks.forEach(({ id }, position) => {
    if (positions.has(id)) throw new PackingError(`Block ${id} appears twice; ids must be unique.`);
    positions.set(id, position);
  });
  const parent = indices(blocks.length);
  const find = (position: number): number => {
    while (parent[position] !== position) position = parent[position] = parent[parent[position]];
    return position;
  };
  blocks.forEach(({ id, colocations }, position) => {
    for (const otherId of colocations) {
      const other = positions.get(otherId);
      if (other === undefined) {
        throw new PackingError(`Block ${id} is colocated with block ${otherId}, which does not exist.`);
      }
      const [a, b] = [find(position), find(other)];
      parent[Math.max(a, b)] = Math.min(a, b);
    }
  });
  return blocks.map((_, position) => find(position));
}

function join(group: Group, block: Block): void {
  const { id, alignment, pinnedOffset } = block;
  if (pinnedOffset !== undefined && group.pin !== undefined && pinnedOffset !== group.pin) {
    throw new PackingError(
      `Block ${id} is pinned at ${pinnedOffset} but colocated with a block pinned at ${group.pin}.`,
    );
  }
  group.members.push(block);
  group.pin ??= pinnedOffset;
  if (alignment !== undefined) group.alignment = lcm(group.alignment, alignment);
  if (group.pin !== undefined && group.pin % group.alignment !== 0) {
    throw new PackingError(`Block ${id} is pinned at ${group.pin}, which is not a multiple of ${group.alignment}.`);
  }
}
