import fs from 'node:fs';
import path from 'node:path';
import { agentOf } from '../../agents/all.ts';
import { getOrAdd, memoized, sum } from '../../model/collections.ts';
import { type Inventory, type Session, sessionsByStore, type Store, storesByRoot } from '../../model/inventory.ts';
import { FileCache } from '../../scanner/cache.ts';
import { allocated, attempt, isInside, storedFile } from '../../system/files.ts';
import type { Bench, Draft, Run } from '../job.ts';
import type { Deletion, Group } from './delete.ts';
import { checkOneVolume, checkRemovable, filesAt, removeIfEmpty } from './remover.ts';
import { removeTogether } from './whole.ts';

/** The paths in or at `target` that together hold all of it but `spared`. */
function allBut(target: string, spared: string | undefined): string[] {
  if (!spared || !isInside(target, spared)) return [target];
  return target === spared ? [] : fs.readdirSync(target).flatMap((name) => allBut(path.join(target, name), spared));
}

const namesakesIn = memoized((inventory: Inventory) => Map.groupBy(inventory.sessions, ({ store, id }) => `${store}\n${id}`));

/** For each session id, the sessions that point into its folder. One that we do not list stands as undefined. */
type Readers = Map<string, (Session | undefined)[]>;

/** Under this id stands what cannot be read, and so may point anywhere. */
const ANY_OWNER = '*';

async function findReaders({ host, pace }: Bench, store: Store, sessions: Session[]): Promise<Readers> {
  const sharing = agentOf(store.agent).sharing!;
  const readers: Readers = new Map();
  const unlisted = attempt(() => sharing.unlistedTranscripts(store).map((file) => storedFile(file, fs.statSync(file))));
  if (!unlisted) readers.set(ANY_OWNER, [undefined]);
  const files = [...sessions.flatMap((session) => session.transcripts.map((file) => ({ file, session }))), ...(unlisted ?? []).map((file) => ({ file, session: undefined }))];
  const cache = new FileCache(host, 'sharing', store.root);
  for (const { file, session } of files) {
    await pace.step();
    for (const id of await cache.remember(file, sharing.ownersNamedIn).catch(() => [ANY_OWNER])) getOrAdd(readers, id, () => []).push(session);
  }
  cache.save(() => files.map(({ file }) => file));
  return readers;
}

/** Deletes the sessions of an agent that has no call for it: their transcripts, and what belongs to them. */
export class FileDeletion implements Deletion {
  private readonly bench: Bench;
  private readonly draft: Draft;
  private readonly confirmed = new Map<Group, string[]>();
  private readonly readers = new Map<Store, Promise<Readers>>();

  constructor(bench: Bench, draft: Draft) {
    this.bench = bench;
    this.draft = draft;
  }

  async check(group: Group, going: Set<Session>): ReturnType<Deletion['check']> {
    const [root] = group;
    const { inventory } = this.bench;
    const spared = await this.sharedFolder(root, inventory, (other) => going.has(other));
    const isOnlyCopy = ({ store, id }: Session): boolean => namesakesIn(inventory).get(`${store}\n${id}`)!.length === 1;
    const parts = group.flatMap((session) => [...(session.belongings ?? []), ...(agentOf(session.agent).leftovers?.(session, isOnlyCopy(session)) ?? [])]);
    const extras = [...new Set(parts)].filter((target) => fs.existsSync(target)).flatMap((target) => allBut(target, spared));
    for (const target of [...extras, ...group.map((session) => session.path)]) checkRemovable(root.store, target);
    for (const target of extras) checkOneVolume(target);
    this.confirmed.set(group, extras);
    if (spared) this.draft.notes.add(`${spared} stays, because a fork still reads it.`);
    return {
      extras: [...root.transcripts.slice(0, -1).map((file) => file.path), ...extras],
      keptBytes: spared ? sum(filesAt(spared), ({ stats }) => allocated(stats)) : 0,
    };
  }

  async run(group: Group, run: Run): Promise<void> {
    const [root] = group;
    const keys = new Set(group.map((session) => session.key));
    // A fork that was to go too may still be there.
    const spared = await this.sharedFolder(root, await run.inventory(), (other) => keys.has(other.key) || !fs.existsSync(other.path));
    // The transcript goes first: without its side files it would still be listed, and broken.
    const targets = [...group.flatMap((session) => session.transcripts.map((file) => file.path)), ...this.confirmed.get(group)!];
    await removeTogether(this.bench.host, { root: root.store, path: root.path, removing: targets.flatMap((one) => allBut(one, spared)) }, run);
    for (const { id, path: file } of group) if (/^[0-9a-f-]{36}$/.test(id)) removeIfEmpty(root.store, path.join(path.dirname(file), id));
  }

  /** The session's folder that a session which stays still points into, if there is one. */
  private async sharedFolder(session: Session, inventory: Inventory, isGoing: (other: Session) => boolean): Promise<string | undefined> {
    const folder = agentOf(session.agent).sharing?.folderOf(session);
    if (!folder || !fs.existsSync(folder)) return undefined;
    const store = storesByRoot(inventory).get(session.store)!;
    const readers = await getOrAdd(this.readers, store, () => findReaders(this.bench, store, sessionsByStore(inventory).get(store.root)!));
    return [session.id, ANY_OWNER].some((id) => readers.get(id)?.some((reader) => !reader || !isGoing(reader))) ? folder : undefined;
  }
}
