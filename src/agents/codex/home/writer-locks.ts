import fs from 'node:fs';
import path from 'node:path';
import { type Refusal, refusals } from '../../../model/refusals.ts';
import { attempt, type OpenFile } from '../../../system/files.ts';
import { tryLock, waitForLock } from '../../../system/lock.ts';
import { coordinationFile, lockFolder } from './liveness.ts';

const COORDINATION_WAIT_MS = 10_000;

/** Takes threads' writer locks the way Codex does, so that it sees us as another writer. */
export class WriterLocks {
  private readonly folders: string[];
  private readonly held = new Set<string>();

  constructor(homes: string[]) {
    this.folders = homes.map(lockFolder);
  }

  /** `threads` maps each id to the refusal to give if it is held. Those that we hold already are passed over. */
  async take(threads: Map<string, () => Refusal>): Promise<Disposable> {
    const taken = new Map<string, OpenFile>();
    const locks = { [Symbol.dispose]: (): void => this.release(taken) };
    try {
      // With no such folder, no Codex that takes locks has run here.
      for (const folder of this.folders.filter((candidate) => fs.existsSync(candidate))) {
        // Codex removes lock files that look stale, but only while it holds this.
        using coordination = await waitForLock(coordinationFile(folder), COORDINATION_WAIT_MS);
        if (!coordination) throw refusals.homeLocked();
        for (const [threadId, refusal] of threads) {
          const file = path.join(folder, `${threadId}.lock`);
          if (this.held.has(file)) continue;
          const lock = tryLock(file);
          if (!lock) throw refusal();
          taken.set(file, lock);
          this.held.add(file);
        }
      }
      return locks;
    } catch (error) {
      locks[Symbol.dispose]();
      throw error;
    }
  }

  private release(taken: Map<string, OpenFile>): void {
    for (const [folder, locks] of Map.groupBy(taken, ([file]) => path.dirname(file))) {
      using coordination = attempt(() => tryLock(coordinationFile(folder)));
      for (const [file, lock] of locks) {
        lock[Symbol.dispose]();
        this.held.delete(file);
        // Otherwise a writer may be opening it right now. Codex removes what is left.
        if (coordination) attempt(() => fs.unlinkSync(file));
      }
    }
  }
}
