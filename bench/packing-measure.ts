import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { blocksToTable, writePackingCsv } from '../src/formats/packing-csv';
import { createRepacker } from '../src/packing/repacker';
import type { Block, RepackerOptions, RepackResult } from '../src/packing/types';
import { assertLayout } from '../test/support/packing';
import { ROOT } from '../test/support/paths';

export const TIME_LIMIT_SECONDS = 10;
const PEER_TIME_LIMIT_SECONDS = 30;
const SECONDS_PER_MEMORY_SAMPLE = 0.02;

export interface Measurement extends RepackResult {
  seconds: number;
  firstPlanSeconds: number;
  /** The most that the whole process was seen to hold, the input included. */
  megabytes: number;
}

function stopwatch(): () => number {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

/** Runs `auto` under the product's time limit, then verifies the layout. */
export function measureRepack(blocks: readonly Block[], options: Partial<RepackerOptions> = {}): Measurement {
  const { alignment = 1, maxSize = Infinity } = options;
  const elapsed = stopwatch();
  let firstPlanSeconds = Infinity;
  let bytes = 0;
  let nextSample = 0;
  const shouldStop = (): boolean => {
    const now = elapsed();
    if (now >= nextSample)
      [bytes, nextSample] = [Math.max(bytes, process.memoryUsage.rss()), now + SECONDS_PER_MEMORY_SAMPLE];
    return now >= TIME_LIMIT_SECONDS;
  };
  const onProgress = (): void => void (firstPlanSeconds = Math.min(firstPlanSeconds, elapsed()));
  const result = createRepacker({ ...options, alignment, maxSize }).repack(blocks, { shouldStop, onProgress });
  const seconds = elapsed();
  const megabytes = Math.max(bytes, process.memoryUsage.rss()) / 1e6;
  if (result.fits) assertLayout(blocks, alignment, result.size);
  return { ...result, seconds, firstPlanSeconds, megabytes };
}

/** The same in a fresh process, where memory is not inflated by what earlier runs and readers left behind. */
export function measureAlone(blocks: readonly Block[], options: Partial<RepackerOptions> = {}): Measurement {
  const input = JSON.stringify([blocks, options]);
  const reply = execFileSync(process.execPath, ['--require', 'tsx/cjs', 'bench/packing-child.ts'], {
    cwd: ROOT,
    input,
  });
  return JSON.parse(String(reply)) as Measurement;
}

/** A run that times out counts with the time it took, which flatters MiniMalloc. */
export function measureMiniMalloc(
  binary: string,
  blocks: readonly Block[],
  capacity: number,
): { fits: boolean; seconds: number } {
  const folder = mkdtempSync(join(tmpdir(), 'xlamem-bench-'));
  try {
    const [input, output] = [join(folder, 'in.csv'), join(folder, 'out.csv')];
    writeFileSync(input, writePackingCsv(blocksToTable(blocks, 1, ({ id }) => String(id))));
    const elapsed = stopwatch();
    const { status, error } = spawnSync(binary, [
      `--capacity=${capacity}`,
      `--timeout=${PEER_TIME_LIMIT_SECONDS}s`,
      `--input=${input}`,
      `--output=${output}`,
    ]);
    if (error) throw new Error(`Cannot run MiniMalloc at ${binary}: ${error.message}`);
    return { fits: status === 0, seconds: elapsed() };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
