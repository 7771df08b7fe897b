import fs from 'node:fs';
import { isCompressed } from '../../../jsonl/source.ts';
import { getOrAdd } from '../../../model/collections.ts';
import type { Session, StoredFile } from '../../../model/inventory.ts';
import { Refusal, refusals } from '../../../model/refusals.ts';
import type { Remember } from '../../../system/cache.ts';
import { isMissing, storedFile } from '../../../system/files.ts';
import type { ForkPoint } from '../../../transcript/rules.ts';
import { RECENT_TURNS } from '../rollout/cut-points.ts';
import { type Head, readHead, UNKNOWN_BASE } from '../rollout/head.ts';
import { rolloutName, type RolloutName } from '../rollout/name.ts';

export interface Rollout extends RolloutName {
  path: string;
  head: Head | undefined;
}

/** Where a UUID has its version, which is never `f`. */
export const VERSION_DIGIT = 14;

/** An id that names no rollout, and differs in one byte, so that a write of it cannot be torn. */
export const detachedId = (rolloutId: string): string =>
  `${rolloutId.slice(0, VERSION_DIGIT)}f${rolloutId.slice(VERSION_DIGIT + 1)}`;

export const isPaginated = (rollout: Rollout): boolean => rollout.head?.historyMode === 'paginated';

export const isDetached = (head: Head | undefined): boolean =>
  head?.base?.rolloutId[VERSION_DIGIT] === 'f';

/** Reads a fork's first line again. */
export async function reread(fork: Rollout): Promise<void> {
  const head = await readHead(fork.path);
  if (!head?.base) throw refusals.changedMeanwhile();
  fork.head = head;
}

/** Which rollouts of a home continue which, from their first lines. */
export class Lineage {
  /** Rollouts that we may not read, any of which could be a fork. */
  unreadable: Rollout[] = [];
  private readonly remember: Remember;
  private byPath = new Map<string, Rollout>();
  private byId = new Map<string, Rollout[]>();
  private byBase = new Map<string, Rollout[]>();
  private byOrigin = new Map<string, Rollout[]>();
  private byThread = new Map<string, Rollout[]>();
  private byParent = new Map<string, Rollout[]>();

  constructor(remember: Remember) {
    this.remember = remember;
  }

  get rollouts(): Iterable<Rollout> {
    return this.byPath.values();
  }

  /** Reads only the files that are new, since the base that a rollout continues never changes. */
  async update(files: (StoredFile | string)[]): Promise<void> {
    const known = this.byPath;
    this.byPath = new Map();
    this.byId = new Map();
    this.byBase = new Map();
    this.byOrigin = new Map();
    this.byThread = new Map();
    this.byParent = new Map();
    this.unreadable = [];
    for (const file of files) {
      const name = typeof file === 'string' ? file : file.path;
      const rollout = known.get(name)?.head ? known.get(name) : await this.read(name, file);
      if (!rollout) continue;
      this.byPath.set(name, rollout);
      getOrAdd(this.byId, rollout.rolloutId, () => []).push(rollout);
      getOrAdd(this.byThread, rollout.threadId, () => []).push(rollout);
      if (rollout.head?.historyMode === UNKNOWN_BASE) this.unreadable.push(rollout);
      if (rollout.head?.parentId) {
        getOrAdd(this.byParent, rollout.head.parentId, () => []).push(rollout);
      }
      if (rollout.head?.base) {
        getOrAdd(this.byBase, detachedId(rollout.head.base.rolloutId), () => []).push(rollout);
      } else if (rollout.head?.forkedFrom) {
        getOrAdd(this.byOrigin, rollout.head.forkedFrom, () => []).push(rollout);
      }
    }
  }

  at(file: string): Rollout | undefined {
    return this.byPath.get(file);
  }

  /** Notes that we gave a rollout another name. */
  rename(rollout: Rollout, file: string): void {
    this.byPath.delete(rollout.path);
    rollout.path = file;
    this.byPath.set(file, rollout);
  }

  /** The rollout that a fork's `history_base` names, attached or not. */
  baseNamed(id: string): Rollout | undefined {
    const attachedIds = Array.from(
      '0123456789abcde',
      (digit) => id.slice(0, VERSION_DIGIT) + digit + id.slice(VERSION_DIGIT + 1),
    );
    return [id, ...attachedIds]
      .values()
      .map((candidate) => this.withId(candidate)[0])
      .find(Boolean);
  }

  rolloutsOf({ transcripts }: Session): Rollout[] {
    return transcripts.flatMap((file) => this.at(file.path) ?? []);
  }

  ofThread(threadId: string): Rollout[] {
    return this.byThread.get(threadId) ?? [];
  }

  subagentsOf(threadId: string): Rollout[] {
    return this.byParent.get(threadId) ?? [];
  }

  /** The files with this id. The one that Codex reads comes first. */
  withId(rolloutId: string): Rollout[] {
    return (this.byId.get(rolloutId) ?? []).toSorted(
      (a, b) => Number(isCompressed(a.path)) - Number(isCompressed(b.path)),
    );
  }

  dependentsOf(rolloutId: string): Rollout[] {
    return this.byBase.get(detachedId(rolloutId)) ?? [];
  }

  /** The rollouts that began as a copy of a thread's history: legacy forks, and subagents spawned with context. */
  copiesOf(threadId: string): Rollout[] {
    return this.byOrigin.get(threadId) ?? [];
  }

  forkPoints(file: string): ForkPoint[] {
    const rollout = this.byBase.size > 0 ? this.at(file) : undefined;
    return rollout ? this.pointsIn(rollout, new Set()) : [];
  }

  /** The recent turns of a fork reach into its base, and so may those of the fork's own forks. */
  private pointsIn(rollout: Rollout, seen: Set<Rollout>): ForkPoint[] {
    seen.add(rollout);
    return this.dependentsOf(rollout.rolloutId).map((fork) => {
      const points = [
        { offset: Infinity, turnsBack: RECENT_TURNS },
        ...(seen.has(fork) ? [] : this.pointsIn(fork, seen)),
      ];
      const past = points.map(
        ({ offset, turnsBack }) =>
          turnsBack - (fork.head!.turnStarts ?? []).filter((start) => start < offset).length,
      );
      return { offset: fork.head!.base!.offset, turnsBack: Math.max(0, ...past) };
    });
  }

  private async read(name: string, file: StoredFile | string): Promise<Rollout | undefined> {
    const ids = rolloutName(name);
    if (!ids) return undefined;
    const rollout: Rollout = { path: name, ...ids, head: undefined };
    try {
      rollout.head = await this.remember(
        typeof file === 'string' ? storedFile(file, fs.statSync(file)) : file,
        readHead,
      );
    } catch (error) {
      if (isMissing(error)) return undefined;
      // Codex cannot read a damaged file either.
      if (!(error instanceof Refusal)) this.unreadable.push(rollout);
    }
    return rollout;
  }
}

/** For each rollout, where others continue it. Only forks and their bases are held, which are few. */
export async function findForkPoints(
  files: StoredFile[],
  remember: Remember,
): Promise<(file: string) => ForkPoint[]> {
  const idOf = ({ path: file }: StoredFile): string =>
    detachedId(rolloutName(file)?.rolloutId ?? '');
  const related = new Set<string>();
  for (const file of files) {
    const base = (await remember(file, readHead).catch(() => undefined))?.base;
    if (base) related.add(idOf(file)).add(detachedId(base.rolloutId));
  }
  const lineage = new Lineage(remember);
  await lineage.update(files.filter((file) => related.has(idOf(file))));
  return (file) => lineage.forkPoints(file);
}
