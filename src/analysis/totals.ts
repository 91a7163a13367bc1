import type { Allocation } from '../model/assignment';
import { groupBy, sumOf } from '../model/collections';
import { isDeviceSpace, type Module, spaceName } from '../model/module';

/** The first four are those of JAX's `compiled.memory_analysis()`. */
export interface Totals {
  argumentBytes: number;
  outputBytes: number;
  aliasBytes: number;
  tempBytes: number;
  totalBytes: number;
  /** The total less what lies on the host, or in a TPU's on-chip spaces. */
  deviceBytes: number;
  spaces: { color: number; name: string; bytes: number }[];
}

export function totalsOf({ allocations, platform }: Module): Totals {
  const bytesOf = (counts: (allocation: Allocation) => unknown): number =>
    sumOf(allocations, (allocation) => (counts(allocation) ? allocation.size : 0));
  const colors = [...groupBy(allocations, ({ color }) => color)].sort(([a], [b]) => a - b);
  return {
    argumentBytes: bytesOf(({ parameter }) => parameter),
    outputBytes: bytesOf(({ isLiveOut }) => isLiveOut),
    aliasBytes: bytesOf(({ parameter, isLiveOut }) => parameter && isLiveOut),
    tempBytes: bytesOf(({ isTemp }) => isTemp),
    totalBytes: bytesOf(() => true),
    deviceBytes: bytesOf(({ color }) => isDeviceSpace(platform, color)),
    spaces: colors.map(([color, held]) => ({
      color,
      name: spaceName(platform, color),
      bytes: sumOf(held, ({ size }) => size),
    })),
  };
}
