import fs from 'node:fs';
import { HELD_BY_CODEX } from '../../agents/codex/agent.ts';
import { type Lineage, reread, type Rollout } from '../../agents/codex/lineage.ts';
import { lengthOf } from '../../jsonl/outline.ts';
import { isCompressed } from '../../jsonl/source.ts';
import { MINUTE } from '../../model/collections.ts';
import { changedMeanwhile, hardLinked, reasonOf, Refusal } from '../../model/refusal.ts';
import { inodeOf } from '../../system/files.ts';
import { type OpenFiles, openFiles } from '../../system/open-files.ts';
import type { ForkPoint } from '../../transcript/index.ts';
import type { Journal, Loss } from '../journal.ts';
import type { Guard } from '../rewrite/rewriter.ts';
import { ForkLink } from './forks.ts';
import type { CodexHome } from './home.ts';
import { findBoundaries, offsetFor } from './ordinals.ts';
import { Projection } from './projection.ts';
import { projectionFile } from './projection-schema.ts';

/** Forking ignores the writer lock, so a fork that was under way can appear this much later. */
const WATCH_MS = 10 * MINUTE;
const UUID_LENGTH = 36;

const heldFork = ({ threadId }: Rollout): string => `Codex has its fork ${threadId} open, which has to change with it. Close that thread or quit Codex, then try again.`;

export const isPaginated = (rollout: Rollout): boolean => rollout.head?.historyMode === 'paginated';

/** Refuses a rewrite that would move offsets which we could not all make right. */
export function checkForks(lineage: Lineage, rollout: Rollout, open: OpenFiles): void {
  // Ids sort by time, and a fork is younger than its base.
  const hidden = lineage.unreadable.find((other) => other.rolloutId > rollout.rolloutId);
  if (hidden) throw new Refusal('depended-on', `${hidden.path} cannot be read, and may be a fork of it.`);
  for (const fork of lineage.dependentsOf(rollout.rolloutId)) {
    const stats = fs.lstatSync(fork.path);
    if (stats.nlink > 1 || !stats.isFile()) throw hardLinked(fork.path);
    if (lengthOf(fork.head!.base!.idAt) !== UUID_LENGTH) throw new Refusal('depended-on', `The first line of its fork ${fork.path} is not one that we know.`);
    if (open.has(fork.path)) throw new Refusal('in-use', fork.threadId === rollout.threadId ? HELD_BY_CODEX : heldFork(fork));
  }
}

async function linksTo(home: CodexHome, lineage: Lineage, rolloutId: string): Promise<ForkLink[]> {
  const links = lineage.dependentsOf(rolloutId).map((fork) => new ForkLink(home.host, fork, rolloutGuard(home, fork.path)));
  for (const link of links) await reread(link.rollout);
  return links;
}

function openProjections(home: CodexHome, rolloutId: string): Projection[] & Disposable {
  const projections: Projection[] = [];
  const close = (): void => projections.forEach((projection) => projection[Symbol.dispose]());
  let file = home.root;
  try {
    for (file of new Set(home.homes.flatMap((root) => projectionFile(home.host, root) ?? []))) projections.push(new Projection(file, rolloutId));
    return Object.assign(projections, { [Symbol.dispose]: close });
  } catch (error) {
    close();
    throw error instanceof Refusal ? error : new Error(`${file}, which has to change with it, cannot be opened: ${reasonOf(error)}`, { cause: error });
  }
}

/**
 * Makes every fork and projection row right for the file that is there now, old or new, by their ordinals.
 * It can be repeated, so it serves both as the end of a rewrite and as its recovery.
 */
