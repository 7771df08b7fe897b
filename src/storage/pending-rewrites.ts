import { getOrAdd, Throttle } from '../model/collections.ts';
import { reasonOf } from '../model/errors.ts';
import type { Activity } from '../system/activity.ts';
import { attempt, freeBytes } from '../system/files.ts';
import type { Host } from '../system/host.ts';
import type { Journal } from './journal.ts';
import { clearUp } from './swap.ts';

/** Old files do not wait for the end of a batch if they hold more than this. */
const MOST_WAITING_BYTES = 64 << 20;

/** A rewrite whose journal is still open. */
export interface Swapped {
  journal: Journal;
  wasPutBack: boolean;
  /** Runs a step of finishing it. After an error its journal stays, for the next run. */
  guarded(step: () => unknown): Promise<void>;
}

/** Does what an agent needs done after its files were swapped, and ends their journals. */
export interface Finisher {
  finish(rewrites: Swapped[]): Promise<void>;
}

interface Waiting {
  journal: Journal;
  finisher: Finisher | undefined;
  onPutBack: (() => void) | undefined;
}

export const unfinishedNote = (subject: string, error: unknown): string =>
  `An interrupted change to ${subject} is not finished yet (${reasonOf(error)}). The next run tries again.`;

/**
 * The rewrites that are swapped, and still have their old file under a second name. That goes only once we have seen that no
 * program holds it, and looking costs more than a small rewrite, so they are finished in batches. Recovery finishes them the same way.
 */
export class PendingRewrites {
  readonly host: Host;
  readonly activity: Activity;
  private readonly notes: Set<string>;
  private readonly finishers = new Map<object, Finisher>();
  private readonly batches = new Throttle();
  private waiting: Waiting[] = [];
  private readonly paths = new Set<string>();
  private bytes = 0;

  constructor(host: Host, activity: Activity, notes: Set<string>) {
    this.host = host;
    this.activity = activity;
    this.notes = notes;
  }

  /** The same one for each `owner`, so that it gets all of that owner's rewrites at once. */
  finisherFor<T extends Finisher>(owner: object, create: () => T): T {
    return getOrAdd(this.finishers, owner, create) as T;
  }

  add(journal: Journal, finisher?: Finisher, onPutBack?: () => void): void {
    this.waiting.push({ journal, finisher, onPutBack });
    this.paths.add(journal.entry.path).add(journal.entry.target);
    this.bytes += journal.entry.oldLength;
  }

  /** A file is changed again only when its last change is final. */
  async finishFor(file: string): Promise<void> {
    if (this.paths.has(file)) await this.finish();
  }

  /** Before a job that needs this much room in a store. */
  async finishIfDue(store: string, room: number): Promise<void> {
    if (this.waiting.length === 0) return;
    const mayWait = Math.min(MOST_WAITING_BYTES, (attempt(() => freeBytes(store)) ?? 0) / 4);
    if (this.batches.isDue || this.bytes + room > mayWait) await this.finish();
  }

  async finish(): Promise<void> {
    const ended = this.batches.start();
    // Repairing a fork can take a rewrite of its own.
    while (this.waiting.length > 0) {
      // A rewrite that another one started is the later of the two, and has to be finished first.
      const batch = this.waiting.sort((a, b) => b.journal.time - a.journal.time);
      this.waiting = [];
      this.paths.clear();
      this.bytes = 0;
      await this.finishBatch(batch);
    }
    ended();
  }

  private async finishBatch(batch: Waiting[]): Promise<void> {
    this.activity.forgetOpenFiles();
    const released = new Map<Finisher, Swapped[]>();
    for (const { journal, finisher, onPutBack } of batch) {
      const guarded: Swapped['guarded'] = async (step) => {
        try {
          await step();
        } catch (error) {
          this.notes.add(unfinishedNote(journal.entry.path, error));
        }
      };
      await guarded(async () => {
        const { wasPutBack, savedAs } = await clearUp(journal.entry, this.activity);
        if (savedAs) {
          this.notes.add(
            `The agent wrote to the old file of ${journal.entry.path}, which has since been moved or replaced. So that nothing is lost, that file stays as ${savedAs}.`,
          );
        }
        if (wasPutBack) onPutBack?.();
        if (finisher) getOrAdd(released, finisher, () => []).push({ journal, wasPutBack, guarded });
        else journal.end();
      });
    }
    for (const [finisher, rewrites] of released) {
      await rewrites[0].guarded(() => finisher.finish(rewrites));
    }
  }
}
