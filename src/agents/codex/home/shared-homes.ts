import { getOrAdd, once, reachable } from '../../../model/collections.ts';
import { attempt, realPathOf } from '../../../system/files.ts';
import type { Host } from '../../../system/host.ts';
import { homeAround, isCodexHome } from './layout.ts';
import { listRollouts, type RolloutFolders } from './rollout-folders.ts';
import { readIndexedThreads } from './threads.ts';

/** Finds the homes that share rollouts, through links or mounts. Each has its own locks, pins, index and archive. */
export class SharedHomes {
  private readonly host: Host;
  private readonly known: string[];
  private readonly folders = new Map<string, Pick<RolloutFolders, 'identities' | 'linkTargets'>>();
  private readonly neighbours = new Map<string, string[]>();

  private readonly knownByFolder = once(() => {
    const byFolder = new Map<string, string[]>();
    for (const root of this.known) {
      for (const identity of this.foldersOf(root).identities) {
        getOrAdd(byFolder, identity, () => []).push(root);
      }
    }
    return byFolder;
  });

  constructor(host: Host, known: string[]) {
    this.host = host;
    this.known = known;
  }

  /** The home itself comes first. */
  with(root: string): string[] {
    return [
      ...reachable([root], (home) => getOrAdd(this.neighbours, home, () => this.sharingWith(home))),
    ];
  }

  private sharingWith(root: string): string[] {
    const { identities, linkTargets } = this.foldersOf(root);
    // A home that no setting names still shows where our links lead, and in the paths of our index.
    const indexed =
      attempt(() => readIndexedThreads(this.host, root).map((thread) => thread.path)) ?? [];
    const named = [...new Set([...linkTargets, ...indexed].map(homeAround))].flatMap(
      (home) => (home && realPathOf(home)) || [],
    );
    const unlisted = named.filter(
      (home) =>
        home !== root &&
        isCodexHome(home) &&
        !this.foldersOf(home).identities.isDisjointFrom(identities),
    );
    return [
      ...new Set([...identities].flatMap((identity) => this.knownByFolder().get(identity) ?? [])),
      ...unlisted,
    ];
  }

  private foldersOf(root: string): Pick<RolloutFolders, 'identities' | 'linkTargets'> {
    return getOrAdd(this.folders, root, () => {
      const { identities, linkTargets } = listRollouts([root]);
      return { identities, linkTargets };
    });
  }
}
