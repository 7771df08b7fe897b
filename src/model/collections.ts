export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function sum<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

export function getOrAdd<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

export const largestFirst = (a: { bytes: number }, b: { bytes: number }): number =>
  b.bytes - a.bytes;

/** The starting items and all that they lead to, each once even where links form a cycle. */
export function reachable<T>(
  starts: Iterable<T>,
  next: (item: T) => Iterable<T> | undefined,
): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const linked of next(item) ?? []) found.add(linked);
  return found;
}

export function once<T>(create: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: create() }).value;
}

/** Works something out once for each object, and forgets it along with the object. */
export function memoized<Key extends object, T>(create: (key: Key) => T): (key: Key) => T {
  const made = new WeakMap<Key, T>();
  return (key) => {
    if (!made.has(key)) made.set(key, create(key));
    return made.get(key)!;
  };
}

/** A look at the system is used for this many times as long as it took. */
const REUSE_FACTOR = 10;

/** Tells when a costly step is due again, so that repeating it takes a fixed share of a run, however many jobs that has. */
export class Throttle {
  private dueAt = 0;

  get isDue(): boolean {
    return performance.now() >= this.dueAt;
  }

  /** Call the result when the step has ended. */
  start(): () => void {
    const started = performance.now();
    return () => (this.dueAt = started + (1 + REUSE_FACTOR) * (performance.now() - started));
  }
}

/** Like `once`, but looks again when the last look has aged. */
export function throttled<T>(look: () => T): () => T {
  const throttle = new Throttle();
  let latest: T;
  return () => {
    if (throttle.isDue) {
      const ended = throttle.start();
      latest = look();
      ended();
    }
    return latest;
  };
}

/** How many items at the start of a sorted list pass a test that none of the rest does. */
export function countWhile<T>(sorted: readonly T[], passes: (item: T) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A copy of a set, with one value in it or out of it. */
export function toggled<T>(set: ReadonlySet<T>, value: T, isIn: boolean): Set<T> {
  const copy = new Set(set);
  if (isIn) copy.add(value);
  else copy.delete(value);
  return copy;
}

/** Orders numbers by size, and strings by their code units. */
export function ascending<T extends string | number>(a: T, b: T): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
