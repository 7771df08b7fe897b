import fs from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { foldersOfHomes, looksLikeHome } from '../../agents/codex/homes.ts';
import { desktopPins, readThreads, stateDatabase } from '../../agents/codex/threads.ts';
import { getOrAdd, HOUR } from '../../model/collections.ts';
import type { Inventory, Session, Store } from '../../model/inventory.ts';
import { reasonOf } from '../../model/refusal.ts';
import { entriesOf, isInside, readJson, resolvedPath } from '../../system/files.ts';
import { bothFolders, type Host } from '../../system/host.ts';
import { describeIssue, expandHome, type Settings } from '../../system/settings.ts';
import { isGoneFromItsVolume } from '../../system/volumes.ts';

const NotArray = v.custom<object>((value) => !Array.isArray(value), 'Invalid type: Expected an object');
const ProjectListFile = v.object({
  homes: v.pipe(NotArray, v.record(v.string(), v.pipe(NotArray, v.object({ savedSessions: v.optional(v.array(v.string())) })))),
});

type ProjectList = { written: number; homes: Map<string, string[]> } | { fault: string };

/** A home that Reclaim covers, and what is known of it. */
export interface CoveredHome {
  store: Store;
  sessions: Session[];
  /** The ids of the sessions that are pinned, kept or saved, whether or not they are still there. */
  protectedIds: Set<string>;
  /** Why we can't know which sessions are saved. */
  doubt?: string;
  /** `listed`: a project list leaves it out. `likely`: with no list, all its projects are gone. */
  orphan?: 'listed' | 'likely';
}

function readProjectList(file: string): ProjectList {
  try {
    const written = fs.statSync(file).mtimeMs;
    const homes = Object.entries(v.parse(ProjectListFile, readJson(file)).homes);
    // File systems may ignore case, and so keeping more is the safe reading.
    const byName = Map.groupBy(homes, ([name]) => name.normalize().toLowerCase());
    if (homes.length === 0) return { fault: `The project list ${file} is empty` };
    return { written, homes: new Map([...byName].map(([name, same]) => [name, same.flatMap(([, home]) => home.savedSessions ?? [])])) };
  } catch (error) {
    return { fault: `The project list ${file} cannot be read (${v.isValiError(error) ? describeIssue(error.issues[0]) : reasonOf(error)})` };
  }
}

/** Throws if there are pins that we cannot read. */
function pinnedIds(host: Host, root: string): string[] {
  const database = stateDatabase(host, root);
  if (database && database.version > 5) throw new Error(`${database.path} is newer than we know`);
  const rows = database ? [...readThreads(database.path).values()] : [];
  return [...rows.filter((row) => row.pinned).map((row) => row.id), ...desktopPins(root)];
}

/** Whether removing the folder whole could take anything but a generated home that is not in use. */
function isSafeToRemoveWhole(store: Store, { stores }: Inventory, ownHomes: string[]): boolean {
  const { root } = store;
  const sharesItsFiles = (other: Store): boolean => isInside(root, other.root) || entriesOf(other.root).some((entry) => isInside(root, resolvedPath(entry)));
  return (
    looksLikeHome(root) &&
    store.problems.length === 0 &&
    Date.now() - store.modified > HOUR &&
    entriesOf(path.join(root, 'worktrees')).length === 0 &&
    !ownHomes.includes(root) &&
    !stores.some((other) => other !== store && sharesItsFiles(other))
  );
}

export function coveredHomes(host: Host, settings: Settings, inventory: Inventory): { homes: CoveredHome[]; notes: string[] } {
  const added = settings.reclaimHomes.map((root) => resolvedPath(expandHome(host, root)));
  const ownHomes = [...added, ...[...bothFolders(host, 'CODEX_HOME', '.codex'), ...settings.extraStores.map(({ root }) => expandHome(host, root))].map(resolvedPath)];
  const stores = inventory.stores.filter((store) => store.agent === 'codex' && (store.generatedIn !== undefined || added.includes(store.root)));
  if (stores.length === 0) return { homes: [], notes: [] };
  const sessionsByStore = Map.groupBy(inventory.sessions, (session) => session.store);
  const lists = new Map<string, ProjectList>();

  const homes = stores.map((store): CoveredHome => {
    const sessions = sessionsByStore.get(store.root) ?? [];
    const listFile = foldersOfHomes(host, settings).find(({ folder, projectList }) => folder === store.generatedIn && projectList)?.projectList;
    const list = listFile === undefined ? undefined : getOrAdd(lists, listFile, () => readProjectList(listFile));
    const readable = list && 'homes' in list ? list : undefined;
    const saved = readable?.homes.get(path.basename(store.root).normalize().toLowerCase());
    const protectedIds = new Set([...(saved ?? []), ...settings.keptSessions]);
    let pinsDoubt: string | undefined;
    try {
      for (const id of pinnedIds(host, store.root)) protectedIds.add(id);
    } catch (error) {
      pinsDoubt = `Its pins cannot be read (${reasonOf(error)}).`;
    }
    // A list says nothing of a home that it does not name and that has changed since.
    const isListStale = readable !== undefined && !saved && store.modified > readable.written;
    const listDoubt = store.generatedIn !== undefined && (!readable || isListStale) ? 'No readable project list says which of its sessions are saved.' : undefined;
    const isUnwanted = readable ? !saved && !isListStale : !list && sessions.length > 0 && sessions.every((session) => isGoneFromItsVolume(session.project));
    const isOrphan =
      store.generatedIn !== undefined && isUnwanted && !pinsDoubt && !sessions.some(({ id }) => protectedIds.has(id)) && isSafeToRemoveWhole(store, inventory, ownHomes);
    return { store, sessions, protectedIds, doubt: pinsDoubt ?? listDoubt, orphan: isOrphan ? (readable ? 'listed' : 'likely') : undefined };
  });
  return { homes, notes: [...lists.values()].flatMap((list) => ('fault' in list ? `${list.fault}, so no home counts as an orphan.` : [])) };
}
