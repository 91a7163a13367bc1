/** A set of sections, one bit each. */
export class SectionSet {
  private readonly words: Int32Array;

  constructor(sectionCount: number) {
    this.words = new Int32Array((sectionCount >> 5) + 1);
  }

  fill(from: number, to: number, isMember: boolean): void {
    for (let word = from >> 5; word <= to >> 5; word++) {
      let mask = word === from >> 5 ? -1 << from : -1;
      if (word === to >> 5) mask &= ~(-1 << to);
      this.words[word] = isMember ? this.words[word] | mask : this.words[word] & ~mask;
    }
  }

  /** The first member in `[from, limit)`, or `limit`. */
  next(from: number, limit: number): number {
    return this.scan(from, limit, 0);
  }

  /** The first section in `[from, limit)` that is no member, or `limit`. */
  nextAbsent(from: number, limit: number): number {
    return this.scan(from, limit, -1);
  }

  /** The last member before `section`, or -1. */
  previous(section: number): number {
    let word = section >> 5;
    let bits = this.words[word] & ~(-1 << section);
    while (bits === 0 && word > 0) bits = this.words[--word];
    return 32 * word + 31 - Math.clz32(bits);
  }

  private scan(from: number, limit: number, flip: number): number {
    let word = from >> 5;
    let bits = (this.words[word] ^ flip) & (-1 << from);
    while (bits === 0 && word < limit >> 5) bits = this.words[++word] ^ flip;
    return bits === 0 ? limit : Math.min(limit, 32 * word + 31 - Math.clz32(bits & -bits));
  }
}
