import { repeatedBytes } from '../../model/analysis.ts';
import { ascending, largestFirst, sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import {
  folderName,
  type SessionDetail,
  type SortKey,
  type TablePage,
  type TableQuery,
  titleOf,
} from '../../model/views.ts';
import type { Catalog } from './catalog.ts';

const LARGE_SESSION = 50e6;
const RELATIVES_SHOWN = 50;
const MEDIA_SHOWN = 2000;

const SHOWS: Record<TableQuery['show'], (session: Session, catalog: Catalog) => boolean> = {
  all: () => true,
  roots: (session) => session.origin !== 'subagent',
  subagents: (session) => session.origin === 'subagent',
  archived: (session) => session.archived,
  optimized: (session, { analyses }) =>
    session.compressed || Boolean(analyses.get(session.key)?.references),
  large: (session) => session.bytes >= LARGE_SESSION,
};

const SORT_VALUES: Record<SortKey, (session: Session, catalog: Catalog) => string | number> = {
  title: (session) => titleOf(session).slice(0, 40).toLowerCase(),
  agent: (session) => session.agentName,
  project: (session) => folderName(session.project ?? '').toLowerCase(),
  lastUsed: (session) => session.lastUsed,
  bytes: (session) => session.bytes,
  repeats: (session, { analyses }) =>
    analyses.has(session.key) ? repeatedBytes(analyses.get(session.key)!) : -1,
  lossless: (session, catalog) => catalog.lossless(session)?.bytes ?? 0,
};

export function matchingSessions(catalog: Catalog, { focus, show, search }: TableQuery): Session[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const has = ({ title, project, id }: Session, word: string): boolean =>
    title.toLowerCase().includes(word) ||
    id.startsWith(word) ||
    (project?.toLowerCase().includes(word) ?? false);
  return catalog.inventory.sessions.filter(
    (session) =>
      catalog.isInFocus(session, focus) &&
      SHOWS[show](session, catalog) &&
      words.every((word) => has(session, word)),
  );
}

export function tablePage(catalog: Catalog, query: TableQuery): TablePage {
  const { sort, descending, offset, limit } = query;
  const sessions = matchingSessions(catalog, query);
  const values = sessions.map((session) => SORT_VALUES[sort](session, catalog));
  const direction = descending ? -1 : 1;
  const order = Array.from(sessions.keys()).sort(
    (a, b) => direction * ascending(values[a], values[b]),
  );
  return {
    rows: order.slice(offset, offset + limit).map((i) => catalog.row(sessions[i])),
    total: sessions.length,
    bytes: sum(sessions, (session) => session.bytes),
  };
}

export function sessionDetail(catalog: Catalog, session: Session): SessionDetail {
  const analysis = catalog.analyses.get(session.key);
  const inStore = catalog.inventory.sessions.filter((other) => other.store === session.store);
  const subagents = catalog.family().withDescendants(session).slice(1);
  const forks = inStore.filter(
    (other) =>
      other.origin !== 'subagent' && catalog.analyses.get(other.key)?.forkOf === session.id,
  );
  const base = inStore.find((other) => other.id === analysis?.forkOf);
  const rows = (sessions: Session[]): SessionDetail['forks'] =>
    sessions
      .sort(largestFirst)
      .slice(0, RELATIVES_SHOWN)
      .map((one) => catalog.row(one));
  return {
    row: catalog.row(session),
    analysis: analysis && { ...analysis, media: analysis.media.slice(0, MEDIA_SHOWN) },
    subagentCount: subagents.length,
    subagents: rows(subagents),
    forks: rows(forks),
    forkOf: base && catalog.row(base),
  };
}
