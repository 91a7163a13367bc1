export function alignUp(offset: number, alignment: number): number {
  return Math.ceil(offset / alignment) * alignment;
}

export function gcd(a: number, b: number): number {
  while (b > 0) [a, b] = [b, a % b];
  return a;
}

export function lcm(a: number, b: number): number {
  return (a / gcd(a, b)) * b;
}

/** 0, 1, …, count - 1. */
export function indices(count: number): number[] {
  const all = new Array<number>(count);
  for (let index = 0; index < count; index++) all[index] = index;
  return all;
}

/** How many entries of an ascending list are at most `value`. */
export function countAtMost(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Numbers in [0, 1). */
export type Random = () => number;

/** A xorshift generator: the solver must give the same plan on every run. */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (Math.imul(state, 0x2c1b3c6d) >>> 0) / 2 ** 32;
  };
}

/** Term `index`, from 0, of Luby's restart sequence: 1, 1, 2, 1, 1, 2, 4, 1… */
export function luby(index: number): number {
  let term = index + 1;
  while ((term & (term + 1)) !== 0) term -= 2 ** (31 - Math.clz32(term)) - 1;
  return (term + 1) / 2;
}

/** A copy of `array` with twice the room. */
export function doubled<T extends Int32Array | Float64Array>(array: T): T {
  const larger = new (array.constructor as new (length: number) => T)(2 * array.length);
  larger.set(array);
  return larger;
}
