import fs from 'node:fs';
import path from 'node:path';
import { agentOf } from '../../agents/all.ts';
import { sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import { FileCache } from '../../scanner/cache.ts';
import { allocated, isInside } from '../../system/files.ts';
import type { Bench, Draft, Run } from '../job.ts';
import type { Deletion, Group } from './delete.ts';
import { checkRemovable, filesAt, removeIfEmpty } from './remover.ts';
import { removeTogether } from './whole.ts';

/** The paths in or at `target` that together hold all of it but `spared`. */
function allBut(target: string, spared: string | undefined): string[] {
  if (!spared || !isInside(target, spared)) return [target];
  return target === spared ? [] : fs.readdirSync(target).flatMap((name) => allBut(path.join(target, name), spared));
}

/** Deletes the sessions of an agent that has no call for it: their transcripts, and what belongs to them. */
export class FileDeletion implements Deletion {
  private readonly bench: Bench;
  private readonly draft: Draft;
  private readonly confirmed = new Map<Group, string[]>();

  constructor(bench: Bench, draft: Draft) {
    this.bench = bench;
    this.draft = draft;
  }

  async check(group: Group, going: Set<Session>): ReturnType<Deletion['check']> {
    const [root] = group;
    const spared = await this.sharedFolder(root, this.bench.inventory.sessions, (other) => going.has(other));
    const extras = group
      .flatMap((session) => [...(session.belongings ?? []), ...(agentOf(session.agent).leftovers?.(session, this.bench.inventory.sessions) ?? [])])
      .filter((target, i, all) => all.indexOf(target) === i && fs.existsSync(target))
      .flatMap((target) => allBut(target, spared));
    for (const target of [...extras, ...group.map((session) => session.path)]) checkRemovable(root.store, target);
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
    const spared = await this.sharedFolder(root, (await run.inventory()).sessions, (other) => keys.has(other.key) || !fs.existsSync(other.path));
    // The transcript goes first: without its side files it would still be listed, and broken.
    const targets = [...group.flatMap((session) => session.transcripts.map((file) => file.path)), ...this.confirmed.get(group)!];
    await removeTogether(this.bench.host, { root: root.store, path: root.path, removing: targets.flatMap((one) => allBut(one, spared)) }, run);
    for (const { id, path: file } of group) if (/^[0-9a-f-]{36}$/.test(id)) removeIfEmpty(root.store, path.join(path.dirname(file), id));
  }

  /** The session's folder that a session which stays still points into, if there is one. */
  private async sharedFolder(session: Session, all: Session[], isGoing: (other: Session) => boolean): Promise<string | undefined> {
    const sharing = agentOf(session.agent).sharing;
    const folder = sharing?.folderOf(session);
    if (!sharing || !folder || !fs.existsSync(folder)) return undefined;
    const files = all.filter((other) => other.store === session.store && !isGoing(other)).flatMap((other) => other.transcripts);
    const cache = new FileCache(this.bench.host, 'sharing', session.store);
    try {
      for (const file of files) {
        // One that cannot be read may be a fork.
        if ((await cache.remember(file, sharing.ownersNamedIn).catch(() => [session.id])).includes(session.id)) return folder;
      }
      return undefined;
    } finally {
      cache.save(() => files);
    }
  }
}
