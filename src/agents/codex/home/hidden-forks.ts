import fs from 'node:fs';
import path from 'node:path';
import { type Refusal, refusals } from '../../../model/refusals.ts';
import { attempt, resolvedPath } from '../../../system/files.ts';
import type { Host } from '../../../system/host.ts';
import { isGoneFromItsVolume } from '../../../system/volumes.ts';
import { projectionFile } from '../rewrite/projection-schema.ts';
import { rolloutName } from '../rollout/name.ts';
import { homeAround, isCodexHome, samePlaceIn } from './layout.ts';
import type { Lineage } from './lineage.ts';
import { readRemovedThreads } from './removed-threads.ts';
import { type IndexedThread, readCodexDatabase } from './threads.ts';

/** A rollout that we cannot read, and that may be a fork. Ids sort by time, so its base has a smaller one. */
export interface HiddenFork {
  rolloutId: string;
  refusal(): Refusal;
}

const rolloutIdOf = (thread: IndexedThread): string =>
  rolloutName(thread.path)?.rolloutId ?? thread.id;

/**
 * Which of these rollouts are forks, as far as the projection knows them. A fork counts its records on from its base,
 * so only a rollout of its own has a turn that starts at record 1.
 */
function forksByProjection(host: Host, root: string, rolloutIds: string[]): Map<string, boolean> {
  const file = projectionFile(host, root);
  if (!file) return new Map();
  return readCodexDatabase(file, (database) => {
    const firstOrdinal = database
      .prepare<[string], number>(
        `SELECT coalesce((SELECT min(rollout_ordinal) FROM thread_turns WHERE thread_id = s.thread_id), next_rollout_ordinal)
         FROM thread_history_projection_state s WHERE thread_id = ?`,
      )
      .pluck();
    const known = rolloutIds
      .map((id) => [id, firstOrdinal.get(id)] as const)
      .filter(([, ordinal]) => ordinal !== undefined);
    return new Map(known.map(([id, ordinal]) => [id, ordinal! > 1]));
  });
}

/** Whether a missing rollout may be on a disk that is away. The index of a home that was moved still names its old place. */
function mayBeAway(file: string, root: string): boolean {
  const here = samePlaceIn(root, file);
  // Nobody mounts a disk for one day's sessions, so that folder may well be empty.
  const isDayHere =
    /\d{4}[\\/]\d\d[\\/]\d\d$/.test(path.dirname(here)) && fs.existsSync(path.dirname(here));
  return !isDayHere && !isGoneFromItsVolume(here);
}

/** The threads that a home's index lists and that are in none of our folders, unless we know that they are no forks. */
export function forksOnlyIndexed(
  host: Host,
  root: string,
  homes: string[],
  threads: IndexedThread[],
  lineage: Lineage,
): HiddenFork[] {
  const missing = threads.filter(
    (thread) => thread.historyMode !== 'legacy' && lineage.withId(rolloutIdOf(thread)).length === 0,
  );
  if (missing.length === 0) return [];
  const wasRemoved = readRemovedThreads(host);
  const isFork = attempt(() => forksByProjection(host, root, missing.map(rolloutIdOf)));
  return missing.flatMap((thread) => {
    const rolloutId = rolloutIdOf(thread);
    const isElsewhere = [thread.path, `${thread.path}.zst`].some((file) => fs.existsSync(file));
    const named = homeAround(thread.path);
    // The index of a copy names the files of the original, whose forks read the original's bases.
    const isOfAnotherHome =
      isElsewhere &&
      named !== undefined &&
      !homes.includes(resolvedPath(named)) &&
      isCodexHome(named);
    if (isOfAnotherHome || homes.some((home) => wasRemoved(home, thread.id))) return [];
    if (!(isFork?.get(rolloutId) ?? (isElsewhere || mayBeAway(thread.path, root)))) return [];
    return { rolloutId, refusal: () => refusals.missingThreadMayBeFork(thread.id, thread.path) };
  });
}
