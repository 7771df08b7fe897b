import path from 'node:path';
import type { Lineage } from '../../agents/codex/lineage.ts';
import { DAY, reachable } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import { allocated, entriesOf } from '../../system/files.ts';
import type { CoveredHome } from './orphans.ts';
import { filesAt } from './remover.ts';

export interface Expired {
  /** Newest first, so that an interruption leaves no fork without its base. */
  sessions: Session[];
  /** Old sessions that go only if a person picks them. */
  offers: Session[];
  /** Picked, but something that stays needs them. */
  needed: Session[];
  files: { path: string; bytes: number }[];
}

/** What in a home has been untouched for longer than the retention. `picked` are paths of sessions that a person chose. */
export function expiredIn({ store, sessions, protectedIds, doubt }: CoveredHome, lineage: Lineage, days: number, picked: Set<string>): Expired {
  if (days === 0) return { sessions: [], offers: [], needed: [], files: [] };
  const cutoff = Date.now() - days * DAY;
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const children = Map.groupBy(sessions, (session) => session.parentId);
  const needs = (session: Session): Session[] => {
    const heads = session.transcripts.map((file) => lineage.at(file.path)?.head);
    const bases = heads.flatMap((head) => [lineage.withId(head?.base?.rolloutId ?? '')[0]?.threadId, head?.forkedFrom]);
    return [...bases.flatMap((id) => byId.get(id ?? '') ?? []), ...(children.get(session.id) ?? [])];
  };
  const isOld = (session: Session): boolean => session.lastUsed < cutoff && session.transcripts.every((file) => file.modified < cutoff);
  // What we cannot read is not known to be a transcript, and could be a fork of any older one.
  const hidden = lineage.unreadable.map((rollout) => rollout.rolloutId).sort().at(-1) ?? '';
  const isKnown = (session: Session): boolean => session.id > hidden && session.transcripts.every((file) => lineage.at(file.path)?.head);
  const safe = reachable(sessions.filter((session) => !isOld(session) || protectedIds.has(session.id) || !isKnown(session)), needs);
  const offers = doubt ? sessions.filter((session) => !safe.has(session) && !picked.has(session.path)) : [];
  const staying = reachable([...safe, ...offers], needs);
  const stayingIds = new Set([...protectedIds, ...Array.from(staying, (session) => session.id)]);

  const old = (target: string): Expired['files'] =>
    filesAt(target).flatMap(({ path, stats }) => (stats.mtimeMs < cutoff ? { path, bytes: stats.nlink > 1 ? 0 : allocated(stats) } : []));
  const images = store.categories['generated-images'] ? entriesOf(path.join(store.root, 'generated_images')) : [];
  const leftovers = store.cleanables.filter(({ category }) => category === 'logs' || category === 'temp');
  return {
    sessions: sessions.filter((session) => !staying.has(session)).sort((a, b) => (a.id < b.id ? 1 : -1)),
    offers,
    needed: sessions.filter((session) => picked.has(session.path) && staying.has(session)),
    files: [
      ...images.filter((folder) => !stayingIds.has(path.basename(folder))).flatMap(old),
      // A database and its WAL go together or not at all.
      ...leftovers.flatMap(({ paths, modified }) => (paths.length > 1 && modified >= cutoff ? [] : paths.toReversed().flatMap(old))),
    ],
  };
}
