import path from 'node:path';
import type { Surroundings } from '../../agents/agent.ts';
import { memoized, sum } from '../../model/collections.ts';
import { count, formatBytes } from '../../model/format.ts';
import { type Inventory, type Store, storesByRoot } from '../../model/inventory.ts';
import type { PlanItem, ReclaimRequest, Subject } from '../../model/plan.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { holdersOf, whyRunning } from '../../scanner/use.ts';
import { attempt, ifPresent, isInside, storedFile } from '../../system/files.ts';
import { listMounts } from '../../system/mounts.ts';
import { readSettings, retentionInForce } from '../../system/settings.ts';
import type { CodexHome, CodexHomes } from '../codex/home.ts';
import { noteRemovedThreads } from '../codex/removed-threads.ts';
import { type Bench, type Draft, type Run, subjectOf } from '../job.ts';
import { readKeptSessions } from '../protection.ts';
import { type CoveredHome, coveredHomes } from './orphans.ts';
import { checkOneVolume, checkRemovable, remove, removeIfEmpty } from './remover.ts';
import { type Expired, expiredIn, type RetentionRule } from './retention.ts';
import { removeAtOnce } from './whole.ts';

const WORTH_EXPLAINING = 1e9;

const homeSubject = ({ root }: Store): Subject => ({ action: 'reclaim', path: root, title: path.basename(root), store: root });

/** Refuses a home in which Codex runs, or runs on the same sessions. One that goes whole must be open to no program at all. */
function checkIdle(store: Store, sharing: string[], goesWhole: boolean, surroundings: Surroundings): void {
  const stores = sharing.map((root) => storesByRoot(surroundings.inventory).get(root) ?? { ...store, root });
  const blocker = stores.map((one) => whyRunning(one, surroundings)).find(Boolean) ?? (goesWhole ? holdersOf(store.root, store, surroundings)[0] : undefined);
  if (blocker) throw new Refusal('in-use', ['This home is in use.', `${blocker.remedy}, then reclaim again.`, blocker.detail].filter(Boolean).join(' '));
}

/** What is mounted into a home is somebody else's, as what a link leads to is. */
function mayRemove(store: Store, target: string, { activity }: Surroundings): boolean {
  const isBehindMount = listMounts().some(({ at }) => at !== store.root && isInside(store.root, at) && isInside(at, target));
  // Codex's updater outlives it, and uses the files beside the lock that it holds.
  const isHeld = activity.openFiles().holdersIn(path.dirname(target) === store.root ? target : path.dirname(target)).length > 0;
  return !isBehindMount && !isHeld && attempt(() => (checkRemovable(store.root, target), true)) === true;
}

const filesOf = ({ sessions, files }: Expired): Expired['files'] => [...sessions.flatMap((session) => session.transcripts.toReversed()), ...files];

/** Plans the retention rule and the orphan sweep for the Codex homes that they cover. */
class Reclaim {
  private readonly bench: Bench;
  private readonly draft: Draft;
  private readonly request: ReclaimRequest;
  private readonly picked: Set<string>;
  /** For the stores as they are once the user has confirmed. */
  private readonly rechecked = memoized((inventory: Inventory) => {
    const codexHomes = this.bench.codexHomes.afresh(inventory);
    return { codexHomes, byRoot: new Map(this.covered(codexHomes, inventory).homes.map((home) => [home.store.root, home])) };
  });
  /** Why bytes stay, and how many. */
  private readonly remaining = new Map<string, number>();

  constructor(bench: Bench, draft: Draft, request: ReclaimRequest) {
    this.bench = bench;
    this.draft = draft;
    this.request = request;
    this.picked = new Set(request.picked);
  }

  async plan(): Promise<void> {
    const { bench, draft } = this;
    const settings = readSettings(bench.host);
    const { homes, notes } = this.covered(bench.codexHomes, bench.inventory);
    if (homes.length === 0) notes.push('Reclaim covers no Codex home yet. It covers generated homes, and those in the reclaimHomes setting.');
    if (this.days() === 0 && this.request.keepDays === undefined && settings.confirmedRetentionDays !== undefined) {
      notes.push(`A program shortened the retention to ${count(settings.codexDataRetentionDays, 'day')}. Nothing is removed for its age until you confirm that.`);
    }
    for (const home of homes) {
      await bench.pace.pause();
      await this.planHome(home).catch((error) => draft.decline(homeSubject(home.store), error, home.store.bytes));
    }
    if (draft.jobs.length > 0) draft.notes.add('This cannot be undone. Indexes, logins, configuration, skills and plugins stay, except in orphaned homes.');
    const staying = [...this.remaining].filter(([, bytes]) => bytes > 0).sort(([, a], [, b]) => b - a);
    const total = sum(staying, ([, bytes]) => bytes);
    if (total >= WORTH_EXPLAINING) notes.push(`${formatBytes(total)} remains: ${staying.map(([why, bytes]) => `${formatBytes(bytes)} ${why}`).join(', ')}.`);
    for (const note of notes) for (const where of [draft.notes, draft.afterwards]) where.add(note);
  }

  /** Read each time, so that a change since the plan counts. */
  private days(): number {
    return this.request.keepDays ?? retentionInForce(readSettings(this.bench.host));
  }

  private covered(codexHomes: CodexHomes, inventory: Inventory): ReturnType<typeof coveredHomes> {
    const { host } = this.bench;
    return coveredHomes(codexHomes, readSettings(host), readKeptSessions(host, inventory), inventory);
  }

