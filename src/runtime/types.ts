import type { Slice } from '../model/assignment';

export type BufferKind = 'constant' | 'temp' | 'parameter' | 'on-stack';

/** What an ahead-of-time CPU runtime knows of one allocation. */
export interface BufferInfo {
  allocation: number;
  kind: BufferKind;
  size: number;
  parameterNumber: number | null;
  resultNumber: number | null;
  /** In the contiguous block of temps; null for a buffer that is not in it. */
  offset: number | null;
  /** In the contiguous block that holds the arguments too. */
  offsetWithArguments: number | null;
}

/** Fields are null for a parameter number that no allocation has. */
export interface Argument {
  number: number;
  name: string;
  shape: string | null;
  size: number | null;
  /** The entry in the arg index table, as XLA fills it. */
  allocation: number;
  isDonated: boolean;
  /** Why the table's entry cannot be taken at face value. */
  flag?: string;
}

export interface ArgTable {
  sentence: string;
  /** Per allocation: size × 4 + kind, parameter number, result number. */
  encoded: [number, number | null, number | null][];
  argIndexTable: number[];
  resultIndexTable: number[];
  argBytes: number;
  argBytesAligned: number;
  tempBytes: number;
  tempBytesAligned: number;
  arguments: Argument[];
  infos: BufferInfo[];
  notes: string[];
}

export type Direction = 'infeed' | 'outfeed';

export interface FeedBuffer {
  shape: string;
  size: number;
  /** Null when no file says where it is. */
  slice: Slice | null;
  /** The id of the value in that slice. */
  value: number | null;
}

export interface Feed {
  instruction: string;
  direction: Direction;
  buffers: FeedBuffer[];
  /** How often it runs in one execution; null when that depends on the data. */
  runs: number | null;
  /** Why `runs` is not 1. */
  note?: string;
}

/** What becomes of one of the user's files. */
export interface Transfer {
  file: string;
  direction: Direction;
  size: number;
  /** `transferred`: it meets a buffer of its length. `unknown`: the order depends on the data by then. */
  outcome: 'transferred' | 'refused' | 'wrong length' | 'left over' | 'unknown';
  /** The rest describes the program's side, and is null if the file meets none. */
  instruction: string | null;
  /** Counts the runs of that instruction from 1. */
  run: number | null;
  shape: string | null;
  slice: Slice | null;
  /** The converted file, if one was written. */
  output?: string;
}

export interface FeedFinding {
  severity: 'error' | 'warning' | 'info';
  message: string;
}

export interface FeedReport {
  sentence: string;
  feeds: Feed[];
  transfers: Transfer[];
  findings: FeedFinding[];
  written: string[];
  hasErrors: boolean;
}
