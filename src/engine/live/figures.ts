import { mediaPools } from '../../model/analysis.ts';
import { getOrAdd, largestFirst, sum } from '../../model/collections.ts';
import { bytesByOrigin, type Category, type Session, type Store } from '../../model/inventory.ts';
import {
  AGE_NAMES,
  ageOf,
  type Composition,
  type Flow,
  type Focus,
  type Named,
  NO_PROJECT,
  type Outcome,
  type Overview,
} from '../../model/overview.ts';
import { titleOf } from '../../model/views.ts';
import type { Catalog } from './catalog.ts';

const PROJECTS_SHOWN = 8;
const BY_CHOICE: Category[] = ['sessions', 'archived', 'generated-images'];

/** Divides each category of a store among the outcomes. What none claims goes to the category's default. */
function flowsOf(
  catalog: Catalog,
  store: Store,
  sessions: Session[],
): Omit<Flow, 'agent' | 'agentName'>[] {
  const left = { ...store.categories };
  const flows: Omit<Flow, 'agent' | 'agentName'>[] = [];
  const claim = (category: Category, outcome: Outcome, wanted: number): void => {
    const bytes = Math.min(wanted, left[category] ?? 0);
    left[category] = (left[category] ?? 0) - bytes;
    if (bytes > 0) flows.push({ category, outcome, bytes });
  };
  for (const session of sessions) {
    const lossless = catalog.lossless(session)?.bytes ?? 0;
    claim(session.category, 'lossless', lossless);
    if (session.kept || session.pinned) {
      claim(session.category, 'protected', session.bytes - lossless);
    }
  }
  for (const item of store.cleanables) {
    claim(item.category, item.optIn ? 'choice' : 'clean', item.bytes);
  }
  for (const category of Object.keys(left) as Category[]) {
    claim(category, BY_CHOICE.includes(category) ? 'choice' : 'protected', Infinity);
  }
  return flows;
}

function allFlows(catalog: Catalog): Flow[] {
  const { stores, sessions } = catalog.inventory;
  const byStore = Map.groupBy(sessions, (session) => session.store);
  const flows = new Map<string, Flow>();
  for (const store of stores) {
    for (const flow of flowsOf(catalog, store, byStore.get(store.root) ?? [])) {
      getOrAdd(flows, `${store.agent} ${flow.category} ${flow.outcome}`, () => ({
        ...flow,
        agent: store.agent,
        agentName: store.agentName,
        bytes: 0,
      })).bytes += flow.bytes;
    }
  }
  return [...flows.values()].sort(largestFirst);
}

const bytesOf = (sessions: Session[]): number => sum(sessions, (session) => session.bytes);

function compositionOf({ analyses }: Catalog, sessions: Session[]): Composition {
  const analysed = sessions.filter((session) => analyses.has(session.key));
  const known = analysed.map((session) => analyses.get(session.key)!);
  const archived = bytesOf(sessions.filter((session) => session.archived));
  return {
    ...mediaPools(known),
    text: sum(known, (analysis) => analysis.textBytes),
    active: bytesOf(sessions) - archived,
    archived,
    analysed: bytesOf(analysed),
    analysable: bytesOf(sessions.filter((session) => session.transcripts.length > 0)),
  };
}

function byProject(sessions: Session[]): Named[] {
  const all = Array.from(
    Map.groupBy(sessions, (session) => session.project ?? NO_PROJECT),
    ([name, inside]) => ({ name, bytes: bytesOf(inside) }),
  ).sort(largestFirst);
  const rest = all.slice(PROJECTS_SHOWN - 1);
  return rest.length > 1
    ? [
        ...all.slice(0, PROJECTS_SHOWN - 1),
        { name: `${rest.length} others`, bytes: sum(rest, ({ bytes }) => bytes) },
      ]
    : all;
}

type Figures = Pick<
  Overview,
  | 'bytes'
  | 'freeDisk'
  | 'sessionCount'
  | 'largestSession'
  | 'flows'
  | 'origins'
  | 'composition'
  | 'projects'
  | 'ages'
  | 'exposed'
>;

export function figuresOf(catalog: Catalog, focus: Focus): Figures {
  const { stores, sessions: all } = catalog.inventory;
  const sessions = all.filter((session) => catalog.isInFocus(session, focus));
  const byAge = Map.groupBy(sessions, (session) => ageOf(session.lastUsed));
  const byAgent = Map.groupBy(sessions, (session) => session.agentName);
  return {
    bytes: sum(stores, (store) => store.bytes),
    freeDisk: catalog.freeDisk,
    sessionCount: sessions.length,
    largestSession: all[0] && { key: all[0].key, title: titleOf(all[0]), bytes: all[0].bytes },
    flows: allFlows(catalog),
    origins: [...byAgent]
      .sort(([, a], [, b]) => bytesOf(b) - bytesOf(a))
      .map(([agentName, inside]) => ({ agentName, ...bytesByOrigin(inside) })),
    composition: compositionOf(catalog, sessions),
    projects: byProject(sessions),
    ages: AGE_NAMES.map((name) => ({ name, bytes: bytesOf(byAge.get(name) ?? []) })),
    exposed: all
      .filter(({ key }) => catalog.analyses.get(key)?.readsReferences)
      .map(({ key }) => key),
  };
}
