export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** For a whole number that comes out of an array of floats. V8 would go on treating it, and every field that it reaches, as a boxed float. */
export const whole: (value: number) => number = Math.trunc;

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

export const largestFirst = (a: { bytes: number }, b: { bytes: number }): number => b.bytes - a.bytes;

/** The starting items and all that they lead to, each once even where links form a cycle. */
export function reachable<T>(starts: Iterable<T>, next: (item: T) => Iterable<T> | undefined): Set<T> {
  const found = new Set(starts);
  for (const item of found) for (const linked of next(item) ?? []) found.add(linked);
  return found;
}

export function once<T>(create: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: create() }).value;
}

/** How many items at the start of a sorted list pass a test that none of the rest does. */
export function countWhile<T>(sorted: readonly T[], passes: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
