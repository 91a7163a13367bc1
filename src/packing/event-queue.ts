/** A binary heap of events, lowest level first. */
export class EventQueue {
  private readonly levels: number[] = [];
  private readonly events: number[] = [];

  get isEmpty(): boolean {
    return this.levels.length === 0;
  }

  get lowestLevel(): number {
    return this.levels[0];
  }

  push(level: number, event: number): void {
    const { levels, events } = this;
    let slot = levels.length;
    for (let parent = (slot - 1) >> 1; slot > 0 && levels[parent] > level; slot = parent, parent = (slot - 1) >> 1) {
      levels[slot] = levels[parent];
      events[slot] = events[parent];
    }
    levels[slot] = level;
    events[slot] = event;
  }

  pop(): number {
    const { levels, events } = this;
    const lowest = events[0];
    const last = levels.length - 1;
    let slot = 0;
    for (let child = 1; child < last; slot = child, child = 2 * slot + 1) {
      if (child + 1 < last && levels[child + 1] < levels[child]) child++;
      if (levels[child] >= levels[last]) break;
      levels[slot] = levels[child];
      events[slot] = events[child];
    }
    levels[slot] = levels[last];
    events[slot] = events[last];
    levels.pop();
    events.pop();
    return lowest;
  }
}
