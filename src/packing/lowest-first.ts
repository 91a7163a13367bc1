import { alignUp } from './arithmetic';
import type { Budget } from './budget';
import { EventQueue } from './event-queue';
import { Occupancy } from './occupancy';
import { PieceIndex } from './piece-index';
import { type Layout, layoutOf, type Problem } from './problem';
import { SectionSet } from './section-set';

const WORK_PER_ITEM = 600;

/**
 * Repeatedly places the item that can rest lowest, the earliest in an order on a tie. A level rises through the
 * addresses; whenever it clears the top of a piece, the stretch of time that falls free is filled again.
 */
export class LowestFirst {
  private readonly index: PieceIndex;
  private readonly pins: Occupancy | undefined;

  constructor(private readonly problem: Problem) {
    this.index = new PieceIndex(problem.items);
    for (const item of problem.items) {
      if (item.pin !== undefined) (this.pins ??= new Occupancy(problem)).add(item, item.pin);
    }
  }

  /** Gives up when the budget is spent. */
  place(order: readonly number[], budget?: Budget): Layout | undefined {
    const { problem, index, pins } = this;
    const { items, sectionCount, grain } = problem;
    const offsets = new Float64Array(items.length);
    const busy = new SectionSet(sectionCount);
    // An event is a piece whose top is reached, or the complement of an item that waits for that level.
    const events = new EventQueue();
    let level = 0;

    const tryToPlace = (item: number): void => {
      const { pieces, alignment, pin } = items[item];
      const first = index.firstPiece[item];
      const blocked = pieces.findIndex(({ from, to }) => busy.next(from, to) < to);
      if (blocked >= 0) return index.add(first + blocked);
      const aligned = alignUp(level, alignment);
      const offset = pin ?? pins?.lowestFit(items[item], aligned) ?? aligned;
      // Only pins make an item wait: waiting out every alignment would take quadratic time.
      if (offset > (pin === undefined ? aligned : level)) return events.push(offset, ~item);
      offsets[item] = offset;
      pieces.forEach(({ from, to, size }, position) => {
        busy.fill(from, to, true);
        events.push(offset + alignUp(size, grain), first + position);
      });
    };

    index.reset(order);
    const freed = [0, sectionCount];
    for (;;) {
      while (freed.length > 0) {
        const limit = freed.pop()!;
        const section = busy.nextAbsent(freed.pop()!, limit);
        if (section === limit) continue;
        const from = busy.previous(section) + 1;
        const to = busy.next(section, sectionCount);
        const piece = index.takeBestWithin(from, to);
        if (piece >= 0) {
          if (budget?.spend(WORK_PER_ITEM) === false) return undefined;
          tryToPlace(index.itemOf[piece]);
          freed.push(from, Math.max(to, limit));
        } else if (to < limit) freed.push(to, limit);
      }
      if (events.isEmpty) return layoutOf(problem, offsets);
      level = events.lowestLevel;
      const waiting: number[] = [];
      while (!events.isEmpty && events.lowestLevel === level) {
        const event = events.pop();
        if (event < 0) waiting.push(~event);
        else {
          busy.fill(index.from[event], index.to[event], false);
          freed.push(index.from[event], index.to[event]);
        }
      }
      waiting.forEach(tryToPlace);
    }
  }
}
