import fs from 'node:fs';
import {
  getOrAdd,
  memoized,
  once,
  reachable,
  Throttle,
  throttled,
} from '../../../model/collections.ts';
import { type Session, sessionsByStore } from '../../../model/inventory.ts';
import { type Refusal, refusals } from '../../../model/refusals.ts';
import { SessionIds } from '../../../model/session-ids.ts';
import { isInside, resolvedPath } from '../../../system/files.ts';
import type { Host } from '../../../system/host.ts';
import { openForWriting } from '../../../system/sqlite.ts';
import type { ForkPoint } from '../../../transcript/rules.ts';
import type { BackendContext, Marks } from '../../backend.ts';
import { forksOnlyIndexed, type HiddenFork } from './hidden-forks.ts';
import { databasesOf, homeAround, samePlaceIn } from './layout.ts';
import { Lineage, reread, type Rollout } from './lineage.ts';
import { ProjectLists } from './project-list.ts';
import { listRollouts } from './rollout-folders.ts';
import { SharedHomes } from './shared-homes.ts';
import { type IndexedThread, readIndexedThreads, readPins, stateDatabase } from './threads.ts';
import { WriterLocks } from './writer-locks.ts';

/** Sorts after every id. */
const ANY_ROLLOUT = '\uffff';
const SETTINGS_THAT_NAME_HOMES = ['extraStores', 'generatedHomes', 'reclaimHomes'];

/** A Codex home with those that share its rollouts, for the length of one action. */
export class CodexHome {
  readonly host: Host;
  readonly root: string;
  /** This one comes first. */
  readonly homes: string[];
  readonly locks: WriterLocks;
  /** As it was when first asked for, which is enough for a plan. */
  readonly lineage = once(() => this.freshLineage());
  readonly marks = throttled(() => this.readMarks());
  private readonly context: BackendContext;
  private readonly known: Lineage;
  private readonly listing = new Throttle();
  /** The rest is as of the last listing. */
  private indexes = new Map<string, Map<string, IndexedThread>>();
  private indexedSubagents = new Map<string | null, IndexedThread[]>();
  private newestHidden: HiddenFork | undefined;
  private fault: Refusal | undefined;

  constructor(context: BackendContext, homes: string[]) {
    this.context = context;
    this.host = context.host;
    this.root = homes[0];
    this.homes = homes;
    this.locks = new WriterLocks(homes);
    this.known = new Lineage(context.caches.of('heads', this.root).remember);
  }

  /** Those that the scan lists in this home. */
  get sessions(): Session[] {
    return sessionsByStore(this.context.inventory).get(this.root) ?? [];
  }

  async freshLineage(): Promise<Lineage> {
    // The indexes come first, so that a thread that starts meanwhile does not seem to have lost its file.
    this.readIndexes();
    const { files, unlisted } = listRollouts(this.homes);
    await this.known.update(files);
    const hidden: HiddenFork[] = [
      ...unlisted.map(({ path, reason }) => ({
        rolloutId: ANY_ROLLOUT,
        refusal: () => refusals.folderMayHoldFork(path, reason),
      })),
      ...this.known.unreadable.map(({ path, rolloutId }) => ({
        rolloutId,
        refusal: () => refusals.fileMayBeFork(path),
      })),
      ...[...this.indexes].flatMap(([root, index]) =>
        forksOnlyIndexed(this.host, root, this.homes, [...index.values()], this.known),
      ),
    ];
    this.newestHidden = hidden.reduce(
      (newest, fork) => (fork.rolloutId > newest.rolloutId ? fork : newest),
      hidden[0],
    );
    return this.known;
  }

  /**
   * For a job on this rollout. Listing a large home for each of many jobs would take longer than the jobs, so it is
   * listed only now and then, or when a file has moved. A fork that is missed is put right when the rewrite is finished.
   */
  async recentLineage(file: string): Promise<Lineage> {
    const rollout = this.known.at(file);
    const isStill =
      rollout &&
      [rollout, ...this.known.dependentsOf(rollout.rolloutId)].every(({ path }) =>
        fs.existsSync(path),
      );
    if (isStill && !this.listing.isDue) return this.known;
    const ended = this.listing.start();
    await this.freshLineage();
    ended();
    return this.known;
  }

  /** As they are now: an earlier job or another process of ours may have moved them. */
  async forkPoints(file: string): Promise<ForkPoint[]> {
    const lineage = await this.recentLineage(file);
    for (const fork of lineage.dependentsOf(lineage.at(file)?.rolloutId ?? '')) await reread(fork);
    return lineage.forkPoints(file);
  }

  /** Why there may be a fork of a rollout that the lineage lacks, going by the folders and by the indexes that can be read. */
  hiddenForkOf({ rolloutId }: Rollout): Refusal | undefined {
    return this.newestHidden && this.newestHidden.rolloutId > rolloutId
      ? this.newestHidden.refusal()
      : undefined;
  }

