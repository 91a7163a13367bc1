export interface BenchOptions {
  /** The path of MiniMalloc's binary. */
  minimalloc?: string;
  /** Unpacks the large dumps when first called, and returns the folder that holds them. */
  largeDumps: () => string;
}

export type Sections = Record<string, (options: BenchOptions) => void | Promise<void>>;

export function heading(text: string): void {
  console.log(`\n${text}`);
}

export function row(name: string, figures: string, isMet?: boolean): void {
  console.log(`  ${isMet === undefined ? '      ' : isMet ? 'met   ' : 'MISSED'} ${name.padEnd(32)} ${figures}`);
}

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1];
}

export function spread(milliseconds: readonly number[]): string {
  return `median ${median(milliseconds).toFixed(1)} ms, slowest ${Math.max(...milliseconds).toFixed(1)} ms of ${milliseconds.length}`;
}
