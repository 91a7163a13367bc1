// MiniMalloc's CSV format. docs/repacker.md describes it.
export { blocksToTable, tableBlocks } from './packing-csv-blocks';
export { looksLikePackingCsv, readPackingCsv } from './packing-csv-read';
export type { PackingTable } from './packing-csv-table';
export { writePackingCsv } from './packing-csv-write';
