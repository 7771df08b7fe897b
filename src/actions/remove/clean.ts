import path from 'node:path';
import { DAY, sum } from '../../model/collections.ts';
import { formatBytes } from '../../model/format.ts';
import { AGENT_NAMES, CATEGORY_NAMES, type Cleanable, type Store } from '../../model/inventory.ts';
import type { CleanRequest, Subject } from '../../model/plan.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { isRunning } from '../../scanner/use.ts';
import { Activity } from '../../system/activity.ts';
import { entriesOf, folded } from '../../system/files.ts';
import { isAlive } from '../../system/processes.ts';
import type { Bench, Draft } from '../job.ts';
import { checkRemovable } from './remover.ts';
import { removeAtOnce } from './whole.ts';

function isChosen({ categories, agent, paths }: CleanRequest, store: Store, item: Cleanable): boolean {
  if (paths?.includes(item.paths[0])) return true;
  return !item.optIn && (categories?.includes(item.category) ?? false) && (agent ?? store.agent) === store.agent;
}

/** Cursor's CLI notes in a version's folder which processes run it, since a script is not kept open. */
const hasLiveMarker = (folder: string): boolean => entriesOf(path.join(folder, '.running')).some((file) => isAlive(Number(path.basename(file))));

/** Tells, as of one moment, why an item cannot go. */
class Obstacles {
  private readonly activity = new Activity();
  private readonly running = new Map<Store, boolean>();
  private readonly stores: Store[];

  constructor(stores: Store[]) {
    this.stores = stores;
  }

  find(store: Store, item: Cleanable): 'running' | 'recent' | undefined {
    if (item.when === 'closed' && !this.running.has(store)) this.running.set(store, isRunning(store, this.stores, this.activity));
    if (item.when === 'closed' && this.running.get(store)) return 'running';
    if (item.paths.some((target) => this.activity.openFiles().hasInside(target) || hasLiveMarker(target))) return 'running';
    if (item.when === 'unused' && this.activity.runs(({ command }) => folded(command).includes(folded(item.paths[0])))) return 'running';
    if (item.when === 'stale' && Date.now() - item.modified < DAY) return 'recent';
    return item.unlessRunning && this.activity.runsProgram(item.unlessRunning) ? 'recent' : undefined;
  }
}

const refusalFor = (obstacle: 'running' | 'recent', store: Store, bytes: number): Refusal =>
  obstacle === 'running'
    ? new Refusal('in-use', `Quit ${AGENT_NAMES[store.agent]} to free ${formatBytes(bytes)}.`)
    : new Refusal('changed', 'It may still be in use. It can go once it has been untouched for a day.');

export function planClean({ host, inventory }: Bench, draft: Draft, request: CleanRequest): void {
  const obstacles = new Obstacles(inventory.stores);
  // One look serves the items of a second, since listing open files is slow on some systems.
  let latest: { at: number; obstacles: Obstacles } | undefined;
  const obstaclesNow = (stores: Store[]): Obstacles =>
    (latest = latest && Date.now() - latest.at < 1000 ? latest : { at: Date.now(), obstacles: new Obstacles(stores) }).obstacles;

  for (const store of inventory.stores) {
    const chosen = store.cleanables.filter((item) => isChosen(request, store, item)).map((item) => ({ item, obstacle: obstacles.find(store, item) }));
    const heldBytes = sum(chosen, ({ item, obstacle }) => (obstacle === 'running' ? item.bytes : 0));
    for (const { item, obstacle } of chosen) {
      const subject: Subject = { action: 'clean', path: item.paths[0], title: `${AGENT_NAMES[store.agent]}: ${item.what}`, store: store.root };
      try {
        if (obstacle) throw refusalFor(obstacle, store, heldBytes);
        for (const target of item.paths) checkRemovable(store.root, target);
      } catch (error) {
        draft.decline(subject, error, item.bytes);
        continue;
      }
      draft.notes.add('This cannot be undone. No conversation is touched.');
      draft.notes.add(`${item.what} (${CATEGORY_NAMES[item.category].toLowerCase()}): ${item.cost}`);
      draft.jobs.push({
        item: { ...subject, bytes: item.bytes, includes: item.paths.slice(1) },
        room: 0,
        effort: item.bytes / 100,
        async run(run) {
          const { stores } = await run.inventory();
          const current = stores.find(({ root }) => root === store.root);
          const same = current?.cleanables.find(({ paths }) => paths[0] === item.paths[0]);
          if (!current || !same) throw changedMeanwhile();
          const late = obstaclesNow(stores).find(current, same);
          if (late) throw refusalFor(late, store, same.bytes);
          // A database goes after its log, which would corrupt a new one of the same name.
          for (const target of same.paths.toReversed()) await removeAtOnce(host, store.root, target, run);
        },
      });
    }
  }
}