  private ruleFor(store: Store, surroundings: Surroundings): RetentionRule {
    return { days: this.days(), picked: this.picked, mayRemove: (target) => mayRemove(store, target, surroundings) };
  }

  private remains(why: string, bytes: number): void {
    this.remaining.set(why, (this.remaining.get(why) ?? 0) + bytes);
  }

  private isGoingWhole({ orphan, store }: CoveredHome): boolean {
    return orphan === 'listed' || (orphan === 'likely' && this.picked.has(store.root));
  }

  private async planHome(home: CoveredHome): Promise<void> {
    const { store } = home;
    const subject = homeSubject(store);
    const codexHome = this.bench.codexHomes.at(store.root);
    try {
      checkIdle(store, codexHome.homes, this.isGoingWhole(home), this.bench);
    } catch (error) {
      this.remains('in homes where Codex is running', store.bytes);
      throw error;
    }
    const whole = { ...subject, title: `${subject.title} (orphaned home, removed whole)`, bytes: store.bytes };
    if (this.isGoingWhole(home)) {
      checkRemovable(path.dirname(store.root), store.root);
      checkOneVolume(store.root);
      return this.add({ ...whole, includes: home.sessions.map(({ id, title }) => `Session ${id}: ${title}`) }, (run) => this.removeWhole(store, run));
    }
    if (home.orphan) this.draft.offers.push({ ...whole, reason: 'Every project folder of its sessions is gone.' });

    const days = this.days();
    const expired = expiredIn(home, codexHome, await codexHome.lineage(), this.ruleFor(store, this.bench));
    for (const session of expired.offers) this.draft.offers.push({ ...subjectOf('reclaim', session), bytes: session.bytes, reason: home.doubt! });
    for (const session of expired.needed) this.draft.decline(subjectOf('reclaim', session), new Refusal('depended-on', 'It is the parent, the base or a subagent of a session that stays.'));
    for (const { session, refusal } of expired.doubted) this.draft.decline(subjectOf('reclaim', session), refusal, session.bytes);
    const files = filesOf(expired);
    const bytes = sum(files, (file) => file.bytes);
    const [inSessions, offered, going] = [home.sessions, expired.offers, expired.sessions].map((sessions) => sum(sessions, (session) => session.bytes));
    this.remains('in old sessions that only you can pick, since we cannot know which are saved', offered);
    this.remains(days === 0 ? 'in sessions, which are kept forever' : `in sessions that are saved, needed or used in the last ${count(days, 'day')}`, inSessions - offered - going);
    this.remains('in indexes, settings, worktrees and recent logs', Math.max(0, store.bytes - inSessions - (bytes - going)));
    if (files.length === 0) return;
    const includes = [...expired.sessions.map(({ id, title }) => `Session ${id}: ${title}`), ...expired.files.map((file) => file.path)];
    const title = `${subject.title} (${count(files.length, 'file')} untouched for over ${count(days, 'day')})`;
    this.add({ ...subject, title, bytes, includes }, (run) => this.removeExpired(store, new Set(files.map((file) => file.path)), run));
  }

  private add(item: PlanItem, run: (run: Run) => Promise<void>): void {
    this.draft.jobs.push({ item, room: 0, effort: item.bytes / 100, run });
  }

  private async asItIsNow(root: string, run: Run): Promise<{ home: CoveredHome; codexHome: CodexHome; surroundings: Surroundings }> {
    const inventory = await run.inventory();
    const { codexHomes, byRoot } = this.rechecked(inventory);
    const home = byRoot.get(root);
    if (!home) throw changedMeanwhile();
    const codexHome = codexHomes.at(root);
    const surroundings = { host: this.bench.host, inventory, activity: run.activity };
    checkIdle(home.store, codexHome.homes, this.isGoingWhole(home), surroundings);
    if (home.sessions.some((session) => session.transcripts.some((file) => ifPresent(() => storedFile(file.path).stamp) !== file.stamp))) throw changedMeanwhile();
    return { home, codexHome, surroundings };
  }

  private async removeWhole(store: Store, run: Run): Promise<void> {
    if (!this.isGoingWhole((await this.asItIsNow(store.root, run)).home)) throw changedMeanwhile();
    await removeAtOnce(this.bench.host, path.dirname(store.root), store.root, run);
    run.outcome.folders = 1;
  }

  private async removeExpired({ root }: Store, confirmed: Set<string>, run: Run): Promise<void> {
    const { home, codexHome, surroundings } = await this.asItIsNow(root, run);
    const expired = expiredIn(home, codexHome, await codexHome.lineage(), this.ruleFor(home.store, surroundings));
    const files = filesOf(expired).filter((file) => confirmed.has(file.path));
    // Going on with fewer sessions than now expire could take the base of one that stays.
    if (expired.sessions.some((session) => session.transcripts.some((file) => !confirmed.has(file.path)))) throw changedMeanwhile();
    noteRemovedThreads(this.bench.host, root, expired.sessions.map(({ id }) => id).filter((id) => codexHome.isIndexed(id)));
    for (const file of files) run.outcome.files = (run.outcome.files ?? 0) + (await remove(root, file.path, run));
    for (const folder of new Set(files.map((file) => path.dirname(file.path)))) if (path.dirname(folder) !== root) removeIfEmpty(root, folder);
  }
}

export const planReclaim = (bench: Bench, draft: Draft, request: ReclaimRequest): Promise<void> => new Reclaim(bench, draft, request).plan();
