import { ROLE_WORDS } from '../../model/assignment';
import { formatBytes, formatBytesExactly, formatCount, formatShare, plural } from '../../model/bytes';
import type { Frame } from '../../model/program';
import { dataBytes } from '../../model/shape';
import type { Card, Item, Region, Timeline } from '../../model/timeline';
import { itemSource, shortFrameName, stepName } from './breakdown';
import { itemsByGroup, itemsByRegion, mostLiveIn } from './occupancy';

const NAMES_LISTED = 6;

export function listNames(names: readonly string[], most = NAMES_LISTED): string {
  const more = names.length > most ? ` and ${formatCount(names.length - most)} more` : '';
  return names.slice(0, most).join(', ') + more;
}

/** `[256, 512) = [0x100, 0x200)` */
function byteRange(offset: number, size: number): string {
  const end = offset + size;
  return `[${offset}, ${end}) = [0x${offset.toString(16)}, 0x${end.toString(16)})`;
}

function regionRole({ role, parameterNumber }: Region): string {
  return ROLE_WORDS[role] + (parameterNumber === undefined ? '' : ` (parameter ${parameterNumber})`);
}

export function tiedItems(timeline: Timeline, item: Item): Item[] {
  return (itemsByGroup(timeline).get(item.group) ?? [])
    .filter((other) => other !== item)
    .sort((a, b) => a.start - b.start);
}

/** The values that last held some of an item's bytes, and those that hold them next: nearest in time first. */
function neighboursOf(timeline: Timeline, item: Item): { before: Item[]; after: Item[] } {
  const overlapping = (itemsByRegion(timeline).get(item.allocation) ?? []).filter(
    ({ group, offset, size }) =>
      group !== item.group && size > 0 && offset < item.offset + item.size && item.offset < offset + size,
  );
  const unhidden = (candidates: Item[]): Item[] => {
    const shown: Item[] = [];
    for (const other of candidates.slice(0, 200)) {
      const [low, high] = [
        Math.max(other.offset, item.offset),
        Math.min(other.offset + other.size, item.offset + item.size),
      ];
      let covered = low;
      for (const { offset, size } of shown.toSorted((a, b) => a.offset - b.offset)) {
        if (offset <= covered) covered = Math.max(covered, offset + size);
      }
      if (covered < high) shown.push(other);
    }
    return shown;
  };
  return {
    before: unhidden(
      overlapping.filter(({ end }) => end <= item.start).sort((a, b) => b.end - a.end || b.start - a.start),
    ),
    after: unhidden(overlapping.filter(({ start }) => start >= item.end).sort((a, b) => a.start - b.start)),
  };
}

function lifetime(timeline: Timeline, item: Item): string {
  if (timeline.steps === 0) return 'unknown: the dump has no live ranges';
  if (item.heldThroughout === 'tuple table') return "throughout: XLA never reuses a tuple's table of pointers";
  if (item.heldThroughout) return 'no range is given, so it counts as live throughout';
  return `${stepName(timeline, item.start)} to ${stepName(timeline, item.end)}`;
}

/** Innermost first. */
export function callStack(timeline: Timeline, item: Item): Frame[] {
  const stack: Frame[] = [];
  for (let at = item.stack; at !== undefined && stack.length < 100; at = timeline.frames[at].parent)
    stack.push(timeline.frames[at]);
  return stack;
}

function present(rows: [string, string | false | undefined][]): Card['rows'] {
  return rows.filter((row): row is [string, string] => Boolean(row[1]));
}

export function itemCard(timeline: Timeline, item: Item, repackedOffset?: number): Card {
  const region = timeline.regions[item.allocation];
  const { before, after } = neighboursOf(timeline, item);
  const source = itemSource(timeline, item);
  const data = item.heldThroughout === 'tuple table' ? undefined : dataBytes(item.shape);
  const isTimed = timeline.steps > 0 && !item.heldThroughout && item.size > 0;
  const neighbours = (items: Item[], when: (other: Item) => string): string =>
    listNames(
      items.map((other) => `${other.name} (${when(other)})`),
      3,
    ) || 'nothing';
  return {
    title: item.name,
    rows: present([
      ['Shape', item.shape],
      [
        'Size',
        formatBytesExactly(item.size) +
          (data !== undefined && data < item.size ? `, of which ${formatBytes(data)} is data` : ''),
      ],
      ['Source', source && shortFrameName(source) + (item.sourceFrom ? ` (that of ${item.sourceFrom})` : '')],
      ['Bytes', byteRange(item.offset, item.size)],
      [
        'Repacked',
        repackedOffset !== undefined &&
          (repackedOffset === item.offset ? 'not moved' : byteRange(repackedOffset, item.size)),
      ],
      [
        'Allocation',
        `${region.index}, ${regionRole(region)}, ${formatBytes(region.size)}${region.color ? ` in ${region.space}` : ''}`,
      ],
      ['Live', lifetime(timeline, item)],
      ['Shares storage with', listNames(tiedItems(timeline, item).map(({ name }) => name)) || (isTimed && 'nothing')],
      ['Before it', isTimed && neighbours(before, ({ end }) => `until step ${end}`)],
      ['After it', isTimed && neighbours(after, ({ start }) => `from step ${start}`)],
      ['Made by', [item.opcode, item.opName].filter(Boolean).join(', ')],
      ['Used by', listNames([...new Set(item.users)])],
    ]),
  };
}

export function slackOf(timeline: Timeline, region: Region): number {
  return region.size - mostLiveIn(timeline, region).bytes;
}

export function regionCard(timeline: Timeline, region: Region, repackedSize?: number): Card {
  const isTimed = timeline.steps > 0;
  const most = mostLiveIn(timeline, region);
  const slack = slackOf(timeline, region);
  return {
    title: `allocation ${region.index}`,
    rows: present([
      ['Role', `${regionRole(region)}, in ${region.space}`],
      ['Size', formatBytesExactly(region.size)],
      ['Holds', plural(itemsByRegion(timeline).get(region.index)?.length ?? 0, 'value')],
      [
        'Most bytes live',
        isTimed
          ? `${formatBytesExactly(most.bytes)} at ${stepName(timeline, most.step)}`
          : 'unknown: the dump has no live ranges',
      ],
      ['Slack', isTimed ? `${formatBytesExactly(slack)}, ${formatShare(slack, region.size)} of its size` : 'unknown'],
      ['Lower bound', region.lowerBound !== undefined && formatBytesExactly(region.lowerBound)],
      ['Repacked', repackedSize !== undefined && formatBytesExactly(repackedSize)],
    ]),
  };
}
