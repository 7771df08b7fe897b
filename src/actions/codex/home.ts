import path from 'node:path';
import type { Remember } from '../../agents/agent.ts';
import { Lineage, listRollouts, reread } from '../../agents/codex/lineage.ts';
import { getOrAdd, once } from '../../model/collections.ts';
import type { Store } from '../../model/inventory.ts';
import { realPathOf } from '../../system/files.ts';
import type { Host } from '../../system/host.ts';
import type { ForkPoint } from '../../transcript/index.ts';
import { WriterLocks } from './writer-locks.ts';

/** A Codex home, for the length of one action. */
export class CodexHome {
  readonly host: Host;
  readonly root: string;
  /** This home, and those whose `sessions` is a link to the same folder. Each has its own locks and projection. */
  readonly homes: string[];
  readonly locks: WriterLocks;
  /** As it was when first asked for, which is enough for a plan. */
  readonly lineage = once(() => this.freshLineage());
  private readonly known: Lineage;

  constructor(host: Host, root: string, homes: string[], remember: Remember) {
    this.host = host;
    this.root = root;
    this.homes = homes;
    this.locks = new WriterLocks(homes);
    this.known = new Lineage(remember);
  }

  async freshLineage(): Promise<Lineage> {
    await this.known.update(listRollouts(this.root));
    return this.known;
  }

  /** As they are now: an earlier job or another process of ours may have moved them. */
  async forkPoints(file: string): Promise<ForkPoint[]> {
    const lineage = await this.freshLineage();
    for (const fork of lineage.dependentsOf(lineage.at(file)?.rolloutId ?? '')) await reread(fork);
    return lineage.forkPoints(file);
  }
}

export type CodexHomes = (root: string) => CodexHome;

export function codexHomes(host: Host, stores: Store[], rememberIn: (root: string) => Remember): CodexHomes {
  const homes = new Map<string, CodexHome>();
  const sessionsOf = (root: string): string => realPathOf(path.join(root, 'sessions')) ?? root;
  const sharing = once(() => Map.groupBy(stores.filter((store) => store.agent === 'codex').map((store) => store.root), sessionsOf));
  return (root) => getOrAdd(homes, root, () => new CodexHome(host, root, sharing().get(sessionsOf(root)) ?? [root], rememberIn(root)));
}