async function repair(home: CodexHome, journal: Journal, moved?: (offset: number) => number): Promise<void> {
  const { entry } = journal;
  const { rolloutId, loss } = entry.codex!;
  const lineage = await home.freshLineage();
  const current = lineage.withId(rolloutId)[0]?.path;
  const isSwapped = current !== undefined && inodeOf(current) === entry.written?.inode;
  const guess = (offset: number): number => (isSwapped && moved ? moved(offset) : offset);
  using projections = openProjections(home, rolloutId);
  const links = await linksTo(home, lineage, rolloutId);
  const offsets = projections.map((projection) => projection.offsets());
  const ordinals = [...links.map((link) => link.base.ordinal), ...offsets.flat().map(({ ordinal }) => ordinal)];
  const boundaries = current === undefined ? new Map() : await findBoundaries(current, ordinals);
  projections.forEach((projection, i) => (current === undefined ? projection.dropAside() : projection.restore(offsets[i], boundaries, guess)));
  for (const link of links) await link.attach(rolloutId, offsetFor(boundaries, link.base.ordinal, guess(link.base.offset)) ?? link.base.offset);
  if (loss && isSwapped) for (const projection of projections) await projection.apply(loss);

  const open = openFiles();
  if (!home.homes.some((root) => open.hasInside(root))) return journal.end();
  entry.codex = { ...entry.codex!, loss: undefined, watch: { forks: links.map((link) => link.rollout.rolloutId), until: entry.codex!.watch?.until ?? Date.now() + WATCH_MS } };
  journal.save();
}

/** Finishes a transaction that was interrupted, or looks for forks that it missed. */
export async function resumeTransaction(home: CodexHome, journal: Journal): Promise<void> {
  const { rolloutId, watch } = journal.entry.codex!;
  const isNew = (fork: Rollout): boolean => !watch?.forks.includes(fork.rolloutId);
  if (!watch || (await home.lineage()).dependentsOf(rolloutId).some(isNew)) await repair(home, journal);
  else if (Date.now() > watch.until) journal.end();
}

export interface GuardOptions {
  /** The forks that the edits were worked out for. */
  forkPoints?: ForkPoint[];
  loss?: Loss;
}

/** Swaps a rollout under Codex's locks, with its forks and its projection as one transaction. */
export function rolloutGuard(home: CodexHome, path: string, { forkPoints, loss }: GuardOptions = {}): Guard {
  return async (journal, edits, swap) => {
    const lineage = await home.freshLineage();
    const rollout = lineage.at(path);
    if (!rollout) throw changedMeanwhile();
    const { threadId, rolloutId } = rollout;
    const movesOffsets = isPaginated(rollout) && edits.movesOffsets;
    const forks = movesOffsets ? lineage.dependentsOf(rolloutId) : [];
    using _locks = await home.locks.take(new Map([...forks.map((fork) => [fork.threadId, heldFork(fork)] as const), [threadId, HELD_BY_CODEX]]));
    const open = openFiles();
    if (open.has(path)) throw new Refusal('in-use', HELD_BY_CODEX);
    if (!movesOffsets) return await swap();

    checkForks(lineage, rollout, open);
    const links = await linksTo(home, lineage, rolloutId);
    if (forkPoints && links.some((link) => !forkPoints.some(({ offset }) => offset === link.base.offset))) throw changedMeanwhile();
    const { moved } = edits;
    const { temp, target } = journal.entry;
    const boundaries = await findBoundaries(temp, links.map((link) => link.base.ordinal), isCompressed(target));
    for (const { base, rollout: fork } of links) {
      if (base.rolloutId !== rolloutId || offsetFor(boundaries, base.ordinal, moved(base.offset)) !== moved(base.offset)) {
        throw new Refusal('depended-on', `Its fork ${fork.path} does not point at the end of a record in it, so we cannot move that point.`);
      }
    }
    for (const link of links) await link.makeRoomFor(moved(link.base.offset));

    {
      using projections = openProjections(home, rolloutId);
      journal.entry.codex = { root: home.root, homes: home.homes, rolloutId, loss };
      journal.save();
      for (const projection of projections) projection.setAside();
    }
    try {
      for (const link of links) if (moved(link.base.offset) !== link.base.offset) await link.detach();
      await swap();
    } finally {
      await repair(home, journal, moved);
    }
  };
}
