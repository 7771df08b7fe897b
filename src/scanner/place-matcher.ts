import type { Place } from '../agents/agent.ts';

/** A place, and the part of its path that is still to be matched. */
export interface Pending {
  place: Place;
  names: RegExp[];
}

const compiled = new WeakMap<Place[], Pending[]>();

const toRegExp = (name: string): RegExp => {
  const source = name
    .replace(/[.+?^$()|[\]\\]/g, '\\$&')
    .replaceAll('*', '.*')
    .replace(/\{([^}]*)\}/g, (_, choices: string) => `(?:${choices.replaceAll(',', '|')})`);
  return new RegExp(`^${source}$`, 's');
};

export function startMatching(places: Place[]): Pending[] {
  if (!compiled.has(places)) {
    compiled.set(
      places,
      places
        .filter(({ at }) => at !== '')
        .map((place) => ({ place, names: place.at.split('/').map(toRegExp) })),
    );
  }
  return compiled.get(places)!;
}

/** The place that an entry is, if any, and the places that may lie under it. */
export function matchName(
  pending: Pending[],
  name: string,
): { place: Place | undefined; deeper: Pending[] } {
  let place: Place | undefined;
  const deeper: Pending[] = [];
  for (const candidate of pending) {
    if (!candidate.names[0].test(name)) continue;
    if (candidate.names.length === 1) place = candidate.place;
    else deeper.push({ place: candidate.place, names: candidate.names.slice(1) });
  }
  return { place, deeper };
}
