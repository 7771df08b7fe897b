import path from 'node:path';
import { largestFirst, sum } from '../model/collections.ts';
import type { Category, Cleanable, Store } from '../model/inventory.ts';
import { isInside, realPathOf } from '../system/files.ts';
import { byVersion } from '../system/versions.ts';
import type { Tally } from './walk.ts';

/** The versions that are not old: the newest of each folder, those that a launcher leads to, and what is no version. */
function currentVersions(root: string, tallies: Tally[]): Set<Tally> {
  const versions = tallies.filter((tally) => tally.place.clean?.launchers);
  const numbered = versions.filter((tally) => /^v?\d+\.\d/.test(path.basename(tally.path)));
  const newest = [...Map.groupBy(numbered, (tally) => path.dirname(tally.path)).values()].map((all) => all.sort((a, b) => byVersion(a.path, b.path)).at(-1)!);
  const isLaunched = (tally: Tally): boolean =>
    tally.place.clean!.launchers!.some((link) => isInside(tally.path, realPathOf(path.resolve(root, link)) ?? ''));
  return new Set([...newest, ...versions.filter((tally) => !numbered.includes(tally) || isLaunched(tally))]);
}

/** Sorts what a walk found into categories, and into the items that Clean may offer. */
export function sortTallies(root: string, tallies: Tally[]): Pick<Store, 'categories' | 'cleanables'> {
  const current = currentVersions(root, tallies);
  const categories: Partial<Record<Category, number>> = {};
  for (const tally of tallies) {
    const category = current.has(tally) ? 'protected' : tally.place.category;
    if (tally.bytes > 0) categories[category] = (categories[category] ?? 0) + tally.bytes;
  }
  const removable = tallies.filter((tally) => tally.place.clean && !current.has(tally));
  const items = Map.groupBy(removable, (tally) => (tally.place.clean!.together ? tally.place : tally.path.replace(/-(wal|shm)$/, '')));
  const cleanables = [...items.values()]
    .filter((parts) => !parts.some((part) => part.isUncertain))
    .map((parts): Cleanable => {
      const { category, clean } = parts[0].place;
      const { what, cost, when, unlessRunning, optIn = false } = clean!;
      const modified = Math.max(...parts.map((part) => part.modified));
      return { paths: parts.map((part) => part.path).sort(), category, what, cost, when, unlessRunning, optIn, modified, bytes: sum(parts, (part) => part.bytes) };
    });
  return { categories, cleanables: cleanables.sort(largestFirst) };
}
