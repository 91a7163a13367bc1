// Slow and plain on purpose: it judges the solver, and shares none of its ideas.
import type { Random } from '../../src/packing/arithmetic';
import type { Block } from '../../src/packing/types';
import { block } from './packing';

export function meetInTime(a: Block, b: Block): boolean {
  return a.size > 0 && b.size > 0 && a.start <= b.end && b.start <= a.end;
}

export interface Instance {
  /** The colocated groups. */
  groups: Block[][];
  blocks: Block[];
  alignment: number;
}

/** Whether any layout is at most `height` high. It tries every offset for every group. */
export function fitsByBruteForce({ groups, alignment }: Instance, height: number): boolean {
  const bulk = (group: Block[]): number =>
    group.reduce((sum, { start, end, size }) => sum + size * (end - start + 1), 0);
  const solid = groups.filter((group) => bulk(group) > 0).sort((a, b) => bulk(b) - bulk(a));
  const allowed = solid.map((group) =>
    Array.from({ length: height }, (_, offset) => offset).filter((offset) =>
      group.every(
        (b) =>
          offset % alignment === 0 &&
          offset % (b.alignment ?? 1) === 0 &&
          offset === (b.pinnedOffset ?? offset) &&
          offset + b.size <= height,
      ),
    ),
  );
  const meetings = solid.map((group) =>
    solid.map((other) => group.flatMap((a) => other.filter((b) => meetInTime(a, b)).map((b) => [a.size, b.size]))),
  );
  const placeRest = (choices: Map<number, number[]>): boolean => {
    if (choices.size === 0) return height >= 0;
    const [[group, offsets], ...others] = [...choices].sort((a, b) => a[1].length - b[1].length);
    return offsets.some((at) =>
      placeRest(
        new Map(
          others.map(([other, left]) => [
            other,
            left.filter((offset) =>
              meetings[group][other].every(([size, otherSize]) => at + size <= offset || offset + otherSize <= at),
            ),
          ]),
        ),
      ),
    );
  };
  return placeRest(new Map(allowed.entries()));
}

/** A few groups with mixed sizes, gaps, twins and alignments, and at most one pin, so that some layout exists. */
export function smallInstance(random: Random, mostGroups = 7): Instance {
  const below = (count: number): number => Math.floor(random() * count);
  const alignment = [1, 1, 2, 3, 4][below(5)];
  const hasOwnAlignments = random() < 0.3;
  const scale = random() < 0.15 ? 2 : 1;
  const times = 3 + below(6);
  const shape = (): Block => {
    const start = below(times);
    const size = scale * (random() < 0.05 ? 0 : 1 + below(5));
    if (random() < 0.07) return block(0, 0, Number.MAX_SAFE_INTEGER, size);
    return block(
      0,
      start,
      start + below(3),
      size,
      hasOwnAlignments && random() < 0.4 ? { alignment: 2 + below(2) } : {},
    );
  };
  const shapes: Block[][] = [];
  for (let count = mostGroups - below(4); shapes.length < count;) {
    const isTwin = shapes.length > 0 && random() < 0.15;
    shapes.push(isTwin ? shapes[below(shapes.length)] : Array.from({ length: 1 + below(3) }, shape));
  }
  let id = 0;
  const groups = shapes.map((members) =>
    members.map((member, position) => ({ ...member, colocations: position > 0 ? [id - 1] : [], id: id++ })),
  );
  if (random() < 0.25) groups[0][0].pinnedOffset = alignment * below(3) * (hasOwnAlignments ? 6 : 1);
  return { groups, blocks: groups.flat(), alignment };
}

/** Blocks that tile a rectangle `height` high and `times` long, so the optimum is known and leaves no byte free. */
export function perfectPacking(random: Random, height: number, times: number): Block[] {
  const tops = new Array<number>(times).fill(0);
  const blocks: Block[] = [];
  for (let level = 0; level < height; level = Math.min(...tops)) {
    const start = tops.indexOf(level);
    let end = start;
    while (tops[end + 1] === level && random() < 0.75) end++;
    const rises = [tops[start - 1], tops[end + 1]].filter((top) => top > level).map((top) => top - level);
    const size =
      rises.length > 0 && random() < 0.6
        ? Math.min(...rises)
        : Math.min(height - level, 1 + Math.floor((random() * height) / 4));
    tops.fill(level + size, start, end + 1);
    blocks.push(block(0, start, end, size, { initialOffset: level }));
  }
  return shuffled(blocks, random);
}

/** Adds colocations, alignments and pins that the blocks' initial offsets satisfy, and then forgets those offsets. */
export function constrained(blocks: readonly Block[], random: Random): Block[] {
  return blocks.map((original) => {
    const { initialOffset } = original;
    const level = blocks.filter((other) => other.initialOffset === initialOffset);
    return {
      ...original,
      initialOffset: -1,
      colocations: random() < 0.3 ? [level[Math.floor(random() * level.length)].id] : [],
      alignment: [4, 3, 2].find((divisor) => initialOffset % divisor === 0 && random() < 0.3),
      pinnedOffset: random() < 0.03 ? initialOffset : undefined,
    };
  });
}

/** The same blocks in another order and with other ids. They must have no colocations. */
export function shuffled(blocks: readonly Block[], random: Random): Block[] {
  return blocks
    .map((original) => ({ original, key: random() }))
    .sort((a, b) => a.key - b.key)
    .map(({ original }, id) => ({ ...original, id }));
}

export function mirrored(blocks: readonly Block[]): Block[] {
  return blocks.map((original) => ({ ...original, start: -original.end, end: -original.start }));
}
