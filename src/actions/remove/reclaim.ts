import path from 'node:path';
import { sum } from '../../model/collections.ts';
import { count, formatBytes } from '../../model/format.ts';
import type { Inventory, Store } from '../../model/inventory.ts';
import type { PlanItem, ReclaimRequest, Subject } from '../../model/plan.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { isRunning } from '../../scanner/use.ts';
import { Activity } from '../../system/activity.ts';
import { ifPresent, storedFile } from '../../system/files.ts';
import { readSettings } from '../../system/settings.ts';
import { type Bench, type Draft, type Run, subjectOf } from '../job.ts';
import { type CoveredHome, coveredHomes } from './orphans.ts';
import { checkRemovable, remove, removeIfEmpty } from './remover.ts';
import { type Expired, expiredIn } from './retention.ts';
import { removeAtOnce } from './whole.ts';

const WORTH_EXPLAINING = 1e9;

const homeSubject = ({ root }: Store): Subject => ({ action: 'reclaim', path: root, title: path.basename(root), store: root });

function checkIdle(store: Store, stores: Store[], activity = new Activity()): void {
  if (isRunning(store, stores, activity)) throw new Refusal('in-use', 'Codex is running in this home. Quit it, then reclaim again.');
}

const isRemovable = (root: string, target: string): boolean => {
  try {
    checkRemovable(root, target);
    return true;
  } catch {
    return false;
  }
};

const filesOf = ({ root }: Store, { sessions, files }: Expired): Expired['files'] =>
  [...sessions.flatMap((session) => session.transcripts.toReversed()), ...files].filter((file) => isRemovable(root, file.path));

/** Plans the retention rule and the orphan sweep for the Codex homes that they cover. */
class Reclaim {
  private readonly bench: Bench;
  private readonly draft: Draft;
  private readonly request: ReclaimRequest;
  private readonly picked: Set<string>;
  private readonly activity = new Activity();
  private readonly rechecked = new WeakMap<Inventory, CoveredHome[]>();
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
    const { homes, notes } = coveredHomes(bench.host, settings, bench.inventory);
    if (homes.length === 0) notes.push('Reclaim covers no Codex home yet. It covers generated homes, and those in the reclaimHomes setting.');
    if (this.days() === 0 && this.request.keepDays === undefined && settings.confirmedRetentionDays !== undefined) {
      notes.push(`A program shortened the retention to ${count(settings.codexDataRetentionDays, 'day')}. Nothing is removed for its age until you confirm that.`);
    }
    for (const home of homes) await this.planHome(home).catch((error) => draft.decline(homeSubject(home.store), error, home.store.bytes));
    if (draft.jobs.length > 0) draft.notes.add('This cannot be undone. Indexes, logins, configuration, skills and plugins stay, except in orphaned homes.');
    const staying = [...this.remaining].filter(([, bytes]) => bytes > 0).sort(([, a], [, b]) => b - a);
    const total = sum(staying, ([, bytes]) => bytes);
    if (total >= WORTH_EXPLAINING) notes.push(`${formatBytes(total)} remains: ${staying.map(([why, bytes]) => `${formatBytes(bytes)} ${why}`).join(', ')}.`);
    for (const note of notes) for (const where of [draft.notes, draft.afterwards]) where.add(note);
  }

  /** Read each time, so that a change since the plan counts. */
  private days(): number {
    const { confirmedRetentionDays, codexDataRetentionDays } = readSettings(this.bench.host);
    return this.request.keepDays ?? (confirmedRetentionDays === undefined ? codexDataRetentionDays : 0);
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
    try {
      checkIdle(store, this.bench.inventory.stores, this.activity);
    } catch (error) {
      this.remains('in homes where Codex is running', store.bytes);
      throw error;
    }
    const whole = { ...subject, title: `${subject.title} (orphaned home, removed whole)`, bytes: store.bytes };
    if (this.isGoingWhole(home)) return this.add({ ...whole, includes: home.sessions.map(({ id, title }) => `Session ${id}: ${title}`) }, (run) => this.removeWhole(store, run));
    if (home.orphan) this.draft.offers.push({ ...whole, reason: 'Every project folder of its sessions is gone.' });

    const days = this.days();
    const expired = expiredIn(home, await this.bench.codexHomes(store.root).lineage(), days, this.picked);
    for (const session of expired.offers) this.draft.offers.push({ ...subjectOf('reclaim', session), bytes: session.bytes, reason: home.doubt! });
    for (const session of expired.needed) this.draft.decline(subjectOf('reclaim', session), new Refusal('depended-on', 'It is the base or a subagent of a session that stays.'));
    const files = filesOf(store, expired);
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

  private async asItIsNow({ root }: Store, run: Run): Promise<CoveredHome> {
    const inventory = await run.inventory();
    if (!this.rechecked.has(inventory)) this.rechecked.set(inventory, coveredHomes(this.bench.host, readSettings(this.bench.host), inventory).homes);
    const home = this.rechecked.get(inventory)!.find(({ store }) => store.root === root);
    if (!home) throw changedMeanwhile();
    checkIdle(home.store, inventory.stores);
    if (home.sessions.some((session) => session.transcripts.some((file) => ifPresent(() => storedFile(file.path).stamp) !== file.stamp))) throw changedMeanwhile();
    return home;
  }

  private async removeWhole(store: Store, run: Run): Promise<void> {
    if (!this.isGoingWhole(await this.asItIsNow(store, run))) throw changedMeanwhile();
    await removeAtOnce(this.bench.host, path.dirname(store.root), store.root, run);
    run.outcome.folders = 1;
  }

  private async removeExpired(store: Store, confirmed: Set<string>, run: Run): Promise<void> {
    const home = await this.asItIsNow(store, run);
    const codexHome = this.bench.codexHomes(store.root);
    const expired = expiredIn(home, await codexHome.freshLineage(), this.days(), this.picked);
    const files = filesOf(store, expired).filter((file) => confirmed.has(file.path));
    // Going on with fewer sessions than now expire could take the base of one that stays.
    if (expired.sessions.some((session) => isRemovable(store.root, session.path) && !confirmed.has(session.path))) throw changedMeanwhile();
    for (const file of files) run.outcome.files = (run.outcome.files ?? 0) + (await remove(store.root, file.path, run));
    for (const folder of new Set(files.map((file) => path.dirname(file.path)))) if (path.dirname(folder) !== store.root) removeIfEmpty(store.root, folder);
  }
}

export const planReclaim = (bench: Bench, draft: Draft, request: ReclaimRequest): Promise<void> => new Reclaim(bench, draft, request).plan();
