import fs from 'node:fs';
import path from 'node:path';
import type { Blocker, Surroundings } from '../../agents/agent.ts';
import { quit, quitProcess } from '../../agents/blockers.ts';
import { DAY, getOrAdd, memoized, sum, throttled } from '../../model/collections.ts';
import { formatBytes } from '../../model/format.ts';
import { AGENT_NAMES, CATEGORY_NAMES, type Cleanable, type Store, storesByRoot } from '../../model/inventory.ts';
import type { CleanRequest, Subject } from '../../model/plan.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { holdersOf, whyRunning } from '../../scanner/use.ts';
import { isProgram } from '../../system/activity.ts';
import { attempt, entriesOf, folded } from '../../system/files.ts';
import { isAlive } from '../../system/processes.ts';
import type { Bench, Draft, Run } from '../job.ts';
import { checkRemovable } from './remover.ts';
import { removeAtOnce } from './whole.ts';

/** Cursor's CLI notes in a version's folder which processes run it, since a script is not kept open. */
const hasLiveMarker = (folder: string): boolean => entriesOf(path.join(folder, '.running')).some((file) => isAlive(Number(path.basename(file))));

const cleanablesByPath = memoized((store: Store) => new Map(store.cleanables.map((item) => [item.paths[0], item])));

/** Tells why an item cannot go. */
class Obstacles {
  private readonly surroundings: Surroundings;
  private readonly running = new Map<Store, () => Blocker | undefined>();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  blocker(store: Store, { when, paths }: Cleanable): Blocker | undefined {
    const { surroundings } = this;
    const running = when === 'closed' ? getOrAdd(this.running, store, () => throttled(() => whyRunning(store, surroundings)))() : undefined;
    const [holder] = running ? [running] : paths.flatMap((target) => holdersOf(target, store, surroundings));
    if (holder) return holder;
    if (paths.some(hasLiveMarker)) return quit(store);
    return when === 'unused' ? quitProcess(store, surroundings.activity.find(({ command }) => folded(command).includes(folded(paths[0])))) : undefined;
  }

  checkAtRest({ when, modified, unlessRunning }: Cleanable): void {
    if (when === 'stale' && Date.now() - modified < DAY) throw new Refusal('changed', 'It may still be in use. It can go once it has been untouched for a day.');
    if (unlessRunning && this.surroundings.activity.find(isProgram(unlessRunning))) throw new Refusal('changed', `It can go once ${unlessRunning} is no longer running.`);
  }
}

const blockedBy = ({ remedy, detail }: Blocker, bytes: number): Refusal => new Refusal('in-use', [`${remedy} to free ${formatBytes(bytes)}.`, detail].filter(Boolean).join(' '));

/**
 * A database goes after its log, which would corrupt a new one of the same name. And it goes before the folders that belong
 * to it, since Windows refuses to remove it while it is open, and the folders must then stay too.
 */
function inRemovalOrder(paths: string[]): string[] {
  const isFolder = (target: string): number => Number(attempt(() => fs.lstatSync(target).isDirectory()) ?? false);
  return paths.toReversed().sort((a, b) => isFolder(a) - isFolder(b));
}

export function planClean(bench: Bench, draft: Draft, { categories = [], agent, paths }: CleanRequest): void {
  const { host, inventory } = bench;
  const obstacles = new Obstacles(bench);
  const named = new Set(paths);
  const isChosen = (store: Store, item: Cleanable): boolean =>
    named.has(item.paths[0]) || (!item.optIn && categories.includes(item.category) && (agent ?? store.agent) === store.agent);

  let obstaclesNow: Obstacles | undefined;
  const clean = async (root: string, firstPath: string, run: Run): Promise<void> => {
    const now = await run.inventory();
    const store = storesByRoot(now).get(root);
    const item = store && cleanablesByPath(store).get(firstPath);
    if (!item) throw changedMeanwhile();
    obstaclesNow ??= new Obstacles({ host, inventory: now, activity: run.activity });
    const blocker = obstaclesNow.blocker(store, item);
    if (blocker) throw blockedBy(blocker, item.bytes);
    obstaclesNow.checkAtRest(item);
    for (const target of item.paths) checkRemovable(root, target);
    for (const target of inRemovalOrder(item.paths)) await removeAtOnce(host, root, target, run);
  };

  for (const store of inventory.stores) {
    const chosen = store.cleanables.filter((item) => isChosen(store, item)).map((item) => ({ item, blocker: obstacles.blocker(store, item) }));
    const heldBytes = new Map(Array.from(Map.groupBy(chosen, ({ blocker }) => blocker?.remedy), ([remedy, held]) => [remedy, sum(held, ({ item }) => item.bytes)]));
    for (const { item, blocker } of chosen) {
      const subject: Subject = { action: 'clean', path: item.paths[0], title: `${AGENT_NAMES[store.agent]}: ${item.what}`, store: store.root };
      try {
        if (blocker) throw blockedBy(blocker, heldBytes.get(blocker.remedy)!);
        obstacles.checkAtRest(item);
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
        run: (run) => clean(store.root, item.paths[0], run),
      });
    }
  }
}
