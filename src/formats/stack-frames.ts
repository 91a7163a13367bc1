import type { Frame } from '../model/program';

/** XLA's four tables of source locations. Ids count from 1, and 0 means none. */
export interface FrameTables {
  fileNames: string[];
  functionNames: string[];
  locations: { fileId: number; functionId: number; line: number }[];
  frames: { locationId: number; parentId: number }[];
}

export function emptyFrameTables(): FrameTables {
  return { fileNames: [], functionNames: [], locations: [], frames: [] };
}

export function resolveFrames({ fileNames, functionNames, locations, frames }: FrameTables): Frame[] {
  return frames.map(({ locationId, parentId }, index) => {
    const location = locations[locationId - 1] as FrameTables['locations'][number] | undefined;
    return {
      file: fileNames[(location?.fileId ?? 0) - 1] ?? '',
      line: location?.line ?? 0,
      function: functionNames[(location?.functionId ?? 0) - 1],
      // A caller is always listed first; holding to that rules out a cycle.
      parent: parentId > 0 && parentId <= index ? parentId - 1 : undefined,
    };
  });
}