  get hasHiddenForks(): boolean {
    return this.newestHidden !== undefined;
  }

  /** Why we cannot be sure that the lineage has every fork of a rollout. */
  doubtAboutForks(rollout: Rollout): Refusal | undefined {
    return this.hiddenForkOf(rollout) ?? this.fault;
  }

  /** The threads that Codex would delete along with this one. */
  indexedSubagentsOf(threadId: string): IndexedThread[] {
    return this.indexedSubagents.get(threadId) ?? [];
  }

  isIndexed(threadId: string): boolean {
    return this.indexes.values().some((index) => index.has(threadId));
  }

  /** Refuses if changing the databases would change another home's thread, as in a copy whose `sqlite_home` still names the original's. */
  checkOwnsDatabases({ threadId, path: file }: Rollout): void {
    for (const [root, index] of this.indexes) {
      const indexed = index.get(threadId)?.path;
      if (
        !indexed ||
        resolvedPath(indexed) === resolvedPath(file) ||
        this.homes.includes(resolvedPath(homeAround(indexed) ?? indexed))
      ) {
        continue;
      }
      const databases = ['state', 'thread_history'].flatMap((name) =>
        databasesOf(this.host, root, name),
      );
      const outside = databases
        .map(({ path }) => resolvedPath(path))
        .find((database) => !isInside(root, database));
      if (outside) throw refusals.databaseOfAnotherCopy(outside, indexed);
    }
  }

  /**
   * The index of a copied home still names the original's files, and Codex then fails half way through deleting a thread.
   * This points the rows of these threads and of their subagents into this home.
   */
  adoptRows(threadIds: string[]): void {
    const withSubagents = reachable(threadIds, (id) =>
      this.indexedSubagentsOf(id).map((thread) => thread.id),
    );
    const rows = [...withSubagents].flatMap((id) => this.indexes.get(this.root)?.get(id) ?? []);
    const foreign = rows.filter(
      (row) => resolvedPath(homeAround(row.path) ?? this.root) !== this.root,
    );
    const index =
      foreign.length > 0 ? resolvedPath(stateDatabase(this.host, this.root)!.path) : undefined;
    if (index === undefined || !isInside(this.root, index)) return;
    using database = openForWriting(index);
    for (const { id, path } of foreign) {
      database
        .prepare('UPDATE threads SET rollout_path = ? WHERE id = ?')
        .run(samePlaceIn(this.root, path), id);
    }
  }

  private readIndexes(): void {
    const { problem, unread } = this.context.settings();
    const mayMissHomes = unread.some((key) => SETTINGS_THAT_NAME_HOMES.includes(key));
    this.fault = mayMissHomes ? refusals.unreadableHomes(problem!.reason) : undefined;
    this.indexes = new Map();
    for (const root of this.homes) {
      try {
        this.indexes.set(
          root,
          new Map(readIndexedThreads(this.host, root).map((thread) => [thread.id, thread])),
        );
      } catch (error) {
        this.fault = refusals.unreadableProtection(`Codex's index in ${root}`, error);
      }
    }
    const subagents =
      this.indexes
        .get(this.root)
        ?.values()
        .filter((thread) => thread.parentId) ?? [];
    this.indexedSubagents = Map.groupBy(subagents, (thread) => thread.parentId);
  }

  private readMarks(): Marks {
    const lists = this.homes.map((root) => projectListsOf(this.context).about(root));
    const listFault = lists.find((list) => list?.fault)?.fault;
    let fault = listFault === undefined ? undefined : refusals.unreadableSaves(listFault);
    const pins = this.homes.flatMap((root) => {
      try {
        return readPins(this.host, root);
      } catch (error) {
        fault = refusals.unreadableProtection(`The pins in ${root}`, error);
        return [];
      }
    });
    return {
      pinned: new SessionIds(pins),
      saved: new SessionIds(lists.flatMap((list) => list?.saved ?? [])),
      fault,
    };
  }
}

const projectListsFor = memoized((context: BackendContext) =>
  throttled(() => new ProjectLists(context.host, context.settings().settings)),
);

export const projectListsOf = (context: BackendContext): ProjectLists => projectListsFor(context)();

const homesFor = memoized(({ host, inventory }: BackendContext) => {
  const roots = inventory.stores
    .filter((store) => store.agent === 'codex')
    .map((store) => store.root);
  return { sharing: new SharedHomes(host, roots), opened: new Map<string, CodexHome>() };
});

/** The same object for the whole of one plan. `homes` are those that share its rollouts, if they are known already. */
export function codexHomeAt(root: string, context: BackendContext, homes?: string[]): CodexHome {
  const { sharing, opened } = homesFor(context);
  const key = [root, ...(homes ?? [])].join('\n');
  return getOrAdd(
    opened,
    key,
    () => new CodexHome(context, [...new Set([root, ...(homes ?? sharing.with(root))])]),
  );
}
