import path from 'node:path';
import { DAY, reachable } from '../../../model/collections.ts';
import type { Session } from '../../../model/inventory.ts';
import { refusals } from '../../../model/refusals.ts';
import { filesAt } from '../../../storage/remover.ts';
import { allocated, entriesOf, modifiedOf } from '../../../system/files.ts';
import type { CoveredHome, Expired, RetentionRule } from '../../backend.ts';
import type { CodexHome } from '../home/codex-home.ts';
import type { Lineage } from '../home/lineage.ts';

/** A covered home, and what protects its threads. */
export interface RetainedHome extends Pick<CoveredHome, 'store' | 'sessions' | 'doubt'> {
  /** Whether a thread is pinned, kept or saved, in any home that shares it, and whether or not it is still there. */
  isProtected(threadId: string): boolean;
}

/** For a thread that stays, the threads that must stay with it: its bases, its parent and its subagents. */
function dependencies(sessions: Session[], lineage: Lineage): (threadId: string) => string[] {
  const parents = new Map(sessions.map((session) => [session.id, session.parentId]));
  const children = Map.groupBy(sessions, (session) => session.parentId);
  return (threadId) => {
    const origins = lineage
      .ofThread(threadId)
      .flatMap(({ head }) => [
        head?.base && lineage.baseNamed(head.base.rolloutId)?.threadId,
        head?.forkedFrom,
        head?.parentId,
      ]);
    return [
      ...origins,
      parents.get(threadId),
      ...(children.get(threadId) ?? []).map(({ id }) => id),
    ].filter((id) => typeof id === 'string');
  };
}

/** What in a home has been untouched for longer than the retention. */
export function expiredIn(
  { store, sessions, isProtected, doubt }: RetainedHome,
  home: CodexHome,
  lineage: Lineage,
  { days, picked, mayRemove }: RetentionRule,
): Expired {
  if (days === 0) return { sessions: [], offers: [], refused: [], files: [] };
  const cutoff = Date.now() - days * DAY;
  const isOld = (session: Session): boolean =>
    session.lastUsed < cutoff && session.transcripts.every((file) => file.modified < cutoff);
  // What we cannot read is not known to be a transcript.
  const isRemovable = ({ transcripts }: Session): boolean =>
    transcripts.every((file) => lineage.at(file.path)?.head && mayRemove(file.path));
  const unprotected = sessions.filter(
    (session) =>
      isOld(session) &&
      !isProtected(session.id) &&
      !isProtected(session.parentId ?? '') &&
      isRemovable(session),
  );
  const doubted = unprotected.flatMap((session) => {
    const refusal = session.transcripts
      .map((file) => home.hiddenForkOf(lineage.at(file.path)!))
      .find(Boolean);
    return refusal ? { session, refusal } : [];
  });
  const candidates = new Set(unprotected).difference(
    new Set(doubted.map(({ session }) => session)),
  );
  const candidateFiles = new Set(
    [...candidates].flatMap((session) => session.transcripts.map((file) => file.path)),
  );

  // Every other rollout stays, also one that we do not list because it lies behind a link or in another home.
  const others = [...lineage.rollouts]
    .filter(({ path }) => !candidateFiles.has(path))
    .map(({ threadId }) => threadId);
  const needs = dependencies(sessions, lineage);
  const safe = reachable(
    [...others, ...sessions.filter((session) => !candidates.has(session)).map(({ id }) => id)],
    needs,
  );
  const offers = doubt
    ? sessions.filter((session) => !safe.has(session.id) && !picked.has(session.path))
    : [];
  const staying = reachable([...safe, ...offers.map(({ id }) => id)], needs);

  const old = (target: string): Expired['files'] =>
    filesAt(target).flatMap(({ path, stats }) =>
      modifiedOf(stats) < cutoff && mayRemove(path)
        ? { path, bytes: stats.nlink > 1 ? 0 : allocated(stats) }
        : [],
    );
  // The pictures of a thread that is not here stay while a protection cannot be read, or the thread may be on a disk that is away.
  const listedIds = new Set(sessions.map(({ id }) => id));
  const isImageOwnerGone = (id: string): boolean =>
    !staying.has(id) &&
    !isProtected(id) &&
    (listedIds.has(id) || !(home.marks().fault || home.hasHiddenForks));
  const images = store.categories['generated-images']
    ? entriesOf(path.join(store.root, 'generated_images'))
    : [];
  const leftovers = store.cleanables.filter(
    ({ category }) => category === 'logs' || category === 'temp',
  );
  const needed = [...candidates].filter(
    (session) => picked.has(session.path) && staying.has(session.id),
  );
  return {
    sessions: sessions
      .filter((session) => !staying.has(session.id))
      .sort((a, b) => (a.id < b.id ? 1 : -1)),
    offers,
    refused: [
      ...needed.map((session) => ({ session, refusal: refusals.neededByAnother() })),
      ...doubted,
    ],
    files: [
      ...images.filter((folder) => isImageOwnerGone(path.basename(folder))).flatMap(old),
      // A database and its WAL go together or not at all.
      ...leftovers.flatMap(({ paths, modified }) =>
        paths.length > 1 && modified >= cutoff ? [] : paths.toReversed().flatMap(old),
      ),
    ],
  };
}
