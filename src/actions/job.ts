import type { Pace } from '../jsonl/pace.ts';
import type { TrimOptions } from '../model/analysis.ts';
import type { Inventory, Session } from '../model/inventory.ts';
import type { Action, Done, Plan, PlanItem, Subject } from '../model/plan.ts';
import { reasonOf, Refusal } from '../model/refusal.ts';
import type { Analyses } from '../scanner/packed.ts';
import type { Activity } from '../system/activity.ts';
import type { Host } from '../system/host.ts';
import type { CodexHomes } from './codex/home.ts';
import type { PendingRewrites } from './rewrite/pending.ts';

/** What planning has to hand. */
export interface Bench {
  host: Host;
  inventory: Inventory;
  codexHomes: CodexHomes;
  activity: Activity;
  pace: Pace;
  analyze(sessions: Session[], trim?: TrimOptions): Promise<Analyses>;
}

/** What a job has to hand while it runs. */
export interface Run {
  pace: Pace;
  /** Added to as the job goes, so that a job that stops half way is still accounted for. */
  outcome: Pick<Done, 'freedBytes' | 'files' | 'folders'>;
  notes: Set<string>;
  activity: Activity;
  pending: PendingRewrites;
  /** For a job that had ended well, and whose change was then taken back. */
  refuseAfterAll(refusal: Refusal): void;
  /** The stores in which this run has rewritten something, so that it does not take its own work for the agent's. */
  rewritten: Set<string>;
  /** Disposes of something when the last job has ended. */
  keep<T extends AsyncDisposable>(resource: T): T;
  /** The stores as they are once the user has confirmed. */
  inventory(): Promise<Inventory>;
}

export interface Job {
  item: PlanItem;
  /** The free space that it needs while it runs. */
  room: number;
  /** About how many bytes it passes over. */
  effort: number;
  run(run: Run): Promise<void>;
}

export const subjectOf = (action: Action, session: Session): Subject => ({ action, path: session.path, title: session.title || session.id, store: session.store, session: session.key });

/** Collects a plan and the jobs behind it. */
export class Draft {
  readonly jobs: Job[] = [];
  readonly leftAlone: Plan['leftAlone'] = [];
  readonly failed: Plan['failed'] = [];
  readonly offers: Plan['offers'] = [];
  readonly notes = new Set<string>();
  /** Notes for the report. */
  readonly afterwards = new Set<string>();

  /** Records why something is not acted on. */
  decline(subject: Subject, error: unknown, bytes?: number): void {
    if (error instanceof Refusal) this.leftAlone.push({ ...subject, code: error.code, reason: error.message, bytes });
    else this.failed.push({ ...subject, reason: reasonOf(error) });
  }

  toPlan(id: number): Plan {
    const { jobs, leftAlone, failed, offers, notes } = this;
    return { id, items: jobs.map((job) => job.item), leftAlone, failed, offers, notes: [...notes] };
  }
}
