import assert from 'node:assert/strict';
import { createRepacker } from '../../src/packing/repacker';
import type { Block, RepackerOptions, RepackResult, SearchControl } from '../../src/packing/types';
import { verifyLayout } from '../../src/packing/verify';

export function block(id: number, start: number, end: number, size: number, extra: Partial<Block> = {}): Block {
  return { id, start, end, size, initialOffset: -1, offset: -1, colocations: [], ...extra };
}

/** Reads `(start,end,size)` triples. Those marked `*` are one colocated group. */
export function blocksOf(text: string): Block[] {
  const matches = [...text.matchAll(/\((\d+),(\d+),(\d+)\)(\*?)/g)];
  const starred = matches.flatMap((match, id) => (match[4] ? [id] : []));
  return matches.map(([, start, end, size, star], id) =>
    block(id, +start, +end, +size, { colocations: star ? starred : [] }),
  );
}

export function offsetsOf(blocks: readonly Block[]): number[] {
  return blocks.map(({ offset }) => offset);
}

/** Repacks, and asserts that a layout that fits is valid and exactly as high as reported. */
export function repackVerified(
  blocks: readonly Block[],
  options: Partial<RepackerOptions> = {},
  control?: SearchControl,
): RepackResult {
  const { alignment = 1, maxSize = Infinity } = options;
  const result = createRepacker({ ...options, alignment, maxSize }).repack(blocks, control);
  if (result.fits) assertLayout(blocks, alignment, result.size);
  return result;
}

export function assertLayout(blocks: readonly Block[], alignment: number, height: number): void {
  assert.equal(verifyLayout(blocks, { alignment, maxSize: height }), undefined);
  assert.equal(
    blocks.reduce((top, { offset, size }) => (size > 0 ? Math.max(top, offset + size) : top), 0),
    height,
  );
}
