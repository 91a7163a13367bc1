import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readPackingCsv, tableBlocks } from '../../src/formats/packing-csv';
import type { Block } from '../../src/packing/types';
import { block } from './packing';
import { setsIn, SHARED } from './paths';

export const TIGHT_INSTANCES = [...'ABCDEFGHIJK'];
export const SMALL_TRACES = ['iree_mobilenet', 'iree_mobilebert', 'iopddl_G', 'resnet50', 'tiny_bert'];

/** One temp allocation of a dump, as the independent reader in the shared folder sees it. */
export interface Arena {
  name: string;
  blocks: Block[];
  alignment: number;
  /** Bytes below the lowest offset and above the highest end. They are no part of the packing. */
  reserved: number;
  originalSize: number;
  /** The reader's own lower bound, `reserved` included. It takes quadratic time. */
  referenceBound: () => number;
}

interface TempAllocation {
  index: number;
  size: number;
  alignment: number;
  floor: number;
  tail: number;
  values: { id: number; start: number; end: number; size: number; offset: number; group: number }[];
}

interface DumpFacts {
  tempAllocations(folder: string): TempAllocation[];
  lowerBound(allocation: TempAllocation): number;
}

export function dumpFolders(): string[] {
  return ['corpus', 'public'].flatMap((parent) => setsIn(join(SHARED, parent)));
}

export async function readArenas(folder: string): Promise<Arena[]> {
  const facts = (await import(pathToFileURL(join(SHARED, 'tools/dump-facts.mjs')).href)) as DumpFacts;
  return facts.tempAllocations(folder).map((allocation) => {
    const { index, size, alignment, floor, tail, values } = allocation;
    const someMember = new Map(values.map(({ group, id }) => [group, id]));
    return {
      name: `${basename(folder)}#${index}`,
      blocks: values.map(({ id, start, end, size, offset, group }) =>
        block(id, start, end, size, { initialOffset: offset - floor, colocations: [someMember.get(group) ?? id] }),
      ),
      alignment,
      reserved: floor + tail,
      originalSize: size,
      referenceBound: () => facts.lowerBound(allocation),
    };
  });
}

function instancePath(name: string): string {
  return join(SHARED, 'packing', TIGHT_INSTANCES.includes(name) ? `${name}.1048576.csv` : `${name}.csv`);
}

export function readInstance(name: string): Block[] {
  const { result, problems } = readPackingCsv(readFileSync(instancePath(name), 'utf8'), name);
  assert.deepEqual(problems, []);
  return tableBlocks(result).blocks;
}
